"""A navigator and an adapter with the bridge as their body, and what must hold of them."""

import random
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.numpy

import vln_tta_ros.msg as msg
from sim_bridge.house.splits import EncodedCamera, HouseCamera, generate_split
from sim_bridge.nodes.bridge import Bridge
from sim_bridge.simulator.body import SimBody
from sim_bridge.simulator.world import GraphWorld
from vln_tta_ros.bench.faults import nan_injector
from vln_tta_ros.bench.faults.restartable_nodes import PATIENCE, RestartableNodes, require
from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.feature_names import COLOURS
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.storage.episodes.journal import Journal
from vln_tta_ros.storage.weights import WeightStore

_CAP_MB = 3  # some 25 episodes
_SURELY_KEPT = 10
_MOST_WEIGHT_FILES = 5
_SETTINGS = {
    "policy": "demo",
    "adapt": f"{nan_injector.__name__}:NanInjector+eam+recall",
    "device": "cpu",
    "sort_requests": False,  # the words that trigger the injector are no request
    "journal_cap_mb": _CAP_MB,
    "commit_every": 3,
    # So that nearly every episode gives new weights.
    "eam.entropy_threshold": 2,
    "eam.buffer_size": 4,
    "eam.batch_size": 2,
}

Tampering = Callable[[msg.Observation], list[msg.Observation]]


class GraphTestbed:
    """Runs a navigator and an adapter on the graph simulator, and checks their invariants."""

    def __init__(self, nodes: RestartableNodes, state: Path, rng: random.Random) -> None:
        self.nodes, self.state, self.rng = nodes, state, rng
        self.journal, self.store = Journal(state), WeightStore(state, COLOURS)
        self.spoilt: set[str] = set()
        """The names of the bags and files that were damaged on purpose."""
        self.answers: list[msg.Observation] = []
        """The last episode's, as they should have been."""
        self._finished: list[str] = []
        self._read: set[str] = set()
        self._acknowledged: dict[str, msg.Acknowledgement] = {}
        dataset, houses = generate_split("demo")
        self._world = GraphWorld(dataset.graphs, EncodedCamera(HouseCamera(houses), COLOURS))
        self._tasks = dataset.tasks
        nodes.start(["navigator", "adapter"], {**_SETTINGS, "state_dir": str(state)})
        topics.ACKNOWLEDGEMENT.subscribe(nodes.node, self._on_acknowledgement)
        self._bridge = Bridge(nodes.node, nodes.check)
        self._publish = self._bridge.publish
        self._bridge.connect()
        self.rejoin()
        self.audit()

    def follow(self, tamper: Tampering = lambda answer: [answer], suffix: str = "") -> Episode:
        """Run an episode, and raise `RunError` unless it is reported as finished."""

        def publish(answer: msg.Observation) -> None:
            self.answers.append(answer)
            for each in tamper(answer):
                self._publish(each)

        task, self.answers, self._bridge.publish = self.rng.choice(self._tasks), [], publish
        body = SimBody(self._world, task)
        with self.nodes.within(PATIENCE):
            self._bridge.follow(
                replace(task.instruction, text=task.instruction.text + suffix), body
            )
        self._finished.append(body.episode_id)
        found = [each for each in self.journal.entries() if each.episode_id == body.episode_id]
        require(found, "An episode was reported as finished, and is not in the journal.")
        episode, visits = (
            found[0].read(),
            [place for (place, _, _), _ in body.episode_log.decisions],
        )
        require([s.observation.place for s in episode.steps] == visits, "A stray answer was used.")
        return episode

    def rejoin(self) -> None:
        self.nodes.rejoin(self.follow)

    def verdict(self, episode: Episode) -> msg.Acknowledgement:
        self.nodes.wait(lambda: episode.id in self._acknowledged, "An episode is not acknowledged.")
        return self._acknowledged[episode.id]

    def update(self) -> msg.Weights:
        """Run episodes until one gives new weights."""
        deadline = time.monotonic() + PATIENCE
        while (answer := self.verdict(self.follow())).verdict != answer.UPDATED:
            require(time.monotonic() < deadline, f"The adapter learns no more. {answer.message}")
        return answer.weights

    def audit(self) -> None:
        version, deadline = self.update().version, time.monotonic() + PATIENCE
        while version_used(episode := self.follow()) < version:
            require(time.monotonic() < deadline, "New weights no longer reach the navigator.")
        self.verdict(episode)  # after which nothing is being written
        self._audit_journal()
        self._audit_weights()
        require(not any(self.state.rglob(".*.partial")), "A half-written file is left behind.")

    def _audit_journal(self) -> None:
        entries = self.journal.entries()
        missing = set(self._finished[-_SURELY_KEPT:]) - {each.episode_id for each in entries}
        require(not missing, f"Finished episodes are gone: {sorted(missing)}.")
        for entry in entries:
            if entry.path.name not in self._read | self.spoilt:
                entry.read()
                self._read.add(entry.path.name)
        size = sum(each.size() for each in entries)
        require(size <= _CAP_MB * 1e6, f"The journal holds {size} bytes, which is past its cap.")

    def _audit_weights(self) -> None:
        paths = list(self.store.folder.glob("*.safetensors"))
        require(len(paths) <= _MOST_WEIGHT_FILES, f"{len(paths)} files of weights have piled up.")
        for path in paths:
            if path.name not in self.spoilt:
                arrays = safetensors.numpy.load_file(path).values()
                require(all(np.isfinite(a).all() for a in arrays), f"{path.name} is not finite.")

    def _on_acknowledgement(self, message: msg.Acknowledgement) -> None:
        self._acknowledged[message.episode_id] = message


def version_used(episode: Episode) -> int:
    return episode.steps[0].proposed.weights_version
