"""Runs the vln-tta command."""

import sys

from vln_tta_ros.cli.main import main

sys.exit(main())
