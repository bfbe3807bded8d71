"""Finding things by sight, in closed loop with the pilot."""

import json
import math
import shutil
import stat
from dataclasses import replace

import numpy as np
import pytest

from support.sighted import THINGS, sighted_robot, stands_at, two_rooms, use_colour_model
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.matches import Location, PlaceMatch
from vln_tta_ros.language.parser import describe, parse_request
from vln_tta_ros.language.plan import Intent, Plan
from vln_tta_ros.language.steps import goal_step
from vln_tta_ros.memory.sightings.evidence import read_record
from vln_tta_ros.memory.sightings.files import sightings_file
from vln_tta_ros.navigator import answers, inspection
from vln_tta_ros.navigator import search as search_task
from vln_tta_ros.navigator.errand import Errand
from vln_tta_ros.navigator.tour_progress import Renewal
from vln_tta_ros.perception.camera.images import decode_compressed

PIANO, WEST_BIN, EAST_BIN, SOFA = (thing[1:] for thing in THINGS)


@pytest.fixture(autouse=True)
def _colour_model(monkeypatch):
    use_colour_model(monkeypatch)


@pytest.fixture(scope="module")
def tours(tmp_path_factory):
    """Returns the state folder after a tour with a kind of camera."""
    folders = {}

    def toured(camera):
        if camera not in folders:
            folders[camera] = tmp_path_factory.mktemp(camera)
            sighted_robot(folders[camera], camera).tour()
        return folders[camera]

    return toured


@pytest.fixture
def toured(tours, tmp_path):
    def robot(camera="equirectangular", **settings):
        if not (tmp_path / "state").exists():
            shutil.copytree(tours(camera), tmp_path / "state")
        return sighted_robot(tmp_path / "state", camera, **settings)

    return robot


def tell(robot, text):
    question = parse_request(text).question
    return answers.answer(question, robot.agent.finder, robot.agent.location)


@pytest.mark.parametrize("camera", ["equirectangular", "forward", "dual_fisheye", "ring"])
def test_it_goes_to_the_thing_faces_it_and_shows_it(toured, camera):
    robot = toured(camera)
    result = robot.say("find the piano")
    assert (result.code, result.message) == (Code.NONE, "The robot has found the piano.")
    assert stands_at(robot.pose, *PIANO)
    assert result.confidence > 0.7
    red, green, _ = decode_compressed(result.picture).reshape(-1, 3).T
    assert ((red > 120) & (green < 60)).mean() > 0.05


@pytest.mark.parametrize("camera", ["equirectangular", "forward", "ring"])
def test_it_goes_into_a_room_and_checks_that_it_still_looks_so(tmp_path, camera):
    robot = sighted_robot(tmp_path, camera, two_rooms(has_kitchen=True))
    robot.tour()
    assert robot.say("find the bin in the kitchen").code is Code.NONE
    assert stands_at(robot.pose, *EAST_BIN)
    robot.say("find the sofa")
    assert robot.answer("go to the garage").metres == 0
    result = robot.say("go to the kitchen")
    assert (result.code, bool(result.picture)) == (Code.NONE, True)
    assert robot.pose[0] > 5
    repainted = sighted_robot(tmp_path, camera)
    assert repainted.answer("go to the kitchen").outcome != "arrived"


def test_a_forward_camera_in_doubt_looks_from_a_second_side(toured, monkeypatch):
    monkeypatch.setattr(inspection, "_IN_DOUBT", (-math.inf, math.inf))
    robot = toured("forward")
    sight, eyes = robot.agent.finder.sight, []
    look_closely = sight.look_closely

    def noting(frames, *rest):
        eyes.append(frames[0].pose[:2, 3] - PIANO)
        return look_closely(frames, *rest)

    monkeypatch.setattr(sight, "look_closely", noting)
    assert robot.say("find the piano").code is Code.NONE
    assert stands_at(robot.pose, *PIANO)
    first, second = (math.atan2(y, x) for x, y in eyes)
    assert abs(math.remainder(first - second, math.tau)) > math.radians(15)


@pytest.mark.parametrize("camera", ["equirectangular", "forward"])
@pytest.mark.parametrize("metres_behind", [2.0, -1.5])
def test_a_look_from_the_side_tells_where_on_its_line_of_sight_a_thing_is(
    toured, monkeypatch, camera, metres_behind
):
    monkeypatch.setattr(inspection.Inspection, "_viewing_distance", lambda *_: 3.0)
    robot = toured(camera)
    sight, eyes = robot.agent.finder.sight, []
    look_closely = sight.look_closely

    def first_misplaced(frames, *rest):
        look = look_closely(frames, *rest)
        eyes.append(look.frame.pose[:3, 3])
        if len(eyes) > 1:
            return look
        ray = look.point - eyes[0]
        point = look.point + metres_behind * ray / np.linalg.norm(ray)
        return look._replace(point=point, twin=look)

    monkeypatch.setattr(sight, "look_closely", first_misplaced)
    result = robot.say("find the piano")
    assert (result.code, len(result.tried)) == (Code.NONE, 1)
    assert stands_at(robot.pose, *PIANO)
    assert math.dist(*eyes[:2]) > 0.5


def test_a_forward_camera_places_things_by_depth_too(tmp_path):
    unmapped = two_rooms(on_the_map=[])
    robot = sighted_robot(tmp_path, "forward", unmapped, depth=True)
    robot.tour()
    [best, *_] = robot.agent.finder.where(describe("the piano"), "rooms").choices
    assert math.dist(best.sighting.position[:2], PIANO) < 0.5


def test_it_stays_for_a_thing_that_it_has_never_seen(toured):
    robot = toured()
    answer = robot.answer("find the guitar")
    assert (answer.outcome, answer.metres) == ("not_found", 0)
    assert "has not seen the guitar" in answer.message


@pytest.mark.parametrize("camera", ["equirectangular", "forward"])
def test_a_thing_that_has_gone_is_not_found_and_then_forgotten(toured, camera):
    robot = toured(camera, world=two_rooms(THINGS[1:]))
    result = robot.say("find the piano")
    assert result.code is Code.NOT_FOUND
    assert "has looked at" in result.message
    assert result.picture
    restarted = toured(camera, world=two_rooms(THINGS[1:]))
    assert restarted.answer("find the piano").metres == 0


@pytest.mark.parametrize("camera", ["equirectangular", "forward"])
def test_a_thing_that_has_moved_is_found_once_it_is_seen_again(toured, camera):
    moved = [("piano", 3.0, 3.6), *THINGS[1:]]
    robot = toured(camera, world=two_rooms(moved, on_the_map=moved))
    robot.agent.tour(robot.body, Renewal())
    answer = robot.answer("find the piano")
    assert answer.outcome == "arrived"
    assert stands_at(answer.pose, 3.0, 3.6)
    assert answer.pose[0] < 4.5


def test_a_thing_seen_once_through_a_door_is_not_found_at_the_door_post(tmp_path):
    robot = sighted_robot(tmp_path)
    assert robot.say("find the piano").code is Code.NONE
    assert stands_at(robot.pose, *PIANO)


def test_key_frames_that_still_wait_count_before_a_thing_is_called_unseen(tmp_path):
    robot, waiting = sighted_robot(tmp_path, "forward"), []
    with robot.agent.finder.reading("rooms") as building, building.edit() as edit:
        edit.names.give({"corner": PlaceMatch("", 7.0, 1.0, math.pi)})
    robot.body.stream_to(waiting.append)
    assert robot.say("go to the corner").code is Code.NONE
    robot.agent.finder.sight.catch_up = lambda: list(map(robot.agent.remember, waiting))
    assert robot.say("find the piano").code is Code.NONE
    assert stands_at(robot.pose, *PIANO)


def test_the_next_candidate_is_tried_when_the_first_is_gone(toured):
    robot = toured(world=two_rooms([each for each in THINGS if each[1:] != WEST_BIN]))
    assert robot.say("find the nearest bin").code is Code.NONE
    assert stands_at(robot.pose, *EAST_BIN)


@pytest.mark.parametrize(
    ("text", "thing"),
    [
        ("find the nearest bin", WEST_BIN),
        ("go to the farthest bin", EAST_BIN),
        ("go to the bin by the piano", EAST_BIN),
        ("find the trash can next to the couch", WEST_BIN),
        ("go to the room with the piano", PIANO),
    ],
)
def test_words_tell_two_of_a_kind_apart(toured, text, thing):
    robot = toured()
    assert robot.say(text).code is Code.NONE
    assert stands_at(robot.pose, *thing)


def test_a_landmark_that_is_not_there_keeps_it_from_moving(toured):
    assert toured().answer("go to the bin by the guitar").metres == 0


def test_two_that_fit_are_offered_and_the_chosen_one_is_checked(toured):
    robot = toured()
    asked = robot.agent.run(parse_request("go to the bin"), robot.body, Errand(may_ask=True))
    assert asked.code is Code.UNSURE
    east = next(each for each in asked.choices if each.x > 4.5)
    wanted = robot.agent.finder.sought_at(east.place)
    plan = Plan("", Intent.RUN, (goal_step(wanted.phrase, wanted.text),))
    result = robot.agent.run(plan, robot.body, Errand(place=east.place))
    assert result.code is Code.NONE
    assert result.picture
    assert stands_at(robot.pose, *EAST_BIN)


@pytest.mark.parametrize("verdict", ["wrong", "that is not the bin", "the button"])
def test_after_wrong_other_wordings_go_elsewhere_even_after_a_restart(toured, cli, verdict):
    robot = toured()
    robot.say("find the nearest bin")
    assert stands_at(robot.pose, *WEST_BIN)
    state = robot.agent.model.state_folder
    if verdict == "the button":
        cli("feedback", "failure", "--state", state)
    else:
        assert tell(robot, verdict).code is Code.NONE
    assert "bin' is not at" in cli("status", "--state", state)
    restarted = toured()
    restarted.say("go to the nearest trash can")
    assert stands_at(restarted.pose, *EAST_BIN)


def test_a_look_that_turns_to_a_wrong_thing_is_no_arrival(toured, monkeypatch):
    robot = toured()
    robot.say("find the nearest bin")
    assert tell(robot, "wrong").code is Code.NONE
    inspect = search_task.Inspection.run

    def turned(inspection):
        return inspect(inspection)._replace(point=np.array([*WEST_BIN, 0.5]))

    monkeypatch.setattr(search_task.Inspection, "run", turned)
    assert robot.say("find the nearest bin").code is Code.NOT_FOUND


def test_a_label_of_success_takes_a_wrong_back(toured, cli):
    robot = toured()
    robot.say("find the piano")
    for verdict in ("failure", "success"):
        cli("feedback", verdict, "--state", robot.agent.model.state_folder)
    assert toured().say("find the piano").code is Code.NONE


def test_a_named_thing_is_found_under_another_word(toured):
    robot = toured()
    at = Location("rooms", 6.5, 2.0, 0.0)
    answers.answer(parse_request("this is the sofa").question, robot.agent.finder, at)
    assert robot.say("find the couch").code is Code.NONE
    assert math.dist(robot.pose[:2], (6.5, 2.0)) < 0.5


def test_in_doubt_it_asks_with_the_picture_and_remembers_a_yes(toured, monkeypatch, cli):
    monkeypatch.setattr(search_task, "SURE", 1.0)
    robot = toured()
    result = robot.say("find the piano")
    assert (result.code, result.message[-18:]) == (Code.UNCONFIRMED, "Is this the piano?")
    assert result.picture
    assert stands_at(robot.pose, *PIANO)
    answers.answer(result.offer.question, robot.agent.finder, robot.agent.location)
    assert "'piano' is at" in cli("status", "--state", robot.agent.model.state_folder)


@pytest.mark.parametrize("camera", ["equirectangular", "forward"])
def test_on_unseen_ground_it_offers_to_explore_and_finds_on_the_way(tmp_path, camera):
    robot = sighted_robot(tmp_path, camera, two_rooms([("piano", 5.0, 3.6)], [("", 5.0, 3.6)]))
    asked = robot.say("find the piano")
    assert asked.code is Code.NEEDS_CONFIRMATION
    assert robot.pose == pytest.approx((2.5, 2.0, 0.0))
    assert robot.agent.run(asked.offer, robot.body).code is Code.NONE
    assert stands_at(robot.pose, 5.0, 3.6)


def test_exploring_for_what_is_not_there_ends_as_not_found(tmp_path):
    robot = sighted_robot(tmp_path)
    asked = robot.say("find the guitar")
    assert robot.agent.run(asked.offer, robot.body).code is Code.NOT_FOUND


def test_after_a_refused_waypoint_another_is_offered_and_it_never_arrives(toured):
    robot = toured()
    offered = []
    robot.body.pilot._approves = lambda waypoint: offered.append(waypoint.place)
    result = robot.say("find the piano")
    assert (result.code, result.confidence) == (Code.NOT_APPROVED, 0)
    assert len(set(offered)) > 1


def test_the_evidence_is_kept_until_its_episode_is_deleted(toured, cli, tmp_path):
    robot = toured()
    result = robot.say("find the piano")
    state = robot.agent.model.state_folder
    record = read_record(state, result.episode.id)
    assert record.picture == result.picture
    assert math.dist(record.matches[0].sighting.position[:2], PIANO) < 0.7
    assert "last seen" in cli("episodes", "show", "--state", state, "--pictures", tmp_path / "out")
    assert len(list((tmp_path / "out").glob("arrival-*.jpg"))) == 1
    cli("episodes", "delete", result.episode.id, "--state", state)
    assert read_record(state, result.episode.id) is None


def test_where_gives_position_picture_time_and_probability(toured, cli, tmp_path):
    state = toured().agent.model.state_folder
    before = sightings_file(state, "rooms").read_bytes()
    printed = cli("where", "the piano", "--state", state, "--json", "--pictures", tmp_path / "out")
    [best, *_] = json.loads(printed)["matches"]
    assert math.dist(best["thing"][:2], PIANO) < 0.7
    assert best["score"] > 0.7
    assert best["last_seen"].startswith("20")
    assert decode_compressed((tmp_path / best["picture"]).read_bytes()).size
    assert "has not seen" in cli("where", "the guitar", "--state", state, fails=True)
    assert sightings_file(state, "rooms").read_bytes() == before


def test_pictures_are_private_capped_and_can_be_turned_off(toured):
    robot = toured(pictures_mb=0)
    result = robot.say("find the piano")
    path = sightings_file(robot.agent.model.state_folder, "rooms")
    assert result.code is Code.NONE
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert b"JFIF" not in path.read_bytes()


def test_touring_again_does_not_grow_the_memory(toured):
    robot = toured("forward")
    counts = []
    for _ in range(5):
        robot.agent.tour(robot.body, Renewal())
        with robot.agent.finder.sight.reading("rooms") as sightings:
            counts.append(len(sightings.index.shots))
    assert counts[-1] < 1.35 * counts[1]


def test_a_forward_tour_sees_most_and_takes_far_less_time_than_spinning(tmp_path):
    forward, spin = (sighted_robot(tmp_path / kind, kind).tour() for kind in ("forward", "spin"))
    assert forward["seen"] > 0.8
    assert forward["seconds"] < 0.55 * spin["seconds"]


def test_without_a_policy_a_route_is_refused_before_any_step(toured):
    robot = toured()
    answer = robot.answer("go to the piano, then turn left, walk past the sofa and stop by the bin")
    assert (answer.outcome, answer.metres) == ("failed", 0)


def test_a_forward_camera_takes_a_picture_without_turning(tmp_path):
    robot = sighted_robot(tmp_path, "forward")
    assert decode_compressed(robot.say("take a picture").picture).shape[:2] == (90, 160)
    assert robot.pose == pytest.approx((2.5, 2.0, 0.0))


def test_a_body_that_only_sends_panoramas_is_served_too(toured):
    robot = toured()
    receive = robot.body.receive

    def without_key_frames():
        response = receive()
        return replace(response, observation=replace(response.observation, key_frames=()))

    robot.body.receive = without_key_frames
    assert robot.say("find the piano").code is Code.NONE
    assert stands_at(robot.pose, *PIANO)
