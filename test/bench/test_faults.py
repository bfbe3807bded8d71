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
LOG_CHARACTERS = 400


def test_a_quick_campaign_loses_nothing(cli):
    only = [word for kind in QUICK for word in ("--only", kind)]
    found = json.loads(cli("bench", "faults", *only, "--runs", 1, "--json"))
    expected = [k for k in QUICK if "skipped" not in found or KINDS[k].testbed != "disk"]
    assert [row["kind"] for row in found["kinds"]] == sorted(expected)
    assert (found["faults"], found["lost"]) == (len(expected), 0)


@pytest.fixture(scope="module")
def try_fault(tmp_path_factory):
    """Tries faults on one robot. A loss may leave it broken, so the next test gets a fresh one."""
    testbed = None

    def run(fault):
        nonlocal testbed
        if testbed is None:
            folder = tmp_path_factory.mktemp("stops")
            testbed = campaign._build("robot", folder, random.Random(0), stack)
        try:
            fault(testbed)
            testbed.audit()
        except Exception as error:
            log, testbed = testbed.nodes.log, None
            stack.close()
            pytest.fail(f"{error} The nodes' log ends: {log.read_text()[-LOG_CHARACTERS:]}")

    with ExitStack() as stack:
        yield run


@pytest.mark.xdist_group("stop faults")
@pytest.mark.parametrize("kind", stop_faults.FAULTS)
def test_a_stop_holds(try_fault, kind):
    try_fault(stop_faults.FAULTS[kind])


@pytest.mark.xdist_group("stop faults")
@pytest.mark.parametrize(
    "kind", ["nav2-timeout", "stray-path", "stray-path-after-end", "doubtful-path"]
)
def test_a_tree_that_times_out_neither_blocks_a_way_nor_drives_on(try_fault, kind):
    try_fault(harsh_nav2_faults.FAULTS[kind])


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
