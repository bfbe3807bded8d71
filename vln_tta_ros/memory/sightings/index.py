"""A building's shots in memory, as flat arrays that one product searches."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.memory.sightings.blocks import WINDOWS_IN_A_BLOCK, Block
from vln_tta_ros.memory.sightings.floor import Numbers
from vln_tta_ros.memory.sightings.phrases import Floats, Phrase
from vln_tta_ros.memory.sightings.shots import Shot, window_type

_BLOCKS_IN_MEMORY = 64  # about 2,000 panoramas, in 210 MB
_SAME_METRES, _SAME_RADIANS = 0.6, math.radians(25)
_SCORED = 800


class Scored(NamedTuple):
    """The windows that fit a phrase best."""

    scores: Floats
    points: Numbers
    metres: Floats
    windows: NDArray[np.uint8]
    shots: NDArray[np.int64]


class SightingIndex:
    """The shots of one building, in its present map frame."""

    def __init__(self, revision: int = 0, scratch: Path | None = None) -> None:
        """What does not fit into memory goes to the folder `scratch`."""
        self._scratch = scratch
        self.shots: dict[int, Shot] = {}
        self.revision = revision
        """Grows with each change."""
        self._blocks: list[Block] = []
        self._block_of: dict[int, Block] = {}

    def add(self, shot: Shot) -> None:
        """Take a shot, under its id."""
        count = len(shot.windows)
        if not self._blocks or self._blocks[-1].used + count > WINDOWS_IN_A_BLOCK:
            self._add_block(shot.windows.dtype)
        block = self._blocks[-1]
        rows = slice(block.used, block.used + count)
        block.windows[rows], block.points[rows], block.shots[rows] = (
            shot.windows,
            shot.points,
            shot.id,
        )
        block.is_alive[rows] = True
        block.used += count
        self.shots[shot.id] = replace(shot, windows=block.windows[rows])
        self._block_of[shot.id] = block
        self._note_change()

    def remove(self, ids: Iterable[int]) -> None:
        """Drop shots, and free the blocks that are then mostly empty."""
        for number in ids:
            del self.shots[number]
            block = self._block_of.pop(number)
            block.is_alive[block.shots == number] = False
            self._note_change()
        for block in [each for each in self._blocks[:-1] if each.is_alive.mean() < 0.5]:
            self._blocks.remove(block)
            for number in [number for number, own in self._block_of.items() if own is block]:
                self.add(self.shots[number])

    def replaced_by(self, shots: Sequence[Shot]) -> list[int]:
        """Return the ids of the shots that were taken from about the poses of these."""
        ids, poses = self.poses
        is_same = np.zeros(len(ids), bool)
        for shot in shots:
            is_near = np.linalg.norm(poses[:, :3] - shot.eye, axis=1) <= _SAME_METRES
            turns = np.abs(wrap(poses[:, 3] - shot.yaw))
            # A narrow picture shows less than a panorama's face did.
            is_same |= is_near & (turns <= _SAME_RADIANS) & (poses[:, 4] <= 1.1 * shot.field[0])
        return list(map(int, ids[is_same]))

    @cached_property
    def poses(self) -> tuple[NDArray[np.int64], Numbers]:
        """The shots' ids, and rows of each one's x, y, z, yaw and width in radians."""
        rows = [shot.summary for shot in self.shots.values()]
        return np.array(list(self.shots), np.int64), np.array(rows).reshape(-1, 5)

    def points(self) -> Numbers:
        """Return where all the windows lie."""
        alive = [each.points[each.is_alive] for each in self._blocks]
        return np.concatenate([np.zeros((0, 3)), *alive])

    def windows_near(self, point: Numbers, metres: float) -> NDArray[np.void]:
        """Return the windows that lie within so many metres of a point, nearest first."""
        windows, gaps = [], []
        for block in self._blocks:
            own = np.linalg.norm(block.points[:, :2] - point[:2], axis=1)
            is_near = (own <= metres) & block.is_alive
            windows.append(block.read(is_near))
            gaps.append(own[is_near])
        if not windows:
            return np.zeros(0, window_type(0))
        return np.concatenate(windows)[np.concatenate(gaps).argsort()]

    def widest_windows(self) -> Iterator[tuple[NDArray[np.void], Numbers, NDArray[np.int64]]]:
        """Yield the shots' widest windows, some at a time, with their points and their shots."""
        for block in self._blocks:
            is_first = np.r_[True, block.shots[1:] != block.shots[:-1]]
            rows = np.flatnonzero(is_first & block.is_alive)
            yield block.read(rows), block.points[rows], block.shots[rows]

    @property
    def has_windows(self) -> bool:
        """Whether there is anything to search."""
        return any(block.is_alive.any() for block in self._blocks)

    def score(self, phrase: Phrase) -> Scored:
        """Score the windows that may fit a phrase."""
        rough = np.concatenate([block.rough_scores(phrase.vector) for block in self._blocks])
        best = np.sort(np.argpartition(-rough, _SCORED)[:_SCORED])
        blocks, rows = np.divmod(best[np.isfinite(rough[best])], WINDOWS_IN_A_BLOCK)
        parts = [(self._blocks[number], rows[blocks == number]) for number in np.unique(blocks)]
        windows = np.concatenate([block.read(own) for block, own in parts])
        return Scored(
            phrase.score(vectors_of(windows)),
            np.concatenate([block.points[own] for block, own in parts]),
            windows["metres"],
            windows["window"],
            np.concatenate([block.shots[own] for block, own in parts]),
        )

    def _add_block(self, kind: np.dtype[np.void]) -> None:
        if self._blocks:
            self._blocks[-1].rest()
        is_over = len(self._blocks) >= _BLOCKS_IN_MEMORY
        self._blocks.append(Block(kind, self._scratch if is_over else None))

    def _note_change(self) -> None:
        self.revision += 1
        self.__dict__.pop("poses", None)


def vectors_of(windows: NDArray[np.void]) -> Floats:
    """Return the vectors of stored windows."""
    return np.asarray(windows["levels"] * windows["step"][:, None], np.float32)
