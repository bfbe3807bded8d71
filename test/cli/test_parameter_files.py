"""The subcommands read a ROS parameter file as the nodes do."""

import pytest

from support import load, require_ros
from vln_tta_ros.configuration.parameter_file import ParameterFile
from vln_tta_ros.core.errors import InputError

SHARED_FILE = """
/**: {ros__parameters: {seed: 1, device: cpu, eam: {learning_rate: 0.1}}}
navigator: {ros__parameters: {seed: 3}}
adapter: {ros__parameters: {seed: 4, commit_every: 7, eam: {learning_rate: 0.2}}}
amcl: {ros__parameters: {seed: 77, max_particles: 2000}}
local_costmap: {local_costmap: {ros__parameters: {device: /dev/ttyUSB0}}}
"""
TWO_ROBOTS = """
pilot: {ros__parameters: {a: root}}
/**: {ros__parameters: {a: all, b: all, c: all, d: all}}
/**/pilot: {ros__parameters: {b: any}}
/*/pilot: {ros__parameters: {c: one deep}}
one: {pilot: {ros__parameters: {d: first}}}
/two/pilot: {ros__parameters: {d: second}}
"""


def parameter_file(tmp_path, text):
    (path := tmp_path / "robot.yaml").write_text(text)
    return path


def test_a_benchmark_reads_only_our_nodes_sections(cli, tmp_path):
    flags = ["--dataset", "house", "--limit", 1, "--out", tmp_path]
    cli("eval", *flags, "--config", parameter_file(tmp_path, SHARED_FILE))
    used = load(tmp_path / "metrics.json")["run"]["settings"]
    assert (used["seed"], used["commit_every"], used["eam.learning_rate"]) == (3, 7, 0.2)


@pytest.mark.parametrize("namespace", ["/", "/one", "/two", "/one/deeper"])
def test_a_node_gets_what_rclpy_gives_it(tmp_path, namespace):
    require_ros()
    import rclpy

    from vln_tta_ros.nodes.common.parameters import overrides

    path, context = parameter_file(tmp_path, TWO_ROBOTS), rclpy.Context()
    rclpy.init(args=["--ros-args", "--params-file", str(path)], context=context)
    node = rclpy.create_node("pilot", namespace=namespace, context=context)
    given = overrides(node)
    node.destroy_node()
    context.shutdown()
    assert ParameterFile(path, namespace).of_node("pilot") == given


def test_without_a_namespace_the_file_must_be_of_one_robot(tmp_path):
    one = parameter_file(tmp_path, "/one/navigator: {ros__parameters: {seed: 3}}")
    assert ParameterFile(one).of_node("navigator") == {"seed": 3}
    with pytest.raises(InputError, match="/, /one, /two"):
        ParameterFile(parameter_file(tmp_path, TWO_ROBOTS))


def test_a_section_that_misses_the_robots_namespace_is_refused(cli, tmp_path):
    path = parameter_file(tmp_path, "pilot: {ros__parameters: {approval: true}}")
    error = cli("teach", "Go.", "--config", path, "--namespace", "/one", fails=True)
    assert "'pilot' does not reach /one/pilot" in error and "/**/pilot" in error
