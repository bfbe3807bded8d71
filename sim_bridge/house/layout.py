"""A seeded floor plan: six furnished rooms in a grid, their doors, and a graph through them."""

import itertools
import random
from collections.abc import Sequence
from dataclasses import dataclass, field

from sim_bridge.house.furniture import FURNITURE, ROOM_KINDS, Box, Colour, RoomKind, Span
from sim_bridge.simulator.graph import Graph
from vln_tta_ros.core.geometry import Position

CEILING = 2.6
_CAMERA_HEIGHT = 1.4
_HALF_WALL, _HALF_DOOR, _DOOR_HEIGHT = 0.06, 0.5, 2.1
_EXTRA_DOOR_CHANCE = 0.5
_FROM_CORNER, _STANDING_OFF = 0.95, 1.45


@dataclass(frozen=True)
class Room:
    """One room of a generated house."""

    kind: RoomKind
    x: Span
    y: Span
    wall: Colour
    floor: Colour

    @property
    def centre(self) -> tuple[float, float]:
        return sum(self.x) / 2, sum(self.y) / 2

    def holds(self, position: Sequence[float]) -> bool:
        return self.x[0] < position[0] < self.x[1] and self.y[0] < position[1] < self.y[1]


@dataclass(frozen=True)
class Place:
    """A viewpoint in the middle of a room, by a piece of its furniture, or (no room) in a door."""

    position: Position
    room: Room | None = None
    furniture: str = ""


@dataclass
class House:
    """A generated house: its rooms, walls, furniture and graph."""

    name: str
    rooms: list[Room] = field(default_factory=list)
    walls: list[Box] = field(default_factory=list)
    furniture: list[Box] = field(default_factory=list)
    places: dict[str, Place] = field(default_factory=dict)
    edges: list[tuple[str, str]] = field(default_factory=list)

    def graph(self) -> Graph:
        neighbours: dict[str, list[str]] = {place: [] for place in self.places}
        for one, other in self.edges:
            neighbours[one].append(other)
            neighbours[other].append(one)
        return Graph({name: place.position for name, place in self.places.items()}, neighbours)

    def add_place(self, x: float, y: float, room: Room | None = None, furniture: str = "") -> str:
        name = f"p{len(self.places)}"
        self.places[name] = Place((x, y, _CAMERA_HEIGHT), room, furniture)
        return name


def generate_house(name: str, furnishing: str = "") -> House:
    """Generate the house that this name seeds. Another `furnishing` moves the furniture."""
    rng, house = random.Random(name), House(name)
    counts = rng.choice([(3, 2), (2, 3)])
    xs, ys = (
        list(itertools.accumulate((rng.uniform(5.8, 7.2) for _ in range(count)), initial=0.0))
        for count in counts
    )
    cells = itertools.product(itertools.pairwise(xs), itertools.pairwise(ys))
    for cell, kind in zip(cells, rng.sample(ROOM_KINDS, len(ROOM_KINDS)), strict=True):
        house.rooms.append(Room(kind, *cell, _vary(kind.wall, rng), _vary(kind.floor, rng)))
    middles = {}
    for room in house.rooms:
        x, y = (value + rng.uniform(-0.3, 0.3) for value in room.centre)
        middles[room] = house.add_place(x, y, room)
    doors = []
    for one, other in _connected_pairs(house.rooms, rng):
        shift = rng.uniform(-0.5, 0.5)
        side_by_side = one.y == other.y
        x, y = one.centre
        doors.append((one.x[1], y + shift) if side_by_side else (x + shift, one.y[1]))
        door = house.add_place(*doors[-1])
        house.edges += [(middles[one], door), (middles[other], door)]
    if furnishing:
        rng = random.Random(f"{name}/{furnishing}")
    for room in house.rooms:
        house.walls += _walls(room, doors)
        _furnish(house, room, middles[room], rng)
    return house


def _vary(colour: Colour, rng: random.Random) -> Colour:
    red, green, blue = (value + rng.randint(-6, 6) for value in colour)
    return red, green, blue


def _connected_pairs(rooms: list[Room], rng: random.Random) -> list[tuple[Room, Room]]:
    """A random spanning tree of the rooms that share a wall, and a few more of those pairs."""
    pairs = [
        (one, other)
        for one, other in itertools.permutations(rooms, 2)
        if (one.y == other.y and one.x[1] == other.x[0])
        or (one.x == other.x and one.y[1] == other.y[0])
    ]
    rng.shuffle(pairs)
    groups, chosen = {room: index for index, room in enumerate(rooms)}, []
    for one, other in pairs:
        kept, merged = groups[one], groups[other]
        if kept != merged or rng.random() < _EXTRA_DOOR_CHANCE:
            chosen.append((one, other))
            groups = {room: kept if group == merged else group for room, group in groups.items()}
    return chosen


def _walls(room: Room, doors: list[tuple[float, float]]) -> list[Box]:
    """The room's own half of its four walls, so that each side has its room's colour."""
    walls = []
    for axis, (across, along) in enumerate([(room.x, room.y), (room.y, room.x)]):
        for line, inward in zip(across, (_HALF_WALL, -_HALF_WALL), strict=True):
            thickness = (min(line, line + inward), max(line, line + inward))
            pieces = [(along, 0.0)]
            for door in doors:
                if door[axis] == line and along[0] < door[1 - axis] < along[1]:
                    low, high = door[1 - axis] - _HALF_DOOR, door[1 - axis] + _HALF_DOOR
                    pieces = [((along[0], low), 0.0), ((high, along[1]), 0.0)]
                    pieces.append(((low, high), _DOOR_HEIGHT))
            for span, bottom in pieces:
                x, y = (thickness, span) if axis == 0 else (span, thickness)
                walls.append(Box(x, y, (bottom, CEILING), room.wall))
    return walls


def _furnish(house: House, room: Room, middle: str, rng: random.Random) -> None:
    """Three pieces, each in a corner of its own, where they block no door."""
    corners = rng.sample(list(itertools.product((0, 1), repeat=2)), 3)
    for name, (side_x, side_y) in zip(rng.sample(room.kind.furniture, 3), corners, strict=True):
        corner, inward = (room.x[side_x], room.y[side_y]), (1 - 2 * side_x, 1 - 2 * side_y)
        turned = rng.random() < 0.5
        for part in FURNITURE[name]:
            along = (part.x[0] + _FROM_CORNER, part.x[1] + _FROM_CORNER)
            out = (part.y[0] + _HALF_WALL, part.y[1] + _HALF_WALL)
            x, y = map(_span_from, corner, inward, (out, along) if turned else (along, out))
            house.furniture.append(Box(x, y, part.z, part.colour))
        stand = (_STANDING_OFF, _FROM_CORNER) if turned else (_FROM_CORNER, _STANDING_OFF)
        x_stand, y_stand = (
            c + i * (s + 0.15) for c, i, s in zip(corner, inward, stand, strict=True)
        )
        house.edges.append((middle, house.add_place(x_stand, y_stand, room, name)))


def _span_from(origin: float, direction: int, offsets: Span) -> Span:
    low, high = sorted(origin + direction * offset for offset in offsets)
    return low, high
