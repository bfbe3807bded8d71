"""An episode in which the body could not move as told is no success, and teaches nothing."""

import pytest

from sim_bridge.evaluation.lockstep import Lockstep
from sim_bridge.simulator.body import SimBody
from support.episodes import failing_at, follow, quick_settings
from vln_tta_ros.core.decision import BodyResponse, Outcome
from vln_tta_ros.core.episode import EndReason


@pytest.mark.parametrize(
    ("outcome", "words"), [(Outcome.BLOCKED, "is blocked"), (Outcome.REJECTED, "was refused")]
)
def test_a_body_that_never_moves(tmp_path, outcome, words):
    class Stuck(SimBody):
        def answer(self, request):
            if request.waypoint and request.waypoint.decision.route:
                return BodyResponse(outcome, self._here)
            return super().answer(request)

    with Lockstep(quick_settings(tmp_path, **{"eam.entropy_threshold": 2})) as both:
        for number in range(4):
            episode = follow(both.agent, number, Stuck)
            both.hand_over()
            assert episode.ending is EndReason.BLOCKED and words in episode.message
        assert both.learner.weights.version == 0
        assert both.learner.journal.entries()[0].read().ending is EndReason.BLOCKED


def test_a_body_that_finds_another_way_finishes(tmp_path):
    with Lockstep(quick_settings(tmp_path)) as both:
        episode = follow(both, 0, failing_at(2, Outcome.BLOCKED))
    assert episode.steps[1].outcome is Outcome.BLOCKED and episode.ending.complete
