"""Building a memory of sightings from a recording of a robot's sensors, with no ROS."""
