"""An idle node polls its sensors, and misses nothing."""

from support import require_ros

require_ros()

from geometry_msgs.msg import TransformStamped
from rclpy.executors import SingleThreadedExecutor
from std_msgs.msg import Empty
from tf2_msgs.msg import TFMessage

from support.ros import RosHarness, wait_for
from vln_tta_ros.nodes.common.process import every
from vln_tta_ros.nodes.pilot import dozing


def test_a_dozing_node_gets_every_message_and_timer_and_a_request_wakes_it(tmp_path, monkeypatch):
    polled, heard, ticks, waits = [], [], [], []
    drain = dozing._drain
    monkeypatch.setattr(dozing, "_drain", lambda each: (drain(each), polled.append(len(heard))))
    # The executor asks this of each subscription, for each wait.
    can_execute = SingleThreadedExecutor.can_execute
    monkeypatch.setattr(
        SingleThreadedExecutor,
        "can_execute",
        lambda self, entity: (waits.append(entity), can_execute(self, entity))[1],
    )
    with RosHarness(tmp_path) as harness:
        node = harness.node
        dozer = dozing.Dozer(node, lambda: False)
        tf = node.create_publisher(TFMessage, "tf", 100)
        request = node.create_publisher(Empty, "request", 1)
        node.create_subscription(TFMessage, "tf", heard.append, 100)
        subscription = node.create_subscription(Empty, "request", lambda _: dozer.wake(), 1)
        every(node, 0.5, lambda: ticks.append(None))
        wait_for(
            lambda: polled and tf.get_subscription_count() and request.get_subscription_count()
        )

        waits.clear()
        frames = [str(number) for number in range(90)]
        for frame in frames:
            tf.publish(TFMessage(transforms=[TransformStamped(child_frame_id=frame)]))
        wait_for(lambda: len(heard) == len(frames) and len(ticks) > 1)
        assert [each.transforms[0].child_frame_id for each in heard] == frames
        assert waits.count(subscription) < len(frames)

        monkeypatch.setattr(dozing, "_AWAKE_SECONDS", 1000)
        request.publish(Empty())
        wait_for(lambda: dozer.can_execute(None))
        tf.publish(TFMessage())
        wait_for(lambda: len(heard) > len(frames))
        assert max(polled) == len(frames)
