"""ROS clients behind the subcommands that talk to a running robot."""
