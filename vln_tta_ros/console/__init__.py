"""The operator's web page and its server. It knows no ROS: `nodes/console` feeds it."""
