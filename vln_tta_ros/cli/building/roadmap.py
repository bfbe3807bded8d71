"""Compute the places and ways of a Nav2 map, as the pilot would."""

import argparse
import json

from vln_tta_ros.cli import flags
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.pilot.settings import PilotSettings

_PICTURES = (".png", ".svg", ".pdf", ".jpg")
_GRAPHS = (".geojson", ".json")


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("map", type=flags.path, metavar="MAP.yaml", help="as map_server reads it")
    parser.add_argument(
        "--radius",
        type=flags.finite,
        default=PilotSettings.robot_radius,
        metavar="METRES",
        help=f"the robot's (default: {PilotSettings.robot_radius})",
    )
    parser.add_argument("--keepout", type=flags.path, metavar="MASK.yaml", help="a keep-out mask")
    parser.add_argument(
        "--keep", type=flags.path, metavar="FILE", help="a GeoJSON graph whose valid places stay"
    )
    parser.add_argument("--json", action="store_true", help="print the places and edges as JSON")
    parser.add_argument(
        "--out",
        type=flags.path,
        metavar="FILE",
        help="draw them in a .png or .svg, or write a .geojson for Nav2's route server",
    )


def run(args: argparse.Namespace) -> None:
    from vln_tta_ros.memory.roadmap.builder import build_roadmap
    from vln_tta_ros.memory.roadmap.floor_area import check_floor_area
    from vln_tta_ros.memory.roadmap.free_space import FreeSpace
    from vln_tta_ros.memory.roadmap.map_file import read_map
    from vln_tta_ros.memory.roadmap.matching import check_matches
    from vln_tta_ros.memory.stores.roadmaps import read_roadmap, write_roadmap

    if args.radius <= 0:
        raise InputError(f"--radius is {args.radius:g}. Give more than 0 metres.")
    if args.out and args.out.suffix.lower() not in _PICTURES + _GRAPHS:
        raise InputError(f"{args.out}: has no known ending. Use {', '.join(_PICTURES + _GRAPHS)}.")
    grid, keep_out = read_map(args.map), read_map(args.keepout) if args.keepout else None
    try:
        check_floor_area(grid, keep_out)
    except InputError as error:
        raise InputError(f"{args.map}: {error}") from error
    space, kept = FreeSpace(grid, args.radius, keep_out), None
    if args.keep:
        kept = read_roadmap(args.keep)[0]
        check_matches(kept, FreeSpace(grid, args.radius), args.keep, "Give a graph of this map.")
    try:
        roadmap = build_roadmap(space, kept.places if kept else None)
    except InputError as error:
        raise InputError(f"{args.map}: {error}") from error
    if args.out and args.out.suffix.lower() in _GRAPHS:
        write_roadmap(args.out, roadmap, grid.frame)
    elif args.out:
        from vln_tta_ros.memory.roadmap.drawing import draw_roadmap  # imports matplotlib

        args.out.parent.mkdir(parents=True, exist_ok=True)
        draw_roadmap(grid, roadmap, keep_out).savefig(args.out, bbox_inches="tight")
    if args.json:
        print(json.dumps({"places": roadmap.places, "edges": roadmap.ways}))
        return
    print(f"{len(roadmap.places)} places and {len(roadmap.ways)} ways.")
    parts = roadmap.part_sizes()
    if len(parts) > 1:
        print(
            f"They are in {len(parts)} parts that the robot cannot drive between. The largest has "
            f"{max(parts)} places."
        )
