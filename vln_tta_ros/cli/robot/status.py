"""Show what the robot has learnt: updates, decisions changed, places, study and rollbacks."""

import argparse
import json

from vln_tta_ros.cli import flags


def add_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_state(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> None:
    from vln_tta_ros.memory.building import Buildings
    from vln_tta_ros.memory.sightings.lessons import tell_lessons
    from vln_tta_ros.storage import node_stats

    state = flags.state(args)
    counts, last_rollback = node_stats.totals(state)
    buildings = Buildings(state)
    known = buildings.place_counts()
    learnt = [line for name in buildings.known() for line in tell_lessons(buildings[name])]
    decisions = max(counts["decisions"], 1)
    status = {
        "episodes": counts["episodes"],
        "updates": counts["updates"],
        "decisions": counts["decisions"],
        "gate_rate": round(100 * counts["auxiliary_used"] / decisions, 1),
        "decisions_changed": counts["changed"],
        "decisions_recalled": counts["recalled"],
        "places_known": sum(known.values()),
        "study_rounds": counts["study_done"],
        "rollbacks": counts["rollbacks"],
    }
    due = counts["study_due"]
    more = {"buildings": known, "last_rollback": last_rollback, "study_rounds_due": due}
    if args.json:
        print(json.dumps(status | more | {"learnt": learnt}))
        return
    notes = {
        "gate_rate": "% of decisions used the auxiliary branch",
        "places_known": "".join(f", {count} in '{name}'" for name, count in known.items()),
        "study_rounds": f" of {due} ({counts['study_done'] / due:.0%})" if due else "",
        "rollbacks": f". {last_rollback}" if last_rollback else "",
    }
    for key, value in status.items():
        print(flags.printable(f"{key.replace('_', ' '):<20}{value}{notes.get(key, '')}"))
    for line in learnt:
        print(flags.printable(line))
