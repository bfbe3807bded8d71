"""Converting between our dataclasses and ROS messages, for both bags and topics.

rosbags and rclpy have message classes with the same fields, so a factory is all that differs.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from vln_tta_ros.core import geometry
from vln_tta_ros.core.codes import read_code
from vln_tta_ros.core.decision import BodyRequest, BodyResponse, Decision, Outcome, Waypoint
from vln_tta_ros.core.episode import EndReason, Episode, Instruction, Step
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.geometry import VIEW_COUNT, Position
from vln_tta_ros.core.observation import (
    PRECOMPUTED,
    Candidate,
    Observation,
    Pixels,
    Pose,
    SeenObject,
    ViewFeatures,
)

_NANOSECONDS = 10**9
_NO_BYTES = np.zeros(0, np.uint8)


class Messages:
    """Builds messages with a factory, `make(type, **fields)`, which gets arrays as NumPy's."""

    def __init__(self, make: Callable[..., Any]) -> None:
        self._make = make

    def header(self, stamp_ns: int, frame: str = "") -> Any:
        return self._make("std_msgs/msg/Header", stamp=self._time(stamp_ns), frame_id=frame)

    def observation(self, request: BodyRequest, answer: BodyResponse, stamp_ns: int) -> Any:
        seen = answer.observation
        header = self.header(stamp_ns, seen.frame)
        pixels = np.zeros((0, 0, 3), np.uint8) if seen.panorama is None else seen.panorama
        return self._make(
            "vln_tta_ros/msg/Observation",
            header=header,
            episode_id=request.episode_id,
            sequence=request.sequence,
            outcome=int(answer.outcome),
            building=seen.building,
            place=seen.place,
            pose=self._pose(seen.pose),
            candidates=self._candidates(seen.candidates),
            objects=list(map(self._object, seen.objects)),
            views=self._views(seen.views or ViewFeatures("")),
            panorama=self.image(pixels, header),
            compressed_panorama=self._make(
                "sensor_msgs/msg/CompressedImage", header=header, format="", data=_NO_BYTES
            ),
            key_frames=[],  # the journal holds no pictures
            between_places=seen.between_places,
            docked=answer.docked,
            battery_low=answer.battery_low,
            error_code=int(answer.code),
            message=answer.message,
        )

    def image(self, pixels: Pixels, header: Any) -> Any:
        height, width = pixels.shape[:2]
        return self._make(
            "sensor_msgs/msg/Image",
            header=header,
            height=height,
            width=width,
            encoding="rgb8",
            is_bigendian=0,
            step=3 * width,
            data=pixels.reshape(-1),
        )

    def waypoint(self, request: BodyRequest, stamp_ns: int) -> Any:
        waypoint = request.waypoint
        assert waypoint is not None, "a request to look is another message"
        return self._make(
            "vln_tta_ros/msg/Waypoint",
            header=self.header(stamp_ns, waypoint.frame),
            episode_id=request.episode_id,
            sequence=request.sequence,
            pose=self._pose(waypoint.pose),
            viewpoint=waypoint.place,
            route=self._candidates(waypoint.decision.route),
            stop=waypoint.decision.stop,
            object_id=waypoint.decision.object_id,
            unchecked=waypoint.unchecked,
            action=waypoint.decision.action,
            actions=list(waypoint.actions),
            probabilities=np.array(waypoint.probabilities, np.float64),
            auxiliary_used=waypoint.auxiliary_used,
            weights_version=waypoint.weights_version,
            dock=waypoint.decision.dock,
            turn=waypoint.decision.turn,
            undock=waypoint.decision.undock,
        )

    def step(self, episode: Episode, index: int) -> Any:
        step = episode.steps[index]
        arrival = episode.steps[index - 1].outcome if index else Outcome.ARRIVED
        return self._make(
            "vln_tta_ros/msg/Step",
            observation=self.observation(
                BodyRequest(episode.id, index),
                BodyResponse(arrival, step.observation),
                step.decided_ns,
            ),
            proposed=self.waypoint(
                BodyRequest(episode.id, index + 1, step.proposed), step.decided_ns
            ),
            executed=step.executed,
            outcome=int(step.outcome),
            reached=step.reached,
        )

    def episode(self, episode: Episode) -> Any:
        return self._make(
            "vln_tta_ros/msg/Episode",
            episode_id=episode.id,
            started=self._time(episode.started_ns),
            instruction=episode.instruction.text,
            token_ids=np.array(episode.instruction.token_ids, np.int32),
            max_tokens=episode.instruction.max_tokens,
            max_steps=episode.instruction.max_steps,
            steps=len(episode.steps),
            ending=int(episode.ending),
            message=episode.message,
            encoder=episode.encoder,
            policy_checksum=episode.policy_checksum,
            error_code=int(episode.code),
            kind=episode.kind,
            building=episode.building,
            part=episode.part,
        )

    def _time(self, stamp_ns: int) -> Any:
        sec, nanosec = divmod(stamp_ns, _NANOSECONDS)
        return self._make("builtin_interfaces/msg/Time", sec=sec, nanosec=nanosec)

    def _point(self, position: Position) -> Any:
        x, y, z = map(float, position)
        return self._make("geometry_msgs/msg/Point", x=x, y=y, z=z)

    def _pose(self, pose: Pose) -> Any:
        x, y, z, w = geometry.to_quaternion(pose.heading, pose.elevation)
        return self._make(
            "geometry_msgs/msg/Pose",
            position=self._point(pose.position),
            orientation=self._make("geometry_msgs/msg/Quaternion", x=x, y=y, z=z, w=w),
        )

    def _candidates(self, candidates: Sequence[Candidate]) -> list[Any]:
        return [
            self._make(
                "vln_tta_ros/msg/Candidate",
                place=each.place,
                position=self._point(each.position),
                between_places=each.between_places,
            )
            for each in candidates
        ]

    def _object(self, seen: SeenObject) -> Any:
        return self._make(
            "vln_tta_ros/msg/SeenObject",
            id=seen.id,
            heading=seen.heading,
            elevation=seen.elevation,
            **dict(zip(("x", "y", "width", "height"), seen.box, strict=True)),
            label=seen.label,
            vector=np.zeros(0, np.float32) if seen.vector is None else seen.vector,
        )

    def _views(self, views: ViewFeatures) -> Any:
        vectors = np.zeros(0, np.float32) if views.vectors is None else views.vectors.reshape(-1)
        return self._make(
            "vln_tta_ros/msg/ViewFeatures",
            encoder=views.encoder,
            vectors=vectors,
            captions=list(views.captions),
        )


def read_outcome(number: int) -> Outcome:
    try:
        return Outcome(number)
    except ValueError as error:
        raise InputError(f"The outcome is {number}. Use a constant of Observation.msg.") from error


def read_observation(message: Any) -> Observation:
    """Convert an Observation message, except for its panorama."""
    return Observation(
        message.building,
        message.place,
        _read_pose(message.pose),
        _read_candidates(message.candidates),
        _read_views(message.views),
        frame=message.header.frame_id,
        objects=tuple(map(_read_object, message.objects)),
        between_places=bool(message.between_places),
    )


def read_waypoint(message: Any) -> Waypoint:
    """Convert a Waypoint message."""
    decision = Decision(
        message.action,
        _read_candidates(message.route),
        stop=bool(message.stop),
        object_id=message.object_id,
        dock=bool(message.dock),
        turn=bool(message.turn),
        undock=bool(message.undock),
    )
    return Waypoint(
        decision,
        message.viewpoint,
        _read_pose(message.pose),
        message.header.frame_id,
        tuple(message.actions),
        tuple(map(float, message.probabilities)),
        bool(message.auxiliary_used),
        message.weights_version,
        bool(message.unchecked),
    )


def read_instruction(message: Any) -> Instruction:
    ids = tuple(map(int, message.token_ids))
    return Instruction(message.instruction, ids, message.max_tokens, message.max_steps)


def read_episode(message: Any, steps: Sequence[Any]) -> Episode:
    return Episode(
        message.episode_id,
        read_instruction(message),
        # By sequence and not by time, as the clock may have jumped.
        tuple(map(_read_step, sorted(steps, key=lambda step: step.proposed.sequence))),
        EndReason(message.ending),
        message.message,
        message.encoder,
        message.policy_checksum,
        _read_time(message.started),
        code=read_code(message.error_code),
        kind=message.kind,
        building=message.building,
        part=message.part,
    )


def _read_step(message: Any) -> Step:
    return Step(
        read_observation(message.observation),
        read_waypoint(message.proposed),
        message.executed,
        read_outcome(message.outcome),
        message.reached,
        _read_time(message.proposed.header.stamp),
    )


def _read_time(message: Any) -> int:
    return int(message.sec) * _NANOSECONDS + int(message.nanosec)


def _read_pose(message: Any) -> Pose:
    at, turn = message.position, message.orientation
    quaternion = (turn.x, turn.y, turn.z, turn.w)
    if not 0 < math.hypot(*quaternion) < math.inf:
        raise InputError(f"The pose's orientation is {quaternion}. Give a unit quaternion.")
    return Pose((at.x, at.y, at.z), *geometry.from_quaternion(quaternion))


def _read_candidates(messages: Sequence[Any]) -> tuple[Candidate, ...]:
    candidates = []
    for each in messages:
        position = each.position.x, each.position.y, each.position.z
        candidates.append(Candidate(each.place, position, bool(each.between_places)))
    return tuple(candidates)


def _read_object(message: Any) -> SeenObject:
    box = message.x, message.y, message.width, message.height
    vector = np.array(message.vector, np.float32) if len(message.vector) else None
    return SeenObject(message.id, message.heading, message.elevation, box, message.label, vector)


def _read_views(message: Any) -> ViewFeatures | None:
    encoder, vectors = message.encoder or PRECOMPUTED, np.array(message.vectors, np.float32)
    if len(vectors) % VIEW_COUNT:
        raise InputError(
            f"The view features hold {len(vectors)} numbers. Give {VIEW_COUNT} rows of one length."
        )
    if len(vectors):
        return ViewFeatures(encoder, vectors.reshape(VIEW_COUNT, -1))
    return ViewFeatures(encoder, captions=tuple(message.captions)) if message.captions else None
