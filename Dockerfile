# The package on stock ROS, with its image model inside. The project has not built this image yet.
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
# PyPI's torch brings 4 GB of CUDA. For a GPU, name one of PyTorch's CUDA indexes here.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
# ROS's own binaries expect NumPy 1. colcon must run in this environment, to test in it.
RUN python3 -m venv --system-site-packages /opt/venv && cd src/vln_tta_ros/requirements \
    && pip install --no-cache-dir --upgrade pip \
    && pip install --no-cache-dir torch --index-url "$TORCH_INDEX" \
    && pip install --no-cache-dir -r runtime.txt -r captions.txt -r federated.txt -r mcp.txt \
        'numpy<2' 'pytest>=7' colcon-common-extensions

COPY . src/vln_tta_ros
RUN source "/opt/ros/$ROS_DISTRO/setup.bash" && colcon build --packages-select vln_tta_ros

# The image model and its int8 graphs, so that a container needs no network, and starts warm.
ENV XDG_CACHE_HOME=/opt/cache HF_HUB_DISABLE_TELEMETRY=1
RUN source install/setup.bash && python3 src/vln_tta_ros/tools/prepare_image_model.py \
    && chmod -R a+rX /opt/cache

ENTRYPOINT ["/bin/bash", "-c", "source /ws/install/setup.bash && exec \"$@\"", "--"]
CMD ["vln-tta", "--help"]
