"""What `init` makes of robots as their drivers and Nav2's files describe them."""

import math
import shutil
import subprocess
import sys

import pytest
import yaml

from vln_tta_ros.configuration.robot_setup import choices, nav2, systemd
from vln_tta_ros.configuration.robot_setup.draft import Draft
from vln_tta_ros.configuration.robot_setup.survey import IMAGE, ImageSample, Survey
from vln_tta_ros.core import transforms
from vln_tta_ros.core.errors import InputError, RunError

SCAN, GRID = "sensor_msgs/msg/LaserScan", "nav_msgs/msg/OccupancyGrid"
NAV2_FILE = """
local_costmap:
  local_costmap:
    ros__parameters: {global_frame: wheel_odom, robot_radius: 0.1}
global_costmap:
  global_costmap:
    ros__parameters:
      robot_base_frame: base_footprint
      robot_radius: 0.3
      footprint: "[ [.4, .2], [0.4, -.2], [-0.3, -0.2], [-0.3, 0.2] ]"
      plugins: [static_layer, obstacle_layer]
      filters: [keepout_filter, speed_filter]
      static_layer: {map_topic: floor}
      keepout_filter: {plugin: "nav2_costmap_2d::KeepoutFilter"}
      obstacle_layer:
        observation_sources: depth laser
        depth: {topic: /points, data_type: PointCloud2}
        laser: {topic: <robot_namespace>/scan_filtered}
      unused_layer: {observation_sources: scan}
slow_zones:
  ros__parameters: {type: 1, mask_topic: slow_mask}
forbidden_zones:
  ros__parameters: {mask_topic: filter_mask}
docking_server:
  ros__parameters: {docks: [bay]}
"""


def robot(namespace="/", **topics):
    """A robot with a laser and a map. Its cameras are added by `add_camera`."""
    survey = Survey(namespace)
    survey.topics = {
        survey.full_name(k): v for k, v in {"scan": SCAN, "map": GRID, **topics}.items()
    }
    survey.tf_topic = survey.full_name("tf")
    survey.parents = {"odom": "map", "base_footprint": "odom", "base_link": "base_footprint"}
    return survey


def add_camera(survey, topic, size=(640, 480), content="colour", info=True, **mount):
    """`mount` has the frame, the degrees of its yaw, and its height."""
    topic = survey.full_name(topic)
    folder = topic.removesuffix("/compressed").rpartition("/")[0]
    frame = mount.get("frame", folder.strip("/"))
    survey.topics[topic] = IMAGE
    survey.samples.append(ImageSample(topic, frame, *size, content))
    if info:
        name = f"{folder}/camera_info" if info is True else info
        survey.samples.append(ImageSample(name, frame, *size, "calibration"))
    pose = transforms.planar(0, 0, math.radians(mount.get("yaw", 0)), mount.get("height", 1))
    survey.transforms.set("base_link", frame, pose @ transforms.OPTICAL)
    return survey


def with_360(survey):
    return add_camera(survey, "theta/image_raw", (1920, 960), info=False)


def config(survey, of_nav2=None, answers=(), **given):
    """Returns the written settings. Each question must have one of the `answers`, in turn."""
    answers = list(answers)

    def ask(question):
        if question.default:
            return question.default
        assert answers and answers[0] in question.choices, question
        return answers.pop(0)

    draft = Draft(given, ask)
    choices.fill(draft, survey, nav2.Nav2Parameters(of_nav2 or {}))
    assert not answers
    return yaml.safe_load(draft.text())["/**"]["ros__parameters"] | {"notes": draft.warnings}


def saved(tmp_path, text):
    (path := tmp_path / "nav2.yaml").write_text(text)
    return path


@pytest.mark.parametrize("namespace", ["/", "/fleet/one"])
def test_nav2s_file_settles_the_laser_the_frames_the_outline_the_mask_and_the_dock(
    tmp_path, namespace
):
    grids = dict.fromkeys(("floor", "slow_mask", "filter_mask"), GRID)
    survey = with_360(robot(namespace, scan_filtered=SCAN, **grids))
    found = config(survey, nav2.read_file(saved(tmp_path, NAV2_FILE), namespace))
    assert found.items() >= {
        ("camera", "equirectangular"),
        ("camera_topic", "theta/image_raw"),
        ("scan_topic", "scan_filtered"),
        ("footprint", "[[0.4, 0.2], [0.4, -0.2], [-0.3, -0.2], [-0.3, 0.2]]"),
        ("base_frame", "base_footprint"),
        ("odom_frame", "wheel_odom"),
        ("map_topic", "floor"),
        ("keepout_topic", "filter_mask"),
        ("dock_id", "bay"),
    }
    assert not found["notes"] and not found.keys() & {"robot_radius", "tf_topic", "use_sim_time"}


@pytest.mark.parametrize(
    ("costmap", "radius"),
    [({"robot_radius": 0.3, "footprint": "[]"}, 0.3), ({"footprint": ""}, 0.1), (None, 0.22)],
)
def test_without_a_footprint_the_radius_is_the_one_that_nav2_uses(costmap, radius):
    of_nav2 = {nav2.GLOBAL_COSTMAP: costmap} if costmap else {}
    assert config(with_360(robot()), of_nav2)["robot_radius"] == radius


def test_a_file_that_is_not_this_robots_nav2_is_named_with_the_remedy(tmp_path):
    nested = yaml.safe_dump({"two": yaml.safe_load(NAV2_FILE)})
    assert nav2.GLOBAL_COSTMAP in nav2.read_file(saved(tmp_path, nested), "/two")
    for text, remedy in (
        (nested, "--namespace /two"),
        ("image: map.pgm\nresolution: 0.05", "params_file"),
        (NAV2_FILE.replace("[.4, .2]", "[.4]"), "list of corners"),
    ):
        with pytest.raises(InputError, match=f"nav2.yaml: .*{remedy}"):
            nav2.read_file(saved(tmp_path, text), "/")


def test_a_keep_out_filter_without_its_mask_is_pointed_out(tmp_path):
    of_nav2 = nav2.read_file(saved(tmp_path, NAV2_FILE), "/")
    del of_nav2["forbidden_zones"]
    found = config(with_360(robot(slow_mask=GRID)), of_nav2)
    assert "keepout_topic" not in found and "keep-out filter" in found["notes"][0]


def test_a_depth_cameras_many_topics_are_one_camera_with_its_aligned_depth():
    survey, colour = robot(), {"frame": "colour"}
    for topic in ("image_raw", "image_raw/compressed", "image_rect", "detections"):
        add_camera(survey, f"d435/color/{topic}", (1280, 720), **colour)
    add_camera(survey, "d435/preview/image_raw", (250, 250), **colour)
    add_camera(survey, "d435/infra1/image_rect_raw", content="grey")
    add_camera(survey, "d435/depth/image_rect_raw", (1280, 720), "depth")
    add_camera(survey, "d435/aligned/image_raw", (640, 360), "depth", **colour)
    found = config(survey)
    assert (found["camera"], found["camera_topic"]) == ("forward", "d435/color/image_raw")
    assert found["depth_topic"] == "d435/aligned/image_raw" and "camera_info_topic" not in found


def test_a_large_picture_is_taken_compressed_and_a_calibration_is_found_anywhere():
    survey = robot()
    for topic in ("eye/image", "eye/image/compressed"):
        add_camera(survey, topic, (1920, 1080), info="/calibration")
    found = config(survey)
    assert found["camera_topic"] == "eye/image/compressed"
    assert found["camera_info_topic"] == "calibration"


@pytest.mark.parametrize(
    ("mounts", "answers", "kind", "topics"),
    [
        ([{}, {"height": 1.1}], [], "forward", "c0/image"),  # a stereo pair
        ([{"yaw": yaw} for yaw in (0, 120, -120)], [], "ring", "c0/image,c1/image,c2/image"),
        ([{}, {"height": 0.2}], ["c1/image"], "forward", "c1/image"),
        ([{}, {"yaw": 180}], ["c0/image,c1/image"], "ring", "c0/image,c1/image"),
    ],
)
def test_several_cameras_are_a_question_only_if_the_choice_matters(mounts, answers, kind, topics):
    survey = robot()
    for number, mount in enumerate(mounts):
        add_camera(survey, f"c{number}/image", **mount)
    found = config(survey, answers=answers)
    assert (found["camera"], found["camera_topic"]) == (kind, topics)


def test_a_wide_picture_with_a_calibration_may_be_either_kind():
    survey = add_camera(robot(), "camera/image_raw", (1024, 512))
    assert config(survey, answers=["equirectangular"])["camera"] == "equirectangular"


def test_what_the_user_has_given_is_not_asked_and_is_written_as_text():
    survey = with_360(robot(rear_scan=SCAN))
    assert config(survey, answers=["rear_scan"])["scan_topic"] == "rear_scan"
    for building in ("no", "007", 'Büro: #2 "west"'):
        assert config(survey, scan_topic="scan", building=building)["building"] == building


def test_prefixed_frames_a_shared_tf_and_a_turtlebots_dock():
    actions = {
        f"{name.lower()}/_action/feedback": f"irobot_create_msgs/action/{name}_FeedbackMessage"
        for name in ("Dock", "Undock")
    }
    survey = with_360(robot("/one", battery="sensor_msgs/msg/BatteryState", **actions))
    survey.topics["/two/scan"] = SCAN
    survey.tf_topic = "/tf"
    survey.parents = {"one/base_link": "one/odom", "two/base_link": "two/odom"}  # not localised
    survey.grid_frames["/one/map"] = "world"
    found = config(survey, answers=["one/base_link"])
    assert found.items() >= {
        ("odom_frame", "one/odom"),
        ("map_frame", "world"),
        ("tf_topic", "/tf"),
        ("dock_action", "dock"),
        ("undock_action", "undock"),
        ("battery_topic", "battery"),
    }


def test_what_is_missing_is_named_with_the_remedy():
    no_laser = with_360(robot())
    del no_laser.topics["/scan"]
    for survey, remedy in (
        (Survey(), "ROS_DOMAIN_ID"),
        (robot(), "Start its driver"),
        (add_camera(robot(), "usb/image_raw", info=False), "no calibration on /usb/camera_info"),
        (no_laser, "Start the laser's driver"),
    ):
        with pytest.raises(RunError, match=remedy):
            config(survey)


def test_the_unit_keeps_the_ros_environment_and_no_secret(tmp_path):
    environment = {"ROS_DOMAIN_ID": "7", "CYCLONEDDS_URI": '<A b="100%"/>', "HF_TOKEN": "secret"}
    path = tmp_path / "my 50% $robot" / "robot.yaml"
    text = systemd.unit_text(path, "/one", "root", sys.executable, environment)
    assert "Environment=ROS_DOMAIN_ID=7\n" in text and "secret" not in text
    assert 'Environment="CYCLONEDDS_URI=<A b=\\"100%%\\"/>"' in text
    assert f'"config:={tmp_path}/my 50%% $$robot/robot.yaml" respawn:=true namespace:=/one' in text
    if shutil.which("systemd-analyze"):
        (unit := tmp_path / "vln-tta.service").write_text(text)
        done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
        assert done.returncode == 0 and unit.name not in done.stderr, done.stderr
