"""Runs the pilot node."""

from vln_tta_ros.nodes.pilot.node import main

raise SystemExit(main())
