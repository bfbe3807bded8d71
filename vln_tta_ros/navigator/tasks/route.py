"""Following a described route with the two-branch policy."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile

from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.decision import Outcome
from vln_tta_ros.core.episode import Step
from vln_tta_ros.navigator.episode_runner import EpisodeRunner
from vln_tta_ros.navigator.result import Result, doubt
from vln_tta_ros.navigator.task import TaskContext

_FAILED_MOVES = (Outcome.BLOCKED, Outcome.REJECTED)


def run(context: TaskContext) -> Result:
    """Let the policy and the methods choose waypoints until they stop."""
    if not context.settings.has_policy:
        return Result(Code.UNKNOWN_PLACE, "The robot has no policy, and no picture to search in.")
    context.session.look()
    result = follow(context)
    unknown = context.model.instruction_checker.words_not_known(context.instruction.text)
    return replace(result, unknown_words=unknown)


def follow(context: TaskContext) -> Result:
    """Follow the step's text from the session's last look."""
    model = context.model
    instruction = replace(context.instruction, legs=context.step.legs)
    reduced = context.settings.policy_precision == "auto"
    runner = EpisodeRunner(model, instruction, context.stats, reduced)
    result = _drive(context, runner)
    if result.code is Code.UNSURE:
        return result
    result = _obstruction(context) or result
    if model.method_chain.needs_adapter:
        context.activations = runner.branch_runner.activations()
    if runner.assessment:
        result = replace(result, choices=runner.assessment.choices)
    message = f"{result.message} {model.instruction_checker.remarks(instruction)}".strip()
    return replace(result, message=message, confidence=_confidence(context, runner))


def too_unsure(context: TaskContext, confidence: float) -> str:
    """Return why the user's threshold keeps the robot from setting off, or ''."""
    threshold = context.settings.least_confidence
    if confidence >= threshold or context.errand.is_benchmark:
        return ""
    return f"is only {confidence:.0%} sure, and least_confidence is {threshold:.0%}"


def _drive(context: TaskContext, runner: EpisodeRunner) -> Result:
    session = context.session
    while not runner.exhausted:
        choice = runner.decide(session.views(), unchecked=not session.body.drives)
        if runner.assessment and not session.steps:
            reason = too_unsure(context, runner.assessment.confidence)
            if reason:
                return doubt(runner.assessment.choices, reason)
        learn = partial(context.model.method_chain.after_step, choice)
        if not session.body.drives:
            session.offer(choice.waypoint)
            learn()
            return Result(Code.NONE, "There is no body, so the one waypoint is unchecked.")
        response = session.move(choice.waypoint, while_moving=learn)
        decision = choice.waypoint.decision
        if decision.stop:
            if runner.exhausted:
                break
            return Result(Code.NONE)
        runner.record(decision.action, response.outcome)
    return Result(Code.STEP_LIMIT, "The policy did not stop within its limit of steps.")


def _confidence(context: TaskContext, runner: EpisodeRunner) -> float:
    if runner.assessment:
        return runner.assessment.confidence
    return context.model.calibration.of_policy([step.proposed for step in context.session.steps])


def _obstruction(context: TaskContext) -> Result | None:
    """Return the result if something kept the body from going where the policy chose."""
    session = context.session
    steps: Sequence[Step] = session.steps
    moves = [step.outcome for step in steps if step.proposed.decision.route]
    if set(moves) == {Outcome.REJECTED}:
        message = "Every waypoint was refused, so the robot has not moved. Approve one next time."
        return Result(Code.NOT_APPROVED, message)
    if steps and steps[-1].proposed.decision.stop and steps[-1].outcome in _FAILED_MOVES:
        return session.blocked(
            "The robot did not reach the place where the policy chose to stop. Clear the way."
        )
    # A stop after blocked moves is only the best of what was left.
    last_failures = takewhile(lambda outcome: outcome in _FAILED_MOVES, reversed(moves))
    if Outcome.BLOCKED in last_failures:
        return session.blocked(
            "Every way that the robot tried from here is blocked. Clear one, and ask again."
        )
    return None
