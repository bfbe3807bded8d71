"""The base classes of the readers. Each data set is one class that derives from one of these."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from sim_bridge.datasets import layout
from sim_bridge.datasets.dataset import Dataset
from sim_bridge.datasets.records import Record
from sim_bridge.datasets.selection import Selection
from sim_bridge.simulator.graph import Graph
from sim_bridge.simulator.world import ViewSource
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.policies.config import PolicyConfig


@dataclass(frozen=True)
class EpisodeLimits:
    """A benchmark's limits on one episode. 0 leaves a limit to the policy."""

    max_tokens: int = 0
    max_steps: int = 0


class DatasetReader(ABC):
    """Gives the splits of one data set."""

    limits: ClassVar[EpisodeLimits] = EpisodeLimits()
    has_goal_regions: ClassVar[bool] = False
    """Whether it takes `--success region`."""
    has_languages: ClassVar[bool] = False
    """Whether it takes `--language`."""
    has_objects: ClassVar[bool] = False
    """Whether its tasks ask for an object, so that a policy is shown the objects in view."""

    @abstractmethod
    def load(self, selection: Selection, policy: PolicyConfig | None) -> Dataset:
        """Return the selected split, in the form that the policy was trained on."""


class RenderedReader(DatasetReader):
    """A data set that needs no files, as it generates its tasks and renders its panoramas."""

    @abstractmethod
    def generate(self, selection: Selection) -> tuple[Dataset, ViewSource]:
        """Return the selected split, and the camera that renders its buildings."""

    def load(self, selection: Selection, policy: PolicyConfig | None) -> Dataset:
        """Generate the selected split."""
        dataset, _ = self.generate(selection)
        return dataset


class AnnotationReader(DatasetReader):
    """A data set with an annotation file for each split, on Matterport3D's graphs."""

    files: ClassVar[layout.AnnotationFiles]

    @abstractmethod
    def read(
        self, annotations: Path, connectivity: Path, selection: Selection, tokenizer: str
    ) -> Dataset:
        """Read one annotation file. `tokenizer` is the policy's kind, or empty without one."""

    def load(self, selection: Selection, policy: PolicyConfig | None) -> Dataset:
        """Find the selected split's files, read them, and set the benchmark's limits."""
        tokenizer = policy.tokenizer if policy else ""
        for_hamt = policy is not None and policy.architecture == f"hamt-{selection.dataset}"
        annotations = selection.find(
            "annotations", lambda root: self.files.find(root, selection.split, for_hamt)
        )
        connectivity = selection.find("connectivity", layout.connectivity_folder)
        dataset = self.read(annotations, connectivity, selection, tokenizer)
        return _with_limits(dataset, self.limits_for(tokenizer))

    def limits_for(self, tokenizer: str) -> EpisodeLimits:
        """Return the limits for a policy with this kind of tokenizer."""
        return self.limits

    def derive(self, routes: Sequence[Record], graphs: Mapping[str, Graph]) -> Iterator[Record]:
        """Make this data set's records from R2R's. Only R2R's variants can."""
        raise InputError("This data set cannot be derived from R2R. Choose another --dataset.")


def _with_limits(dataset: Dataset, limits: EpisodeLimits) -> Dataset:
    tasks = []
    for task in dataset.tasks:
        instruction = replace(
            task.instruction, max_tokens=limits.max_tokens, max_steps=limits.max_steps
        )
        tasks.append(replace(task, instruction=instruction))
    return replace(dataset, tasks=tasks)
