"""Commands and nodes end, even while their peers come and go."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from support import require_ros

require_ros()

from support.process import LoggedProcess
from support.ros import PATIENCE

FAST_DDS = Path(sys.prefix) / "lib" / "libfastrtps.so.2.14"
if not FAST_DDS.exists():
    pytest.skip("only the Fast DDS of the ROS wheels has this fault", allow_module_level=True)

# Unaided, the race is lost about once in a thousand. This makes it most of the time.
SLOW_DISCOVERY = """
#include <dlfcn.h>
#include <unistd.h>

struct rmw_gid_s;
namespace rmw_dds_common {
struct GraphCache { bool remove_entity(const rmw_gid_s&, bool); };
bool GraphCache::remove_entity(const rmw_gid_s&, bool) { return usleep(20000); }
}

#define SET_LISTENER "_ZN8eprosima7fastdds3dds17DomainParticipant12set_listenerEPNS1_" \\
    "25DomainParticipantListenerENSt6chrono8durationIlSt5ratioILl1ELl1EEEE"
int set_listener_late(void* self, void* listener, long seconds) asm(SET_LISTENER);
int set_listener_late(void* self, void* listener, long seconds) {
    usleep(100000);
    void* real = dlsym(dlopen(FAST_DDS, RTLD_LAZY), SET_LISTENER);
    return reinterpret_cast<decltype(&set_listener_late)>(real)(self, listener, seconds);
}
"""
RESTLESS_PEER = """
import time
from std_msgs.msg import Empty
from vln_tta_ros.nodes.common.process import own_node

with own_node("peer", "/closing") as node:
    print("ready", flush=True)
    while True:
        node.destroy_publisher(node.create_publisher(Empty, "news", 1))
        time.sleep(0.015)
"""
PRELUDE = """
import time
from rclpy.node import Node
from vln_tta_ros.nodes.common import process

def await_peer(node):
    while node.count_publishers("/closing/news") < 30:  # the slow discovery forgets none
        time.sleep(0.01)
"""
COMMAND = """
with process.own_node("command", "/closing") as node:
    await_peer(node)
"""
NODE = """
class Worker(Node):
    def work(self, stopping):
        await_peer(self)

process.run_node(lambda: Worker("worker"))
"""
NODE_THAT_CANNOT_START = """
def build():
    node = Node("worker")
    await_peer(node)
    node.destroy_node()
    raise SystemExit

process.run_node(build)
"""


@pytest.fixture(scope="module")
def amid_discovery(tmp_path_factory):
    """The environment of a program that is nearly always in a callback of discovery."""
    folder = tmp_path_factory.mktemp("closing")
    library = folder / "slow.so"
    build = ["g++", "-shared", "-fPIC", f'-DFAST_DDS="{FAST_DDS}"', "-o", library, "-xc++", "-"]
    subprocess.run(build, input=SLOW_DISCOVERY, text=True, check=True)
    with ExitStack() as stack:
        peer = LoggedProcess(stack, folder / "peer.log", [sys.executable, "-c", RESTLESS_PEER])
        peer.says("ready")
        yield os.environ | {"LD_PRELOAD": str(library)}


@pytest.mark.parametrize(
    "program", [COMMAND, NODE, NODE_THAT_CANNOT_START], ids=["command", "node", "failed start"]
)
def test_it_ends_amid_discovery(amid_discovery, program):
    command = [sys.executable, "-c", PRELUDE + program]
    assert subprocess.run(command, env=amid_discovery, timeout=PATIENCE).returncode == 0
