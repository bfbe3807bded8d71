"""Runs the vln-tta command."""

import sys

from vln_tta_ros.start import start

sys.exit(start())
