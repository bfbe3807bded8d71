"""How long a new node may need to hear of the nodes that run already.

Fast DDS greets its peers before it listens, so it can miss the reply of any of them. It then hears
of that peer only at its next announcement, and those are 3 s apart.
"""

DISCOVERY_SECONDS = 4.5
"""Before a new node is this old, it cannot tell that something is absent."""
