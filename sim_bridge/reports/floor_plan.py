"""A house's floor plan with a route on it, as SVG."""

from collections.abc import Sequence

from sim_bridge.house.furniture import Colour, Span
from sim_bridge.house.layout import House

_MARGIN = 0.3


def draw_plan(house: House, reference: Sequence[str], walked: Sequence[Sequence[float]]) -> str:
    """In metres, with y negated, as SVG's runs down. The page's style sheet draws the routes."""
    width, depth = (max(getattr(room, axis)[1] for room in house.rooms) for axis in "xy")
    shapes = [_rectangle(room.x, room.y, room.wall) for room in house.rooms]
    shapes += (_rectangle(w.x, w.y, (50, 50, 56)) for w in house.walls if w.z[0] == 0)
    boxes = sorted(house.furniture, key=lambda box: box.z[1])
    shapes += (_rectangle(box.x, box.y, box.colour) for box in boxes)
    shapes += (
        f'<text x="{room.centre[0]:.2f}" y="{-room.centre[1] - 0.8:.2f}">'
        f"{room.kind.names[0]}</text>"
        for room in house.rooms
    )
    described = [house.places[place].position for place in reference]
    for style, line in (("described", described), ("walked", walked)):
        points = " ".join(f"{x:.2f},{-y:.2f}" for x, y, *_ in line)
        shapes.append(f'<polyline class="{style}" points="{points}"/>')
    for style, (x, y, *_) in (("start", walked[0]), ("end", walked[-1])):
        shapes.append(f'<circle class="{style}" cx="{x:.2f}" cy="{-y:.2f}" r="0.3"/>')
    box = f"{-_MARGIN} {-depth - _MARGIN:.2f} {width + 2 * _MARGIN:.2f} {depth + 2 * _MARGIN:.2f}"
    return f'<svg viewBox="{box}" role="img" aria-label="Floor plan">{"".join(shapes)}</svg>'


def _rectangle(x: Span, y: Span, colour: Colour) -> str:
    return (
        f'<rect x="{x[0]:.2f}" y="{-y[1]:.2f}" width="{x[1] - x[0]:.2f}" '
        f'height="{y[1] - y[0]:.2f}" fill="#{bytes(colour).hex()}"/>'
    )
