"""Finding a recording's camera, depth, transforms and map."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from vln_tta_ros.core.errors import InputError, unknown_name
from vln_tta_ros.perception.camera.depth import DEPTH_ENCODINGS
from vln_tta_ros.pilot.settings import camera_info_beside
from vln_tta_ros.recordings.recording import Recording

RECORD_THESE = (
    "Record a drive while the localisation or SLAM runs, with /tf, /tf_static, /map, and the "
    "camera's image and camera_info topics."
)
_IMAGES = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
_TRANSFORMS = "tf2_msgs/msg/TFMessage"


class Topics(NamedTuple):
    """The topics to read. An empty name is one that the recording lacks."""

    camera: str
    info: str
    depth: str
    transforms: Sequence[str]
    static_transforms: Sequence[str]
    map: str
    keep_out: str


def find_topics(recording: Recording, camera: str = "", depth: str = "") -> Topics:
    """Choose the topics that are not named, or list the candidates if there is a real choice."""
    firsts = {
        topic: first for topic in recording.topics(*_IMAGES) if (first := recording.first(topic))
    }
    depths = [topic for topic, first in firsts.items() if _is_depth(first)]
    cameras = [topic for topic in firsts if topic not in depths]
    camera = _named(camera, cameras, "camera") or _only_camera(recording, cameras, firsts)
    frame = firsts[camera].header.frame_id
    aligned = [topic for topic in depths if firsts[topic].header.frame_id == frame]
    infos = recording.topics("sensor_msgs/msg/CameraInfo")
    beside = [topic for topic in infos if topic == camera_info_beside(camera)]
    own_infos = beside or [topic for topic in infos if _frame(recording.first(topic)) == frame]
    transforms = recording.topics(_TRANSFORMS)
    static = [topic for topic in transforms if topic.endswith("_static")]
    grids = recording.topics("nav_msgs/msg/OccupancyGrid")
    return Topics(
        camera,
        _first(own_infos),
        _named(depth, depths, "depth") or _first(aligned),
        [topic for topic in transforms if topic not in static],
        static,
        _first([topic for topic in grids if topic.rpartition("/")[2] == "map"]),
        _first([topic for topic in grids if "keepout" in topic]),
    )


def _only_camera(recording: Recording, topics: Sequence[str], firsts: dict[str, Any]) -> str:
    if not topics:
        raise InputError(f"{recording.path}: holds no camera images. {RECORD_THESE}")
    in_colour = [topic for topic in topics if not _kind(firsts[topic]).startswith(("mono", "8UC1"))]
    topics = in_colour or topics
    if len({_frame(firsts[topic]) for topic in topics}) > 1:  # else they are one camera's
        raise InputError(
            f"{recording.path}: has several cameras: {', '.join(topics)}. Choose one with "
            "--camera-topic, and import the bag once for each that you want."
        )
    return topics[0]


def _named(name: str, topics: Sequence[str], kind: str) -> str:
    for topic in topics:
        if topic.lstrip("/") == name.lstrip("/"):
            return topic
    if name:
        raise unknown_name(f"{kind} topic", name, topics)
    return ""


def _is_depth(image: Any) -> bool:
    return _kind(image).startswith(tuple(DEPTH_ENCODINGS)) or "compressedDepth" in _kind(image)


def _kind(image: Any) -> str:
    return str(image.format if hasattr(image, "format") else image.encoding)


def _frame(message: Any) -> str:
    return str(message.header.frame_id) if message else ""


def _first(topics: Sequence[str]) -> str:
    return topics[0] if topics else ""
