import re

import numpy as np
import pytest

from sim_bridge.shifts.names import VIEW_SHIFTS, WORDING_SHIFTS, parse_shifts
from sim_bridge.shifts.views import shift_views
from sim_bridge.shifts.wording import shift_wording
from support import R2R_POLICY, load
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.observation import ViewFeatures
from vln_tta_ros.core.protocols import Task

PLACES = list("abcdefghij")
TEXT = "<NAV> Walk through the kitchen, turn left at the couch and stop near the stairs."


class Building:
    """Every view differs from every other. It serves as its own graph."""

    positions = PLACES

    def __init__(self, form):
        self.form = form

    def look(self, building, place, heading):
        if self.form == "captions":
            return ViewFeatures("mine", captions=tuple(f"the {place}{n}" for n in range(36)))
        vectors = np.random.default_rng(ord(place)).normal(3, 2, (36, 40))
        return ViewFeatures("mine", vectors.astype(np.float32))


def seen(form, shift, seed=0, places=PLACES):
    building = Building(form)
    source = shift_views(building, {"hall": building}, parse_shifts(shift), seed)
    views = {place: source.look("hall", place, 0.0) for place in places}
    return np.array([views[each].captions or views[each].vectors for each in PLACES])


@pytest.mark.parametrize("form", ["captions", "vectors"])
@pytest.mark.parametrize("kind", VIEW_SHIFTS)
def test_a_shift_of_the_views_has_its_strength_and_depends_on_the_seed_alone(kind, form):
    original = seen(form, "none")
    assert (seen(form, f"{kind}:0") == original).all()
    for percent in (30, 70, 100):
        shifted = seen(form, f"{kind}:{percent}")
        share = (shifted != original).mean()
        if (kind, form) == ("noise", "vectors"):
            share = 1 - np.corrcoef(shifted.ravel(), original.ravel())[0, 1] ** 2
            assert shifted.std() == pytest.approx(original.std(), rel=0.05)
        assert share == pytest.approx(percent / 100, abs=0.06)
    assert (seen(form, kind) == seen(form, f"{kind}:50", places=PLACES[::-1])).all()
    assert (seen(form, kind) != seen(form, kind, seed=1)).any()


def test_swapped_and_renamed_views_hold_only_what_the_building_has():
    original = seen("captions", "none")
    assert set(seen("captions", "swap:70").flat) < set(original.flat)
    assert sorted(seen("captions", "rename:70").flat) == sorted(original.flat)
    columns = [seen("vectors", shift).reshape(-1, 40).T.tolist() for shift in ("none", "rename")]
    assert sorted(columns[0]) == sorted(columns[1])


@pytest.mark.parametrize("kind", WORDING_SHIFTS)
def test_a_shift_of_the_wording_drops_the_stored_tokens_and_leaves_a_word(kind):
    task = Task("1", "hall", "a", 0.0, Instruction(TEXT, token_ids=(1, 2), max_steps=9))

    def shifted(percent, seed=0):
        return shift_wording(task, parse_shifts(f"{kind}:{percent}"), seed).instruction

    assert shifted(0) == task.instruction and shifted(50) == shifted(50) != shifted(50, seed=1)
    assert shifted(50).text.startswith("<NAV> ")
    assert (shifted(50).token_ids, shifted(50).max_steps) == ((), 9)
    kept = [len(set(shifted(each).text.split()) & set(TEXT.split())) for each in (0, 50, 100)]
    assert kept[0] > kept[1] > kept[2] and re.search("[a-z]", shifted(100).text)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--shift", "swapp"], "Did you mean 'swap'"),
        (["--shift", "swap:0.7"], "whole percentage"),
        (["--shift", "swap:101"], "whole percentage"),
        (["--shift", "swap+swap:10"], "twice"),
        (["--shift", "swap,typos"], "only 'compare'"),
        (["--shift", "swap", "--panoramas", "pictures"], "data features"),
    ],
)
def test_a_bad_shift_is_refused(cli, toy_root, tmp_path, flags, words):
    inputs = ["--data", toy_root, "--policy", R2R_POLICY, "--out", tmp_path]
    assert words in cli("eval", *inputs, *flags, fails=True)


@pytest.mark.slow
def test_compare_gives_one_table_of_shifts_and_walks_as_eval_does(cli, tmp_path):
    flags = ["--dataset", "house", "--limit", 4, "--order", "shuffle", "--adapt", "tent"]
    both = "swap:100+typos:30"
    table = cli("compare", *flags, "--orders", 1, "--shift", f"none,{both}", "--out", tmp_path)
    assert (tmp_path / "shifts.md").read_text() in table and f"| `{both}` |" in table
    plain, shifted = (each["none"]["scores"] for each in load(tmp_path / "shifts.json").values())
    assert plain["spl"] > shifted["spl"]
    cli("eval", *flags, "--shift", both, "--out", tmp_path / "eval")
    [compared] = tmp_path.glob("shifts/swap*/runs/tent/0/episodes.json")
    assert load(compared) == load(tmp_path / "eval/episodes.json")
