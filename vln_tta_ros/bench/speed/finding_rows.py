"""The rows `look` and `search`: what it costs to remember sightings, and to search them."""

import math
import statistics
import timeit
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from vln_tta_ros.bench.speed import image_rows
from vln_tta_ros.bench.speed.large_building import SPACING, cells_of, copy_look
from vln_tta_ros.bench.speed.timing import Work, time_interleaved
from vln_tta_ros.core.key_frame import ALL_ROUND, USUAL_HEIGHT, KeyFrame
from vln_tta_ros.core.matches import Location
from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.core.transforms import planar
from vln_tta_ros.language.parser import describe
from vln_tta_ros.memory.roadmap.free_space import FreeSpace
from vln_tta_ros.memory.sightings.floor import floor_of
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.navigator.encoder_loading import load_policy_encoder
from vln_tta_ros.perception.lidar.grid import Grid

_BUILDING = "hall"
_PLACES, _CELL = 2000, 0.1
_SIDE = math.ceil(math.sqrt(_PLACES))
_PHRASES = ("the window", "a glass door", "the nearest bin", "the red sofa", "the kitchen")


def look(data: Path | None, device: str, runs: int, scratch: Path) -> dict[str, Any]:
    """Time a look that also stores its sightings, against one that only gives view features."""
    panorama = image_rows.frame(image_rows.real_panorama(data))
    sides = [partial(_look, panorama, scratch / str(stores), stores) for stores in (True, False)]
    ours, plain = time_interleaved(sides, device, runs)
    return {"ms": ours.ms, "features_ms": plain.ms, "times_as_long": ours.ms / plain.ms}


def search(data: Path | None, device: str, scratch: Path) -> dict[str, Any]:
    """Time `where` among copies of one real look, each time for a phrase that is new."""
    panorama = image_rows.frame(image_rows.real_panorama(data))
    stored = _fill(_agent(scratch, device), panorama)
    agent = _agent(scratch, device)
    agent.remember(_frame(panorama))  # gives it the floor, and loads the sightings
    at = Location(_BUILDING, 0.0, 0.0, 0.0)
    times = [
        1000 * timeit.timeit(partial(agent.finder.where, describe(text), _BUILDING, at), number=1)
        for text in _PHRASES
    ]
    return {
        "places": _PLACES,
        "first_ms": times[0],
        "median_ms": statistics.median(times),
        "kb_a_place": stored.stat().st_size / _PLACES / 1000,
    }


def _agent(state: Path, device: str) -> Agent:
    agent = Agent(
        {"policy": "indoor-v2", "adapt": "none", "device": device, "state_dir": str(state)}
    )
    agent.prepare()
    return agent


def _frame(panorama: Pixels) -> KeyFrame:
    """Return a look from the corner of an empty hall."""
    cells = np.zeros((round((_SIDE + 2) * SPACING / _CELL),) * 2, np.int8)
    hall = Grid("map", planar(-SPACING, -SPACING, 0), _CELL, cells)
    pose = planar(0, 0, 0, USUAL_HEIGHT)
    return KeyFrame(_BUILDING, pose, ALL_ROUND, panorama, floor=floor_of(FreeSpace(hall, 0.22)))


def _look(panorama: Pixels, state: Path, stores: bool, device: torch.device) -> Work:
    agent = _agent(state, device.type)
    encoder = load_policy_encoder(agent.settings)
    frame = _frame(panorama)

    def work() -> None:
        fresh = replace(frame, pixels=panorama.copy())  # the model keeps its last picture's tokens
        encoder.encode(fresh.pixels, 0.0)
        if stores:
            agent.remember(fresh, 0.0)

    return work


def _fill(agent: Agent, panorama: Pixels) -> Path:
    """Store one look at each place of the hall, and return the file."""
    assert agent.finder.sight is not None, "its policy reads pictures"
    agent.remember(_frame(panorama))
    store = agent.finder.sight.store(_BUILDING)
    copy_look(store, cells_of(_PLACES)[1:])
    return store.path
