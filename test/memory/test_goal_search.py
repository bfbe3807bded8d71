"""Searching places by their stored features, and the scores of the confidence."""

import pytest

from sim_bridge.evaluation.confidence import confidence_scores
from support import ROOT, load
from vln_tta_ros.core.feature_names import CAPTIONS
from vln_tta_ros.core.observation import Observation, Pose, ViewFeatures
from vln_tta_ros.language.parser import describe
from vln_tta_ros.memory.goal_search import GoalSearch
from vln_tta_ros.memory.place_graph import PlaceGraph
from vln_tta_ros.memory.stores.places import PlaceMemory
from vln_tta_ros.policies.folder import load_goal_scorer


def test_places_that_all_look_alike_match_nothing(tmp_path):
    scorer = load_goal_scorer(ROOT / "models/indoor")
    kitchen, office = (ViewFeatures(CAPTIONS, captions=(w,) * 36) for w in ("kitchen", "desk"))
    found = []
    for name, views in (("alike", [kitchen, kitchen]), ("unlike", [office, kitchen])):
        memory = PlaceMemory(tmp_path, CAPTIONS)
        memory.store(
            [Observation(name, f"{x}", Pose((x, 0, 0)), (), v) for x, v in enumerate(views)]
        )
        memory.refresh()
        found.append(GoalSearch(scorer, PlaceGraph(memory)).search(describe("kitchen"), name))
    assert found[0] is None
    assert found[1].matches[0].place == "1"


def test_reverie_after_a_tour_gets_goals_and_a_confidence(cli, data_root, tmp_path):
    run = ["eval", "--data", data_root, "--dataset", "reverie", "--policy", "indoor", "--tour"]
    cli(*run, "--adapt", "recall", "--buildings", "x8F5xyUWy9e", "--limit", 60, "--out", tmp_path)
    scores, records = load(tmp_path / "metrics.json"), load(tmp_path / "trajectories.json")
    assert scores["sr"] > 25 and "ground-truth" not in scores["run"]["note"]
    assert all(0 < each["confidence"] < 1 for each in records)
    assert 0 < scores["run"]["calibration_error"] < 0.5


def test_the_confidence_scores_of_a_known_case():
    scores = confidence_scores([(0.95, True), (0.95, False), (0.25, True), (0.15, False)])
    assert scores == pytest.approx({"confidence_auroc": 2.5 / 4, "calibration_error": 1.8 / 4})
    assert confidence_scores([(0.5, True)]) == {}
