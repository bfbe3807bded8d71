"""The adapter's logic, without ROS: it trains the auxiliary branch on the journal."""
