std_msgs/Header header
string group_id
string[] members
