"""The four level 90-degree pictures ("faces") that SigLIP reads, and each view's patches in them.

The faces look along the world headings 0, 90, 180 and 270 degrees, so a place gives the same
faces whichever way the robot stands.
"""

import math
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vln_tta_ros.core.geometry import VIEW_COUNT, view_angles
from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.perception.camera.stitching import Mask

FACES = 4
_POOLED_HEADING, _POOLED_ELEVATION = math.radians(40), math.radians(30)
"""A view pools the patches that are within these angles of its centre."""
_PANORAMA_WIDTH_IN_FACES = 4.5
"""The panorama is first shrunk to this width, because sampling alone would alias."""


def cut_faces(panorama: Pixels, heading: float, size: int, device: torch.device) -> Tensor:
    """Return [4, 3, size, size] in [-1, 1]. The panorama's centre looks along `heading`."""
    pixels = torch.from_numpy(np.require(panorama, requirements=["C", "W"])).to(device)
    image = pixels.permute(2, 0, 1)[None]
    rows = round(size * _PANORAMA_WIDTH_IN_FACES / 2)
    if len(panorama) > rows:
        # torch resizes bytes quickly on a CPU, and not at all on a GPU.
        image = image if image.is_cpu else image.float()
        image = functional.interpolate(image, (rows, 2 * rows), mode="bilinear", antialias=True)
    # A column from each side is repeated on the other, so that sampling wraps around.
    wrapped = functional.pad(image.float(), (1, 1, 0, 0), mode="circular")
    headings, elevations = face_directions(size, device)
    x = ((headings - heading) / math.tau + 0.5) % 1 * 2 - 1
    grid = torch.stack([x * image.shape[3] / wrapped.shape[3], -2 * elevations / math.pi], 3)
    faces = functional.grid_sample(
        wrapped.expand(FACES, -1, -1, -1), grid, padding_mode="border", align_corners=False
    )
    return faces / 127.5 - 1


def seen_patches(seen: Mask, heading: float, side: int) -> Tensor:
    """Return a mask of [4, side * side]: the patches whose centres the camera saw."""
    headings, elevations = face_directions(side, torch.device("cpu"))
    columns = ((headings - heading) / math.tau + 0.5) % 1 * (seen.shape[1] - 1)
    rows = (0.5 - elevations / math.pi) * (seen.shape[0] - 1)
    return torch.from_numpy(seen)[rows.round().long(), columns.round().long()].flatten(1)


@lru_cache(4)
def face_directions(side: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Return the world heading and the elevation of each cell of the faces, as [4, side, side]."""
    steps = (torch.arange(side, device=device) + 0.5) / side * 2 - 1
    up, right = torch.meshgrid(-steps, steps, indexing="ij")
    centres = torch.arange(FACES, device=device)[:, None, None] * math.tau / FACES
    elevations = torch.atan(up / torch.sqrt(1 + right**2))
    return centres + torch.atan(right), elevations.expand(FACES, -1, -1)


@lru_cache(2)
def view_patches(side: int) -> Tensor:
    """Return a mask of [36, 4, side * side]: the patches that each view pools."""
    headings, elevations = (each.flatten(1) for each in face_directions(side, torch.device("cpu")))
    centres = torch.tensor([view_angles(view) for view in range(VIEW_COUNT)])[..., None, None]
    turns = (headings - centres[:, 0] + math.pi) % math.tau - math.pi
    rises = elevations - centres[:, 1]
    return (turns.abs() <= _POOLED_HEADING) & (rises.abs() <= _POOLED_ELEVATION)
