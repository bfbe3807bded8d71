"""Runs the console node."""

from vln_tta_ros.nodes.console.node import main

raise SystemExit(main())
