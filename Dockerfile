# The package on stock ROS. The project has not built this image yet.
#   docker build --build-arg ROS_DISTRO=jazzy -t vln_tta_ros .
#   docker run --rm --network none vln_tta_ros vln-tta demo
ARG ROS_DISTRO=jazzy
FROM ros:${ROS_DISTRO}-ros-base
SHELL ["/bin/bash", "-c"]
WORKDIR /ws

COPY package.xml src/vln_tta_ros/
RUN apt-get update && apt-get install -y --no-install-recommends iproute2 python3-venv \
    && rosdep update --rosdistro "$ROS_DISTRO" \
    && rosdep install --from-paths src --ignore-src -y \
    && rm -rf /var/lib/apt/lists/*

COPY requirements src/vln_tta_ros/requirements
ENV PATH=/opt/venv/bin:$PATH
# ROS's own binaries expect NumPy 1. colcon must run in this environment, to test in it.
RUN python3 -m venv --system-site-packages /opt/venv && cd src/vln_tta_ros/requirements \
    && pip install --no-cache-dir -r runtime.txt -r captions.txt -r federated.txt \
        'numpy<2' 'pytest>=7' colcon-common-extensions

COPY . src/vln_tta_ros
RUN source "/opt/ros/$ROS_DISTRO/setup.bash" && colcon build --packages-select vln_tta_ros

ENTRYPOINT ["/bin/bash", "-c", "source /ws/install/setup.bash && exec \"$@\"", "--"]
CMD ["vln-tta", "--help"]
