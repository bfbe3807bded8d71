"""The ViT's input for each view: 640 x 480 pixels, resized to 330 x 248, and centre-cropped."""

import math
from functools import lru_cache

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor
from torch.nn import functional

from vln_tta_ros.core.geometry import VIEW_COLUMNS, VIEW_STEP
from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.perception.camera.panorama import PITCHES, check_shape, view_rays

VIEW, RESIZED, CROP = (640, 480), (330, 248), (53, 12, 277, 236)
_SIDE = 224
_LEFT, _TOP, _RIGHT, _BOTTOM = _WINDOW = 96, 16, 544, 464
"""The crop within the view, with the margin that the bicubic filter reads."""


def crop_views(panorama: Pixels, heading: float) -> Pixels:
    """Return the crops as [36, 224, 224, 3]. Pillow resizes them, as OpenCV does not antialias."""
    check_shape(panorama)
    rows, columns = panorama.shape[:2]
    scales, corner = np.divide(VIEW, RESIZED), _WINDOW[:2]
    box, crops = tuple((np.reshape(CROP, (2, 2)) * scales - corner).flatten().tolist()), []
    for x, y in _tables(rows, columns):
        for shift in _shifts(heading):
            window = cv2.remap(
                panorama, x + shift * columns, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP
            )
            crops.append(
                Image.fromarray(window).resize((_SIDE,) * 2, Image.Resampling.BICUBIC, box)
            )
    return np.stack(list(map(np.asarray, crops)))


def crop_on_host(panorama: Pixels, heading: float, device: torch.device) -> Tensor:
    """Crop on the CPU, and return [36, 3, 224, 224] on the device, from 0 to 255."""
    return torch.from_numpy(crop_views(panorama, heading)).to(device).permute(0, 3, 1, 2).float()


def crop_on_device(panorama: Pixels, heading: float, device: torch.device) -> Tensor:
    """Crop on the device. The result equals `crop_on_host`, apart from rounding."""
    check_shape(panorama)
    pixels = torch.from_numpy(np.require(panorama, requirements=["C", "W"])).to(device)
    image, crops = pixels.permute(2, 0, 1)[None].float(), []
    shifts = torch.tensor(_shifts(heading), device=device)[:, None, None]
    for x, y in _grids(device):
        grid = torch.stack([(x + shifts) % 1, y.expand(VIEW_COLUMNS, -1, -1)], 3) * 2 - 1
        strip = functional.grid_sample(
            image, grid.flatten(0, 1)[None], padding_mode="border", align_corners=False
        )
        views = strip[0].unflatten(1, (VIEW_COLUMNS, -1)).transpose(0, 1)
        resized = functional.interpolate(views, RESIZED[::-1], mode="bicubic", antialias=True)
        crops.append(resized[..., CROP[1] : CROP[3], CROP[0] : CROP[2]])
    return torch.cat(crops).clamp(0, 255)


def _shifts(heading: float) -> list[float]:
    """Where each column of views has its centre, in panorama widths."""
    return [((column * VIEW_STEP - heading) / math.tau + 0.5) % 1 for column in range(VIEW_COLUMNS)]


@lru_cache(2)
def _tables(rows: int, columns: int) -> list[tuple[NDArray[np.float32], NDArray[np.float32]]]:
    """Return the sampling maps of each row of views. A row's twelve differ only by a shift."""
    tables = []
    for pitch in PITCHES:
        turns, elevations = (each[_TOP:_BOTTOM, _LEFT:_RIGHT] for each in view_rays(*VIEW, pitch))
        y = np.clip((0.5 - elevations / math.pi) * rows - 0.5, 0, rows - 1)
        tables.append(((turns / math.tau * columns - 0.5).astype("f"), y.astype("f")))
    return tables


@lru_cache(1)
def _grids(device: torch.device) -> Tensor:
    rays = np.array([view_rays(*VIEW, pitch) for pitch in PITCHES])
    shares = np.stack([rays[:, 0] / math.tau, 0.5 - rays[:, 1] / math.pi], 1)
    return torch.from_numpy(shares).to(device, torch.float32)
