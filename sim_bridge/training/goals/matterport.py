"""Goal examples from Matterport3D: REVERIE's requests, R2R's last sentences, and captions.

REVERIE's boxes tell where a target is visible. The objects' names are not used.
"""

import random
import re
from collections.abc import Iterator
from pathlib import Path

from sim_bridge.datasets.derive import last_sentence
from sim_bridge.datasets.loading import load_dataset
from sim_bridge.datasets.selection import Selection
from sim_bridge.training.goals.examples import GoalExamples
from sim_bridge.training.task_mix import TaskMix
from sim_bridge.training.training_data import TrainingData
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.policies.tokenizer import content_words

_NEAR = 2.0  # metres from a route's end
_FIRST_CLAUSE = re.compile(r"^((?:go|walk|move|head) (?:in)?to .+?)(?: and | with |,)", re.I)
_SHORTENED, _ON_A_ROADMAP, _BY_CAMERA = 0.25, 0.3, 0.2
_FROM_CAPTIONS, _LEAST_VIEWS = 40, 3  # requests in a building; views that show their word

Request = tuple[str, str, str, frozenset[str]]
"""A building, a start, the text and the right places."""


def matterport_examples(data: TrainingData, mix: TaskMix, root: Path, seed: int) -> GoalExamples:
    """Return the examples. The held-out ones are REVERIE's own, on the graph."""
    examples, rng = GoalExamples(mix.world, mix.dataset.graphs), random.Random(seed)
    reverie, requests = load_dataset(Selection("reverie", "train", str(root))), []
    for task in (each for each in reverie.tasks if each.building in data.dataset.graphs):
        text, goals = task.instruction.text, reverie.references[task.id].target_places
        if not (goals := goals.intersection(data.dataset.graphs[task.building].positions)):
            continue
        if task.building in data.held_out_buildings:
            examples.held_out.append(examples.make(task.building, task.start, text, goals))
            continue
        requests.append((task.building, task.start, text, goals))
        if (clause := _FIRST_CLAUSE.match(text)) and rng.random() < _SHORTENED:
            requests.append((task.building, task.start, clause[1], goals))
    requests += _route_ends(data)
    for building in sorted({each[0] for each in requests}):
        requests += _from_captions(examples, building, rng)
    for request in requests:
        examples.training.append(examples.make(*request))
        if rng.random() < _ON_A_ROADMAP and (moved := mix.goal_on_floor(*request)):
            examples.training.append(examples.make(*moved))
        if rng.random() < _BY_CAMERA:
            examples.training.append(mix.by_camera(examples.make(*request)))
    return examples


def _route_ends(data: TrainingData) -> Iterator[Request]:
    for task in data.demonstrations:
        if (text := last_sentence(task.instruction.text)) != task.instruction.text.strip():
            yield task.building, task.start, text, _near_the_end(data, task)


def _near_the_end(data: TrainingData, task: Task) -> frozenset[str]:
    graph, end = data.dataset.graphs[task.building], data.dataset.references[task.id].path[-1]
    return frozenset(each for each in graph.positions if graph.distance(end, each) <= _NEAR)


def _from_captions(examples: GoalExamples, building: str, rng: random.Random) -> Iterator[Request]:
    """Ask for a word that some places show and most do not, so that any such word is matched."""
    places, showing = examples.places(building), dict[str, set[str]]()
    for each in places:
        words = [set(content_words(text)) for text in (each.views.captions if each.views else ())]
        for word in set().union(*words):
            if sum(word in own for own in words) >= _LEAST_VIEWS:
                showing.setdefault(word, set()).add(each.place)
    rare = sorted(word for word, found in showing.items() if len(found) <= len(places) / 4)
    for word in rng.sample(rare, min(_FROM_CAPTIONS, len(rare))):
        text = f"{rng.choice(('go to the', 'find the', 'the'))} {word}"
        yield building, rng.choice(places).place, text, frozenset(showing[word])
