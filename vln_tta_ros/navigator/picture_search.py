"""Looking for a thing in one panorama, as the robot does on arrival."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from vln_tta_ros.core.geometry import bearing
from vln_tta_ros.core.key_frame import ALL_ROUND, USUAL_HEIGHT, KeyFrame
from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.core.transforms import planar
from vln_tta_ros.memory.sightings.arrival import log_odds_on_arrival, look_closely, look_round
from vln_tta_ros.memory.sightings.phrases import Phrases, RoomPhrase
from vln_tta_ros.memory.sightings.room_spots import as_a_spot
from vln_tta_ros.memory.sightings.search import calibrated
from vln_tta_ros.perception.camera.sight_lines import cut_towards, rays_through
from vln_tta_ros.perception.encoders.image_model import ImageModel
from vln_tta_ros.perception.encoders.siglip.windows import WINDOWS

_DIRECTIONS = 8
_FIELD = np.radians(75)
_ONE_LOOK_NATS = 2.0  # by which the best look outscores the mean of three, which is calibrated


class InPicture(NamedTuple):
    """The best match in a panorama."""

    probability: float
    heading: float
    """Radians clockwise from the centre."""
    elevation: float
    cosine: float


def find_in_panorama(model: ImageModel, panorama: Pixels, noun: str) -> InPicture:
    """Score overlapping parts all round, and look closely at the best."""
    phrase = Phrases(model.embed_texts, model.checkpoint.fingerprint)[noun]
    frame = KeyFrame("", planar(0, 0, np.pi / 2, USUAL_HEIGHT), ALL_ROUND, panorama)
    eye = frame.pose[:3, 3]
    yaws = np.arange(_DIRECTIONS) * 2 * np.pi / _DIRECTIONS
    targets = eye + np.column_stack([np.cos(yaws), np.sin(yaws), np.full(len(yaws), -0.1)])
    parts = [cut_towards(frame, target, _FIELD) for target in targets]
    vectors = model.embed_pictures([part.pixels for part in parts])
    scores = phrase.score(vectors)
    part, window = np.unravel_index(scores.argmax(), scores.shape)
    ray = rays_through(parts[part].pose, parts[part].field, WINDOWS[window, :2])
    if isinstance(phrase, RoomPhrase):
        room = look_round([frame], phrase, model.embed_pictures)
        log_odds = room.log_odds(calibrated(as_a_spot(room.score)))
    else:
        look = look_closely([frame], eye + ray, phrase, model.embed_pictures)
        remembered = calibrated(float(scores.max()) - _ONE_LOOK_NATS)
        log_odds = log_odds_on_arrival(look.score, remembered, is_panorama=True)
    heading, elevation, _ = bearing((0.0, 0.0, 0.0), tuple(ray.tolist()))
    cosine = float(vectors[part, window] @ phrase.vector)
    return InPicture(float(expit(log_odds)), heading % (2 * np.pi), elevation, cosine)
