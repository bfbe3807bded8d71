"""The pilot on the simulated robot, on simulated time."""

import json
import math
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

from sim_bridge.house.furniture import Box
from sim_bridge.robot.offline import OfflineRobot
from sim_bridge.robot.rig import Build
from sim_bridge.robot.runs import run_unseen
from support import ROOT
from support.robot import ASSIGNMENTS, Cockpit, farthest, go_to
from vln_tta_ros.core import options
from vln_tta_ros.core.decision import Outcome
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.geometry import VIEW_STEP, wrap
from vln_tta_ros.core.observation import Candidate
from vln_tta_ros.core.protocols import Cancelled
from vln_tta_ros.core.transforms import planar
from vln_tta_ros.perception.panorama import cut_views
from vln_tta_ros.perception.ranges import Grid
from vln_tta_ros.runtime import settings
from vln_tta_ros.runtime.pilot.robot import Progress
from vln_tta_ros.runtime.pilot.settings import PilotSettings

MAGENTA = (255, 0, 255)


def in_the_middle(heading=0.3):
    return ASSIGNMENTS[0]._replace(task=replace(ASSIGNMENTS[0].task, start="p0", heading=heading))


@pytest.mark.parametrize("side", [1, -1], ids=["left", "right"])
@pytest.mark.parametrize(
    ("camera", "camera_yaw", "laser_yaw"),
    [
        ("equirectangular", 0, 0),
        ("equirectangular", 70, 180),
        ("dual_fisheye", -40, 90),
        ("ring", 25, -60),
        ("spin", 0, 0),
        ("spin", 100, 135),
    ],
)
def test_a_marker_leads_from_its_pixels_to_a_goal_on_its_side(
    tmp_path, side, camera, camera_yaw, laser_yaw
):
    task, house, reference = in_the_middle()
    x, y, _ = house.places["p0"].position
    yaw = math.pi / 2 - task.heading + side * math.radians(80)  # anticlockwise is to the left
    at = np.array([x + 2 * math.cos(yaw), y + 2 * math.sin(yaw)])
    marker = Box(*((v - 0.15, v + 0.15) for v in at), (1.2, 1.6), MAGENTA)
    assignment = ASSIGNMENTS[0]._make([task, replace(house, furniture=[marker]), reference])
    cockpit = Cockpit(tmp_path, Build(camera, 1.4, camera_yaw, laser_yaw, 0), assignment)
    seen = cockpit.look()
    assert seen.pose.heading == pytest.approx(task.heading, abs=1e-6)

    def is_marker(pixels):
        return (pixels[..., 0] > 200) & (pixels[..., 1] < 40) & (pixels[..., 2] > 200)

    column = np.nonzero(is_marker(seen.panorama))[1].mean() / seen.panorama.shape[1]
    assert column == pytest.approx(0.5 - side * 80 / 360, abs=0.012)
    view = is_marker(cut_views(seen.panorama, seen.pose.heading, 24, 48)).sum((1, 2)).argmax()
    misses = [abs(wrap(each.heading - view * VIEW_STEP)) for each in seen.bearings]
    chosen = seen.candidates[int(np.argmin(misses))]
    assert cockpit.pilot.answer(go_to(seen, chosen)).outcome is Outcome.ARRIVED
    [goal] = cockpit.base.goals
    assert abs(wrap(math.atan2(goal[1] - y, goal[0] - x) - yaw)) < math.radians(50)
    assert cockpit.base.floor.clearance(goal[None]) > 0.22


@pytest.mark.parametrize("laser_yaw", [0, 90, -135])
def test_a_turned_laser_finds_the_true_doorways(tmp_path, laser_yaw):
    assignment = in_the_middle()
    seen = Cockpit(tmp_path, Build(laser_yaw=laser_yaw, pose_noise=0), assignment).look()
    places = assignment.house.places
    doors = [places[n] for n in assignment.house.graph().neighbours["p0"] if not places[n].room]
    assert doors
    for door in doors:
        assert min(math.dist(door.position[:2], c.position[:2]) for c in seen.candidates) < 0.35


def test_one_camera_reports_the_views_that_it_cannot_see(tmp_path):
    cockpit = Cockpit(tmp_path, Build("spin"))
    cockpit.look()
    assert cockpit.pilot.unseen_views == [*range(12), *range(24, 36)]


def test_a_mask_hides_the_robots_body(tmp_path):
    class WithABody(OfflineRobot):
        def pictures(self, after):
            [picture] = super().pictures(after)
            picture.pixels[-40:] = MAGENTA
            return [picture]

    mask = np.full((144, 288), 255, np.uint8)
    mask[-21:] = 0
    cv2.imwrite(str(tmp_path / "mask.png"), mask)
    for name, shows in (("", True), (str(tmp_path / "mask.png"), False)):
        panorama = Cockpit(tmp_path, robot=WithABody, mask=name).look().panorama
        assert (panorama == MAGENTA).all(2).any() == shows
    with pytest.raises(InputError, match="mask cannot be read"):
        Cockpit(tmp_path, mask=str(tmp_path / "missing.png"))


def test_dual_fisheye_frames_are_refused_as_a_panorama_with_the_remedy(tmp_path):
    with pytest.raises(InputError, match="Set camera to dual_fisheye"):
        Cockpit(tmp_path, Build("dual_fisheye"), camera="equirectangular").look()


def test_places_keep_their_names_across_jitter_episodes_and_restarts(tmp_path):
    cockpit = Cockpit(tmp_path, Build(pose_noise=0.08), in_the_middle())
    start = cockpit.look()
    there = cockpit.pilot.answer(go_to(start, farthest(start))).observation
    assert there.place == farthest(start).place
    [back] = [each for each in there.candidates if each.place == start.place]
    again = cockpit.pilot.answer(go_to(there, back, 2)).observation
    cockpit.pilot.end()
    cockpit.restart()
    cockpit.trial.put(in_the_middle(heading=2.0))
    later = cockpit.look()
    for seen in (again, later):
        assert seen.place == start.place
        assert {c.place for c in start.candidates} <= {c.place for c in seen.candidates}


def test_a_map_of_another_frame_or_a_damaged_one_is_refused_and_kept(tmp_path):
    cockpit = Cockpit(tmp_path)
    cockpit.look()
    cockpit.pilot.end()
    with pytest.raises(InputError, match="is in the frame 'map'"):
        Cockpit(tmp_path, map_frame="world")
    (path := tmp_path / "maps/building.json").write_text('{"format_version": 1, "frame": "map"}')
    with pytest.raises(InputError, match="damaged"):
        Cockpit(tmp_path)
    assert path.exists()


def test_without_localisation_no_place_outlives_the_pilot(tmp_path):
    cockpit = Cockpit(tmp_path, map_frame="odom")
    first = cockpit.look()
    cockpit.pilot.end()
    cockpit.restart()
    assert cockpit.look().building != first.building
    assert not (tmp_path / "maps").exists()


@pytest.mark.parametrize("on_the_way", [True, False])
def test_an_episode_survives_a_jump_of_the_map(tmp_path, on_the_way):
    cockpit = Cockpit(tmp_path, assignment=in_the_middle())
    base, seen = cockpit.base, cockpit.look()

    def jump():
        base.map_offset = planar(3.0, -2.0, 0.7)
        base.localise()

    if on_the_way:
        cockpit.after(3.0, jump)
        answer = cockpit.pilot.answer(go_to(seen, farthest(seen)))
        assert (answer.outcome, base.errand.progress) == (Outcome.BLOCKED, Progress.CANCELLED)
        seen = answer.observation
    else:
        jump()
        cockpit.robot.wait(lambda: True, 0)
    assert not any(base.floor.in_wall(np.array(each.position[:2])) for each in seen.candidates)
    # The laser sees under tables, where Nav2 would not go.
    target = max(seen.candidates, key=lambda c: base.floor.clearance(np.array([c.position[:2]]))[0])
    answer = cockpit.pilot.answer(go_to(seen, target, 2))
    assert answer.outcome is Outcome.ARRIVED
    # The episode's frame was the true one at the start, and has only drifted since.
    assert math.dist(base.pose[:2, 3], target.position[:2]) < 0.45
    assert math.dist(base.pose[:2, 3], answer.observation.pose.position[:2]) < 0.25


@pytest.mark.parametrize("trouble", ["fails", "stalls", "wanders"])
def test_a_goal_that_goes_wrong_is_blocked_and_the_robot_looks_again(tmp_path, trouble):
    cockpit = Cockpit(
        tmp_path, assignment=in_the_middle(), goal_timeout=20 if trouble == "stalls" else 200
    )
    base, seen = cockpit.base, cockpit.look()
    middle = base.pose[:2, 3]

    def go_wrong():
        if trouble == "fails":
            base.errand.progress = Progress.FAILED
        else:
            stride = np.array([1.0 if trouble == "wanders" else 0.01, 0])
            base.errand.corners = [middle + stride, middle - stride] * 50

    cockpit.after(0.5, go_wrong)
    answer = cockpit.pilot.answer(go_to(seen, farthest(seen)))
    assert answer.outcome is Outcome.BLOCKED
    assert base.errand.progress is not Progress.RUNNING
    assert answer.observation.panorama is not None and answer.observation.candidates
    assert len(base.track) * 0.1 < 3.3 * max(each.distance for each in seen.bearings)


@pytest.mark.parametrize(("limit", "value"), [("moves", 2), ("metres", 5), ("seconds", 15)])
def test_each_limit_ends_a_policy_that_loops(tmp_path, limit, value):
    cockpit = Cockpit(tmp_path, **{f"most_{limit}": value})
    seen = cockpit.look()
    with pytest.raises(Cancelled, match=f"most_{limit}"):
        for sequence in range(1, 9):
            seen = cockpit.pilot.answer(go_to(seen, seen.candidates[0], sequence)).observation
    assert cockpit.base.errand.progress is not Progress.RUNNING


def test_nothing_moves_for_a_refused_waypoint_or_one_that_was_never_offered(tmp_path):
    cockpit = Cockpit(tmp_path)
    seen = cockpit.look()
    foreign = go_to(seen, Candidate("elsewhere", (1.0, 1.0, 0.0)))
    assert cockpit.pilot.answer(foreign).outcome is Outcome.REJECTED
    cockpit.restart(approves=lambda waypoint: False)
    seen = cockpit.look()
    assert cockpit.pilot.answer(go_to(seen, seen.candidates[0])).outcome is Outcome.REJECTED
    assert cockpit.base.goals == []


def test_the_costmap_vetoes_waypoints(tmp_path):
    x = in_the_middle().house.places["p0"].position[0]

    class WithAKeepOutZone(OfflineRobot):
        def costmap(self):
            return Grid("map", planar(x, -20, 0), 1.0, np.full((60, 60), 99, np.int8))

    free = Cockpit(tmp_path, assignment=in_the_middle()).look()
    kept_out = Cockpit(tmp_path, assignment=in_the_middle(), robot=WithAKeepOutZone).look()
    assert max(each.position[0] for each in free.candidates) > x
    assert max(each.position[0] for each in kept_out.candidates) < x


def test_a_surveyed_graph_gives_the_places(tmp_path):
    graph = in_the_middle().house.graph()
    records = [
        {
            "image_id": name,
            "included": True,
            "pose": [1, 0, 0, x, 0, 1, 0, y, 0, 0, 1, z, 0, 0, 0, 1],
            "unobstructed": [other in graph.neighbours[name] for other in graph.positions],
        }
        for name, (x, y, z) in graph.positions.items()
    ]
    (tmp_path / "graph.json").write_text(json.dumps(records))
    cockpit = Cockpit(tmp_path, assignment=in_the_middle(), graph=str(tmp_path / "graph.json"))
    seen = cockpit.look()
    assert (seen.place, [c.place for c in seen.candidates]) == ("p0", graph.neighbours["p0"])
    there = cockpit.pilot.answer(go_to(seen, seen.candidates[0])).observation
    assert math.dist(cockpit.base.pose[:2, 3], graph.positions[there.place][:2]) < 0.3


def test_the_closed_loop_keeps_most_of_the_graphs_success():
    figures = run_unseen(Build(), settings.complete({"adapt": "none"}), 10)
    assert figures["share_of_graph"] >= 80
    assert figures["waypoints_in_walls"] == figures["collisions"] == 0


def test_the_pilot_needs_no_torch():
    code = "import sys, vln_tta_ros.runtime.pilot.pilot; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


def test_the_robots_parameter_file_lists_every_default():
    defaults = {name: field.default for name, field in settings.robot_fields().items()}
    assert settings.read_settings(ROOT / "config/robot.yaml") == defaults | {"adapt": "auto"}
    with pytest.raises(InputError, match="a ring has several"):
        options.build(PilotSettings, {"camera_topic": "a,b"})
