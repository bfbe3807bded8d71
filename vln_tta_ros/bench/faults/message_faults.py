"""Messages with NaN in them, and messages at the wrong time."""

import copy
import math
from collections.abc import Callable
from functools import partial

from rclpy.duration import Duration

import vln_tta_ros.msg as msg
from vln_tta_ros.bench.faults import nan_injector
from vln_tta_ros.bench.faults.graph_testbed import GraphTestbed, version_used
from vln_tta_ros.bench.faults.restartable_nodes import InvariantViolation, require
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.common import topics


def _not_a_number(in_features: bool, testbed: GraphTestbed) -> None:
    rng = testbed.rng
    sequence, value = rng.randint(0, 1), rng.choice([math.nan, math.inf])
    share, axis = rng.random(), rng.choice("xyz")

    def tamper(answer: msg.Observation) -> list[msg.Observation]:
        if answer.sequence == sequence and in_features:
            answer.views.vectors[int(share * len(answer.views.vectors))] = value
        elif answer.sequence == sequence:
            parts = answer.pose.position, answer.pose.orientation, answer.candidates[0].position
            setattr(parts[int(share * len(parts))], axis, value)
        return [answer]

    try:
        testbed.follow(tamper)
    except RunError as error:
        require("NaN" in str(error) or "quaternion" in str(error), f"It is not named. {error}")
    else:
        raise InvariantViolation("An episode finished on numbers that are not finite.")


def _sabotage(suffix: str, testbed: GraphTestbed) -> None:
    answer = testbed.verdict(testbed.follow(suffix=suffix))
    require(answer.verdict == answer.REJECTED, "An update with NaN in it was not rejected.")


def _late(testbed: GraphTestbed) -> None:
    earlier, count = testbed.answers, testbed.rng.randint(1, 3)
    testbed.follow(lambda answer: [*(earlier + testbed.answers[:-1])[-count:], answer])


def _repeated(testbed: GraphTestbed) -> None:
    count = testbed.rng.randint(2, 4)
    testbed.follow(lambda answer: [answer] * count)


def _early(testbed: GraphTestbed) -> None:
    lead = testbed.rng.randint(1, 3)

    def tamper(answer: msg.Observation) -> list[msg.Observation]:
        early = copy.deepcopy(answer)
        early.sequence, early.place = answer.sequence + lead, "nowhere"
        return [early, answer]

    testbed.follow(tamper)


def _late_weights(testbed: GraphTestbed) -> None:
    nodes, old = testbed.nodes, testbed.update()
    testbed.audit()
    publisher = topics.WEIGHTS.publisher(nodes.node)
    try:
        nodes.wait(publisher.get_subscription_count, "The navigator does not listen for weights.")
        publisher.publish(old)
        publisher.wait_for_all_acked(Duration(seconds=1))
        require(version_used(testbed.follow()) > old.version, "Older weights replaced newer ones.")
    finally:
        nodes.node.executor.create_task(nodes.node.destroy_publisher, publisher)


FAULTS: dict[str, Callable[[GraphTestbed], None]] = {
    "nan-features": partial(_not_a_number, True),
    "nan-pose": partial(_not_a_number, False),
    "nan-gradient": partial(_sabotage, nan_injector.GRADIENT),
    "nan-weights": partial(_sabotage, nan_injector.WEIGHTS),
    "late-messages": _late,
    "repeated-messages": _repeated,
    "early-messages": _early,
    "late-weights": _late_weights,
}
