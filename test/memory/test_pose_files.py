"""Pose files in the forms that people have, and the refusal of those that could mean two things."""

import json
import math
import time

import pytest

from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.memory.pose_files import read_poses

QUARTER = math.pi / 2
STAMPED = """\
header:
  stamp: {{sec: 12, nanosec: 500}}
  frame_id: {frame}
pose:
  position: {{x: {x}, y: -2.0, z: 0.0}}
  orientation: {{x: 0.0, y: 0.0, z: 0.7071068, w: 0.7071068}}
---
"""


@pytest.fixture
def read(tmp_path):
    def run(text, suffix=".yaml", **options):
        path = tmp_path / f"saved{suffix}"
        path.write_bytes(text.encode())
        poses = read_poses(path, **options)
        return {name: (pose.x, pose.y, pose.yaw) for name, pose in poses.items()}

    return run


def near(x, y, yaw):
    return pytest.approx((x, y, yaw), abs=1e-3)


@pytest.mark.parametrize(
    "text",
    [
        "- {name: lab, x: 1.5, y: -2, yaw: 1.5708}",
        "\ufeffplaces:\r\n  - name: lab\r\n    pose: [1.5, -2, 1.5708]\r\n",
        "lab: [1.5, -2, 1.5708]",
        "lab: {x: '1.5', y: -2e0, theta: 1.5708}",
        "lab: {X: 1.5, Y: -2, Yaw: -4.7124}",
        "lab: {x: 1.5, y: -2, yaw_deg: 90}",
        "lab: {x: 150 cm, y: -2 m, yaw: 90°}",
        "lab:\n  x: 1,5\n  y: -2\n  yaw: 1,571",
        "angle_unit: degrees\nlab: [1.5, -2, 90]",
        "units: {length: mm, angle: deg}\nlab: [1500, -2000, 90]",
        "lab: {position: {x: 1.5, y: -2}, orientation: {z: 0.70711, w: 0.70711}}",
        "lab: {position: {x: 1.5, y: -2}, orientation: {z: 1, w: 1}}",
        "lab: {position: {x: 1.5, y: -2}, orientation: {roll: 0, pitch: 0, yaw: 1.5708}}",
        "lab: {position: [1.5, -2, 0.3], yaw: 1.5708}",
        "lab: {position: [1.5, -2, 0], orientation: [0, 0, 0.7071, 0.7071]}",
        "lab: {translation: [1.5, -2, 0], rotation: [0.7071, 0, 0, 0.7071]}",
        "lab: {x: 1.5, y: -2, z: 0, qx: 0, qy: 0, qz: 0.7071, qw: 0.7071}",
        "lab: {px: 1.5, py: -2, pz: 0, ox: 0, oy: 0, oz: 0.7071, ow: 0.7071}",
        "lab: {pos_x: 1.5, pos_y: -2, ori_z: 0.7071, ori_w: 0.7071}",
        "lab: {x: 1.5, y: -2, z: 0.7071, w: 0.7071}",
        "lab: {x: 1.5, y: -2, yaw: 90, qz: 0.7071, qw: 0.7071}",
        "lab: [1.5, -2, 0, 0, 0, 1.5708]",
        "lab: [1.5, -2, 0, 0, 0, 0.7071, 0.7071]",
        "lab: [[1.5, -2, 0], [0, 0, 0.7071, 0.7071]]",
        "lab: !!python/tuple [1.5, -2, 1.5708]",
        "- [lab, 1.5, -2, 1.5708]",
        "lab: {x: 1.5, y: -2, yaw: 1.5708, orientation: null}",
        "- lab: {x: 1.5, y: -2, yaw: 1.5708}",
        "- {id: 4, label: lab, x: 1.5, y: -2, yaw: 1.5708, wait: 3}",
        "wp1: {name: lab, x: 1.5, y: -2, yaw: 1.5708}",
        "{name: lab, x: 1.5, y: -2, yaw: 1.5708}",
        "base: &b {frame_id: map, yaw: 1.5708}\nplaces:\n  lab: {<<: *b, x: 1.5, y: -2}",
        "frame_id: /map\nversion: 2\nlocations:\n  lab: {x: 1.5, y: -2, yaw: 1.5708}",
        "lab: {header: {frame_id: map}, pose: {pose: {position: {x: 1.5, y: -2}, "
        "orientation: {z: 0.7071, w: 0.7071}}, covariance: [0, 0, 0, 0]}}",
        "docks:\n  lab: {type: nova, frame: map, pose: [1.5, -2, 1.5708], id: c3}",
        "docking_server:\n  ros__parameters:\n    controller_frequency: 50.0\n    docks: [lab]\n"
        "    lab: {type: nova, frame: map, pose: [1.5, -2, 1.5708]}",
        "/**:\n  ros__parameters:\n    use_sim_time: true\n    max_velocity: [0.5, 0, 2]\n"
        "    footprint: [[0.2, 0.2], [0.2, -0.2], [-0.2, 0]]\n    lab: [1.5, -2, 1.5708]",
        "goal_tolerance: {x: 0.1, y: 0.1}\nweights: [1, 2, 3]\nrooms: {lab: [1.5, -2, 1.5708]}",
    ],
)
def test_yaml_forms(read, text):
    assert read(text) == {"lab": near(1.5, -2, QUARTER)}


@pytest.mark.parametrize(
    "tree",
    [
        {"lab": [1.5, -2, QUARTER]},
        [{"name": "lab", "x": 1.5, "y": -2, "yaw": QUARTER, "note": None, "active": True}],
        {"frameId": "map", "goals": [{"id": "lab", "pose": dict(x=1.5, y=-2, yawDegrees=90)}]},
    ],
)
def test_json_forms(read, tree):
    assert read(json.dumps(tree, indent="\t"), ".json") == {"lab": near(1.5, -2, QUARTER)}


@pytest.mark.parametrize(
    "text",
    [
        "name,x,y,yaw\nlab,1.5,-2,1.5708\n",
        "Name;X (m);Y (m);Yaw (deg)\r\nlab;1,5;-2;90\r\n;;;\r\n",
        "name,x,y,yaw\n,cm,(m),deg\nlab,150,-2,90\n",
        "name;x;y;yaw\nlab;1,5;-2;1,571\n",
        "x\ty\ttheta\tlabel\n1.5\t-2\t1.5708\tlab\n",
        "Our places\n\n# name, x, y, yaw\n# a remark\n lab, 1.5, \N{MINUS SIGN}2, 1.5708,\n",
        "id,name,frame_id,x,y,z,qw,qx,qy,qz\n1,lab,map,1.5,-2,0,0.7071,0,0,0.7071\n",
        "name,pose.position.x,pose.position.y,pose.orientation.z,pose.orientation.w\n"
        "lab,1.5,-2,0.7071,0.7071\n",
    ],
)
def test_table_forms(read, text):
    assert read(text, ".csv") == {"lab": near(1.5, -2, QUARTER)}


def test_rviz_waypoints_have_a_height_and_put_w_first(read):
    text = """
    waypoints:
      waypoint0: {pose: [1.25, -0.5, 0], orientation: [0.5, 0, 0, -0.8660254]}
      waypoint1: {pose: [4, 2, 0.3], orientation: [1, 0, 0, 0]}
    """
    assert read(text) == {"waypoint0": near(1.25, -0.5, -2.0944), "waypoint1": near(4, 2, 0)}
    half_turn = "waypoints: {waypoint0: {pose: [1, 2, 0], orientation: [6.1e-17, 0, 0, 1]}}"
    assert read(half_turn) == {"waypoint0": near(1, 2, -math.pi)}


@pytest.mark.parametrize(("other", "yaw"), [("0, 0, 0.6, 0.8", 0), ("0.8, 0, 0, 0.6", -math.pi)])
def test_the_other_quaternions_of_a_file_settle_the_order(read, other, yaw):
    poses = read(f"lab: [1, 2, 0, 0, 0, 0, 1]\nhall: [3, 4, 0, {other}]")
    assert poses == {"lab": near(1, 2, yaw), "hall": near(3, 4, 1.287)}


def test_poses_without_names_are_called_after_their_file(read):
    first = STAMPED.format(frame="map", x=1)
    assert read(first) == {"saved": near(1, -2, QUARTER)}
    both = read(first + STAMPED.format(frame="map", x=5))
    assert both == {"saved 1": near(1, -2, QUARTER), "saved 2": near(5, -2, QUARTER)}
    assert read("x,y\n1,2\n3,4\n", ".csv") == {"saved 1": (1, 2, 0), "saved 2": (3, 4, 0)}


@pytest.mark.parametrize("form", ["{name}: [1, 2]\n", "- {{name: {name}, x: 1, y: 2}}\n"])
def test_names_stay_as_they_were_typed(read, form):
    names = ["007", "010", "no", "on", "1.10", "2024-01-02", "null", "Büro", "point", "x", "frame"]
    names += ["rooms", "gym scale", "origin"]
    assert list(read("".join(form.format(name=name) for name in names))) == names


def test_poses_under_several_headings_are_all_read(read):
    text = "home: {x: 0, y: 1}\nrooms: {lab: [2, 3]}\nupstairs: {desks: [{name: Al, x: 4, y: 5}]}"
    assert read(text) == {"home": (0, 1, 0), "lab": (2, 3, 0), "Al": (4, 5, 0)}


def test_the_frame_is_the_callers(read):
    text = "frame_id: floor2/map\nlab: [1, 2]"
    assert read(text, frame="floor2/map") == {"lab": (1, 2, 0)}


def test_what_might_be_a_pose_or_a_yaw_is_reported(read, caplog):
    assert read("start: [5, 6]\nplaces: {lab: {x: 1, y: 2, facing: 3}}") == {"lab": (1, 2, 0)}
    assert "not imported: start" in caplog.text
    assert "rename it: facing" in caplog.text
    assert read("places: {lab: [1, 2]}\ndocks: {one: {lat: 1, lon: 2}}") == {"lab": (1, 2, 0)}
    assert "not imported: docks" in caplog.text


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        (".yaml", "lab: [1, 2]\nlab: [3, 4]", "line 2: 'lab' is there twice"),
        (".yaml", "a: {lab: [1, 2]}\nb: {Lab: [3, 4]}", r"pose 2 \('Lab'\).*twice.*pose 1"),
        (".json", '{"lab": [1, 2], "lab": [3, 4]}', "'lab' is there twice"),
        (".csv", "name,x,y\nlab,1,2\nlab,3,4", r"line 3 \('lab'\).*twice.*line 2"),
        (".yaml", "frame_id: odom\nplaces: {lab: [1, 2]}", "'lab'.*frame 'odom'"),
        (".yaml", "a: [1, 2]\nlab: {frame: odom, pose: [1, 2]}", "'lab'.*frame 'odom'"),
        (".yaml", STAMPED.format(frame="base_link", x=1), "frame 'base_link'"),
        (".csv", "# frame_id: odom\nname,x,y\nlab,1,2", "'lab'.*frame 'odom'"),
        (".csv", "name,x,y,frame_id\nlab,1,2,odom", "'lab'.*frame 'odom'"),
        (".yaml", "lab: [1, 2, 0, 0, 0, 0, 1]", r"may be \[x, y, z, w\] or"),
        (".yaml", "lab: {pose: [1, 2, 0], orientation: [0, 0, 0, 1]}", "may be"),
        (".yaml", "lab: [1, 2, 0, 0.5, 0.5, 0.5, 0.5]", "may be"),
        (".yaml", "lab: [1, 2, 0, 0, 0, 1.57, 1]", "no quaternion"),
        (".yaml", "lab: [1, 2, 0, 1]", "list of 4"),
        (".yaml", "lab: {position: [1, 2, 1.5]}", "a height or a yaw"),
        (".yaml", "lab: {x: 1, y: 2, orientation: {x: 0, y: 0, z: 1.57}}", "no whole quaternion"),
        (".yaml", "lab: {x: 1, y: 2, yaw: 1, qz: 0, qw: 1}", "two headings"),
        (".yaml", "a: [0, 0, 5]\nlab: [1, 2, 90]", "'lab'.*looks like degrees"),
        (".yaml", "lab: {x: 1,5, y: 2,25}", "decimal comma"),
        (".csv", "name;x;y\nlab;1,234;2", "decimals or thousands"),
        (".csv", "name,x,y,yaw\nlab,1,5,2,5,0", "line 2: has 6 cells"),
        (".csv", "name,x,y,yaw\nlab,1,2", "line 2: ends before 'yaw'"),
        (".csv", "name,x,y,x\nlab,1,2,3", "both give x"),
        (".csv", "name,x (px),y (px)\nlab,100,200", "not in metres"),
        (".csv", "lab,1,2,0\nhall,3,4,0", "what the columns are"),
        (".csv", "Ort,x,y\nlab,1,2", "needs a name"),
        (".yaml", "- {name: a, x: 1, y: 2}\n- {x: 1, y: 2}", "pose 2: it needs a name"),
        (".yaml", "- {name: a, x: 1, y: 2}\n- {name: lab, x: 1}", "'lab'.*lacks 'y'"),
        (".yaml", "- {name: a, x: 1, y: 2}\n- {name: lab}", "'lab'.*lacks 'x'"),
        (".yaml", "places: {a: [1, 2], lab: {lat: 1, lon: 2}}", "'lab'.*lacks 'x'"),
        (".yaml", "a: [1, 2]\nlab:", "'lab'.*lacks 'x'"),
        (".yaml", "a: [1, 2]\nlab: 1, 2, 0", "'lab'.*lacks 'x'"),
        (".yaml", "a: [1, 2]\nlab: [1, two]", "'lab'.*'two', which is no number"),
        (".yaml", "lab: {x: .nan, y: 2}", "no number"),
        (".yaml", "lab: {x: 1, y: 2, yaw: [1]}", "no number"),
        (".json", '{"lab": {"x": 1e999, "y": 2}}', "too large"),
        (".yaml", "image: map.pgm\nresolution: 0.05\norigin: [-10, -10, 0]", "holds no poses"),
        (".yaml", "", "holds no poses"),
        (".yaml", "lab: [1, 2", "not YAML"),
        (".yaml", "a: &a [*a]", "not defined yet"),
        (".json", '{"lab": [1, 2],}', "line 1.*not JSON"),
        (".txt", "lab 1 2", "no pose file"),
        pytest.param(".yaml", "[" * 100_000, "nest", id="deep-yaml"),
        pytest.param(".json", "[" * 100_000, "nests too deeply", id="deep-json"),
    ],
)
def test_a_refusal_names_the_file_the_place_and_the_cause(read, suffix, text, message):
    with pytest.raises(InputError, match=rf"saved\{suffix}.*{message}"):
        read(text, suffix)


def test_aliases_cannot_blow_a_small_file_up(read):
    lines = ["a0: &a0 [1, 2]"]
    lines += [f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]" for n in range(1, 40)]
    with pytest.raises(InputError, match="over a million values"):
        read("\n".join(lines))


def test_the_most_poses_are_read_quickly_and_one_more_is_refused(read):
    messages = [STAMPED.format(frame="map", x=x) for x in range(limits.NAMES + 1)]
    start = time.process_time()
    poses = read("".join(messages[:-1]))
    assert time.process_time() - start < 1
    assert poses["saved 2000"] == near(1999, -2, QUARTER)
    with pytest.raises(InputError, match="2,001 poses"):
        read("".join(messages))
    with pytest.raises(InputError, match="2,005 poses"):
        read("x,y\n" + "1,2\n" * 2005, ".csv")
