"""The pilot's and the watchdog's settings."""

from dataclasses import dataclass

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.options import option
from vln_tta_ros.pilot.cameras.registry import CAMERA_KINDS, camera_kind

CAMERAS = tuple(CAMERA_KINDS)


@dataclass(frozen=True)
class PilotSettings:
    """The parameters of the pilot node."""

    building: str = option("building", "Names what is remembered. Give each floor its own.")
    state_dir: str = option("", "Holds the map of places. Empty means $ROS_HOME/vln_tta.")
    autostart: bool = option(True, "Configure and activate without a lifecycle manager.")

    camera: str = option("equirectangular", "The kind of camera.", choices=CAMERAS)
    camera_topic: str = option("camera/image_raw", "Raw or compressed. For a ring, with commas.")
    camera_info_topic: str = option("", "Empty means camera_info, beside each camera_topic.")
    depth_topic: str = option("", "Depth images, aligned with a pinhole camera's. Empty is none.")
    remember_drives: bool = option(True, "Take key frames whenever the robot moves.")
    camera_yaw: float = option(0.0, "Degrees to the left that a 360 picture's centre looks.")
    fisheye_field: float = option(190.0, "Degrees across a fisheye's circle.", minimum=180)
    mask: str = option("", "An image that is black on the robot's body. For a ring, with commas.")
    cv_bridge: bool = option(False, "Decode every raw encoding with cv_bridge.")
    panorama_width: int = option(2048, "The most columns that are sent.", minimum=64, maximum=8192)
    jpeg_quality: int = option(90, "Of the panorama. 0 sends raw pixels.", minimum=0, maximum=100)
    settle: float = option(0.2, "Seconds after a motion before a picture counts.", minimum=0)

    scan_topic: str = option("scan", "A LaserScan, PointCloud2 or OccupancyGrid, for waypoints.")
    cloud_topic: str = option("", "A PointCloud2 of further obstacles, such as table tops.")
    costmap_topic: str = option("global_costmap/costmap", "Vetoes the laser's waypoints.")
    graph: str = option("", "A surveyed connectivity file, in place of scan_topic.")
    use_roadmap: bool = option(True, "Take the places from the map, if there is one.")
    map_topic: str = option("map", "The map, for the roadmap or to check a surveyed graph.")
    map_file: str = option("", "A Nav2 map's YAML file, in place of map_topic.")
    keepout_topic: str = option("keepout_filter_mask", "A keep-out mask, if it is published.")
    keepout_file: str = option("", "A keep-out mask's YAML file, in place of keepout_topic.")
    roadmap_file: str = option("", "A GeoJSON graph of Nav2's route server, to use as the roadmap.")
    robot_radius: float = option(0.22, "Metres, as in Nav2's costmap.", minimum=0.01)
    footprint: str = option("", "A polygon as in Nav2's costmap, in place of robot_radius.")
    robot_height: float = option(1.0, "Metres. A cloud's higher points are ignored.", minimum=0.15)
    most_waypoints: int = option(6, "New waypoints that are offered.", minimum=1, maximum=24)
    place_radius: float = option(0.75, "Metres within which a place is the same.", minimum=0)

    map_frame: str = option("map", "Of goals and places. Without localisation, the odom_frame.")
    odom_frame: str = option("odom", "The frame that drifts, and never jumps.")
    base_frame: str = option("base_link", "The robot's own frame.")
    tf_topic: str = option("tf", "Its static twin ends in _static.")
    odometry_topic: str = option("", "Poses come from this Odometry. Empty means from TF.")

    goal_topic: str = option("", "Send goals here as PoseStamped, and not to Nav2. Empty is off.")
    goal_tolerance: float = option(0.3, "With goal_topic: metres, and radians.", minimum=0.01)
    arrival_tolerance: float = option(0.5, "Metres from a waypoint that are there.", minimum=0.01)
    behavior_tree: str = option("", "For Nav2's goals: a file, or no_recoveries. Empty is Nav2's.")
    dock_id: str = option("home_dock", "The dock that 'dock' asks Nav2's docking server for.")
    dock_action: str = option("dock_robot", "Nav2's DockRobot, or a TurtleBot 4's Dock: dock.")
    undock_action: str = option("undock_robot", "Nav2's UndockRobot, or a TurtleBot 4's: undock.")
    battery_topic: str = option("battery_state", "A BatteryState, if it is published.")
    low_battery: float = option(
        0.2, "The charge below which a tour or a patrol docks. 0 is off.", minimum=0, maximum=1
    )
    teleop_topic: str = option(
        "cmd_vel,cmd_vel_teleop,cmd_vel_joy,cmd_vel_key,joy_vel,key_vel",
        "Where a Twist or a TwistStamped from a person takes the robot over. Empty is off.",
    )
    approval: bool = option(False, "Wait for the approve service before each waypoint.")
    goal_timeout: float = option(60.0, "Seconds for a goal, for each place or 5 m.", minimum=0)
    sensor_timeout: float = option(2.0, "Seconds for which a sensor may be silent.", minimum=0)
    navigator_timeout: float = option(2.0, "Seconds without its heartbeat.", minimum=0)
    map_jump: float = option(0.5, "Metres of a jump of map that cancels a goal.", minimum=0)
    most_moves: int = option(0, "Goals in an episode. 0 is 40 beyond its plan.", minimum=0)
    most_metres: float = option(0.0, "Metres in an episode. 0 is 100 beyond its plan.", minimum=0)
    most_seconds: float = option(
        0.0, "Seconds in an episode. 0 is 1800 beyond its plan.", minimum=0
    )

    def __post_init__(self) -> None:
        count = len(self.camera_topics)
        # With one topic, the kind is not imported, which keeps reading settings quick.
        if count == 0 or (count > 1 and not camera_kind(self.camera).allows_many_topics):
            raise InputError(f"'camera_topic' names {count} topics. Name one; a ring has several.")
        for key in ("camera_info_topic", "depth_topic", "mask"):
            if len(names(getattr(self, key))) not in (0, count):
                raise InputError(f"'{key}' must name one for each of the {count} cameras, or none.")

    @property
    def camera_topics(self) -> list[str]:
        """The topic of each camera."""
        return names(self.camera_topic)

    @property
    def wants_roadmap(self) -> bool:
        """Whether a map would be used. Without localisation, none can be."""
        return self.use_roadmap and not self.graph and self.map_frame != self.odom_frame

    @property
    def even_panorama_width(self) -> int:
        """The panorama's width, rounded down so that it is exactly twice the height."""
        return self.panorama_width // 2 * 2


@dataclass(frozen=True)
class WatchdogSettings:
    """The parameters of the watchdog node."""

    heartbeat_timeout: float = option(
        0.5, "Seconds without the pilot's heartbeat before its goal is cancelled.", minimum=0.1
    )


def names(text: str) -> list[str]:
    """Split a setting that lists names with commas between them."""
    return [name.strip() for name in text.split(",") if name.strip()]


def camera_info_beside(image_topic: str) -> str:
    """Return the topic on which a camera's driver publishes its calibration, by convention."""
    folder, slash, _ = image_topic.removesuffix("/compressed").rpartition("/")
    return f"{folder}{slash}camera_info"
