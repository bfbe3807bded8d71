"""Small Nav2 maps, and a check of a roadmap that shares no code with the builder."""

import math

import numpy as np
import yaml
from PIL import Image
from scipy import ndimage
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components, dijkstra

CELL = 0.05


def drawn(width, height, free, solid=()):
    """Free cells, with rows along y. Each box is left, bottom, right and top, in metres."""
    cells = np.zeros((round(height / CELL), round(width / CELL)), bool)
    for boxes, value in ((free, True), (solid, False)):
        for left, bottom, right, top in (
            np.rint(np.array(each) / CELL).astype(int) for each in boxes
        ):
            cells[bottom:top, left:right] = value
    return cells


def corridor():
    return drawn(32, 3, [(1, 1, 31, 2.2)])


def flat(*more_solid):
    """Four rooms with offset doors, and a table."""
    walls = [(5, 0, 5.15, 1.5), (5, 2.4, 5.15, 6), (5, 6.9, 5.15, 9)]
    walls += [(0, 4.5, 1, 4.65), (1.9, 4.5, 8, 4.65), (8.9, 4.5, 11, 4.65)]
    return drawn(11, 9, [(0.3, 0.3, 10.7, 8.7)], [*walls, (7, 1.5, 8.5, 2.5), *more_solid])


def warehouse():
    racks = [(3, y, 18, y + 1) for y in range(3, 22, 3)]
    racks += [(21, y, 37, y + 1) for y in range(3, 22, 3)]
    return drawn(40, 25, [(0.5, 0.5, 39.5, 24.5)], racks)


def save_map(path, free, **entries):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.where(free, 254, 0).astype(np.uint8)[::-1]).save(path.with_suffix(".pgm"))
    usual = {"image": path.with_suffix(".pgm").name, "resolution": CELL, "origin": [0.0, 0.0, 0.0]}
    usual |= {"negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.196}
    path.write_text(yaml.safe_dump(usual | entries))
    return path


def check_roadmap(free, radius, places, ways, origin=(0, 0)):
    """Assert that all ways are drivable. Return the share of the largest region within 2 m."""
    room = (ndimage.distance_transform_edt(np.pad(free, 1))[1:-1, 1:-1] - 0.5) * CELL
    cell = lambda points: tuple(((np.array(points) - origin) / CELL).astype(int).T[::-1])  # noqa: E731
    for one, other in ways:
        line = np.linspace(places[one], places[other], 200)
        # A line may clip the corner of a cell that is a little nearer to a wall.
        assert room[cell(line)].min() >= radius - CELL, (one, other)
    fits = room >= radius - 1e-6
    regions = ndimage.label(fits, np.ones((3, 3)))[0]
    largest = regions == np.bincount(regions[fits]).argmax()
    inside = [name for name, at in places.items() if largest[cell(at)]]
    index = {name: number for number, name in enumerate(inside)}
    pairs = np.array([(index[a], index[b]) for a, b in ways if a in index], int).reshape(-1, 2).T
    graph = csr_matrix((np.ones(pairs.shape[1]), pairs), shape=(len(inside),) * 2)
    assert connected_components(graph, False)[0] == 1
    numbers = np.pad(np.where(largest, largest.cumsum().reshape(free.shape), 0), 1) - 1
    steps = []
    for step in ((0, 1), (1, 0), (1, 1), (1, -1)):
        both = (numbers >= 0) & ((others := np.roll(numbers, step, (0, 1))) >= 0)
        steps.append((np.full(both.sum(), CELL * math.hypot(*step)), numbers[both], others[both]))
    lengths, *ends = map(np.concatenate, zip(*steps, strict=True))
    lattice = csr_matrix((lengths, ends), shape=(largest.sum(),) * 2)
    sources = numbers[1:-1, 1:-1][cell([places[name] for name in inside])]
    return float(np.isfinite(dijkstra(lattice, False, sources, min_only=True, limit=2.0)).mean())
