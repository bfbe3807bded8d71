"""For pip, which installs the Python code alone. colcon builds with CMakeLists.txt."""

from setuptools import find_packages, setup

# The journal is written without ROS, from the definitions themselves.
DEFINITIONS = "vln_tta_ros.storage.msg"
DATA = {DEFINITIONS: "msg", "vln_tta_ros.config": "config", "vln_tta_ros.models": "models"}
CODE = ("vln_tta_ros", "sim_bridge")

setup(
    packages=[*find_packages(include=[f"{name}*" for name in CODE]), *DATA],
    package_dir=DATA,
    # Every file, as CMakeLists.txt has it, so that no new kind of data is forgotten.
    package_data={name: ["**/*"] for name in (*CODE, *DATA)},
    exclude_package_data={"": ["*.pyc"]},
)
