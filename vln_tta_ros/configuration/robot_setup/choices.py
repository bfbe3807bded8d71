"""Working out each setting of a robot. The user is asked only where there is a real choice."""

from collections.abc import Sequence

from vln_tta_ros.configuration.parameter_file import ParameterFile, shipped_robot_config
from vln_tta_ros.configuration.robot_setup.cameras import set_camera
from vln_tta_ros.configuration.robot_setup.draft import Draft, Question
from vln_tta_ros.configuration.robot_setup.nav2 import Nav2Parameters
from vln_tta_ros.configuration.robot_setup.survey import OCCUPANCY_GRID, Survey
from vln_tta_ros.core import options
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.perception.lidar.footprint import Footprint
from vln_tta_ros.pilot.settings import PilotSettings
from vln_tta_ros.storage.included_models import POLICY_NAMES

_USUAL = PilotSettings()
_NAV2_PACKAGES = ("nav2_msgs", "opennav_docking_msgs")  # Humble's docking server has its own
_DOCK_ROBOT = [f"{package}/action/DockRobot" for package in _NAV2_PACKAGES]
_UNDOCK_ROBOT = [f"{package}/action/UndockRobot" for package in _NAV2_PACKAGES]


def fill(draft: Draft, survey: Survey, nav2: Nav2Parameters) -> None:
    """Add a robot's settings to the draft. Raise `RunError` if it lacks something that it needs."""
    if not survey.parents:
        raise RunError(
            f"No transform has come on {survey.tf_topic}. Start the robot and Nav2, and check "
            "--namespace and ROS_DOMAIN_ID."
        )
    draft.set("building", _USUAL.building, "names the robot's memory of this map")
    _set_policy(draft)
    if "/clock" in survey.topics:
        draft.set("use_sim_time", True, "something publishes /clock")
    map_topic = _map_topic(draft, survey, nav2)
    frames = _frames(draft, survey, nav2, map_topic)
    set_camera(draft, survey, frames["base_frame"])
    _set_laser(draft, survey, nav2)
    _set_outline(draft, nav2)
    for setting, frame in frames.items():
        draft.set(setting, frame)
    draft.set_if_unusual("tf_topic", survey.short_name(survey.tf_topic))
    if map_topic:
        draft.set_if_unusual("map_topic", map_topic)
    else:
        draft.warnings.append("No map is published. A tour needs one, so start Nav2's map server.")
    _set_keepout(draft, survey, nav2)
    _set_dock(draft, survey, nav2)
    _set_battery(draft, survey)
    settings = options.build(PilotSettings, draft.values | dict(draft.given))
    Footprint(settings.robot_radius, settings.footprint)  # the pilot would refuse a bad one


def _set_policy(draft: Draft) -> None:
    policy = ParameterFile(shipped_robot_config()).of_node("navigator")["policy"]
    terms = "academic use only; none needs no such weights, and follows no routes"
    draft.set("policy", policy, terms if policy in POLICY_NAMES else "")


def _published(survey: Survey, names: Sequence[str], kind: str) -> list[str]:
    """Return the short names of those topics on which this type is published."""
    full_names = map(survey.full_name, names)
    return [survey.short_name(name) for name in full_names if survey.topics.get(name) == kind]


def _all_of(survey: Survey, kind: str) -> list[str]:
    return list(map(survey.short_name, survey.own_topics(kind)))


def _map_topic(draft: Draft, survey: Survey, nav2: Nav2Parameters) -> str:
    # Robots in namespaces may share one map server.
    named = _published(survey, [*nav2.map_topics(), "/map"], OCCUPANCY_GRID)
    grids = _all_of(survey, OCCUPANCY_GRID)
    others = [name for name in grids if not any(word in name for word in ("costmap", "mask"))]
    return draft.choose("map_topic", "Which is the building's map?", named[:1] or others)


def _frames(draft: Draft, survey: Survey, nav2: Nav2Parameters, map_topic: str) -> dict[str, str]:
    """Return the three frames by their settings: Nav2's, or else those of REP 105 in the tree."""
    named = nav2.frames()
    known = sorted({*survey.parents, *survey.parents.values()})

    def choose(setting: str, question: str, candidates: Sequence[str]) -> str:
        return draft.choose(setting, question, [named[setting]] if setting in named else candidates)

    bases = _ending(known, "base_link") or _ending(known, "base_footprint") or known
    base = choose("base_frame", "Which frame is the robot's base?", bases)
    above = _ancestors(survey, base)
    odometry = [frame for frame in above if "odom" in frame][:1] or above or [_USUAL.odom_frame]
    odom = choose("odom_frame", "Which frame is the odometry's?", odometry)
    # Until the robot is localised, only the map's own header names its frame.
    of_map = survey.grid_frames.get(survey.full_name(map_topic))
    world = of_map or next(iter(_ancestors(survey, odom)), _USUAL.map_frame if map_topic else odom)
    world = choose("map_frame", "Which frame is the map's?", [world])
    return {"base_frame": base, "odom_frame": odom, "map_frame": world}


def _ending(frames: Sequence[str], name: str) -> list[str]:
    """Return the frame of this name, or else those that have it after a prefix."""
    return [name] if name in frames else [frame for frame in frames if frame.endswith(name)]


def _ancestors(survey: Survey, frame: str) -> list[str]:
    found: list[str] = []
    while frame in survey.parents and survey.parents[frame] not in found:
        frame = survey.parents[frame]
        found.append(frame)
    return found


def _set_laser(draft: Draft, survey: Survey, nav2: Nav2Parameters) -> None:
    """Prefer a laser to a cloud, and what Nav2 uses to whatever else is published."""
    candidates: list[str] = []
    for data_type in ("LaserScan", "PointCloud2"):
        kind = f"sensor_msgs/msg/{data_type}"
        of_nav2 = _published(survey, nav2.sensor_topics(data_type), kind)
        candidates = candidates or of_nav2 or _all_of(survey, kind)
    topic = draft.choose("scan_topic", "Which sensor sees most round the robot?", candidates)
    if not topic:
        raise RunError(
            f"No LaserScan or PointCloud2 is published in {survey.namespace}. Start the laser's "
            f"driver, or use Nav2's costmap with --set scan_topic={_USUAL.costmap_topic}."
        )
    draft.set("scan_topic", topic)


def _set_outline(draft: Draft, nav2: Nav2Parameters) -> None:
    if draft.given.keys() & {"robot_radius", "footprint"}:
        return
    outline = nav2.outline()
    if outline:
        draft.set(*outline, "as in Nav2's costmap")
        return
    text = "Nav2's costmap does not tell the robot's size. What is its radius, in metres?"
    answer = draft.ask(Question("robot_radius", text, {}, str(_USUAL.robot_radius)))
    radius = options.build(PilotSettings, {"robot_radius": answer}).robot_radius
    draft.set("robot_radius", radius, "metres; it must be as in Nav2's costmap")


def _set_keepout(draft: Draft, survey: Survey, nav2: Nav2Parameters) -> None:
    of_nav2 = [survey.short_name(survey.full_name(name)) for name in nav2.keepout_masks()]
    grids = _all_of(survey, OCCUPANCY_GRID)
    by_name = [name for name in grids if "keepout" in name.replace("_", "")]
    candidates = _published(survey, of_nav2, OCCUPANCY_GRID) or by_name
    if nav2.has_keepout_filter():  # its server may start later
        candidates = candidates or of_nav2
    topic = draft.choose("keepout_topic", "Which mask keeps the robot out?", candidates)
    if topic:
        draft.set("keepout_topic", topic)
    elif nav2.has_keepout_filter() and "keepout_file" not in draft.given:
        draft.warnings.append(
            "Nav2 has a keep-out filter, but its mask was not found. Start the mask's server and "
            "run this again, or set keepout_topic."
        )


def _set_dock(draft: Draft, survey: Survey, nav2: Nav2Parameters) -> None:
    """Use Nav2's docking server if it knows a dock. A TurtleBot 4 has actions of its own."""
    docks = nav2.docks()
    docking = survey.own_actions(*_DOCK_ROBOT)
    undocking = survey.own_actions(*_UNDOCK_ROBOT)
    own_docking = survey.own_actions("irobot_create_msgs/action/Dock")
    if own_docking and not (docks and docking):
        docking = own_docking
        undocking = survey.own_actions("irobot_create_msgs/action/Undock")
        draft.warnings.append(
            "This dock is found only from nearby. Drive in front of it, and run: "
            "vln-tta places name dock"
        )
    elif docks:
        draft.set("dock_id", draft.choose("dock_id", "Which dock is this robot's?", docks))
    for setting, actions in (("dock_action", docking), ("undock_action", undocking)):
        names = list(map(survey.short_name, actions))
        action = draft.choose(setting, f"Which is the {setting}?", names)
        if action:
            draft.set_if_unusual(setting, action)


def _set_battery(draft: Draft, survey: Survey) -> None:
    topics = _all_of(survey, "sensor_msgs/msg/BatteryState")
    candidates = [_USUAL.battery_topic] if _USUAL.battery_topic in topics else topics
    topic = draft.choose("battery_topic", "Which is the robot's main battery?", candidates)
    if topic:
        draft.set("battery_topic", topic)
