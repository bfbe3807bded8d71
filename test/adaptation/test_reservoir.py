import json
from collections import Counter

from scipy.stats import chisquare

from vln_tta_ros.adaptation.reservoir import Reservoir


def filled(capacity, count, seed):
    reservoir = Reservoir(capacity, seed)
    for number in range(count):
        reservoir.offer(str(number))
    return reservoir


def test_every_episode_is_equally_likely_to_stay():
    # So small that a draw which is off by one would show.
    counts = Counter(each for seed in range(20000) for each in filled(3, 10, seed).ids)
    assert len(counts) == 10
    assert chisquare(list(counts.values())).pvalue > 0.01


def test_it_carries_on_from_its_state():
    original, restored = filled(4, 30, seed=1), Reservoir(4, seed=2)
    restored.restore(json.loads(json.dumps(original.state())))
    for reservoir in (original, restored):
        for number in range(30, 60):
            reservoir.offer(str(number))
    assert (restored.ids, restored.draw(3)) == (original.ids, original.draw(3))


def test_a_smaller_capacity_keeps_a_subset():
    original, smaller = filled(8, 30, seed=1), Reservoir(3, seed=1)
    smaller.restore(original.state())
    assert len(smaller.ids) == 3
    assert set(smaller.ids) < set(original.ids)
