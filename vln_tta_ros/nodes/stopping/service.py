"""The service `stop`."""

from collections.abc import Callable

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger

from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.stopping.stopper import Stopper

_STAYS_PAUSED = "It stays paused until it is told to resume."


def serve_stop(
    node: Node,
    stopper: Stopper,
    is_paused: Callable[[], bool],
    on_stop: Callable[[], None] = lambda: None,
) -> None:
    """Serve `stop`, and call `on_stop` first for each request.

    The pilot and the watchdog both serve it, so that it works while either is dead or hangs. Both
    get each request and do the whole job, and the client takes the first answer.
    """

    async def stop(request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        on_stop()
        answered = Future(executor=node.executor)
        stopper.stop(answered.set_result)
        answer = await answered
        response.success = answer.success
        response.message = f"{answer.message} {_STAYS_PAUSED}" if is_paused() else answer.message
        return response

    node.create_service(Trigger, topics.STOP, stop, callback_group=ReentrantCallbackGroup())
