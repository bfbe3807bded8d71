"""FedNASP's Table 3, as we read it: the ten buildings that lead in each of four factors."""

from collections.abc import Callable, Collection, Sequence
from statistics import fmean

from sim_bridge.datasets.dataset import Dataset
from sim_bridge.simulator.graph import Graph
from vln_tta_ros.core.protocols import Task

_LEADERS, _MANY_NEIGHBOURS = 10, 4


def leading_buildings(dataset: Dataset, buildings: Collection[str]) -> dict[str, list[str]]:
    """Rank buildings by the split's episodes in them, and by their graphs."""

    def degrees(graph: Graph) -> list[int]:
        return list(map(len, graph.neighbours.values()))

    factors: dict[str, Callable[[Sequence[Task], list[int]], float]] = {
        "Path mean": lambda tasks, _: fmean(len(dataset.references[t.id].path) for t in tasks),
        "Instruction": lambda tasks, _: fmean(len(t.instruction.text.split()) for t in tasks),
        "High-branch ratio": lambda _, own: fmean(each >= _MANY_NEIGHBOURS for each in own),
        "Density": lambda _, own: sum(own) / (len(own) * (len(own) - 1)),
    }
    facts = {
        name: ([t for t in dataset.tasks if t.building == name], degrees(dataset.graphs[name]))
        for name in sorted(buildings)
    }
    return {
        title: [name for _, name in sorted((-factor(*facts[n]), n) for n in facts)[:_LEADERS]]
        for title, factor in factors.items()
    }
