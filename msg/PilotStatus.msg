# What the pilot is doing, and how its last episode ended. It is latched, and sent on each change.
uint8 INACTIVE=0                # States.
uint8 IDLE=1                    # No episode is under way.
uint8 LOOKING=2                 # It observes, and may turn on the spot.
uint8 DECIDING=3                # It waits for the navigator's next waypoint.
uint8 AWAITING_APPROVAL=4
uint8 DRIVING=5
uint8 PAUSED=6                  # In an episode or not, nothing moves until resume.

uint16 NONE=0                   # Reasons, which Reply explains.
uint16 STEP_LIMIT=1
uint16 CANCELLED=2
uint16 FAULT=3
uint16 BLOCKED=6
uint16 NO_WAYPOINT=7
uint16 GOAL_REJECTED=8
uint16 TAKEN_OVER=9

builtin_interfaces/Time stamp
uint8 state
string episode_id               # Of the episode under way, or else of the last one.
bool ended                      # Whether that episode is over.
uint16 reason                   # Why it ended, as any constant of Reply. NONE before the end.
string message                  # The same for people. Before the end, why a goal last failed.
string building
string place                    # Where the robot last observed.
uint16 recoveries               # Nav2's recovery behaviours in this episode.
