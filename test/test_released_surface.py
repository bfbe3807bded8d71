"""What a release made public stays. Never edit test/released; only add a file to it."""

import ast
import re

import pytest

from support import ROOT, require_ros

require_ros()

from support.surface import documented_python_names, surface

RELEASES = sorted((ROOT / "test/released").glob("*.txt"))


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_no_name_argument_flag_field_or_parameter_is_gone(release):
    released = set(release.read_text().splitlines())
    names = [line.removeprefix("python ") for line in released if line.startswith("python ")]
    assert len(names) > 30
    assert sorted(released - surface(names)) == []


def test_the_recall_plug_in_imports_only_documented_names():
    names = list(documented_python_names())
    assert surface(names)  # each of them exists
    documented = {
        f"vln_tta_ros.{re.sub(r'(:[^.]+).*', lambda match: match[1], name)}" for name in names
    }
    plugin = ast.parse((ROOT / "test/support/recall_plugin.py").read_text())
    imports = [each for each in plugin.body if isinstance(each, ast.ImportFrom)]
    used = {f"{each.module}:{name.name}" for each in imports for name in each.names}
    assert used and used <= documented
