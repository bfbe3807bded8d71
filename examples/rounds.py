#!/usr/bin/env python3
"""Tour the building, visit some places in turn, and come back.

python3 examples/rounds.py "the kitchen" "the sofa"
"""

import argparse

from vln_tta_ros.nodes.clients.commander import Commander

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("places", nargs="+")
parser.add_argument("--namespace", default="/")
args = parser.parse_args()

with Commander(args.namespace, timeout=60) as robot:
    print(f"The tour has stored {robot.tour().visited} new places.")
    for words in args.places:
        if not robot.where(words):
            print(f"{words}: unknown")
            continue
        reply = robot.go(f"go to {words}")
        at = robot.status().location
        outcome = reply.message if reply.error_code else f"reached, {reply.confidence:.0%} sure"
        print(f"{words}: {outcome}, at ({at.x:.1f}, {at.y:.1f})")
    robot.go("go back")
