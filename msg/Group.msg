# People who stand or sit in conversation with each other.

uint32[] people                # in ascending order
float64 confidence             # from 0 to 1: the higher, the closer the spaces that they face
builtin_interfaces/Time start  # since when exactly these have formed it
