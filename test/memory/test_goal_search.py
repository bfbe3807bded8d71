"""Searching places that a camera has seen, and the scores of the confidence."""

import math
from dataclasses import replace

import pytest

from sim_bridge.evaluation.confidence import confidence_scores
from sim_bridge.house.layout import generate_house
from sim_bridge.house.render import render
from support import ROOT, load
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.observation import Observation, Pose
from vln_tta_ros.language.parser import describe
from vln_tta_ros.memory.goal_search import GoalSearch
from vln_tta_ros.memory.place_graph import PlaceGraph
from vln_tta_ros.memory.stores.places import PlaceMemory
from vln_tta_ros.perception.camera.images import decode_compressed
from vln_tta_ros.perception.encoders.image_text import ImageTextEncoder
from vln_tta_ros.perception.encoders.view_encoder import EncoderOptions
from vln_tta_ros.policies.folder import load_goal_scorer


def test_a_phrase_outside_the_vocabulary_is_found_by_its_image_text_vector(
    siglip, data_root, tmp_path
):
    encoder = ImageTextEncoder(EncoderOptions(precision="float32"))
    picture = decode_compressed((data_root / "robot/coda_panorama.jpg").read_bytes())
    drawn = render(generate_house("any"), (3.0, 3.0, 1.4))
    office, house = (encoder.encode(each, 0.0) for each in (picture, drawn))
    memory = PlaceMemory(tmp_path, office.encoder)
    views = {"house": replace(office, embeddings=house.embeddings), "office": office}  # same words
    memory.store(
        [
            Observation("b", n, Pose((9.0 * x, 0, 0)), (), v)
            for x, (n, v) in enumerate(views.items())
        ]
    )
    memory.refresh()
    scorer, graph = load_goal_scorer(ROOT / "models/indoor"), PlaceGraph(memory)
    text = "coworking workplace"
    search, wanted = GoalSearch(scorer, graph), describe(text)
    assert search.unknown_words(wanted) == text.split() and search.search(wanted, "b") is None
    search = GoalSearch(scorer, graph, encoder.embed_phrase)
    [best, *_] = search.search(wanted, "b").matches
    view, _ = encoder.find(office, text)
    assert best.place == "office" and abs(wrap(math.pi / 2 - view * math.pi / 6 - best.yaw)) < 0.6
    assert search.search(describe("giraffe"), "b") is None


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
