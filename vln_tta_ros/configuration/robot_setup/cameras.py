"""Choosing the camera, its kind and its topics from a sample of each image topic."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vln_tta_ros.configuration.robot_setup.draft import Draft, Question
from vln_tta_ros.configuration.robot_setup.survey import (
    COMPRESSED_IMAGE,
    IMAGE,
    ImageSample,
    Survey,
)
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.core.transforms import Transform
from vln_tta_ros.pilot.cameras.base import is_body_frame
from vln_tta_ros.pilot.settings import camera_info_beside, names

_MAX_RAW_PIXELS = 1_000_000  # a larger stream costs less compressed, and is not lost in transit
_MAX_RING_GAP = math.radians(125)
_MAX_STEREO_BASELINE_M = 0.2
_MAX_STEREO_ANGLE = math.radians(10)
_PINHOLE_KINDS = ("forward", "spin", "ring")


class _Camera(NamedTuple):
    """One camera, with the best of its topics."""

    image: ImageSample
    info_topic: str
    """Of its calibration, or ''."""
    mount: Transform | None
    """Its pose on the robot, if TF tells."""

    @property
    def kinds(self) -> list[str]:
        """The values of `camera` that its picture and its calibration allow."""
        if self.image.is_dual_fisheye:
            return ["dual_fisheye"]
        is_panorama = self.image.width == 2 * self.image.height
        return ["equirectangular"] * is_panorama + ["forward"] * bool(self.info_topic)

    @property
    def heading(self) -> float:
        """The radians to the left that it looks."""
        assert self.mount is not None
        x, y = self.mount[:2, 0 if is_body_frame(self.mount) else 2]
        return math.atan2(y, x)


def set_camera(draft: Draft, survey: Survey, base_frame: str) -> None:
    """Add the kind of camera, and the topics of its pictures, its calibration and its depth."""
    pictures = [each for each in survey.samples if each.content in ("colour", "grey")]
    cameras = [_camera(survey, picture, base_frame) for picture in pictures]
    if "camera_topic" in draft.given:
        topics = str(draft.given["camera_topic"])
    else:
        topics = _choose_topics(draft, survey, _usable(draft, survey, cameras))
    by_topic = {camera.image.topic: camera for camera in cameras}
    wanted = [survey.full_name(name) for name in names(topics)]
    chosen = [by_topic[name] for name in wanted if name in by_topic]

    kinds = ["ring"] if len(wanted) > 1 else [kind for each in chosen for kind in each.kinds]
    kind = draft.choose("camera", f"What kind of camera is on {topics}?", kinds)
    if not kind:
        raise RunError(
            f"The kind of camera on {topics} cannot be told, as no picture or no calibration has "
            "come. Start its driver, or name the kind with --set camera=forward."
        )
    sizes = ", ".join(dict.fromkeys(map(_size, chosen)))
    draft.set("camera", kind)
    draft.set("camera_topic", topics, sizes)
    if kind not in _PINHOLE_KINDS or len(chosen) < len(wanted):
        return
    infos = [camera.info_topic for camera in chosen]
    if all(infos) and infos != list(map(camera_info_beside, wanted)):
        draft.set("camera_info_topic", ",".join(map(survey.short_name, infos)))
    if kind == "forward":
        depth = _aligned_depth(survey, chosen[0].image)
        draft.set_if_unusual("depth_topic", depth, "aligned with the picture")


def _camera(survey: Survey, image: ImageSample, base_frame: str) -> _Camera:
    calibrations = [each for each in survey.samples if each.content == "calibration"]
    beside = [each for each in calibrations if each.topic == camera_info_beside(image.topic)]
    shape = (image.frame, image.width, image.height)
    alike = [each for each in calibrations if (each.frame, each.width, each.height) == shape]
    info_topic = next((each.topic for each in (*beside, *alike)), "")
    tree = survey.transforms
    mount = tree.between(base_frame, image.frame) if tree.has(base_frame, image.frame) else None
    return _Camera(image, info_topic, mount)


def _usable(draft: Draft, survey: Survey, cameras: Sequence[_Camera]) -> list[_Camera]:
    """Return each camera that could be used once, by its best topic."""
    if not cameras:
        silent = survey.own_topics(IMAGE, COMPRESSED_IMAGE)
        found = f"No picture has come on {', '.join(silent)}" if silent else "No camera publishes"
        raise RunError(
            f"{found} in {survey.namespace}. Start its driver, take the robot off its dock if the "
            "camera sleeps there, or name a topic with --set camera_topic=NAME."
        )
    usable = [camera for camera in cameras if camera.kinds or "camera" in draft.given]
    if not usable:
        topic = cameras[0].image.topic
        raise RunError(
            f"{topic} has no calibration on {camera_info_beside(topic)}. Calibrate the camera, as "
            "with the package camera_calibration. A 360 camera needs none, but its picture must be "
            "twice as wide as it is high."
        )
    in_colour = [camera for camera in usable if camera.image.content == "colour"]
    best: dict[str, _Camera] = {}
    for camera in sorted(in_colour or usable, key=_preference):
        # A driver's raw, rectified, compressed and preview topics all have the camera's frame.
        best.setdefault(camera.image.frame or camera_info_beside(camera.image.topic), camera)
    return sorted(best.values(), key=lambda camera: camera.image.topic)


def _preference(camera: _Camera) -> tuple[object, ...]:
    """Return a key that sorts the best of a camera's topics first."""
    image = camera.image
    pixels = image.width * image.height
    has_own_info = camera.info_topic == camera_info_beside(image.topic)
    is_compressed = image.topic.endswith("/compressed")
    suits_size = is_compressed == (pixels > _MAX_RAW_PIXELS)
    # A detector's picture, with boxes drawn on it, is seldom called raw.
    return not has_own_info, -pixels, not suits_size, "raw" not in image.topic, image.topic


def _choose_topics(draft: Draft, survey: Survey, cameras: Sequence[_Camera]) -> str:
    def topics(group: Sequence[_Camera]) -> str:
        return ",".join(survey.short_name(camera.image.topic) for camera in group)

    pinholes = [each for each in cameras if each.kinds == ["forward"] and each.mount is not None]
    wanted = draft.given.get("camera")
    if wanted == "ring" and pinholes:
        return topics(pinholes)
    if wanted:
        kind = "forward" if wanted in _PINHOLE_KINDS else wanted
        cameras = [camera for camera in cameras if kind in camera.kinds] or cameras
    are_all_pinholes = len(pinholes) == len(cameras)
    if len(cameras) == 1 or (are_all_pinholes and _is_stereo(pinholes)):
        return topics(cameras[:1])
    if are_all_pinholes and not wanted and _sees_all_round(pinholes):
        return topics(pinholes)
    choices = {topics([camera]): _size(camera) for camera in cameras}
    if len(pinholes) > 1 and not wanted:
        choices[topics(pinholes)] = "all of these, as a ring"
    return draft.ask(Question("camera_topic", "Which camera should the robot look with?", choices))


def _is_stereo(cameras: Sequence[_Camera]) -> bool:
    """Return whether the cameras see the same, so that any of them will do."""
    positions = np.array([each.mount[:3, 3] for each in cameras if each.mount is not None])
    is_one_spot = np.linalg.norm(np.ptp(positions, axis=0)) <= _MAX_STEREO_BASELINE_M
    return bool(is_one_spot) and _largest_gap(cameras) >= math.tau - _MAX_STEREO_ANGLE


def _sees_all_round(cameras: Sequence[_Camera]) -> bool:
    return _largest_gap(cameras) <= _MAX_RING_GAP


def _largest_gap(cameras: Sequence[_Camera]) -> float:
    """Return the largest angle between the headings of neighbouring cameras."""
    headings = sorted(camera.heading for camera in cameras)
    return float(np.diff([*headings, headings[0] + math.tau]).max())


def _aligned_depth(survey: Survey, image: ImageSample) -> str:
    """Return the topic of a depth picture that has the same view as this picture, or ''."""
    for depth in survey.samples:
        has_same_shape = depth.width * image.height == depth.height * image.width
        if depth.content == "depth" and depth.frame == image.frame and has_same_shape:
            return survey.short_name(depth.topic)
    return ""


def _size(camera: _Camera) -> str:
    return f"{camera.image.width} x {camera.image.height}"
