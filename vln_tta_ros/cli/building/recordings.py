"""`places import BAG`: building the sightings from a rosbag2 recording."""

import argparse
from contextlib import closing
from dataclasses import replace

from vln_tta_ros.cli import flags, robot_config
from vln_tta_ros.cli.building import common
from vln_tta_ros.core import options
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.memory.building import Buildings
from vln_tta_ros.navigator.settings import NavigatorSettings
from vln_tta_ros.pilot.settings import PilotSettings
from vln_tta_ros.storage.state import make_private, state_folder


def add_flags(parser: argparse.ArgumentParser) -> None:
    own = parser.add_argument_group("for a bag")
    own.add_argument("--camera-topic", default="", metavar="NAME", help="if there are several")
    own.add_argument("--depth-topic", default="", metavar="NAME", help="default: an aligned one")
    own.add_argument("--map", type=flags.path, metavar="MAP.yaml", help="default: the bag's map")
    own.add_argument("--config", type=flags.path, metavar="FILE", help="the robot's config")
    flags.add_set(own, "pictures_mb=0")


def run(args: argparse.Namespace) -> None:
    from sim_bridge.progress import progress_bar
    from vln_tta_ros.memory.roadmap.map_file import read_map
    from vln_tta_ros.recordings.importing import import_recording
    from vln_tta_ros.recordings.recording import Recording
    from vln_tta_ros.recordings.topics import find_topics

    navigator = options.build(NavigatorSettings, robot_config.checked_values(args))
    values = robot_config.values(args, "pilot")
    state = state_folder(navigator.state_dir)
    name = args.building or str(values.get("building", ""))
    building = Buildings(state)[name] if name else common.one_building(state, "")
    pilot = options.build(PilotSettings, values | {"building": building.name})
    if args.frame != PilotSettings.map_frame:
        pilot = replace(pilot, map_frame=args.frame)
    grid = read_map(args.map, pilot.map_frame) if args.map else None
    with closing(Recording(args.file)) as recording:
        topics = find_topics(recording, args.camera_topic, args.depth_topic)
        depth = f", with the depth of {topics.depth}" if topics.depth else ""
        print(flags.printable(f"Reading {topics.camera}{depth}."), flush=True)
        make_private(state)
        with progress_bar(round(recording.end - recording.start), "s") as bar:
            done = import_recording(
                recording,
                topics,
                building,
                grid,
                (pilot, navigator),
                lambda at: bar.update(round(at) - bar.n),
            )
    if not done.key_frames and not done.was_resumed:
        raise InputError(
            f"{args.file}: none of its pictures can be decoded. Check its camera topic."
        )
    resumed = ", after those of an earlier import" if done.was_resumed else ""
    print(flags.printable(f"Imported {done.key_frames} key frames of '{building.name}'{resumed}."))
    if done.damaged:
        print(f"{done.damaged} pictures could not be decoded, and are left out.")
