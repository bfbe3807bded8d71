import importlib.util
import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
R2R_POLICY = ROOT / "models" / "r2r-captions"


def skip_or_fail(reason):
    if os.environ.get("VLN_TTA_REQUIRE_ALL"):
        pytest.fail(f"No test may skip here, but this one {reason}")
    pytest.skip(reason, allow_module_level=True)


def require_ros():
    from vln_tta_ros.cli.evaluation.running import ros_is_available

    if not ros_is_available():
        skip_or_fail("needs ROS and the built workspace: use ./run test")


def load(path):
    return json.loads(Path(path).read_text())


def edit_json(path, change):
    stored = load(path)
    change(stored)
    Path(path).write_text(json.dumps(stored))


def require_flower():
    if importlib.util.find_spec("flwr") is None:
        skip_or_fail("needs Flower, the extra 'federated', and so Python 3.11")
