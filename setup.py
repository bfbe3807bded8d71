"""For pip, which installs the Python code alone. colcon builds with CMakeLists.txt."""

from setuptools import find_packages, setup

# The journal is written without ROS, from the definitions themselves.
DEFINITIONS = "vln_tta_ros.storage.msg"
MODELS = "vln_tta_ros.models"

setup(
    packages=[*find_packages(include=["vln_tta_ros*", "sim_bridge*"]), DEFINITIONS, MODELS],
    package_dir={DEFINITIONS: "msg", MODELS: "models"},
    package_data={
        DEFINITIONS: ["*.msg"],
        MODELS: ["*/*", "*/speaker/*", "*/goals/*"],
        "vln_tta_ros.policies": ["demo/*", "demo/speaker/*", "demo/goals/*"],
        "vln_tta_ros.console": ["templates/*", "static/*"],
        "sim_bridge.datasets.fetch": ["catalogue.json"],
        "sim_bridge.reports": ["templates/*"],
    },
)
