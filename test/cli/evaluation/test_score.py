import json
import math

import pytest

from support import edit_json

ROWS = {
    "shortest": dict(episodes=2349, tl=9.4797, ne=0, osr=100, sr=100, spl=100),
    "navillm": dict(episodes=2349, tl=13.1955, ne=3.5311, osr=77.65, sr=67.09, spl=58.98),
    "navgpt_100": dict(episodes=100, tl=18.35, ne=7.46, osr=46, sr=21, spl=13.78)
    | dict(ndtw=32.82, sdtw=14.81, cls=32.82),
}


@pytest.mark.parametrize("name", ROWS)
def test_published_results_score_as_their_authors_logged(cli, data_root, name):
    path = data_root / f"reference/results/r2r_val_unseen_{name}.json"
    scores = json.loads(cli("score", path, "--data", data_root, "--json"))
    assert {key: scores[key] for key in ROWS[name]} == pytest.approx(ROWS[name], abs=0.005)


def test_published_cvdn_results_score_as_their_authors_logged(cli, data_root):
    path = data_root / "reference/results/cvdn_val_seen_seq2seq.json"
    flags = ("--dataset", "cvdn", "--split", "val_seen", "--data", data_root, "--json")
    row = dict(episodes=382, tl=8.9492, ne=10.4597, osr=31.68, sr=15.97, spl=14.48)
    scores = json.loads(cli("score", path, *flags))
    assert {key: scores[key] for key in row} == pytest.approx(row, abs=0.005)
    assert scores["goal_progress"] == pytest.approx(0.6636, abs=5e-5)


def test_spl_can_use_the_annotated_length(cli, data_root):
    path = data_root / "reference/results/r2r_val_unseen_navillm.json"
    assert "59.03" in cli("score", path, "--data", data_root, "--spl", "annotated")


@pytest.fixture
def score(cli, toy_root, tmp_path):
    def run(records, fails=False):
        (tmp_path / "results.json").write_text(json.dumps(records))
        return cli("score", tmp_path / "results.json", "--data", toy_root, "--json", fails=fails)

    return run


@pytest.mark.parametrize(
    "trajectory",
    [list("abcde"), [[place, 0.0, 0.0] for place in "aabcde"], [["a"], ["b", "c"], [], ["d", "e"]]],
)
def test_an_overshoot_scores_as_worked_out_by_hand(score, trajectory):
    ndtw = 100 * math.exp(-2 / (3 * 4))
    expected = dict(episodes=1, tl=8, ne=2, goal_progress=4, osr=100, sr=100, spl=75, cls=75)
    scores = json.loads(score([{"instr_id": "0_0", "trajectory": trajectory}]))
    assert scores == pytest.approx(expected | dict(ndtw=ndtw, sdtw=ndtw))


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([], "holds no episodes"),
        ([{"instr_id": "9_9", "trajectory": ["a"]}], "record 0: the split has no episode '9_9'"),
        ([{"instr_id": "0_0", "trajectory": ["a"]}] * 2, "record 1: repeats"),
        ([{"instr_id": "0_0", "trajectory": ["b"]}], "does not begin at the start"),
        ([{"instr_id": "0_0", "trajectory": ["a", "d"]}], "not neighbours"),
        ([{"instr_id": "0_0", "trajectory": ["a", "z"]}], "no viewpoint 'z'"),
        ([{"instr_id": "0_0"}], "has no trajectory"),
    ],
)
def test_a_bad_result_file_is_named(score, records, message):
    error = score(records, fails=True)
    assert "results.json" in error
    assert message in error


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"heading": "north"}, "record 1: could not convert"),
        ({"path": ["a", "z"]}, "record 1: the building has no viewpoint 'z'"),
        ({"path_id": 0}, "record 1: repeats episode 0_0"),
        ({"scan": "barn"}, "barn_connectivity.json: No such file"),
    ],
)
def test_bad_annotations_are_named(score, toy_root, change, message):
    edit_json(toy_root / "R2R/R2R_val_unseen.json", lambda records: records[1].update(change))
    assert message in score([], fails=True)
