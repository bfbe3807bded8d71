import runpy
from xml.etree import ElementTree

import pytest

from support import ROOT
from vln_tta_ros.configuration import settings
from vln_tta_ros.core.errors import InputError


def test_the_example_file_runs_as_no_file_does():
    example = settings.complete(settings.read_settings(ROOT / "config" / "params.yaml"))
    assert example == settings.complete({"policy": "demo"})


def test_the_settings_page_is_current():
    tool = runpy.run_path(str(ROOT / "tools" / "write_settings_page.py"))
    assert tool["PAGE"].read_text() == tool["settings_page"]()


def test_no_launch_file_has_a_default_of_its_own_for_a_robots_setting():
    launch = ElementTree.parse(ROOT / "launch" / "robot.launch.xml")
    values = [each.get("value") for each in launch.iter("set_parameter")]
    assert values and all(value.startswith("$(var ") for value in values)


def test_values_are_read_as_people_write_them(tmp_path):
    path = tmp_path / "settings.yaml"
    path.write_bytes(b"\xef\xbb\xbfeam:\r\n  learning_rate: 1e-4\r\nlook_timeout: 3\r\n")
    values = settings.complete(settings.read_settings(path))
    assert (values["eam.learning_rate"], repr(values["look_timeout"])) == (1e-4, "3.0")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"eam.learningrate": 1}, "Did you mean 'eam.learning_rate'"),
        ({"eam.learning_rate": "nan"}, "must be a number"),
        ({"threads": 0}, "at least 1"),
        ({"device": "gpu"}, "one of auto, cpu, cuda"),
        ({"eam.buffer_size": 4}, "never fills"),
    ],
)
def test_a_bad_setting_is_named(values, message):
    with pytest.raises(InputError, match=message):
        settings.complete(values)
