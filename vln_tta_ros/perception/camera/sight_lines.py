"""The geometry of a key frame: the ray of a point of its picture, and parts cut out of it."""

import math
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.key_frame import KeyFrame
from vln_tta_ros.core.transforms import Transform

Numbers = NDArray[np.float64]
_SIZE = 336
_NEARLY_SQUARE, _MAX_SQUARES = 0.15, 3
_INSIDE = 0.95  # so that the corners of a part at the edge stay within the picture


def rays_through(pose: Transform, field: tuple[float, float], shares: Numbers) -> Numbers:
    """Return a pinhole's unit rays in the map frame, through points of [..., 2] of its picture.

    A point is given as shares of the picture, from the left and from the top.
    """
    sideways = (1 - 2 * shares) * np.tan(np.array(field) / 2)
    rays = np.concatenate([np.ones_like(shares[..., :1]), sideways], -1)
    return np.asarray(rays / np.linalg.norm(rays, axis=-1, keepdims=True) @ pose[:3, :3].T)


def shares_of(frame: KeyFrame, rays: Numbers) -> Numbers:
    """Return where rays of the map frame meet a picture. Beyond 0 to 1, they miss it."""
    ahead, left, up = np.moveaxis(rays @ frame.pose[:3, :3], -1, 0)
    if frame.is_panorama:
        angles = np.stack([np.arctan2(left, ahead), np.arctan2(up, np.hypot(ahead, left))], -1)
        return np.asarray(0.5 - angles / frame.field)
    sideways = np.stack([left, up], -1) / np.maximum(ahead, 1e-6)[..., None]
    return np.asarray(0.5 - sideways / np.tan(np.array(frame.field) / 2) / 2)


def looking_along(eye: Numbers, ray: Numbers) -> Transform:
    """Return the pose of an upright camera that looks along a ray."""
    ahead = ray / np.linalg.norm(ray)
    left = np.array([-ahead[1], ahead[0] + 1e-9, 0.0])
    left /= np.linalg.norm(left)
    pose = np.eye(4)
    pose[:3] = np.column_stack([ahead, left, np.cross(ahead, left), eye])
    return pose


def squares_of(frame: KeyFrame) -> list[KeyFrame]:
    """Return square parts that cover a pinhole picture. The image model reads them far better."""
    longer, shorter = sorted(frame.pixels.shape[:2], reverse=True)
    count = min(math.ceil(longer / shorter - _NEARLY_SQUARE), _MAX_SQUARES)
    shares = np.full((count, 2), 0.5)
    shares[:, int(np.argmax(frame.field))] = np.linspace(0, 1, count) if count > 1 else 0.5
    targets = frame.pose[:3, 3] + rays_through(frame.pose, frame.field, shares)
    return [cut_towards(frame, target, math.pi) for target in targets]


def cut_towards(frame: KeyFrame, target: Numbers, angle: float) -> KeyFrame:
    """Return a square part of a key frame, so many radians wide, as near a point as it can lie."""
    eye = frame.pose[:3, 3]
    ray = target - eye
    if not frame.is_panorama:
        angle = min(angle, _INSIDE * min(frame.field))
        margins = math.tan(angle / 2) / np.tan(np.array(frame.field) / 2) / 2
        ray = rays_through(
            frame.pose, frame.field, shares_of(frame, ray).clip(margins, 1 - margins)
        )
    pose = looking_along(eye, ray)
    steps = (np.arange(_SIZE // 8) + 0.5) / (_SIZE // 8)
    rays = rays_through(pose, (angle, angle), np.dstack(np.meshgrid(steps, steps)))
    size = _SIZE, _SIZE
    shares = shares_of(frame, np.asarray(cv2.resize(rays, size, interpolation=cv2.INTER_CUBIC)))
    at = (shares * frame.pixels.shape[1::-1] - 0.5).astype(np.float32)
    border = cv2.BORDER_WRAP if frame.is_panorama else cv2.BORDER_REPLICATE
    pixels = cv2.remap(frame.pixels, at[..., 0], at[..., 1], cv2.INTER_LINEAR, borderMode=border)
    return replace(
        frame, pose=pose, field=(angle, angle), pixels=np.asarray(pixels, np.uint8), ranges=None
    )
