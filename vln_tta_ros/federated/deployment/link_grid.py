"""A grid straight onto a SuperLink's state, so that its run needs no control API."""

import io
import time
import zipfile
from collections.abc import Iterable
from typing import cast

from flwr.app import Error, Message
from flwr.app.message import remove_content_from_message
from flwr.common.constant import NOOP_FLWR_AID, ErrorCode
from flwr.server.superlink.linkstate import LinkStateFactory
from flwr.supercore.constant import NOOP_FEDERATION_ID, TaskType
from flwr.supercore.fab import Fab
from flwr.supercore.inflatable import inflatable_object as objects
from flwr.supercore.inflatable.inflatable_utils import inflate_object_from_contents
from flwr.superlink.grid.inmemory_grid import InMemoryGrid

# A SuperNode insists on a bundle. This one holds no code, and robots run none from any.
_BUNDLE = """
[project]
name = "fleet"
version = "1.0.0"
[tool.flwr.app]
publisher = "vlntta"
[tool.flwr.app.components]
serverapp = "vln_tta_ros.federated.app:server_app"
clientapp = "vln_tta_ros.federated.app:client_app"
"""


class LinkGrid(InMemoryGrid):
    """A Flower grid with a run of its own. Call `keep_alive` at least once a minute."""

    def __init__(self, states: LinkStateFactory) -> None:
        super().__init__(states)
        state, archive = self.state, io.BytesIO()
        with zipfile.ZipFile(archive, "w") as bundle:
            bundle.writestr("pyproject.toml", _BUNDLE)
        run_id = state.create_run(
            "vlntta/fleet", "1.0.0", state.store_fab(Fab("", archive.getvalue(), {})), {},
            NOOP_FEDERATION_ID, None, NOOP_FLWR_AID, TaskType.SERVER_APP,
        )  # fmt: skip
        [task] = state.get_tasks(run_ids=[run_id])
        self._task = task.task_id
        state.claim_task(self._task)
        state.activate_task(self._task)
        self.set_run(state.get_run_info(run_ids=[run_id])[0])
        self._sent: dict[str, tuple[Message, str]] = {}
        self._replies: dict[str, Message] = {}

    def keep_alive(self) -> bool:
        return self.state.acknowledge_task_heartbeat(self._task)

    def push_messages(self, messages: Iterable[Message]) -> Iterable[str]:
        for sent, (message, _) in list(self._sent.items()):
            if message.metadata.created_at + message.metadata.ttl < time.time():
                self._forget(sent)
        return list(map(self._push, messages))

    def pull_messages(self, message_ids: Iterable[str]) -> Iterable[Message]:
        answers = {sent: self._answer(sent) for sent in message_ids}
        for sent in filter(answers.get, answers):
            self._forget(sent)
        return list(filter(None, answers.values()))

    def _push(self, message: Message) -> str:
        run_id = self.run.run_id
        with objects.no_object_id_recompute():
            sent = message.metadata.__dict__["_message_id"] = message.object_id
            self._sent[sent] = message, self._arrival(message)
            missing = self.state.object_store.preregister(run_id, objects.get_object_tree(message))
            parts = objects.get_all_nested_objects(message)
        for name in missing:
            self.state.object_store.put(name, parts[name].deflate())
        self.state.store_message_ins(remove_content_from_message(message))
        return sent

    def _answer(self, sent: str) -> Message | None:
        """Return the reply to a message once all its parts have arrived, or else None."""
        (message, arrival), store = self._sent[sent], self.state.object_store
        if sent not in self._replies:
            for reply in self.state.get_message_res({sent}, self.run.run_id):
                self._replies[sent] = reply
        if (found := self._replies.get(sent)) is not None:
            if found.has_error():
                return found
            try:
                tree = store.get_object_tree(found.metadata.message_id)
                names = [each.object_id for each in objects.iterate_object_tree(tree)]
                if all(parts := [store.get(name) or b"" for name in names]):
                    contents = dict(zip(names, parts, strict=True))
                    return cast(Message, inflate_object_from_contents(tree.object_id, contents))
            except Exception:  # an upload that was given up, or bytes that make no message
                return _lost(message)
        return _lost(message) if self._arrival(message) != arrival else None

    def _arrival(self, message: Message) -> str:
        """Return when a message's node last came online. A restarted node has lost the message."""
        nodes = self.state.get_node_info(node_ids=[message.metadata.dst_node_id])
        return "".join(node.last_activated_at for node in nodes)

    def _forget(self, sent: str) -> None:
        del self._sent[sent]
        self.state.delete_messages({sent})
        self.state.object_store.delete(sent)
        if reply := self._replies.pop(sent, None):
            self.state.object_store.delete(reply.metadata.message_id)


def _lost(message: Message) -> Message:
    return Message(Error(ErrorCode.NODE_UNAVAILABLE), reply_to=message)
