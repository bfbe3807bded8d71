"""What is left of a `Commander` after its `with` statement."""

import pytest

from support import require_ros

require_ros()

from support.ros import wait_for
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.clients.commander import Commander


def test_a_closed_commander_leaves_the_graph_and_says_that_it_is_closed(harness):
    def neighbours():
        nodes = harness.node.get_node_names_and_namespaces()
        return [name for name, at in nodes if at == harness.namespace and name != "test"]

    with Commander(harness.namespace, connect=False) as commander:
        wait_for(neighbours)
    wait_for(lambda: not neighbours())
    for call in (commander.tour, commander.look, commander.stop, commander.places):
        with pytest.raises(RunError, match="closed"):
            call()
