<?xml version="1.0" encoding="UTF-8"?>
<!-- For recordings. A discovery range of LOCALHOST only stops a node from calling other machines;
     with this it does not answer them either. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="local" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <ignoreParticipantFlags>FILTER_DIFFERENT_HOST</ignoreParticipantFlags>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
