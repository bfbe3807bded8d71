"""Runs the navigator node."""

from vln_tta_ros.nodes.navigator.node import main

raise SystemExit(main())
