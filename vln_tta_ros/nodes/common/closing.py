"""Letting a context's last node be destroyed while its peers come and go.

The Fast DDS of the ROS wheels spins for ever if it is closed during a callback of its discovery.
It waits for that callback with an infinite timeout, which overflows in their C++ library.
See https://github.com/eProsima/Fast-DDS/issues/6513.
"""

import ctypes
import os
import sys
from pathlib import Path

from rclpy.node import Node

_LIBRARIES = Path(sys.prefix) / "lib"
# rmw_fastrtps_cpp::get_domain_participant(node)
_GET_PARTICIPANT = "_ZN16rmw_fastrtps_cpp22get_domain_participantEP10rmw_node_s"
# eprosima::fastdds::dds::DomainParticipant::set_listener(listener, seconds)
_SET_LISTENER = (
    "_ZN8eprosima7fastdds3dds17DomainParticipant12set_listenerEPNS1_25DomainParticipantListenerE"
    "NSt6chrono8durationIlSt5ratioILl1ELl1EEEE"
)
_CALLBACK_SECONDS = 3600  # any finite timeout will do


def end_discovery(node: Node) -> None:
    """Wait for the running callbacks of discovery, and allow no more in this node's context."""
    try:
        rcl = ctypes.CDLL(str(_LIBRARIES / "librcl.so"), os.RTLD_NOLOAD)
        rmw = ctypes.CDLL(str(_LIBRARIES / "librmw_fastrtps_cpp.so"), os.RTLD_NOLOAD)
        get_participant = rmw[_GET_PARTICIPANT]
        set_listener = rmw[_SET_LISTENER]
    except (OSError, AttributeError):  # another ROS, or another middleware
        return
    pointer = ctypes.c_void_p
    rcl.rcl_node_get_rmw_handle.restype = pointer
    get_participant.restype = pointer
    rmw_node = rcl.rcl_node_get_rmw_handle(pointer(node.handle.pointer))
    participant = get_participant(pointer(rmw_node))
    if participant:
        set_listener(pointer(participant), None, ctypes.c_long(_CALLBACK_SECONDS))
