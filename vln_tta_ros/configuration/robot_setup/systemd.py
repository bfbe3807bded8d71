"""A systemd unit that runs robot.launch.xml at boot, and halts the robot when it is stopped."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

# What sourcing a workspace sets, and where ROS, DDS and the caches look. No token is among them.
_KEPT_VARIABLES = re.compile(
    r"PATH|PYTHONPATH|LD_LIBRARY_PATH|AMENT_PREFIX_PATH|VIRTUAL_ENV|CUDA_VISIBLE_DEVICES|LANG"
    r"|(ROS|RMW|FASTDDS|FASTRTPS)_\w+|CYCLONEDDS_URI|ZENOH_SESSION_CONFIG_URI"
    r"|XDG_CACHE_HOME|HF_HOME|HF_HUB_CACHE|HF_HUB_OFFLINE"
)
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%"})
_UNIT = """\
# Written by vln-tta init, with the environment of the shell that it ran in.
[Unit]
Description=vln_tta_ros: the pilot, its watchdog, the navigator and the adapter
Wants=network-online.target
After=network-online.target

[Service]
User={user}
WorkingDirectory={folder}
{environment}
ExecStart=/usr/bin/env {start}
# This runs first, and waits until the robot stands still.
ExecStop=-/usr/bin/env {stop}
# Then the launch gets Ctrl-C, and the adapter has the time to save.
KillSignal=SIGINT
KillMode=mixed
TimeoutStopSec=60
Restart=on-failure
RestartSec=5

[Install]
WantedBy=multi-user.target
"""


def unit_text(
    config: Path, namespace: str, user: str, python: str, environment: Mapping[str, str]
) -> str:
    """Return the unit of a robot's config. It needs no shell, as it holds the environment."""
    config = config.absolute()
    start = ["ros2", "launch", "vln_tta_ros", "robot.launch.xml", f"config:={config}"]
    start.append("respawn:=true")
    stop = [python, "-m", "vln_tta_ros", "stop"]
    if namespace.strip("/"):
        start.append(f"namespace:={namespace}")
        stop += ["--namespace", namespace]
    kept = sorted(name for name in environment if _KEPT_VARIABLES.fullmatch(name))
    variables = (_quoted(f"{name}={environment[name]}") for name in kept)
    return _UNIT.format(
        user=user,
        folder=str(config.parent).replace("%", "%%"),
        environment="\n".join(f"Environment={each}" for each in variables),
        start=_command(start),
        stop=_command(stop),
    )


def _command(words: Sequence[str]) -> str:
    return " ".join(_quoted(word).replace("$", "$$") for word in words)


def _quoted(word: str) -> str:
    return word if re.fullmatch(r"[\w/.:=+-]+", word) else f'"{word.translate(_ESCAPES)}"'
