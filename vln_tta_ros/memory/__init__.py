"""What the robot knows of its buildings, and the search for routes and goals in that."""
