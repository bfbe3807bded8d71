import math
from dataclasses import replace

import numpy as np
import pytest

from sim_bridge.evaluation.lockstep import Lockstep
from sim_bridge.simulator.body import SimBody
from support.episodes import failing_at, follow, house_body, quick_settings
from vln_tta_ros.core.decision import Outcome
from vln_tta_ros.core.episode import EndReason, Instruction
from vln_tta_ros.core.observation import Candidate, ViewFeatures
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.storage.episodes.journal import Journal


@pytest.fixture
def agent(tmp_path):
    return Agent(quick_settings(tmp_path, robot_name="ada"))


def test_the_episode_is_in_the_journal_before_the_body_hears_of_its_end(agent, tmp_path):
    found = []

    class Curious(SimBody):
        def end(self, episode):
            found.extend(entry.read().id for entry in Journal(tmp_path).entries())

    episode = follow(agent, kind=Curious)
    assert found == [episode.id]
    assert episode.id.startswith("ada-")
    assert episode.ending is EndReason.STOPPED


@pytest.mark.parametrize("outcome", [Outcome.BLOCKED, Outcome.REJECTED])
def test_a_failed_move_stays_masked_also_in_replay(agent, outcome):
    episode = follow(agent, kind=failing_at(2, outcome))
    failed, retry = episode.steps[1:3]
    action = failed.proposed.decision.action
    assert (failed.outcome, failed.executed) == (outcome, action * (outcome is Outcome.BLOCKED))
    assert retry.proposed.probabilities[retry.proposed.actions.index(action)] == 0
    [replayed] = agent.model.branches.frozen.rescore([episode])
    for step, logits in zip(episode.steps, replayed, strict=True):
        assert logits.softmax(0).tolist() == pytest.approx(step.proposed.probabilities, abs=1e-6)


def test_the_body_can_cancel(agent):
    episode = follow(agent, kind=failing_at(2, Outcome.CANCELLED))
    assert episode.ending is EndReason.CANCELLED
    assert [step.outcome for step in episode.steps] == [Outcome.ARRIVED, Outcome.CANCELLED]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"views": None}, "neither a panorama nor view features"),
        ({"views": None, "panorama": np.zeros((48, 64, 3), np.uint8)}, "equirectangular"),
        ({"views": ViewFeatures("other", np.zeros((36, 125), np.float32))}, "from 'other'"),
        ({"views": ViewFeatures("precomputed", np.zeros((36, 7), np.float32))}, "vectors of 7"),
        ({"views": ViewFeatures("precomputed", np.full((36, 125), np.nan, np.float32))}, "NaN"),
        ({"candidates": (Candidate("x", (math.inf, 0, 0)),)}, "NaN or infinite"),
        ({"candidates": (Candidate("STOP", (1, 0, 0)),)}, "an id of its own"),
    ],
)
def test_a_bad_observation_is_a_fault_that_names_it(agent, tmp_path, change, message):
    class Faulty(SimBody):
        def answer(self, request):
            answer = super().answer(request)
            return replace(answer, observation=replace(answer.observation, **change))

    episode = follow(agent, kind=Faulty)
    assert episode.ending is EndReason.FAULT
    assert message in episode.message
    assert Journal(tmp_path).entries()[0].read().message == episode.message


def test_truncation_is_reported(agent):
    episode = agent.follow(Instruction("go " * 98), house_body())
    assert "Only 60 of the instruction's 100 tokens" in episode.message


def test_eam_at_a_learning_rate_of_zero_walks_the_frozen_paths(tmp_path):
    def decisions(**changes):
        with Lockstep(quick_settings(tmp_path / str(len(changes)), **changes)) as both:
            steps = [step for number in range(8) for step in follow(both, number).steps]
        return [(s.executed, s.proposed.probabilities) for s in steps], steps[-1].proposed

    frozen, _ = decisions(adapt="none")
    adapted, last = decisions(adapt="eam", **{"eam.learning_rate": 0})
    assert adapted == frozen
    assert last.weights_version == 5


def test_the_cap_spares_the_reservoir(tmp_path):
    with Lockstep(quick_settings(tmp_path, journal_cap_mb=0, commit_every=1)) as both:
        for number in range(10):
            follow(both, number)
        reservoir = both.learner.model.method_chain.methods["eam"].kept_episodes()
    stored = {entry.episode_id for entry in Journal(tmp_path).entries()}
    assert len(reservoir) == 4
    assert len(stored) == 5
    assert set(reservoir) < stored


def test_features_of_no_known_encoder_are_remarked_on_once(agent, caplog):
    class Nameless(SimBody):
        def answer(self, request):
            answer = super().answer(request)
            views = replace(answer.observation.views, encoder="precomputed")
            return replace(answer, observation=replace(answer.observation, views=views))

    assert [follow(agent, n, Nameless).ending for n in range(2)] == [EndReason.STOPPED] * 2
    assert caplog.text.count("cannot be checked") == 1
