"""Starting a wider network from a narrower one's weights."""

from dataclasses import replace

import pytest
import torch

from support.episodes import house
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.policies.config import DEMO_POLICY
from vln_tta_ros.policies.folder import assign, build_policy, load_policy, load_speaker
from vln_tta_ros.policies.speaker.model import Speaker
from vln_tta_ros.training.rollout import greedy_attempts
from vln_tta_ros.training.widening import widened_weights


def widened(narrow, build, factor):
    torch.manual_seed(0)
    network = narrow.config.network | {"width": int(factor * narrow.config.network["width"])}
    wide = build(replace(narrow.config, network=network), narrow.tokenizer).eval()
    assign(wide.state_dict(), widened_weights(narrow, wide), "the narrow one")
    return wide


def test_a_widened_policy_takes_the_same_routes():
    dataset, world = house()
    narrow = load_policy(DEMO_POLICY)
    before, after = (
        greedy_attempts(each, world, dataset.tasks)
        for each in (narrow, widened(narrow, build_policy, 2))
    )
    same = sum(one.path == other.path for one, other in zip(before, after, strict=True))
    assert same >= 0.8 * len(before)


@torch.no_grad()
def test_a_widened_speaker_gives_about_the_same_likelihood():
    dataset, world = house()
    task = dataset.tasks[0]
    route = [world.start(task)]
    for place in dataset.references[task.id].path[1:]:
        route.append(world.move(route[-1], place))
    narrow = load_speaker(DEMO_POLICY)
    before, after = (
        float(each.log_likelihoods([task.instruction], [route]))
        for each in (narrow, widened(narrow, Speaker, 2))
    )
    assert after == pytest.approx(before, rel=0.15)


def test_the_same_width_keeps_the_weights_and_no_multiple_is_refused():
    narrow = load_policy(DEMO_POLICY)
    torch.testing.assert_close(widened(narrow, build_policy, 1).state_dict(), narrow.state_dict())
    with pytest.raises(InputError, match="misshapen"):
        widened(narrow, build_policy, 1.5)
