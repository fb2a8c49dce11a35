# The ROS wheels have no hri_msgs. These messages have the names and fields of upstream's, and so
# its type hashes. Only setup.py builds this.
cmake_minimum_required(VERSION 3.21)
project(hri_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)
include(../drop_missing_includes.cmake)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/EngagementLevel.msg msg/Gaze.msg msg/Group.msg msg/IdsList.msg
  msg/NormalizedRegionOfInterest2D.msg DEPENDENCIES std_msgs)
ament_package()
