"""Laying out a furnished house: rooms on both sides of a hallway, and pieces along their walls."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sim_bridge.scenes.furnished import rooms, textures
from sim_bridge.scenes.furnished.rooms import Kind, RoomKind
from sim_bridge.scenes.furnished.shapes import Span, box
from sim_bridge.scenes.furnished.style import CLOTH_COLOURS, WHITE, Style
from sim_bridge.scenes.furnished.wordings import other_name
from sim_bridge.scenes.scene import Part
from sim_bridge.scenes.world import Box, Request, World
from vln_tta_ros.core.transforms import planar
from vln_tta_ros.perception.lidar.grid import LETHAL, UNKNOWN, Grid

_HEIGHT, _WALL, _DOOR, _DOOR_HEIGHT, _HALLWAY = 2.6, 0.06, 1.1, 2.1, 1.9
_CELL, _MARGIN = 0.05, 0.5
_LASER_HEIGHT = 0.2
_GANGWAY = 0.85  # kept free in front of each piece
_TRIES = 60
_EXTRAS = 8
_PAINTS = ((232, 226, 212), (215, 224, 228), (222, 228, 210), (236, 222, 208), (238, 238, 234))
_VERBS = ("find the", "go to the", "take me to the", "drive to the")


class Area(NamedTuple):
    """A rectangle on the floor."""

    x: Span
    y: Span

    def grown(self, metres: float) -> "Area":
        return Area(*((low - metres, high + metres) for low, high in self))

    def overlaps(self, other: "Area") -> bool:
        return all(a[0] < b[1] and b[0] < a[1] for a, b in zip(self, other, strict=True))


class Room(NamedTuple):
    """A room between the middles of its walls, and the floor that its doors need."""

    kind: RoomKind
    area: Area
    doorways: Sequence[Area]


class Piece(NamedTuple):
    """A piece of furniture in its place."""

    kind: Kind
    room: Room
    colour: str
    parts: Sequence[Part]
    box: Box
    gangway: Area

    @property
    def area(self) -> Area:
        low, high = self.box
        return Area((low[0], high[0]), (low[1], high[1]))


@dataclass
class FurnishedHouse:
    """A house whose pieces can be moved before its world is made."""

    name: str
    style: Style
    rooms: list[Room]
    pieces: list[Piece]

    def add(self, kind: Kind, room: Room) -> bool:
        """Put a piece in a room, if there is a spot for it."""
        style = self.style
        style.colour = style.choose(list(CLOTH_COLOURS))
        parts = kind.build(style)
        corners = np.concatenate([part.triangles.reshape(-1, 3) for part in parts])
        low, high = corners.min(0), corners.max(0)
        ahead = high + (0, _GANGWAY, 0)  # noqa: RUF005
        for _ in range(_TRIES):
            pose = self._random_pose(room, kind, float(high[0]), float(high[1]))
            ends = np.array([low, high, ahead]) @ pose[:3, :3].T + pose[:3, 3]
            lowest, highest = np.sort(ends[:2], axis=0).tolist()
            gangway = Area(*map(tuple, np.sort(ends[::2, :2], axis=0).T.tolist()))
            piece = Piece(kind, room, style.colour, (), (tuple(lowest), tuple(highest)), gangway)
            if kind.stands_free:
                piece = piece._replace(gangway=piece.area.grown(0.65))
            if self._has_room_for(piece):
                self.pieces.append(piece._replace(parts=[part.moved(pose) for part in parts]))
                return True
        return False

    def world(self) -> World:
        """Return the house as it now stands, with its maps and its requests."""
        parts = [part for room in self.rooms for part in self._shell(room)]
        parts += (part for piece in self.pieces for part in piece.parts)
        start = 1.0, _HALLWAY / 2, 0.0
        return World(self.name, parts, self._map(), self._keep_out(), start, self._requests())

    def _random_pose(self, room: Room, kind: Kind, half_width: float, depth: float) -> np.ndarray:
        rng = self.style.rng
        (left, right), (near, far) = room.area.grown(-_WALL - 0.01)
        if kind.stands_free:
            x, y = rng.normal([(left + right) / 2, (near + far - depth) / 2], 0.15)
            return planar(x, y, 0.0)
        x = rng.uniform(left + half_width, right - half_width)
        y = rng.uniform(near + half_width, max(far - half_width, near + half_width))
        walls = [
            (x, near, 0.0),
            (right, y, math.pi / 2),
            (x, far, math.pi),
            (left, y, -math.pi / 2),
        ]
        return planar(*self.style.choose(walls))

    def _has_room_for(self, piece: Piece) -> bool:
        others = [each for each in self.pieces if each.room is piece.room]
        needed = [*piece.room.doorways, *(each.gangway for each in others)]
        is_in_the_way = any(piece.area.grown(0.05).overlaps(each) for each in needed)
        return not is_in_the_way and not any(piece.gangway.overlaps(each.area) for each in others)

    def _shell(self, room: Room) -> list[Part]:
        """Return a room's floor, ceiling and own half of each wall."""
        rng = np.random.default_rng([self.rooms.index(room), *self.name.encode()])
        paint = textures.fabric(rng, _PAINTS[rng.integers(len(_PAINTS))])
        if room.kind.is_tiled:
            floor, paint = (
                textures.tiles(rng, (170, 172, 170), 2),
                textures.tiles(rng, (205, 222, 226)),
            )
        else:
            floor = textures.planks(rng, (176, 138, 96))
        parts = [
            box(*room.area, (-0.1, 0), floor),
            box(*room.area, (_HEIGHT, _HEIGHT + 0.1), WHITE),
        ]
        for wall, low in _walls(room):
            parts.append(box(*wall, (low, _HEIGHT), paint))
            parts.append(box(*wall.grown(0.012), (low - 0.01, low + 0.09), WHITE))
        return parts

    def _map(self) -> Grid:
        """Return what a laser would map: the outlines of walls and of solid pieces."""
        grid = self._empty_grid(UNKNOWN)
        for room in self.rooms:
            _fill(grid, room.area, 0)
        for wall, low in (each for room in self.rooms for each in _walls(room)):
            if low == 0:
                _fill(grid, wall, LETHAL)
        for piece in self.pieces:
            if piece.box[0][2] < _LASER_HEIGHT and not piece.kind.has_legs:
                _fill(grid, piece.area, LETHAL)
                _fill(grid, piece.area.grown(-_CELL), UNKNOWN)
        return grid

    def _keep_out(self) -> Grid:
        grid = self._empty_grid(0)
        for piece in self.pieces:
            if piece.kind.has_legs:
                _fill(grid, piece.area, LETHAL)
        return grid

    def _empty_grid(self, value: int) -> Grid:
        corners = np.array([room.area for room in self.rooms])
        low, high = corners[..., 0].min(0) - _MARGIN, corners[..., 1].max(0) + _MARGIN
        cells = np.full(np.ceil((high - low) / _CELL).astype(int)[::-1], value, np.int8)
        return Grid("map", planar(low[0], low[1], 0.0), _CELL, cells)

    def _requests(self) -> list[Request]:
        """Ask once for each kind of piece and of room, whether the house has it or not."""
        rng = np.random.default_rng(list(self.name.encode()))

        def ask(names: Sequence[str], truth: Request) -> Request:
            verb, name = rng.choice(_VERBS), rng.choice(names)
            return replace(
                truth, text=f"{verb} {name}", practice=f"{verb} {other_name(name, names)}"
            )

        room_kinds = [rooms.LIVING_ROOM, rooms.KITCHEN, *rooms.OTHER_ROOMS]
        kinds = dict.fromkeys([*(k for room in room_kinds for k in room.pieces), *rooms.EXTRAS])
        requests = [
            ask([name], Request("", "absent")) for name in rng.permutation(rooms.NEVER_THERE)[:2]
        ]
        for kind in (each for each in kinds if each.names):
            boxes = [piece.box for piece in self.pieces if piece.kind is kind]
            requests.append(ask(kind.names, Request("", "object" if boxes else "absent", boxes)))
        for room_kind in room_kinds:
            areas = [room.area for room in self.rooms if room.kind is room_kind]
            outlines = [[(x[0], y[0]), (x[1], y[0]), (x[1], y[1]), (x[0], y[1])] for x, y in areas]
            requests.append(
                ask(room_kind.names, Request("", "room" if areas else "absent", (), outlines))
            )
        return [requests[index] for index in rng.permutation(len(requests))]


def furnished_house(seed: int) -> FurnishedHouse:
    """Return the house of a seed: a living room, a kitchen and three other rooms."""
    rng = np.random.default_rng([seed, 29])
    style = Style(rng)
    others = [rooms.OTHER_ROOMS[index] for index in rng.permutation(len(rooms.OTHER_ROOMS))[:3]]
    length = rng.uniform(10.6, 12.0)
    south = _row(style, [rooms.LIVING_ROOM, others[0]], length, (-rng.uniform(4.0, 4.6), 0.0))
    north_span = _HALLWAY, _HALLWAY + rng.uniform(3.7, 4.2)
    north = _row(style, [rooms.KITCHEN, *others[1:]], length, north_span)
    doorways = [room.doorways[0] for room in (*south, *north)]
    hallway = Room(rooms.HALLWAY, Area((0.0, length), (0.0, _HALLWAY)), doorways)
    house = FurnishedHouse(f"furnished-{seed}", style, [*south, *north, hallway], [])
    for room in house.rooms:
        for kind in room.kind.pieces:
            house.add(kind, room)
    untiled = [room for room in (*south, *north) if not room.kind.is_tiled]
    for index in rng.permutation(len(rooms.EXTRAS))[:_EXTRAS]:
        house.add(rooms.EXTRAS[index], style.choose(untiled))
    return house


def _row(style: Style, kinds: Sequence[RoomKind], length: float, y: Span) -> list[Room]:
    """Share one side of the hallway among rooms, each with a door to it."""
    shares = style.rng.uniform(1.0, 1.15, len(kinds))
    edges = [0.0, *(length * shares.cumsum() / shares.sum()).tolist()]
    hallway_side = min(y, key=lambda side: abs(side - _HALLWAY / 2))
    row = []
    for index, x in zip(style.rng.permutation(len(kinds)), pairwise(edges), strict=True):
        left = style.rng.uniform(x[0] + 0.8, x[1] - 0.8 - _DOOR)
        doorway = Area((left, left + _DOOR), (hallway_side - 1.1, hallway_side + 1.1))
        row.append(Room(kinds[index], Area(x, y), [doorway]))
    return row


def _walls(room: Room) -> list[tuple[Area, float]]:
    """Return the stretches of a room's walls, each with the height at which it begins."""
    (left, right), (near, far) = room.area
    walls = [(Area(x, (near, far)), 0.0) for x in ((left, left + _WALL), (right - _WALL, right))]
    for y in ((near, near + _WALL), (far - _WALL, far)):
        doors = sorted(each.x for each in room.doorways if each.overlaps(Area((left, right), y)))
        edges = [left, *(edge for door in doors for edge in door), right]
        walls += ((Area(x, y), _DOOR_HEIGHT * (n % 2)) for n, x in enumerate(pairwise(edges)))
    return walls


def _fill(grid: Grid, area: Area, value: int) -> None:
    (left, right), (near, far) = (
        ((np.array(area) - grid.origin[:2, 3:]) / _CELL).round().astype(int)
    )
    grid.cells[near:far, left:right] = value
