"""Messages with NaN in them, and messages at the wrong time."""

import copy
import math
from collections.abc import Callable
from functools import partial

from rclpy.duration import Duration

import vln_tta_ros.msg as msg
from sim_bridge.nodes.faults import saboteur
from sim_bridge.nodes.faults.crew import Loss, require
from sim_bridge.nodes.faults.graph_arena import GraphArena, version_used
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes import topics


def _not_a_number(in_features: bool, arena: GraphArena) -> None:
    chance = arena.chance
    sequence, value = chance.randint(0, 1), chance.choice([math.nan, math.inf])
    share, axis = chance.random(), chance.choice("xyz")

    def tamper(answer: msg.Observation) -> list[msg.Observation]:
        if answer.sequence == sequence and in_features:
            answer.views.vectors[int(share * len(answer.views.vectors))] = value
        elif answer.sequence == sequence:
            parts = answer.pose.position, answer.pose.orientation, answer.candidates[0].position
            setattr(parts[int(share * len(parts))], axis, value)
        return [answer]

    try:
        arena.follow(tamper)
    except RunError as error:
        require("NaN" in str(error) or "quaternion" in str(error), f"It is not named. {error}")
    else:
        raise Loss("An episode finished on numbers that are not finite.")


def _sabotage(suffix: str, arena: GraphArena) -> None:
    answer = arena.verdict(arena.follow(suffix=suffix))
    require(answer.verdict == answer.REJECTED, "An update with NaN in it was not rejected.")


def _late(arena: GraphArena) -> None:
    earlier, count = arena.answers, arena.chance.randint(1, 3)
    arena.follow(lambda answer: [*(earlier + arena.answers[:-1])[-count:], answer])


def _repeated(arena: GraphArena) -> None:
    count = arena.chance.randint(2, 4)
    arena.follow(lambda answer: [answer] * count)


def _early(arena: GraphArena) -> None:
    lead = arena.chance.randint(1, 3)

    def tamper(answer: msg.Observation) -> list[msg.Observation]:
        early = copy.deepcopy(answer)
        early.sequence, early.place = answer.sequence + lead, "nowhere"
        return [early, answer]

    arena.follow(tamper)


def _late_weights(arena: GraphArena) -> None:
    crew, old = arena.crew, arena.update()
    arena.audit()
    publisher = topics.WEIGHTS.publisher(crew.node)
    try:
        crew.wait(publisher.get_subscription_count, "The navigator does not listen for weights.")
        publisher.publish(old)
        publisher.wait_for_all_acked(Duration(seconds=1))
        require(version_used(arena.follow()) > old.version, "Older weights replaced newer ones.")
    finally:
        crew.node.destroy_publisher(publisher)


FAULTS: dict[str, Callable[[GraphArena], None]] = {
    "nan-features": partial(_not_a_number, True),
    "nan-pose": partial(_not_a_number, False),
    "nan-gradient": partial(_sabotage, saboteur.GRADIENT),
    "nan-weights": partial(_sabotage, saboteur.WEIGHTS),
    "late-messages": _late,
    "repeated-messages": _repeated,
    "early-messages": _early,
    "late-weights": _late_weights,
}
