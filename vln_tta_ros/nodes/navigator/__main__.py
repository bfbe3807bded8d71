"""Runs the navigator node."""

from vln_tta_ros.start import start

raise SystemExit(start("vln_tta_ros.nodes.navigator.node"))
