# Closes an episode, which is one step of a request, on a topic and in the journal.
# A body that is still moving must halt.
uint8 STOPPED=0                 # The policy chose to stop.
uint8 STEP_LIMIT=1
uint8 CANCELLED=2
uint8 FAULT=3
uint8 UNCHECKED=4               # There was no body, so it had one unchecked waypoint.
uint8 BLOCKED=5                 # This and the rest mean what they do in Reply.
uint8 NO_WAYPOINT=6
uint8 GOAL_REJECTED=7
uint8 TAKEN_OVER=8

string episode_id
builtin_interfaces/Time started
string instruction
int32[] token_ids
uint32 max_tokens               # As in FollowInstruction.
uint32 max_steps
uint32 steps
uint8 ending
string message                  # Why it ended, for people.
string encoder                  # The policy's view encoder.
string policy_checksum

uint16 error_code               # A constant of Reply. It says more exactly than ending how it ended.
string kind                     # What the step was, as in Reply. Only routes and goals are trained on.
string building                 # Empty if the body never answered.
uint32 part                     # The number of the step in its request, from 0.
