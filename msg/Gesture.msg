# A nod or a shake of the head. It is sent once, about a second after its last swing.

string NOD="nod"
string SHAKE="shake"

std_msgs/Header header  # the instant at which it became certain, and the room frame
string kind             # one of the above
uint32 person
float64 confidence      # from 0 to 1: the higher, the more and larger its swings
builtin_interfaces/Time start
builtin_interfaces/Time end
