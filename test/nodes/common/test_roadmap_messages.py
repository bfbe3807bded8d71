import pytest

from support import require_ros

require_ros()

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.roadmap import Roadmap
from vln_tta_ros.nodes.common.roadmap_messages import read_roadmap_message, roadmap_message

PLACES = {"a": (0.0, 0.0), "b": (2.0, 0.0), "c": (4.0, 0.0)}
WAYS = [("a", "b"), ("b", "c")]


@pytest.mark.parametrize("one_way", [frozenset(), frozenset({("b", "c")})])
def test_a_roadmap_keeps_its_one_way_edges_in_a_message(one_way):
    roadmap = Roadmap(PLACES, WAYS, one_way)
    assert read_roadmap_message(roadmap_message(roadmap)) == roadmap


def test_too_few_flags_are_refused():
    message = roadmap_message(Roadmap(PLACES, WAYS))
    message.one_way = [True]
    with pytest.raises(InputError, match="malformed"):
        read_roadmap_message(message)
