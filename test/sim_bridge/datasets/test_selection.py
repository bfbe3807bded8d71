import itertools
import random

from sim_bridge.datasets.selection import Selection
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.protocols import Task

TASKS = [Task(str(n), "abc"[n % 3], "start", 0.0, Instruction("go")) for n in range(30)]


def test_the_authors_order_ignores_the_seed():
    expected = list(TASKS)
    random.Random(0).shuffle(expected)
    assert Selection(order="authors", seed=5).stream(TASKS) == expected
    assert Selection(order="shuffle", seed=5).stream(TASKS) != expected


def test_by_building_finishes_each_building_before_the_next():
    stream = Selection(order="by-building").stream(TASKS)
    assert sorted(key for key, _ in itertools.groupby(t.building for t in stream)) == list("abc")
    assert set(stream) == set(TASKS)


def test_the_limit_cuts_the_ordered_stream():
    assert Selection(order="file", limit=4).stream(TASKS) == TASKS[:4]
