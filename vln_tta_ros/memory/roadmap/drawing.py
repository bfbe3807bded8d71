"""Drawing a roadmap, or a driven route, on a map."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from vln_tta_ros.core import transforms
from vln_tta_ros.core.roadmap import Point, Roadmap
from vln_tta_ros.perception.lidar.grid import LETHAL, Grid

_WAYS, _ROUTE, _START = "#3380e6", "#d90059", "#1a9850"
_UNKNOWN, _FREE, _SOLID = (205, 205, 205, 255), (255, 255, 255, 255), (40, 40, 40, 255)
_KEPT_OUT = (230, 120, 0, 110)
_MAP_MARGIN, _ROUTE_MARGIN = 1.0, 4.0


def draw_roadmap(grid: Grid, roadmap: Roadmap, keep_out: Grid | None = None) -> Figure:
    figure = Figure((11, 11), dpi=130)
    axes = _axes(figure, grid, roadmap, alpha=1.0)
    if keep_out is not None:
        _show(axes, keep_out, np.where((keep_out.cells == LETHAL)[..., None], _KEPT_OUT, 0))
    rows, columns = (np.flatnonzero(grid.free_cells().any(axis)) for axis in (1, 0))
    corners = np.array([(x, y) for x in columns[[0, -1]] for y in rows[[0, -1]]]) * grid.resolution
    _frame(axes, transforms.moved(grid.origin, corners), _MAP_MARGIN)
    return figure


def draw_route(route: Sequence[Point], grid: Grid | None, roadmap: Roadmap | None) -> Figure:
    """Draw a route from its green start to its red end, over whichever of the two there is."""
    figure, points = Figure((5, 5), dpi=100), np.array(route)
    axes = _axes(figure, grid, roadmap, alpha=0.35)
    axes.plot(*points.T, ".-", color=_ROUTE, linewidth=2)
    axes.scatter(points[[0, -1], 0], points[[0, -1], 1], s=90, c=[_START, _ROUTE], zorder=3)
    _frame(axes, points, _ROUTE_MARGIN)
    return figure


def _axes(figure: Figure, grid: Grid | None, roadmap: Roadmap | None, alpha: float) -> Axes:
    axes = figure.add_subplot(aspect="equal", xlabel="x (m)", ylabel="y (m)")
    if grid is not None:
        kinds = grid.free_cells() + 2 * (~grid.free_cells() & (grid.cells >= 0))
        _show(axes, grid, np.array([_UNKNOWN, _FREE, _SOLID], np.uint8)[kinds])
    if roadmap is not None:
        lines = [[roadmap.places[name] for name in way] for way in roadmap.ways]
        axes.add_collection(LineCollection(lines, colors=_WAYS, linewidths=0.8, alpha=alpha))
        x, y = np.array(list(roadmap.places.values())).T
        axes.scatter(x, y, s=12, c=_WAYS, alpha=alpha)
    return axes


def _show(axes: Axes, grid: Grid, colours: NDArray[np.integer]) -> None:
    height, width = np.array(grid.cells.shape) * grid.resolution
    to_map = Affine2D(grid.origin[np.ix_([0, 1, 3], [0, 1, 3])]) + axes.transData
    pixels = colours.astype(np.uint8)
    axes.imshow(pixels, origin="lower", extent=(0, width, 0, height), transform=to_map)


def _frame(axes: Axes, points: transforms.Points, margin: float) -> None:
    (left, bottom), (right, top) = points.min(0) - margin, points.max(0) + margin
    axes.set(xlim=(left, right), ylim=(bottom, top))
