"""Plain data as rclpy messages and back."""

import array
import importlib
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from sensor_msgs.msg import CompressedImage, Image

import vln_tta_ros.msg as msg
from vln_tta_ros.core.decision import Answer, Outcome
from vln_tta_ros.core.learning import Acknowledgement, Weights
from vln_tta_ros.core.observation import Observation, Pixels, Pose
from vln_tta_ros.perception import images
from vln_tta_ros.storage import messages


@cache
def _message_class(kind: str) -> Any:
    module, _, name = kind.rpartition("/")
    return getattr(importlib.import_module(module.replace("/", ".")), name)


def _make(kind: str, **fields: Any) -> Any:
    for name, value in fields.items():
        if isinstance(value, np.ndarray):
            # rclpy takes an array.array whole. Anything else it may check number by number.
            fields[name] = array.array(value.dtype.char, value.tobytes())
    return _message_class(kind)(**fields)


MESSAGES = messages.Messages(_make)


def read_answer(message: msg.Observation) -> Answer:
    outcome = messages.read_outcome(message.outcome)
    if outcome is Outcome.CANCELLED:
        return Answer(outcome, Observation("", "", Pose((0.0, 0.0, 0.0)), ()))
    observation = messages.read_observation(message)
    for image in (message.panorama, message.compressed_panorama):
        if observation.views is None and len(image.data):
            return Answer(outcome, replace(observation, panorama=read_image(image)))
    return Answer(outcome, observation)


def read_image(image: Image | CompressedImage) -> Pixels:
    if isinstance(image, CompressedImage):
        return images.decode_compressed(image.data)
    return images.decode_raw(image.data, image.encoding, image.width, image.height, image.step)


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
    )
