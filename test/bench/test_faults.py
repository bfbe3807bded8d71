import json
import random
from contextlib import ExitStack

import pytest

from support import require_ros

require_ros()

from vln_tta_ros.bench.faults import campaign, harsh_nav2_faults, stop_faults
from vln_tta_ros.bench.faults.kinds import KINDS, plan
from vln_tta_ros.bench.faults.restartable_nodes import InvariantViolation

# The pilot's tests kill it and its navigator, and an absent adapter takes 20 s to be noticed.
SLOW = ("no-adapter", "kill-navigator", "kill-adapter")
QUICK = [k for k in KINDS if KINDS[k].testbed in ("graph", "disk") and k not in SLOW]


def test_a_quick_campaign_loses_nothing(cli):
    only = [word for kind in QUICK for word in ("--only", kind)]
    found = json.loads(cli("bench", "faults", *only, "--runs", 1, "--json"))
    expected = [k for k in QUICK if "skipped" not in found or KINDS[k].testbed != "disk"]
    assert [row["kind"] for row in found["kinds"]] == sorted(expected)
    assert (found["faults"], found["lost"]) == (len(expected), 0)


@pytest.fixture(scope="module")
def robot_testbed(tmp_path_factory):
    with ExitStack() as stack:
        yield campaign._build("robot", tmp_path_factory.mktemp("stops"), random.Random(0), stack)


@pytest.mark.xdist_group("stop faults")
@pytest.mark.parametrize("kind", stop_faults.FAULTS)
def test_a_stop_holds(robot_testbed, kind):
    stop_faults.FAULTS[kind](robot_testbed)
    robot_testbed.audit()


@pytest.mark.xdist_group("stop faults")
@pytest.mark.parametrize(
    "kind", ["nav2-timeout", "stray-path", "stray-path-after-end", "doubtful-path"]
)
def test_a_tree_that_times_out_neither_blocks_a_way_nor_drives_on(robot_testbed, kind):
    harsh_nav2_faults.FAULTS[kind](robot_testbed)
    robot_testbed.audit()


def test_a_whole_campaign_is_seeded_and_has_300_faults():
    assert plan([], None, 1) == plan([], None, 1) != plan([], None, 2)
    assert sum(map(len, plan([], None, 0).values())) >= 300
    assert campaign._FAULTS.keys() == KINDS.keys()


def test_the_audit_notices_a_lost_episode(tmp_path):
    with ExitStack() as stack:
        testbed = campaign._build("graph", tmp_path, random.Random(0), stack)
        testbed.journal.delete(testbed.journal.entries()[-1])
        with pytest.raises(InvariantViolation, match="Finished episodes are gone"):
            testbed.audit()
