# The outcome of a request, however it came. On the topic "request", the one that is under way.
uint16 UNSURE=10                # The robot has not moved, and offers choices.
uint16 UNKNOWN_PLACE=11         # It knows no such place.

string text                     # The request.
string kind                     # stop, question, place, goal, route, tour or refused.
uint16 error_code               # One of the two above, or of FollowInstruction's result.
string message                  # For people: an answer, a warning or a reason.
string episode_id               # Of the last episode. Empty if none began.
float64 confidence              # The probability that the robot is where it was asked to be.
PlaceMatch[] choices            # The best places for a goal, or for a question about one.
string[] unknown_words
