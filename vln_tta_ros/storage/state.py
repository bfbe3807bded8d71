"""Finding the state folder."""

import os
from pathlib import Path


def state_folder(state_dir: str) -> Path:
    """Return the folder that the setting `state_dir` names. Empty means $ROS_HOME/vln_tta."""
    default = Path(os.environ.get("ROS_HOME") or "~/.ros") / "vln_tta"
    return Path(state_dir or default).expanduser()
