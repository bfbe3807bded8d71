# One decision, as the journal stores it.
Observation observation         # With view features, and without the panorama.
Waypoint proposed
string executed                 # The action that the body attempted; empty if none.
uint8 outcome                   # One of Observation's constants.
string reached                  # Where the body then was; empty if it did not say.
