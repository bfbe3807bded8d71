"""A new node hears its peers, whatever has become of the port that it would take."""

import mmap
import os
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest

from support import require_ros

require_ros()

from rclpy.utilities import get_rmw_implementation_identifier
from std_msgs.msg import Empty

from support.process import LoggedProcess
from support.ros import PATIENCE
from vln_tta_ros.nodes.common import shared_memory
from vln_tta_ros.nodes.common.process import own_node

if "fastrtps" not in get_rmw_implementation_identifier():
    pytest.skip("only Fast DDS has these ports", allow_module_level=True)

PEER = """
import time
from std_msgs.msg import Empty
from vln_tta_ros.nodes.common.process import own_node

with own_node("peer", "/ports") as node:
    publisher = node.create_publisher(Empty, "news", 1)
    print("ready", flush=True)
    while True:
        publisher.publish(Empty())
        time.sleep(0.05)
"""


@pytest.fixture
def start_peer(tmp_path, monkeypatch):
    """The peers have a domain of their own, where no node of an earlier test uses their ports."""
    monkeypatch.setenv("ROS_DOMAIN_ID", str(int(os.environ["ROS_DOMAIN_ID"]) % 19 + 1))

    def start(name):
        peer = LoggedProcess(stack, tmp_path / f"{name}.log", [sys.executable, "-c", PEER])
        peer.says("ready")
        return peer, topics_port(ports_of(peer.popen.pid))

    with ExitStack() as stack:
        yield start


def ports_of(pid):
    links = (each.resolve() for each in Path(f"/proc/{pid}/fd").iterdir())
    return {Path(str(each)[:-3]) for each in links if each.match("fastrtps_port*_el")}


def topics_port(ports):
    """The other port is for discovery, and has a lower number."""
    return max(ports, key=lambda port: int(port.name.removeprefix("fastrtps_port")))


def test_a_dead_nodes_port_is_passed_over_only_while_others_use_it(start_peer):
    first, port = start_peer("first")
    first.kill()
    with port.open("r+b") as file, mmap.mmap(file.fileno(), 0):
        second, seconds_port = start_peer("second")
    second.kill()
    _, thirds_port = start_peer("third")
    assert seconds_port != port == thirds_port


def test_a_port_whose_old_file_is_in_use_is_passed_over_though_its_lock_is_gone(start_peer):
    first, port = start_peer("first")
    first.kill()
    with port.open("r+b") as file, mmap.mmap(file.fileno(), 0):
        port.unlink()  # as does the first process that finds the listener dead
        Path(f"{port}_el").unlink()
        _, seconds_port = start_peer("second")
    assert seconds_port != port


@pytest.mark.parametrize("suffix", ["", "_el"], ids=["file", "lock"])
def test_a_node_hears_though_a_port_is_deleted_whenever_it_is_taken(
    start_peer, monkeypatch, suffix
):
    start_peer("publisher")
    create, before, heard = shared_memory._hidden_node, ports_of("self"), threading.Event()
    taken = []

    def create_and_lose(context):
        others = ports_of("self")
        node = create(context)
        taken.append(topics_port(ports_of("self") - others))
        if taken[-1] == taken[0]:
            Path(f"{taken[0]}{suffix}").unlink()
        return node

    monkeypatch.setattr(shared_memory, "_hidden_node", create_and_lose)
    with own_node("new", "/ports") as node:
        assert topics_port(ports_of("self") - before) == taken[-1] != taken[0]
        node.create_subscription(Empty, "news", lambda _: heard.set(), 1)
        assert heard.wait(PATIENCE)
