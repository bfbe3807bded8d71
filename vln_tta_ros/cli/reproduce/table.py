"""A paper's table as runs of this command, with the paper's figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Run(NamedTuple):
    """One `eval` or `federate simulate`."""

    dataset: str
    split: str
    policy: str
    """The name of an imported or an included policy. Empty trains from scratch."""
    method: str
    settings: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    is_fleet: bool = False


class Row(NamedTuple):
    """A line of a table: its runs, and the paper's figure for each metric that it gives."""

    title: str
    runs: Sequence[Run]
    paper: Mapping[str, float]
    local_modules: Sequence[str] | None = None
    """For FedNASP's Table 1, whose rows come from a `fedavg` and a `local` run."""
    is_subset: bool = False
    """For its Table 3, whose rows are gains over the first run in the buildings of `title`."""


@dataclass(frozen=True)
class PaperTable:
    """A table's rows, for the paper's policies or for our small ones."""

    title: str
    metrics: Sequence[str]
    rows: Sequence[Row]


def figures(metrics: Sequence[str], values: Sequence[float]) -> dict[str, float]:
    return dict(zip(metrics, values, strict=False))
