"""Nodes in processes of their own, and the test's end of their topics."""

import queue
import subprocess
import threading
import time
import uuid
from contextlib import ExitStack

from ament_index_python import get_package_prefix
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.srv import ChangeState

from vln_tta_ros.action import FollowInstruction
from vln_tta_ros.nodes.clients.services import is_active
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.actions import GoalClient
from vln_tta_ros.nodes.common.diagnostics import status_name
from vln_tta_ros.nodes.common.process import own_node

_DISCOVERY_SECONDS = 30
PATIENCE = 90


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return value


def outcome(future):
    wait_for(future.done)
    return future.result()


class RosHarness(ExitStack):
    """A namespace, with one node of the test's own in it."""

    def __init__(self, folder, namespace=None):
        super().__init__()
        self.folder, self.namespace = folder, namespace or f"/test_{uuid.uuid4().hex[:8]}"
        self._is_navigator_new = False
        self.node = self.enter_context(own_node("test", self.namespace))
        self.action = self.client(FollowInstruction, topics.FOLLOW_INSTRUCTION)

    def start(self, name, output=None, **parameters):
        """The installed executable, as ros2 run would start it. `output` takes its stdout."""
        self._is_navigator_new |= name == "navigator"
        command = [f"{get_package_prefix('vln_tta_ros')}/lib/vln_tta_ros/{name}", "--ros-args"]
        command += ["-r", f"__ns:={self.namespace}", "-r", "/clock:=clock"]
        policy = {"policy": "demo"} if name == "navigator" else {}
        for key, value in {"state_dir": self.folder / "state", **policy, **parameters}.items():
            command += ["-p", f"{key}:={value}" if value != "" else f"{key}:=''"]
        with (self.folder / f"{name}.log").open("ab") as log:
            process = subprocess.Popen(command, stdout=output or log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def await_active(self, name):
        wait_for(lambda: is_active(self.node, name))

    def await_navigator(self, with_body=False):
        """A navigator refuses requests until it has loaded, and has discovered its body."""
        if self._is_navigator_new:
            self._is_navigator_new = False
            self.await_active("navigator")
            if with_body:
                self._await_body()

    def _await_body(self):
        name, has_body = status_name(self.namespace, "navigator"), threading.Event()

        def note(message):
            for status in message.status:
                values = {each.key: each.value for each in status.values}
                if status.name == name and values.get("has_body") == "True":
                    has_body.set()

        topics.Topic("/diagnostics", DiagnosticArray).subscribe(self.node, note)
        has_body.wait(_DISCOVERY_SECONDS)  # no assertion, as a test's pilot may be meant to fail

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def inbox(self, topic):
        messages = queue.Queue()
        topic.subscribe(self.node, messages.put)
        return lambda: messages.get(timeout=PATIENCE)

    def call(self, kind, name, /, **fields):
        client = self.node.create_client(kind, name)
        wait_for(client.service_is_ready)
        return outcome(client.call_async(kind.Request(**fields)))

    def transition(self, number, node="navigator"):
        request = ChangeState.Request()
        request.transition.id = number
        return self.call(ChangeState, f"{node}/change_state", transition=request.transition).success

    def client(self, kind, name):
        return GoalClient(self.node, kind, name, f"The server of {name}", PATIENCE)

    def send(self, client, goal, on_feedback=None):
        """Returns the goal once it is accepted, or done."""
        self.await_navigator()
        wait_for(client.server_is_ready)
        sent = client.send(goal, on_feedback)
        wait_for(lambda: sent.is_accepted or sent.is_done)
        return sent

    def send_instruction(self, instruction, max_steps=0, feedback_callback=None):
        goal = FollowInstruction.Goal(instruction=instruction, max_steps=max_steps)
        return self.send(self.action, goal, feedback_callback)

    def cancel(self, sent):
        sent.cancel()
        wait_for(lambda: sent.is_cancel_heard or sent.is_done)

    def result(self, sent):
        wait_for(lambda: sent.is_done)
        return sent.result()
