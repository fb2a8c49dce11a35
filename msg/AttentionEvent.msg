# An episode has started or ended. It is sent once that has held for 0.25 s, and dated back.

string ATTENTION="attention"  # one person looks at a target
string MUTUAL="mutual"        # two people look at each other
string SHARED="shared"        # most of the room, and at least two people, look at one target

std_msgs/Header header         # the instant at which it became certain, and the room frame
string kind                    # one of the above
uint32[] people                # who looks; for "shared", who did when it started
string target                  # a thing's name or person_<number>; empty for "mutual"
float64 confidence             # the mean probability of the look so far, from 0 to 1
bool has_ended
builtin_interfaces/Time start
builtin_interfaces/Time end    # zero until it has ended
