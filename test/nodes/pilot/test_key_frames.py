"""The pilot's thread for key frames."""

import threading
from unittest.mock import Mock

from support import require_ros

require_ros()

from support.ros import PATIENCE
from vln_tta_ros.nodes.pilot.key_frames import KeyFramePublisher


def test_it_ends_though_the_pilot_stops_just_as_it_wakes_up():
    publisher, stopping = KeyFramePublisher(Mock()), threading.Event()

    class StoppingMeanwhile(threading.Event):
        def clear(self):
            stopping.set()
            publisher.note_move()
            super().clear()

    publisher._has_moved = StoppingMeanwhile()
    publisher.note_move()
    thread = threading.Thread(target=publisher.run, args=(list, str, stopping), daemon=True)
    thread.start()
    thread.join(PATIENCE)
    assert not thread.is_alive()
