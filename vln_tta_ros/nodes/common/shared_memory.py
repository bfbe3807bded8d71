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
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import rclpy
from rclpy.node import Node
from rclpy.parameter import Parameter

from vln_tta_ros.nodes.common.closing import end_discovery

_FOLDER = Path("/dev/shm")
_OWN = Path("/proc/self")
_DELETED = " (deleted)"  # as Linux ends the name of an open file
_PORT = re.compile(rb"/dev/shm/fastrtps_port\d+(?: \(deleted\))?$", re.MULTILINE)
_LOCK = re.compile(r"/dev/shm/fastrtps_port\d+_el")
_RETRIES = 8
_log = logging.getLogger(__name__)


@contextmanager
def sound_ports(context: rclpy.Context) -> Iterator[None]:
    """Open ports that work, for the context's first node, which is to be created in the block."""
    holder = _open_sound_ports(context)
    try:
        yield
    except BaseException:
        end_discovery(holder)  # no node may be left to keep the context open
        raise
    finally:
        holder.destroy_node()


def _open_sound_ports(context: rclpy.Context) -> Node:
    """Return a node that holds them, since a context has its ports while it has any node."""
    with ExitStack() as held:
        _pass_over(_abandoned_ports(), held)
        for _ in range(_RETRIES):
            others = _own_locks()
            holder = _hidden_node(context)
            lost = _lost_ports([lock for fd, lock in _own_locks().items() if fd not in others])
            if not lost:
                return holder
            _log.debug("Fast DDS would hear nothing on %s, so another port is opened.", lost)
            end_discovery(holder)
            holder.destroy_node()
            _pass_over(lost, held)  # or the next try would take the same
        _log.warning("Fast DDS's ports keep being deleted, so this node may hear nothing.")
        return _hidden_node(context)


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


def _abandoned_ports() -> set[str]:
    """Return the ports whose listener is dead, and which others still use.

    One that nobody uses stays free, or the dead would use up all the numbers.
    """
    dead = {_port_of(str(lock)) for lock in _FOLDER.glob("fastrtps_port*_el") if _is_dead(lock)}
    return dead & set(map(_port_of, _all_mapped_ports())) if dead else set()


def _lost_ports(own_locks: list[str]) -> set[str]:
    """Return the ports that have lost their lock or their file, or whose old file is in use."""
    if not own_locks:  # as with another middleware, which need not wait for the scan
        return set()
    own, everyones = _mapped_ports(_OWN), _all_mapped_ports()
    lost = set()
    for lock in own_locks:
        port = _port_of(lock)
        if lock.endswith(_DELETED) or port not in own or port + _DELETED in everyones:
            lost.add(port)
    return lost


def _pass_over(ports: Iterable[str], held: ExitStack) -> None:
    """Make Fast DDS take these ports for busy, until `held` is closed."""
    for port in ports:
        with suppress(OSError):  # it is busy indeed
            held.enter_context(_locked(Path(f"{port}_el"), os.O_CREAT))


@contextmanager
def _locked(path: Path, flags: int = 0) -> Iterator[None]:
    # A shared lock, as several nodes may start at once. A live listener's is exclusive.
    with os.fdopen(os.open(path, os.O_RDONLY | flags, 0o666), "rb") as file:
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        yield


def _is_dead(lock: Path) -> bool:
    with suppress(OSError), _locked(lock):
        return True
    return False


def _port_of(name: str) -> str:
    """Return the port's path, from the name of its file or its lock."""
    return name.removesuffix(_DELETED).removesuffix("_el")


def _all_mapped_ports() -> set[str]:
    return {port for process in Path("/proc").glob("[0-9]*") for port in _mapped_ports(process)}


def _mapped_ports(process: Path) -> set[str]:
    """Return the ports' files that a process has mapped. A deleted one's name says so."""
    try:
        return {each.decode() for each in _PORT.findall((process / "maps").read_bytes())}
    except OSError:  # it has ended, or is another user's
        return set()


def _own_locks() -> dict[str, str]:
    """Return the ports' lock files that this process has open, by their file descriptors."""
    targets = {}
    for descriptor in (_OWN / "fd").iterdir():
        with suppress(FileNotFoundError):
            targets[descriptor.name] = str(descriptor.readlink())
    return {fd: target for fd, target in targets.items() if _LOCK.match(target)}
