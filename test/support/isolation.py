"""Keeping one worker's ROS apart from another's."""

import ctypes

_CLONE_NEWNS = 0x20000
_MS_REC, _MS_SLAVE = 0x4000, 0x80000


def use_own_shared_memory():
    """Give this process and its children an empty /dev/shm, if it has the right to.

    Fast DDS's ports for discovery lie there, and all domains share them. The files of the nodes
    that the tests kill also go away with it.
    """
    libc = ctypes.CDLL(None)
    if libc.unshare(_CLONE_NEWNS) != 0:
        return
    # First, so that the new mount reaches no other process.
    if libc.mount(None, b"/", None, ctypes.c_ulong(_MS_REC | _MS_SLAVE), None) == 0:
        libc.mount(b"tmpfs", b"/dev/shm", b"tmpfs", ctypes.c_ulong(0), None)
