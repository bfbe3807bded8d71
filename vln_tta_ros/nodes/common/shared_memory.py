"""Keeping a new node off the shared-memory ports of Fast DDS on which it would hear nothing.

A new process takes the lowest free port number, which is often that of a killed one. Its peers
still write there, and two faults of Fast DDS 2.14 can then leave the new process deaf for good:

- The old listener died between two messages, so its peers never notice, and keep the old file.
  See https://github.com/eProsima/Fast-DDS/pull/4728.
- Its peers have noticed, and create and delete the port's file for each message. One of them may
  delete the file that the new process has just created.
"""

import fcntl
import logging
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import rclpy
from rclpy.node import Node
from rclpy.parameter import Parameter

from vln_tta_ros.nodes.common.closing import end_discovery

_FOLDER = Path("/dev/shm")
_OWN = Path("/proc/self")
_PORT = re.compile(rb"/dev/shm/fastrtps_port\d+$", re.MULTILINE)
_LOCK = re.compile(r"/dev/shm/fastrtps_port\d+_el")
_RETRIES = 3
_log = logging.getLogger(__name__)


@contextmanager
def sound_ports(context: rclpy.Context) -> Iterator[None]:
    """Open ports that work, for the context's first node, which is to be created in the block."""
    with _abandoned_ports_locked():
        others = _own_locks()
        # A context has its ports for as long as it has any node.
        holder = _hidden_node(context)
        for _ in range(_RETRIES):
            if _own_locks() - others <= {f"{port}_el" for port in _mapped_ports(_OWN)}:
                break
            _log.debug("A new port of Fast DDS was deleted, so another is opened.")
            end_discovery(holder)
            holder.destroy_node()
            holder = _hidden_node(context)
    try:
        yield
    except BaseException:
        end_discovery(holder)  # no node may be left to keep the context open
        raise
    finally:
        holder.destroy_node()


def _hidden_node(context: rclpy.Context) -> Node:
    """Create a node with no service or topic of its own, which access control would refuse."""
    return rclpy.create_node(
        f"_starting_{os.getpid()}",
        context=context,
        use_global_arguments=False,
        enable_rosout=False,
        start_parameter_services=False,
        parameter_overrides=[Parameter("start_type_description_service", value=False)],
    )


@contextmanager
def _abandoned_ports_locked() -> Iterator[None]:
    """Make Fast DDS pass over the ports whose listener is dead, and which others still use.

    One that nobody uses stays free, or the dead would use up all the numbers.
    """
    dead = [path for path in _FOLDER.glob("fastrtps_port*_el") if _is_dead(path)]
    processes = Path("/proc").glob("[0-9]*") if dead else ()
    in_use = {port for process in processes for port in _mapped_ports(process)}
    with ExitStack() as held:
        for path in dead:
            if str(path).removesuffix("_el") in in_use:
                with suppress(OSError):
                    held.enter_context(_locked(path))
        yield


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    # A shared lock, as several nodes may start at once. A live listener's is exclusive.
    with path.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        yield


def _is_dead(lock: Path) -> bool:
    with suppress(OSError), _locked(lock):
        return True
    return False


def _mapped_ports(process: Path) -> set[str]:
    """Return the ports' files that a process has mapped, without the deleted ones."""
    try:
        return {each.decode() for each in _PORT.findall((process / "maps").read_bytes())}
    except OSError:  # it has ended, or is another user's
        return set()


def _own_locks() -> set[str]:
    """Return the ports' lock files that this process has open. A deleted one's name says so."""
    targets = set()
    for descriptor in (_OWN / "fd").iterdir():
        with suppress(FileNotFoundError):
            targets.add(str(descriptor.readlink()))
    return set(filter(_LOCK.match, targets))
