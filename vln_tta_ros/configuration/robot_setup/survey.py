"""What has been seen of a running robot, as plain data. Topics have their full names."""

from dataclasses import dataclass, field

from vln_tta_ros.core.transforms import TransformTree

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
OCCUPANCY_GRID = "nav_msgs/msg/OccupancyGrid"


@dataclass(frozen=True)
class ImageSample:
    """What one picture or one calibration on a topic was like."""

    topic: str
    frame: str
    width: int
    height: int
    content: str = "colour"
    """Or grey, depth, compressed depth, or calibration."""
    is_dual_fisheye: bool = False


@dataclass
class Survey:
    """A robot's topics, frames and pictures."""

    namespace: str = "/"
    topics: dict[str, str] = field(default_factory=dict)
    """The type of each topic that something other than our nodes publishes."""
    samples: list[ImageSample] = field(default_factory=list)
    tf_topic: str = "/tf"
    parents: dict[str, str] = field(default_factory=dict)
    """The parent of each TF frame."""
    transforms: TransformTree = field(default_factory=TransformTree)
    grid_frames: dict[str, str] = field(default_factory=dict)
    """The frame of each occupancy grid's topic."""

    def full_name(self, name: str) -> str:
        """Resolve a topic's name as a node of the robot does."""
        return name if name.startswith("/") else f"{self._prefix}{name}"

    def short_name(self, name: str) -> str:
        """Return a name that is relative to the robot's namespace, if it lies in that."""
        return name.removeprefix(self._prefix)

    def own_topics(self, *types: str) -> list[str]:
        """Return the topics of these types in the robot's namespace."""
        found = (name for name, kind in self.topics.items() if kind in types)
        return sorted(name for name in found if name.startswith(self._prefix))

    def own_actions(self, *types: str) -> list[str]:
        """Return the actions of these types that are served in the robot's namespace."""
        feedback = self.own_topics(*(f"{kind}_FeedbackMessage" for kind in types))
        return [name.removesuffix("/_action/feedback") for name in feedback]

    @property
    def _prefix(self) -> str:
        return f"{self.namespace.rstrip('/')}/"
