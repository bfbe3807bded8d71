"""Carrying out the requests that move the robot."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from vln_tta_ros.core.decision import Outcome
from vln_tta_ros.core.episode import EndReason, Episode, Instruction
from vln_tta_ros.core.errors import InputError, describe_error
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.matches import Assessment, Location, PlaceMatch
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.core.protocols import Cancelled, TouringBody
from vln_tta_ros.core.roadmap import is_passing
from vln_tta_ros.memory.place_graph import PlaceGraph
from vln_tta_ros.memory.stores.place_names import editing_names, names_file, read_names
from vln_tta_ros.navigator.agent import Agent, ending_of
from vln_tta_ros.navigator.errands.directory import remembered_pose
from vln_tta_ros.navigator.errands.reply import Refusal, Reply
from vln_tta_ros.navigator.errands.trip import Trip
from vln_tta_ros.requests.names import match_name
from vln_tta_ros.requests.parsing import BACK, DOCK, HOME, Kind, Request
from vln_tta_ros.storage import activity

_MOVED = 0.5  # metres, after which 'go back' means the errand's start
_UNKNOWN = {
    BACK: "The robot has not been anywhere yet, so it cannot go back.",
    HOME: "The robot has no home yet. Name one with 'vln-tta places name home'.",
    DOCK: "Nav2's docking server does not run, and no place is named 'dock'. Start or name one.",
}
_NOT_REACHED = {
    Outcome.BLOCKED: "The way there is blocked. Clear it, and ask again.",
    Outcome.REJECTED: "The waypoint was refused, so the robot has not moved.",
}
_log = logging.getLogger(__name__)


class _UnknownPlace(Cancelled):
    pass


class ErrandRunner:
    """Runs a request's parts in turn, until one of them fails."""

    def __init__(self, agent: Agent) -> None:
        self._agent, self._graph = agent, PlaceGraph(agent.place_memory())

    def run(
        self,
        parts: Sequence[Request],
        new_body: Callable[[Request], TouringBody],
        may_ask: bool = False,
        instruction: Instruction | None = None,
    ) -> Reply:
        """`instruction` stands for a single part's text, if that comes with limits of its own."""
        confidence = 1.0
        for part in parts:
            if part.kind is Kind.PLACE:
                reply = self._trip(new_body(part), part.subject, "")
            else:
                own = instruction if instruction and len(parts) == 1 else Instruction(part.text)
                reply = self._follow(part.kind, own, new_body(part), may_ask and len(parts) == 1)
            confidence *= reply.confidence
            if reply.outcome is not EndReason.STOPPED:
                break
        return replace(reply, confidence=confidence)

    def go_to_place(self, place: str, body: TouringBody) -> Reply:
        """Drive to a remembered place, such as one that was chosen among a reply's choices."""
        return self._trip(body, "", place)

    def _follow(
        self, kind: Kind, instruction: Instruction, body: TouringBody, may_ask: bool
    ) -> Reply:
        least, held = self._agent.settings.least_confidence, list[Refusal]()

        def confirm(assessment: Assessment) -> None:
            if self._agent.settings.lockstep:  # a benchmark scores every episode
                return
            if not assessment.choices:
                held.append(Refusal.UNKNOWN_PLACE)
                raise Cancelled("The robot does not know such a place.")
            if assessment.confidence < least or (may_ask and assessment.is_tie):
                held.append(Refusal.UNSURE)
                raise Cancelled(_doubt(assessment, least))

        episode = self._agent.follow(instruction, body, confirm)
        assessment = self._agent.assessment
        if episode.steps and not self._agent.settings.lockstep:
            last = episode.steps[-1].proposed.pose.position
            self._note_start(episode.steps[0].observation, last)
        unknown = self._agent.unknown_words(instruction.text, kind is Kind.GOAL)
        confidence = assessment.confidence if episode.ending.complete else 0.0
        outcome = held[0] if held else episode.ending
        return Reply(
            kind, episode.message, outcome, episode.id, confidence, assessment.choices, unknown
        )

    def _trip(self, body: TouringBody, name: str, place: str) -> Reply:
        trip, choices, message = Trip(body, self._graph), list[PlaceMatch](), ""
        outcome: EndReason | Refusal
        with activity.busy(self._agent.model.state_folder):
            try:
                trip.begin()
                result = trip.dock() if name == DOCK else Outcome.REJECTED
                if result is Outcome.REJECTED:
                    choices.append(pose := self._pose(trip.here.building, name, place))
                    # Noted first: after a stop halfway, 'go back' should undo this trip too.
                    self._note_start(trip.here, (pose.x, pose.y))
                    if (result := trip.drive(pose)) is Outcome.ARRIVED:
                        self._agent.location = Location(
                            trip.here.building, pose.x, pose.y, pose.yaw
                        )
                else:
                    self._note_start(trip.here, (math.inf, math.inf))
                ending = EndReason.STOPPED if result is Outcome.ARRIVED else EndReason.BLOCKED
                outcome, message = ending, _NOT_REACHED.get(result, "")
            except Exception as error:  # whatever went wrong, a moving body must hear of the end
                ending, message = ending_of(error, trip.episode_id)
                outcome = Refusal.UNKNOWN_PLACE if isinstance(error, _UnknownPlace) else ending
            body.end(Episode(trip.episode_id, Instruction(""), (), ending, message))
        confidence = float(ending is EndReason.STOPPED)
        return Reply(Kind.PLACE, message, outcome, trip.episode_id, confidence, choices)

    def _pose(self, building: str, name: str, place: str) -> PlaceMatch:
        if place:
            try:
                return remembered_pose(self._graph, building, place)
            except InputError as error:
                raise _UnknownPlace(str(error)) from error
        names = read_names(names_file(self._agent.model.state_folder, building))
        if own := match_name(name, names.named, name.split()):
            return names.named[own]
        if name in names.noted:
            return names.noted[name]
        raise _UnknownPlace(_UNKNOWN.get(name, f"No place of '{building}' is called '{name}'."))

    def _note_start(self, start: Observation, end: Sequence[float]) -> None:
        x, y, _ = start.pose.position
        if math.dist((x, y), end[:2]) < _MOVED:
            return
        place = "" if is_passing(start.place) else start.place
        pose = PlaceMatch(place, x, y, wrap(math.pi / 2 - start.pose.heading))
        try:
            with editing_names(names_file(self._agent.model.state_folder, start.building)) as names:
                names.noted[BACK] = pose
                names.noted.setdefault(HOME, pose)
        except (InputError, OSError) as error:
            _log.warning("The way back is not noted. %s", describe_error(error))


def _doubt(assessment: Assessment, least: float) -> str:
    places = "; ".join(f"({e.x:.1f}, {e.y:.1f}) {e.score:.0%}" for e in assessment.choices)
    if assessment.confidence < least:
        reason = f"is only {assessment.confidence:.0%} sure, and least_confidence is {least:.0%}"
    else:
        reason = "finds two places that fit about equally well"
    return f"The robot {reason}, so it has not moved. The choices: {places}."
