"""A map is carried over by its one clear transform, or refused. It is never guessed."""

import math
from dataclasses import replace

import numpy as np
import pytest

from support import maps
from vln_tta_ros.bench.remade_maps import cell_centres, remake
from vln_tta_ros.core import transforms
from vln_tta_ros.memory.alignment.comparison import Hint, UnclearMap, compare_maps
from vln_tta_ros.memory.planar import PlanarTransform
from vln_tta_ros.perception.lidar.grid import Grid


def grid_of(free, by=None, resolution=maps.CELL):
    cells = np.where(free, 0, 100).astype(np.int8)
    return Grid("map", (by or PlanarTransform()).matrix, resolution, cells)


def office(*more_solid):
    """Rooms of unequal widths on both sides of a corridor, 40 by 14 m."""
    walls = [(0, 6, 40, 6.15), (0, 8, 40, 8.15)]
    walls += [(x, 0, x + 0.15, 6) for x in (4, 7, 13, 17.5, 25, 28, 35)]
    walls += [(x, 8, x + 0.15, 14) for x in (6, 9.5, 12, 20, 23, 31)]
    return maps.drawn(40, 14, [(0.3, 0.3, 39.7, 13.7)], [*walls, *more_solid])


def hall(racks=20, *more_solid):
    """Equal racks, 3 m apart."""
    rows = [(x, 3, x + 1, 17) for x in range(3, 3 * racks + 1, 3)]
    return maps.drawn(3 * racks + 4, 20, [(0.5, 0.5, 3 * racks + 3.5, 19.5)], [*rows, *more_solid])


def error(comparison, truth, old):
    return comparison.transform.gap(truth, cell_centres(old, old.free_cells()))


def test_a_transform_is_undone_by_its_inverse_and_agrees_with_its_matrix():
    one, other = PlanarTransform(1, -2, 0.7), PlanarTransform(-3, 5, 3.0)
    points = np.array([[0.0, 0.0], [4.0, -9.0]])
    assert one.inverse().apply(one.apply(points)) == pytest.approx(points)
    both = transforms.planar(1, -2, 0.7) @ transforms.planar(-3, 5, 3.0)
    assert (one @ other).apply(points) == pytest.approx(transforms.moved(both, points))


@pytest.mark.parametrize("seed", range(4))
def test_a_remade_map_is_registered(seed):
    old = grid_of(office())
    remade = remake(old, np.random.default_rng(seed))
    found = compare_maps(old, remade.grid)
    assert found.has_moved and error(found, remade.transform, old) < 0.2


@pytest.mark.parametrize("by", [(0.2, 0, 0), (0, 0, 0.02), (-5e5, 4e6, 0), (3, 1, math.pi)])
def test_small_far_and_half_turned_frames_are_found(by):
    old, truth = grid_of(office()), PlanarTransform(*by)
    found = compare_maps(old, grid_of(office(), truth))
    assert found.has_moved and error(found, truth, old) < 0.03


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (office(), office((10, 1, 12, 4), (30, 9, 38, 13))),
        (hall(), hall()),
        (hall(), hall(20, (4, 8, 6, 9))),
        (maps.corridor(), maps.corridor()),
        (np.ones((40, 40), bool), np.ones((40, 40), bool)),
    ],
)
def test_a_map_that_differs_only_locally_has_not_moved(old, new):
    assert not compare_maps(grid_of(old), grid_of(new)).has_moved


@pytest.mark.parametrize("free", [office(), hall(6)])
def test_the_same_frame_at_another_resolution_has_not_moved(free):
    finer = grid_of(free.repeat(2, 0).repeat(2, 1), resolution=0.025)
    coarser = grid_of(free[::2, ::2], resolution=0.1)
    assert not any(compare_maps(grid_of(free), each).has_moved for each in (finer, coarser))


@pytest.mark.parametrize("free", [office(), hall(10)])
def test_a_live_map_that_grows_has_not_moved(free):
    def explored(metres):
        grid = grid_of(free, PlanarTransform(0.001 * metres, 0.02))  # SLAM moves its corner
        grid.cells[:, round(metres / maps.CELL) :] = -1
        return grid

    for before, after in ((0.2, 2), (2, 5), (5, 6), (6, 19), (5, 40)):
        found = compare_maps(explored(before), explored(after))
        assert not found.has_moved and (found.has_changed or after - before < 2)


@pytest.mark.parametrize("by", [(3, 0, 0), (0, 1, 0), (1.5, 0.5, 0.3)])
@pytest.mark.parametrize("free", [hall(), maps.corridor()])
def test_a_shifted_map_of_a_regular_building_is_refused(free, by):
    with pytest.raises(UnclearMap, match="several ways"):
        compare_maps(grid_of(free), grid_of(free, PlanarTransform(*by)))


@pytest.mark.parametrize("metres", [0.5, 1.0, 4.0])
def test_a_slide_along_a_very_long_corridor_is_noticed(metres):
    free = maps.drawn(302, 4, [(1, 1, 301, 3)])
    with pytest.raises(UnclearMap):
        compare_maps(grid_of(free), grid_of(free, PlanarTransform(metres)))


def test_a_hint_settles_a_regular_building_and_a_wrong_one_is_refused():
    old, truth = grid_of(hall(8)), PlanarTransform(3, 0.5, 0.1)
    new, spots = grid_of(hall(8), truth), np.array([[2.0, 2.0], [26.0, 18.0]])
    rough = truth.apply(spots) + np.array([[0.5, -0.4], [-0.3, 0.6]])
    origin = Hint(np.zeros((1, 2)), np.array([[3.5, 0.0]]), 0.25)
    for hint in (origin, Hint(spots, rough), Hint(spots[:1], rough[:1])):
        assert error(compare_maps(old, new, hint), truth, old) < 0.05
    middle = np.array([[14.0, 10.0]])
    with pytest.raises(UnclearMap, match="several ways"):
        compare_maps(old, new, Hint(middle, truth.apply(middle)))
    with pytest.raises(UnclearMap, match="do not fit"):
        compare_maps(old, new, Hint(spots, truth.apply(spots) + 1.5))


@pytest.mark.parametrize("other", [maps.flat(), maps.warehouse(), office()[::-1], np.ones((9, 9))])
def test_another_building_is_refused(other):
    with pytest.raises(UnclearMap):
        compare_maps(grid_of(office()), grid_of(other.astype(bool), PlanarTransform(0.02, 0.02)))


def test_a_bent_or_wrongly_scaled_map_is_refused():
    old = grid_of(office())
    broken = office()
    broken[:, 520:] = np.roll(broken[:, 520:], 12, 1)  # as after a false loop closure
    broken[:, 520:532] = office()[:, 519:520]
    for new in (grid_of(broken, PlanarTransform(2, 1, 0.5)), replace(old, resolution=0.051)):
        with pytest.raises(UnclearMap):
            compare_maps(old, new)


@pytest.mark.slow
def test_real_floors_are_carried_over_and_none_wrongly(cli, data_root):
    floors = sorted((data_root / "floors").glob("*/floor0.yaml"))[1::9]
    out = cli("bench", "remap", *floors, "--limit", 8)
    assert "carried 8\n" in out and "other_floors_accepted 0\n" in out
