# The outcome of a request, however it came. On the topic "request", the one that is under way.
uint16 NONE=0                   # It is done, or answered.
uint16 STEP_LIMIT=1             # The policy did not stop within its limit of steps.
uint16 CANCELLED=2              # By the client, the body, a stop, a new request or deactivation.
uint16 FAULT=3                  # An input was missing or wrong, or something failed.
uint16 REFUSED=4                # The request was not understood, or the navigator is not active.
uint16 ADAPTER_LOST=5           # Only in lockstep.
uint16 BLOCKED=6                # The robot could not go where it had to.
uint16 NO_WAYPOINT=7            # The pilot found nowhere to go.
uint16 GOAL_REJECTED=8          # Nav2 is not active: it rejected a goal, or dropped one.
uint16 TAKEN_OVER=9             # Someone else has given Nav2 a goal, or steers by hand.
uint16 UNSURE=10                # The robot has not moved, and offers choices.
uint16 UNKNOWN_PLACE=11         # It knows no such place, or Nav2 no such dock.
uint16 SENSOR_FAULT=12          # A camera, the laser or the pose is silent, or on another clock.
uint16 LIMIT_REACHED=13         # The pilot's most_moves, most_metres or most_seconds.
uint16 NOT_APPROVED=14          # The operator, or the body, refused the waypoints.
uint16 NEEDS_CONFIRMATION=15    # It has not moved, and the message is a question. "yes" confirms.
uint16 NO_ANSWER=16             # It cannot answer the question.
uint16 LOW_BATTERY=17           # A tour or a patrol has ended early, and the robot has docked.
uint16 UNCONFIRMED=18           # It has driven to the likeliest spot, and cannot tell. The message is a
                                # question about the picture. "yes" confirms.
uint16 NOT_FOUND=19             # It has gone to look, and the thing is not there.

string text                     # The request.
string kind                     # Of the last step that began: place, goal, route, wait, turn, picture
                                # or tour. Or stop, pause, resume, approve, question, confirm, refused.
uint16 error_code               # One of the constants above.
string message                  # For people: an answer, a warning or a reason.
string episode_id               # Of the last episode. Empty if none began.
float64 confidence              # The probability that the robot is where it was asked to be.
PlaceMatch[] choices            # The best places for a goal, or for a question about one.
string[] unknown_words
sensor_msgs/CompressedImage picture     # A JPEG of what it saw on arrival, or was asked to take.
string[] steps                  # The steps of the request, in plain words.
uint32 step                     # The index of the one that is under way, or that began last.
