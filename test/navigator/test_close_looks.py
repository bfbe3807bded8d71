"""The adapting branch of the finder: what one errand saw from close up helps the next."""

import math
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from sim_bridge.robot.finding import run_finding
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.scenes.world import Request
from support import ROOT, sighted
from support.sighted import THINGS, sighted_robot, stands_at, two_rooms, use_colour_model
from vln_tta_ros.core.codes import Code
from vln_tta_ros.language.sought import read_sought
from vln_tta_ros.memory.sightings import close_looks
from vln_tta_ros.memory.sightings.files import sightings_file
from vln_tta_ros.memory.sightings.search import calibrated, search
from vln_tta_ros.navigator.tour_progress import Renewal

PIANO = THINGS[0][1:]
GUITAR_AXIS = list(sighted.COLOURS).index("guitar")


@pytest.fixture(autouse=True)
def _a_piano_looks_like_a_guitar_from_afar(monkeypatch):
    use_colour_model(monkeypatch)
    clear = sighted.ColourModel.windows

    def blurred(self, pictures):
        vectors = clear(self, pictures)
        vectors[..., GUITAR_AXIS] = np.maximum(vectors[..., GUITAR_AXIS], 0.9 * vectors[..., 0])
        return vectors

    # The look on arrival calls embed_pictures, which stays clear.
    monkeypatch.setattr(sighted.ColourModel, "windows", blurred)


@pytest.fixture
def state(tmp_path):
    """The folder of a robot that has toured, and has then gone to the piano."""
    robot = sighted_robot(tmp_path / "state", adapt="auto")
    robot.tour()
    assert robot.say("find the piano").code is Code.NONE
    return tmp_path / "state"


def change_in_nats(robot, noun):
    """Return what the branch adds to the log-odds of the best spot."""
    with robot.agent.finder.sight.reading("rooms") as sightings:
        best = max(search(sightings, read_sought(noun)), key=lambda c: c.spot.score)
    assert math.dist(best.spot.point[:2], PIANO) < 0.7
    return best.log_odds - calibrated(best.spot.score)


def test_a_look_for_one_thing_spares_the_drive_for_another(state, tmp_path, cli):
    frozen = sighted_robot(shutil.copytree(state, tmp_path / "copy"), adapt="none")
    assert frozen.answer("find the guitar").tried
    adapting = sighted_robot(state, adapt="auto")
    answer = adapting.answer("find the guitar")
    assert (answer.outcome, answer.metres) == ("not_found", 0)
    assert adapting.say("find the piano").code is Code.NONE
    assert stands_at(adapting.pose, *PIANO)
    assert "from close up" in cli("status", "--state", state)


def test_a_look_changes_the_log_odds_by_a_bounded_amount(state):
    assert change_in_nats(sighted_robot(state, adapt="auto"), "guitar") == pytest.approx(-2.5)


def test_with_adapt_none_nothing_is_kept_or_used(state, tmp_path):
    assert change_in_nats(sighted_robot(state, adapt="none"), "guitar") == 0
    robot = sighted_robot(tmp_path / "other", adapt="none")
    assert robot.say("find the piano").code is Code.NONE
    assert close_looks.count_close_looks(robot.agent.finder.sight.store("rooms")) == 0


def test_a_look_does_not_hide_a_thing_that_has_come_since(tmp_path):
    robot = sighted_robot(tmp_path, adapt="auto")
    robot.tour()
    robot.say("find the piano")
    changed = two_rooms([("sofa", *PIANO), *THINGS[1:3]])
    robot = sighted_robot(tmp_path, world=changed, adapt="auto")
    robot.agent.tour(robot.body, Renewal())
    assert change_in_nats(robot, "sofa") == 0
    assert robot.say("find the sofa").code is Code.NONE


def test_a_view_from_before_a_look_never_counts_as_a_change(state, monkeypatch):
    monkeypatch.setattr(close_looks, "_COME_NATS", -math.inf)  # as if its far views were others
    assert change_in_nats(sighted_robot(state, adapt="auto"), "guitar") == pytest.approx(-2.5)


def test_more_errands_to_one_spot_do_not_grow_the_memory(state):
    robot = sighted_robot(state, adapt="auto")
    for _ in range(4):
        robot.say("find the piano")
    assert 1 <= close_looks.count_close_looks(robot.agent.finder.sight.store("rooms")) <= 2


@pytest.mark.parametrize(
    "damage",
    [
        "record = '{'",
        "record = '[]'",
        "record = replace(record, 'A', 'z')",
        "record = replace(record, 'colours', 'another model')",
        "name = 'x'",
    ],
)
def test_a_damaged_look_is_left_out(state, damage):
    with closing(sqlite3.connect(sightings_file(state, "rooms"))) as database, database:
        database.execute(f"UPDATE notes SET {damage} WHERE kind = ?", [close_looks.KIND])
    robot = sighted_robot(state, adapt="auto")
    assert change_in_nats(robot, "guitar") == 0
    assert robot.say("find the piano").code is Code.NONE


@pytest.mark.parametrize("sample", ["close-looks-1", "close-looks-2"])
def test_a_stored_sample_opens_whole(tmp_path, sample):
    state = shutil.copytree(ROOT / "test/stored" / sample, tmp_path / "state")
    assert change_in_nats(sighted_robot(state, adapt="auto"), "guitar") == pytest.approx(-2.5)


def test_the_bench_compares_a_practised_finder_with_a_frozen_one(tmp_path):
    box = (PIANO[0] - 0.3, PIANO[1] - 0.3, 0), (PIANO[0] + 0.3, PIANO[1] + 0.3, 1)
    requests = [
        Request("find the guitar", "absent", practice="go to the piano"),
        Request("find the piano", "object", [box], practice="go to the piano"),
    ]
    values = {"policy": "none", "adapt": "auto", "state_dir": str(tmp_path / "state")}
    world = replace(two_rooms(), requests=requests)
    figures = run_finding(world, RobotSpec(), values, tmp_path, practice=1)
    assert (figures["found"], figures["wrong_drives"]) == (1, 0)
    assert figures["frozen"]["found"] == 1
    assert figures["frozen"]["wrong_drives"] >= 1
