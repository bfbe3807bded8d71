"""Writes docs/settings.md from the settings' data classes, which hold each one's only default."""

import dataclasses
import json
from pathlib import Path
from typing import Any

from vln_tta_ros.adaptation.settings import SharedSettings
from vln_tta_ros.adapter.settings import AdapterSettings
from vln_tta_ros.console.settings import ConsoleSettings
from vln_tta_ros.core import options
from vln_tta_ros.navigator.settings import NavigatorSettings
from vln_tta_ros.pilot.settings import PilotSettings, WatchdogSettings

PAGE = Path(__file__).parents[1] / "docs" / "settings.md"
_OPENING = """\
# Settings

Each setting is a ROS parameter, and the command takes the same names with `--config` and `--set`.
`robot.launch.xml` first applies [`config/robot.yaml`](../config/robot.yaml), then your config, and
then its arguments. The [adaptation methods](adaptation.md) have settings of their own.
`tools/write_settings_page.py` writes this page from the code.
"""
_SECTIONS: dict[str, type[Any]] = {
    "Pilot": PilotSettings,
    "Watchdog": WatchdogSettings,
    "Navigator and adapter": SharedSettings,
    "Navigator": NavigatorSettings,
    "Adapter": AdapterSettings,
    "Console": ConsoleSettings,
}


def settings_page() -> str:
    """Return the text of the page."""
    lines = [_OPENING]
    for title, settings in _SECTIONS.items():
        inherited = options.describe(SharedSettings) if SharedSettings in settings.__bases__ else {}
        lines += [f"## {title}", "", "| Setting | Default | Meaning |", "|---|---|---|"]
        lines += [_row(each) for each in dataclasses.fields(settings) if each.name not in inherited]
        lines.append("")
    return "\n".join(lines)


def _row(field: dataclasses.Field[Any]) -> str:
    meaning = field.metadata["description"]
    if field.metadata["choices"]:
        meaning += f" It is one of: {', '.join(field.metadata['choices'])}."
    return f"| `{field.name}` | `{json.dumps(field.default)}` | {meaning} |"


if __name__ == "__main__":
    PAGE.write_text(settings_page())
