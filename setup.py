"""For pip, which installs the Python code alone. colcon builds with CMakeLists.txt."""

from setuptools import find_packages, setup

# The journal is written without ROS, from the definitions themselves.
DEFINITIONS = "vln_tta_ros.storage.msg"

setup(
    packages=[*find_packages(include=["vln_tta_ros*", "sim_bridge*"]), DEFINITIONS],
    package_dir={DEFINITIONS: "msg"},
    package_data={
        DEFINITIONS: ["*.msg"],
        "vln_tta_ros.policies": ["demo/*", "demo/speaker/*"],
        "sim_bridge.datasets.fetch": ["catalogue.json"],
    },
)
