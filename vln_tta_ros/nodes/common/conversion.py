"""Converting between our dataclasses and rclpy messages."""

import array
import importlib
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from sensor_msgs.msg import CompressedImage, Image

import vln_tta_ros.msg as msg
from vln_tta_ros.core.codes import Code, read_code
from vln_tta_ros.core.decision import BodyRequest, BodyResponse, Outcome
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.key_frame import Floor
from vln_tta_ros.core.learning import Acknowledgement, Weights
from vln_tta_ros.core.observation import Observation, Pixels, Pose
from vln_tta_ros.nodes.common.jpeg_message import jpeg_message
from vln_tta_ros.nodes.common.key_frame_messages import key_frame_message, read_key_frame
from vln_tta_ros.perception.camera import images
from vln_tta_ros.pilot.sensor_messages import read_pixels
from vln_tta_ros.storage.episodes import messages


@cache
def _message_class(kind: str) -> Any:
    module, _, name = kind.rpartition("/")
    return getattr(importlib.import_module(module.replace("/", ".")), name)


def _make(kind: str, /, **fields: Any) -> Any:
    for name, value in fields.items():
        if isinstance(value, np.ndarray):
            # rclpy takes an array.array whole. Anything else it may check number by number.
            fields[name] = array.array(value.dtype.char, value.tobytes())
    return _message_class(kind)(**fields)


MESSAGES = messages.Messages(_make)
_NOWHERE = Observation("", "", Pose((0.0, 0.0, 0.0)), ())


def cancellation(code: Code, message: str) -> BodyResponse:
    """Return the answer of a body that calls its episode off."""
    return BodyResponse(Outcome.CANCELLED, _NOWHERE, message, code)


def read_answer(message: msg.Observation, floor: Floor | None = None) -> BodyResponse:
    """Convert an Observation message, with its panorama and its key frames."""
    outcome = messages.read_outcome(message.outcome)
    if outcome is Outcome.CANCELLED:
        return cancellation(read_code(message.error_code), message.message)
    observation = messages.read_observation(message)
    pictures = [each for each in (message.panorama, message.compressed_panorama) if len(each.data)]
    if observation.views is None and pictures:
        observation = replace(observation, panorama=read_image(pictures[0]))
    if observation.views is None:
        frames = (read_key_frame(each, floor, observation.panorama) for each in message.key_frames)
        observation = replace(observation, key_frames=tuple(frames))
    return BodyResponse(
        outcome,
        observation,
        message.message,
        docked=message.docked,
        battery_low=message.battery_low,
    )


def answer_message(
    request: BodyRequest, answer: BodyResponse, stamp_ns: int, jpeg_quality: int
) -> Any:
    """Build an Observation message. A JPEG quality of 0 leaves the panorama raw."""
    seen = answer.observation
    if seen.panorama is None or not jpeg_quality:
        message = MESSAGES.observation(request, answer, stamp_ns)
    else:
        without = replace(answer, observation=replace(seen, panorama=None))
        message = MESSAGES.observation(request, without, stamp_ns)
        message.compressed_panorama = jpeg_message(images.encode_jpeg(seen.panorama, jpeg_quality))
    message.key_frames = [
        key_frame_message(frame, seen.frame, has_picture=frame.pixels is not seen.panorama)
        for frame in seen.key_frames
    ]
    return message


def read_image(image: Image | CompressedImage, with_cv_bridge: bool = False) -> Pixels:
    if isinstance(image, Image) and (with_cv_bridge or image.encoding not in images.ENCODINGS):
        images.check_size(image.width, image.height)
        return _through_cv_bridge(image)
    return read_pixels(image)


def _through_cv_bridge(image: Image) -> Pixels:
    try:
        from cv_bridge import CvBridge  # only now: it breaks under NumPy 2

        return np.ascontiguousarray(CvBridge().imgmsg_to_cv2(image, "rgb8"), np.uint8)
    except Exception as error:  # a broken build fails in many ways
        raise InputError(
            f"cv_bridge cannot decode the encoding '{image.encoding}' ({error}). Install it, with "
            f"NumPy 1; or do without it, and publish one of {', '.join(images.ENCODINGS)}."
        ) from error


def weights_message(weights: Weights) -> msg.Weights:
    return msg.Weights(
        version=weights.version, checksum=weights.checksum, policy_checksum=weights.policy_checksum
    )


def read_weights(message: msg.Weights) -> Weights:
    return Weights(message.version, message.checksum, message.policy_checksum)


def acknowledgement_message(acknowledgement: Acknowledgement) -> msg.Acknowledgement:
    return msg.Acknowledgement(
        episode_id=acknowledgement.episode_id,
        verdict=int(acknowledgement.verdict),
        message=acknowledgement.message,
        weights=weights_message(acknowledgement.weights),
        is_missing=acknowledgement.is_missing,
    )
