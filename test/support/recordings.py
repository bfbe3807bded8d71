"""Recording the simulated robot's sensors as a bag, as `ros2 bag record` would."""

from contextlib import contextmanager

import cv2
import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from vln_tta_ros.core import transforms
from vln_tta_ros.perception.camera.images import encode_jpeg

STORE = get_typestore(Stores.ROS2_HUMBLE)
EPOCH = 1_700_000_000


def make(kind, /, **fields):
    return STORE.types[kind.replace("/", "/msg/")](**fields)


def header(seconds, frame):
    sec, nanosec = divmod(round((EPOCH + seconds) * 1e9), 10**9)
    stamp = make("builtin_interfaces/Time", sec=sec, nanosec=nanosec)
    return make("std_msgs/Header", stamp=stamp, frame_id=frame)


def _pose_parts(transform, point="Vector3"):
    at = dict(zip("xyz", transform[:3, 3], strict=True))
    turn = dict(zip("xyzw", transforms.quaternion_of(transform), strict=True))
    return make(f"geometry_msgs/{point}", **at), make("geometry_msgs/Quaternion", **turn)


def tf(seconds, *links):
    stamped = []
    for parent, child, transform in links:
        at, turn = _pose_parts(transform)
        own = make("geometry_msgs/Transform", translation=at, rotation=turn)
        fields = dict(header=header(seconds, parent), child_frame_id=child, transform=own)
        stamped.append(make("geometry_msgs/TransformStamped", **fields))
    return make("tf2_msgs/TFMessage", transforms=stamped)


def grid_message(grid):
    at, turn = _pose_parts(grid.origin, "Point")
    info = make(
        "nav_msgs/MapMetaData",
        map_load_time=header(0, "").stamp,
        resolution=grid.resolution,
        width=grid.cells.shape[1],
        height=grid.cells.shape[0],
        origin=make("geometry_msgs/Pose", position=at, orientation=turn),
    )
    return make(
        "nav_msgs/OccupancyGrid", header=header(0, "map"), info=info, data=grid.cells.ravel()
    )


def image(head, values, encoding):
    if encoding == "jpeg":
        data = np.frombuffer(encode_jpeg(values, 92), np.uint8)
        return make("sensor_msgs/CompressedImage", header=head, format="jpeg", data=data)
    if encoding in ("16UC1", "png"):
        values = np.nan_to_num(1000 * values, posinf=0).astype("<u2")
    if encoding == "png":
        data = np.frombuffer(bytes(12) + cv2.imencode(".png", values)[1].tobytes(), np.uint8)
        kind = "16UC1; compressedDepth png"
        return make("sensor_msgs/CompressedImage", header=head, format=kind, data=data)
    values = np.ascontiguousarray(values[..., ::-1] if encoding == "bgr8" else values)
    size = dict(height=len(values), width=values.shape[1], step=values[0].nbytes)
    data = values.view(np.uint8).ravel()
    return make(
        "sensor_msgs/Image", header=head, encoding=encoding, is_bigendian=0, data=data, **size
    )


def camera_info(head, lens):
    roi = dict(x_offset=0, y_offset=0, height=0, width=0, do_rectify=False)
    return make(
        "sensor_msgs/CameraInfo",
        header=head,
        height=lens.height,
        width=lens.width,
        distortion_model="plumb_bob",
        d=np.zeros(5),
        k=lens.matrix.ravel(),
        r=np.eye(3).ravel(),
        p=np.zeros(12),
        binning_x=0,
        binning_y=0,
        roi=make("sensor_msgs/RegionOfInterest", **roi),
    )


@contextmanager
def bag_writer(folder, storage="mcap"):
    """Yields a function that writes a message, given its time and its topic."""
    plugin = StoragePlugin.MCAP if storage == "mcap" else StoragePlugin.SQLITE3
    connections = {}
    with Writer(folder, version=8, storage_plugin=plugin) as writer:

        def write(seconds, topic, message):
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=STORE)
            data = STORE.serialize_cdr(message, kind)
            writer.write(connections[topic], round((EPOCH + seconds) * 1e9), data)

        yield write


def sensor_records(base, rig, colour="rgb8", depth=""):
    """Yields the time, the topic and the message of each sensor, as of now."""
    now = base.time
    yield now, "/tf", tf(now, ("odom", "base_link", base.odometry))
    yield now, "/tf", tf(now + 1, ("map", "odom", base.odom_to_map))  # as AMCL dates it
    [picture] = rig.pictures()
    head = header(now, picture.frame)
    suffix = "/compressed" if colour == "jpeg" else ""
    yield now, f"/oakd/rgb/image_raw{suffix}", image(head, picture.pixels, colour)
    if picture.lens:
        yield now, "/oakd/rgb/camera_info", camera_info(head, picture.lens)
    if depth:
        yield now, "/oakd/stereo/image_raw", image(head, picture.depth, depth)


def static_records(rig):
    mounts = [("base_link", *each) for each in rig.mounts().items()]
    yield 0, "/tf_static", tf(0, *mounts)
    yield 0, "/map", grid_message(rig.floor_map())
    if rig.keep_out():
        yield 0, "/keepout_filter_mask", grid_message(rig.keep_out())
