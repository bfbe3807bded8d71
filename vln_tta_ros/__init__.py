"""Vision-and-language navigation with test-time adaptation, for ROS 2."""

import pkgutil

# Lets a checkout or a pip install find the msg and action modules that colcon generates.
__path__ = pkgutil.extend_path(__path__, __name__)
__version__ = "0.1.0"
