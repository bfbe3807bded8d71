"""A building as the robot knows it: places, ways, what was seen, names and corrections."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.core.roadmap import Point, Roadmap
from vln_tta_ros.memory.names import Names
from vln_tta_ros.memory.place_graph import PlaceGraph
from vln_tta_ros.memory.planar import PlanarTransform
from vln_tta_ros.memory.stores import anchors, floor_maps, place_map, place_names, places, roadmaps
from vln_tta_ros.memory.stores.place_map import Place
from vln_tta_ros.memory.stores.places import PlaceMemory
from vln_tta_ros.memory.stores.transaction import Store, Transaction
from vln_tta_ros.perception.lidar.grid import Grid
from vln_tta_ros.storage import files


@dataclass
class Edit:
    """Changes to a building that are stored together, or not at all."""

    names: Names
    documents: dict[Store, bytes] = field(default_factory=dict)
    """New contents for the roadmap's or the laser places' file."""
    toured: dict[str, list[Observation]] = field(default_factory=dict)
    """Observations to add as if a tour had made them, by their kind of view features."""


class Buildings:
    """The buildings of one state folder. Use it, and each of them, from one thread."""

    def __init__(self, state: Path, encoder: str = "", robot: str = "") -> None:
        """`encoder` is the kind of view features that `graph` has. Names and ways need none."""
        self.state = state
        self.graph = PlaceGraph(PlaceMemory(state, encoder, robot))

    def __getitem__(self, name: str) -> "Building":
        return Building(self.state, name, self.graph)

    def place_counts(self) -> dict[str, int]:
        """Return the number of remembered places in each building that has any."""
        return places.count_places(self.state)

    def with_names(self) -> list[str]:
        """Return the buildings in which something has been named or noted."""
        return place_names.named_buildings(self.state)

    def known(self) -> list[str]:
        """Return the buildings that have remembered places or names."""
        # A long name is shortened in the name of its file, so the places' own comes last and wins.
        found = [*self.with_names(), *self.place_counts()]
        return sorted({files.safe_name(name): name for name in found}.values())


class Building:
    """Reads and changes all that is stored of one building. Other processes may do so too."""

    def __init__(self, state: Path, name: str, graph: PlaceGraph) -> None:
        self.name = name
        self.graph = graph
        self.state = state
        self._memory = graph.memory
        self._transaction = Transaction(state, name)

    def file(self, store: Store) -> Path:
        """Return the path of one of its files, with any interrupted edit settled."""
        self._transaction.settle()
        return self._transaction.path(store)

    @contextmanager
    def edit(self) -> Iterator[Edit]:
        """Collect changes, and store them in one transaction unless the block raises."""
        with self._transaction.locked():
            edit = Edit(place_names.read_names(self._transaction.path(Store.NAMES)))
            before = place_names.encode_names(edit.names)
            yield edit
            after = place_names.encode_names(edit.names)
            changed = {Store.NAMES: after} if after != before else {}
            self._transaction.commit(edit.documents | changed, edit.toured)

    def revision(self) -> str:
        """Return a text that changes whenever the remembered places or the names do."""
        self.graph.refresh()
        known = self._memory.known(self.name)
        names = self.file(Store.NAMES)
        checksum = files.checksum([names]) if names.exists() else ""
        return f"{self.name}/{len(known)}/{max(known.values(), default=0)}/{checksum}"

    def names(self) -> Names:
        """Return the names and the corrections. Change them through `edit`."""
        return place_names.read_names(self.file(Store.NAMES))

    def anchor(self) -> PlanarTransform:
        """Return the transform from the building's first map to its present one."""
        return anchors.read_anchor(self.file(Store.ANCHOR))

    def floor_map(self) -> Grid | None:
        """Return the map that the building's positions belong to, if one is kept."""
        return floor_maps.read_floor_map(self.file(Store.FLOOR_MAP))

    def roadmap(self, frame: str = "") -> tuple[Roadmap, str] | None:
        """Return the stored roadmap, and the checksum of the map that it belongs to."""
        path = self.file(Store.ROADMAP)
        return roadmaps.read_roadmap(path, frame) if path.exists() else None

    def save_roadmap(self, roadmap: Roadmap, frame: str, map_checksum: str) -> None:
        """Replace the stored roadmap."""
        with self._transaction.locked():
            document = roadmaps.encode_roadmap(roadmap, frame, map_checksum)
            self._transaction.commit({Store.ROADMAP: document})

    def laser_places(self, frame: str) -> dict[str, Place]:
        """Return the places that a pilot without a map has found."""
        return place_map.read_places(self.file(Store.LASER_PLACES), frame)

    def add_laser_places(self, frame: str, changed: dict[str, Place]) -> dict[str, Place]:
        """Store new or changed laser places. Return all, with those of other robots."""
        with self._transaction.locked():
            found = place_map.read_places(self._transaction.path(Store.LASER_PLACES), frame)
            found |= changed
            if changed:
                document = place_map.encode_places(found, frame)
                self._transaction.commit({Store.LASER_PLACES: document})
        return found

    def visited(self) -> list[str]:
        """Return the ids of the remembered places."""
        self.graph.refresh()
        return list(self._memory.known(self.name))

    def observations(self) -> list[Observation]:
        """Return what was last seen at each remembered place."""
        return [self._memory.observation(self.name, place) for place in self.visited()]

    def observations_by_encoder(self) -> dict[str, list[Observation]]:
        """Return the observations of every kind of view features that is stored."""
        return {
            encoder: Buildings(self.state, encoder)[self.name].observations()
            for encoder in self.encoders()
        }

    def encoders(self) -> list[str]:
        """Return the kinds of view features with which its places are stored."""
        return places.encoders_of(self.state, self.name)

    def positions(self) -> dict[str, Point]:
        """Return the position of each remembered place."""
        return self._memory.positions(self.name)

    def pose_of(self, place: str) -> PlaceMatch:
        """Return the pose of a remembered place, or raise `InputError`."""
        visited = self.visited()
        if not visited:
            raise InputError(f"No place of '{self.name}' is remembered. A tour visits them.")
        if place not in visited:
            raise InputError(f"The robot remembers no place '{place}' in '{self.name}'.")
        x, y, _ = self._memory.observation(self.name, place).pose.position
        return PlaceMatch(place, x, y, 0.0)

    def remember(self, episode: Episode) -> None:
        """Store every place where an episode looked around."""
        self._memory.remember(episode)

    def remember_on_tour(self, observations: Sequence[Observation]) -> None:
        """Store what a tour has seen. The adapter then studies it."""
        self._memory.store(observations, on_tour=True)

    def stale(self) -> set[str]:
        """Return the remembered places that a tour should look at again."""
        return self._memory.stale(self.name)

    def mark_stale(self, place_ids: Collection[str]) -> None:
        """Note that a tour should look at these places again."""
        self._memory.mark_stale(self.name, place_ids)
