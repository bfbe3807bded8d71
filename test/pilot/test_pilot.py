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
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.runs import run_unseen
from support import ROOT
from support.robot import ASSIGNMENTS, PilotHarness, farthest, go_to
from vln_tta_ros.configuration import settings
from vln_tta_ros.core import options
from vln_tta_ros.core.decision import Outcome
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.geometry import VIEW_STEP, wrap
from vln_tta_ros.core.observation import Candidate
from vln_tta_ros.core.protocols import Cancelled
from vln_tta_ros.core.transforms import planar
from vln_tta_ros.perception.camera.panorama import cut_views
from vln_tta_ros.perception.lidar.grid import Grid
from vln_tta_ros.pilot.nav2_errors import FAILED_TO_MAKE_PROGRESS
from vln_tta_ros.pilot.robot import Progress
from vln_tta_ros.pilot.settings import PilotSettings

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
    harness = PilotHarness(tmp_path, RobotSpec(camera, 1.4, camera_yaw, laser_yaw, 0), assignment)
    seen = harness.look()
    assert seen.pose.heading == pytest.approx(task.heading, abs=1e-6)

    def is_marker(pixels):
        return (pixels[..., 0] > 200) & (pixels[..., 1] < 40) & (pixels[..., 2] > 200)

    column = np.nonzero(is_marker(seen.panorama))[1].mean() / seen.panorama.shape[1]
    assert column == pytest.approx(0.5 - side * 80 / 360, abs=0.012)
    view = is_marker(cut_views(seen.panorama, seen.pose.heading, 24, 48)).sum((1, 2)).argmax()
    misses = [abs(wrap(each.heading - view * VIEW_STEP)) for each in seen.bearings]
    chosen = seen.candidates[int(np.argmin(misses))]
    assert harness.pilot.answer(go_to(seen, chosen)).outcome is Outcome.ARRIVED
    [goal] = harness.base.goals
    assert abs(wrap(math.atan2(goal[1] - y, goal[0] - x) - yaw)) < math.radians(50)
    assert harness.base.floor.clearance(goal[None]) > 0.22


@pytest.mark.parametrize("laser_yaw", [0, 90, -135])
def test_a_turned_laser_finds_the_true_doorways(tmp_path, laser_yaw):
    assignment = in_the_middle()
    seen = PilotHarness(tmp_path, RobotSpec(laser_yaw=laser_yaw, pose_noise=0), assignment).look()
    places = assignment.house.places
    doors = [places[n] for n in assignment.house.graph().neighbours["p0"] if not places[n].room]
    assert doors
    for door in doors:
        assert min(math.dist(door.position[:2], c.position[:2]) for c in seen.candidates) < 0.35


def test_one_camera_reports_the_views_that_it_cannot_see(tmp_path):
    harness = PilotHarness(tmp_path, RobotSpec("spin"))
    harness.look()
    assert harness.pilot.unseen_views == [*range(12), *range(24, 36)]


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
        panorama = PilotHarness(tmp_path, robot=WithABody, mask=name).look().panorama
        assert (panorama == MAGENTA).all(2).any() == shows
    with pytest.raises(InputError, match="mask cannot be read"):
        PilotHarness(tmp_path, mask=str(tmp_path / "missing.png"))


def test_dual_fisheye_frames_are_refused_as_a_panorama_with_the_remedy(tmp_path):
    with pytest.raises(InputError, match="Set camera to dual_fisheye"):
        PilotHarness(tmp_path, RobotSpec("dual_fisheye"), camera="equirectangular").look()


def test_places_keep_their_names_across_jitter_episodes_and_restarts(tmp_path):
    harness = PilotHarness(tmp_path, RobotSpec(pose_noise=0.08), in_the_middle())
    start = harness.look()
    there = harness.pilot.answer(go_to(start, farthest(start))).observation
    assert there.place == farthest(start).place
    [back] = [each for each in there.candidates if each.place == start.place]
    again = harness.pilot.answer(go_to(there, back, 2)).observation
    harness.pilot.end()
    harness.restart()
    harness.trial.put(in_the_middle(heading=2.0))
    later = harness.look()
    for seen in (again, later):
        assert seen.place == start.place
        assert {c.place for c in start.candidates} <= {c.place for c in seen.candidates}


def test_a_map_of_another_frame_is_refused_and_a_damaged_one_is_read_from_its_spare(tmp_path):
    harness = PilotHarness(tmp_path)
    harness.look()
    harness.pilot.end()
    with pytest.raises(InputError, match="is in the frame 'map'"):
        PilotHarness(tmp_path, map_frame="world")
    (path := tmp_path / "maps/building.json").write_text('{"format_version": 1, "frame": "map"}')
    assert PilotHarness(tmp_path).pilot.found.places == harness.pilot.found.places
    assert path.exists()


def test_without_localisation_no_place_outlives_the_pilot(tmp_path):
    harness = PilotHarness(tmp_path, map_frame="odom")
    first = harness.look()
    harness.pilot.end()
    harness.restart()
    assert harness.look().building != first.building
    assert not (tmp_path / "maps").exists()


@pytest.mark.parametrize("on_the_way", [True, False])
def test_an_episode_survives_a_jump_of_the_map(tmp_path, on_the_way):
    harness = PilotHarness(tmp_path, assignment=in_the_middle())
    base, seen = harness.base, harness.look()

    def jump():
        base.map_offset = planar(3.0, -2.0, 0.7)
        base.localise()

    if on_the_way:
        harness.after(3.0, jump)
        answer = harness.pilot.answer(go_to(seen, farthest(seen)))
        assert (answer.outcome, base.nav_goal.progress) == (Outcome.BLOCKED, Progress.CANCELLED)
        seen = answer.observation
    else:
        jump()
        harness.robot.wait(lambda: True, 0)
    assert not any(base.floor.in_wall(np.array(each.position[:2])) for each in seen.candidates)
    # The laser sees under tables, where Nav2 would not go.
    target = max(seen.candidates, key=lambda c: base.floor.clearance(np.array([c.position[:2]]))[0])
    answer = harness.pilot.answer(go_to(seen, target, 2))
    assert answer.outcome is Outcome.ARRIVED
    # The episode's frame was the true one at the start, and has only drifted since.
    assert math.dist(base.pose[:2, 3], target.position[:2]) < 0.45
    assert math.dist(base.pose[:2, 3], answer.observation.pose.position[:2]) < 0.25


@pytest.mark.parametrize("trouble", ["fails", "stalls", "wanders"])
def test_a_goal_that_goes_wrong_is_blocked_and_the_robot_looks_again(tmp_path, trouble):
    harness = PilotHarness(
        tmp_path, assignment=in_the_middle(), goal_timeout=20 if trouble == "stalls" else 200
    )
    base, seen = harness.base, harness.look()
    middle = base.pose[:2, 3]

    def go_wrong():
        if trouble == "fails":
            base.nav_goal.fail(FAILED_TO_MAKE_PROGRESS)
        else:
            stride = np.array([1.0 if trouble == "wanders" else 0.01, 0])
            base.nav_goal.corners = [middle + stride, middle - stride] * 50

    harness.after(0.5, go_wrong)
    answer = harness.pilot.answer(go_to(seen, farthest(seen)))
    assert answer.outcome is Outcome.BLOCKED
    assert base.nav_goal.progress is not Progress.RUNNING
    assert answer.observation.panorama is not None and answer.observation.candidates
    assert len(base.track) * 0.1 < 3.3 * max(each.distance for each in seen.bearings)


@pytest.mark.parametrize(
    ("metres", "recoveries", "outcome", "goals"),
    [
        (0.6, 0, Outcome.ARRIVED, 5),
        (0, 0, Outcome.BLOCKED, 4),
        (0.6, 1, Outcome.BLOCKED, 1),
    ],
    ids=["with headway", "with none", "after a recovery"],
)
def test_a_goal_that_nav2_drops_is_sent_again(tmp_path, metres, recoveries, outcome, goals):
    harness = PilotHarness(tmp_path, assignment=in_the_middle())
    base, seen = harness.base, harness.look()

    def drop():
        goal = base.nav_goal
        has_come_far = goal.planned_metres - base.metres_left(goal) >= metres
        if goal.progress is Progress.RUNNING and goal.corners and has_come_far:
            goal.recoveries = recoveries
            goal.fail()

    harness.robot.on_tick = drop
    assert harness.pilot.answer(go_to(seen, farthest(seen))).outcome is outcome
    assert len(base.goals) == goals
    assert np.ptp(base.goals, axis=0).max() < 0.3


@pytest.mark.parametrize(("limit", "value"), [("moves", 2), ("metres", 5), ("seconds", 15)])
def test_each_limit_ends_a_policy_that_loops(tmp_path, limit, value):
    harness = PilotHarness(tmp_path, **{f"most_{limit}": value})
    seen = harness.look()
    with pytest.raises(Cancelled, match=f"most_{limit}"):
        for sequence in range(1, 9):
            seen = harness.pilot.answer(go_to(seen, seen.candidates[0], sequence)).observation
    assert harness.base.nav_goal.progress is not Progress.RUNNING


def test_nothing_moves_for_a_refused_waypoint_or_one_that_was_never_offered(tmp_path):
    harness = PilotHarness(tmp_path)
    seen = harness.look()
    foreign = go_to(seen, Candidate("elsewhere", (1.0, 1.0, 0.0)))
    assert harness.pilot.answer(foreign).outcome is Outcome.REJECTED
    harness.restart(approves=lambda waypoint: False)
    seen = harness.look()
    assert harness.pilot.answer(go_to(seen, seen.candidates[0])).outcome is Outcome.REJECTED
    assert harness.base.goals == []


def test_the_costmap_vetoes_waypoints(tmp_path):
    x = in_the_middle().house.places["p0"].position[0]

    class WithAKeepOutZone(OfflineRobot):
        def costmap(self):
            return Grid("map", planar(x, -20, 0), 1.0, np.full((60, 60), 99, np.int8))

    free = PilotHarness(tmp_path, assignment=in_the_middle()).look()
    kept_out = PilotHarness(tmp_path, assignment=in_the_middle(), robot=WithAKeepOutZone).look()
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
    harness = PilotHarness(tmp_path, assignment=in_the_middle(), graph=str(tmp_path / "graph.json"))
    seen = harness.look()
    assert (seen.place, [c.place for c in seen.candidates]) == ("p0", graph.neighbours["p0"])
    there = harness.pilot.answer(go_to(seen, seen.candidates[0])).observation
    assert math.dist(harness.base.pose[:2, 3], graph.positions[there.place][:2]) < 0.3


@pytest.mark.slow
def test_the_closed_loop_keeps_most_of_the_graphs_success():
    # Another processor's rounding changes the paths, which over 10 episodes can cost 20 points.
    figures = run_unseen(RobotSpec(), settings.complete({"adapt": "none"}), 40)
    assert figures["share_of_graph"] >= 80, figures
    assert figures["waypoints_in_walls"] == figures["collisions"] == 0


def test_the_pilot_needs_no_torch():
    code = "import sys, vln_tta_ros.pilot.pilot; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


def test_the_robots_parameter_file_is_short_and_leaves_the_pilot_its_defaults():
    values = settings.read_settings(ROOT / "config/robot.yaml")
    assert len(values) < 15 and options.build(PilotSettings, values) == PilotSettings()
    assert (values["policy"], values["adapt"]) == ("indoor-v2", "auto")
    with pytest.raises(InputError, match="a ring has several"):
        options.build(PilotSettings, {"camera_topic": "a,b"})
