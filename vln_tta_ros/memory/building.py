"""A building as the robot knows it: places, ways, what was seen, names and corrections."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.errors import CorruptFileError, InputError
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.core.roadmap import Point, Roadmap
from vln_tta_ros.memory.names import Names
from vln_tta_ros.memory.place_graph import PlaceGraph
from vln_tta_ros.memory.planar import PlanarTransform
from vln_tta_ros.memory.roadmap.observed import with_observations
from vln_tta_ros.memory.sightings.files import sightings_file, sightings_files
from vln_tta_ros.memory.stores import anchors, floor_maps, place_map, place_names, places, roadmaps
from vln_tta_ros.memory.stores.documents import Documents
from vln_tta_ros.memory.stores.place_map import LaserPlaces, Place
from vln_tta_ros.memory.stores.places import PlaceMemory
from vln_tta_ros.memory.stores.roadmaps import StoredRoadmap
from vln_tta_ros.memory.stores.transaction import Store, stored_buildings
from vln_tta_ros.storage import files

if TYPE_CHECKING:  # it imports SciPy
    from vln_tta_ros.perception.lidar.grid import Grid


@dataclass
class Edit:
    """Changes to a building that are stored together, or not at all."""

    names: Names
    documents: dict[Store, bytes] = field(default_factory=dict)
    """New contents for its other files."""
    toured: dict[str, list[Observation]] = field(default_factory=dict)
    """Observations to add as if a tour had made them, by their kind of view features."""
    moved: dict[str, list[Observation]] = field(default_factory=dict)
    """Observations to replace, because the building is on another map."""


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
        return stored_buildings(self.state, [Store.NAMES])

    def known(self) -> list[str]:
        """Return the buildings that have sightings, remembered places or names."""
        # A long name is shortened in the name of its file, so the places' own comes last and wins.
        seen = [unquote(path.stem) for path in sightings_files(self.state)]
        found = [*seen, *self.with_names(), *self.place_counts()]
        return sorted({files.safe_name(name): name for name in found}.values())


class Building:
    """Reads and changes all that is stored of one building. Other processes may do so too."""

    def __init__(self, state: Path, name: str, graph: PlaceGraph) -> None:
        self.name = name
        self.graph = graph
        self.state = state
        self._memory = graph.memory
        self._documents = Documents(state, name)

    def file(self, store: Store) -> Path:
        """Return the path of one of its files, with any interrupted edit settled."""
        return self._documents.path(store)

    @property
    def damaged_files(self) -> Mapping[Store, str]:
        """The files that were damaged when they were last read, and what that has cost."""
        return dict(self._documents.damaged)

    def locked(self) -> AbstractContextManager[None]:
        """Keep the other writers of the state folder out. `edit` does so by itself."""
        return self._documents.transaction.locked()

    def replace_file(self, store: Store, data: bytes | None) -> None:
        """Replace one file, or with None set it aside. The caller holds the lock."""
        if data is None:
            files.keep_aside(self.file(store))
            self.file(store).unlink()
        else:
            self._documents.commit({store: data})

    @contextmanager
    def edit(self) -> Iterator[Edit]:
        """Collect changes, and store them in one transaction unless the block raises."""
        with self.locked():
            edit = Edit(self.names())
            before = place_names.encode_names(edit.names)
            yield edit
            after = place_names.encode_names(edit.names)
            if after != before or Store.NAMES in self._documents.damaged:
                edit.documents[Store.NAMES] = after
            self._documents.commit(edit.documents, edit.toured, edit.moved)

    def is_empty(self) -> bool:
        """Return whether nothing is stored that a change of the map's frame would misplace."""
        sightings = sightings_file(self.state, self.name)
        has_places = self.encoders() or self.file(Store.LASER_PLACES).exists()
        return not has_places and not sightings.exists() and self.names() == Names()

    def revision(self) -> str:
        """Return a text that changes whenever the remembered places or the names do."""
        self.graph.refresh()
        known = self._memory.known(self.name)
        names = self.file(Store.NAMES)
        checksum = files.checksum([names]) if names.exists() else ""
        return f"{self.name}/{len(known)}/{max(known.values(), default=0)}/{checksum}"

    def names(self) -> Names:
        """Return the names and the corrections. Change them through `edit`."""
        names = self._documents.read(Store.NAMES, place_names.read_names)
        return names or place_names.salvage_names(self.file(Store.NAMES))

    def anchor(self) -> PlanarTransform:
        """Return the transform from the building's first map to its present one."""
        anchor = self._documents.read(Store.ANCHOR, anchors.read_anchor)
        if anchor is None and Store.ANCHOR in self._documents.damaged:
            raise CorruptFileError(
                f"{self.file(Store.ANCHOR)}: damaged, and its spare too. "
                "Run 'vln-tta places restore'; or remove it, and the building's sightings."
            )
        return anchor or PlanarTransform()

    def floor_map(self) -> "Grid | None":
        """Return the map that the building's positions belong to, if one is kept."""
        return self._documents.read(Store.FLOOR_MAP, floor_maps.read_floor_map)

    def map_revision(self) -> object:
        """Return a value that changes whenever the kept map or the anchor does."""
        return [files.stamp(self.file(store)) for store in (Store.FLOOR_MAP, Store.ANCHOR)]

    def note_refusal(self, reason: str) -> None:
        """Note why the pilot's map is not the building's, or with '' that it is."""
        with suppress(OSError):  # the pilot refuses to move all the same
            if reason:
                self._refusal_file.parent.mkdir(exist_ok=True)
                files.write_atomically(self._refusal_file, reason.encode())
            else:
                self._refusal_file.unlink()

    def check_on_its_map(self) -> None:
        """Raise `InputError` if the pilot is on another map, whose poses mean nothing here."""
        with suppress(FileNotFoundError):
            raise InputError(self._refusal_file.read_text(errors="replace"))

    @property
    def _refusal_file(self) -> Path:
        return self.file(Store.FLOOR_MAP).with_suffix(".refused")

    def stored_roadmap(self) -> StoredRoadmap | None:
        """Return the roadmap's file. One that is lost is made again from the remembered places."""
        stored = self._documents.read(Store.ROADMAP, roadmaps.read_stored_roadmap)
        if stored is None and Store.ROADMAP in self._documents.damaged:
            return self._remembered_roadmap()
        return stored

    def roadmap(self, frame: str = "") -> tuple[Roadmap, str] | None:
        """Return the stored roadmap, and the checksum of the map that it belongs to."""
        stored = self.stored_roadmap()
        if stored is None:
            return None
        self._check_frame(Store.ROADMAP, stored.frame, frame)
        return stored.roadmap, stored.map_checksum

    def save_roadmap(self, roadmap: Roadmap, frame: str, map_checksum: str) -> None:
        """Replace the stored roadmap."""
        with self.locked():
            self.replace_file(Store.ROADMAP, roadmaps.encode_roadmap(roadmap, frame, map_checksum))

    def stored_laser_places(self) -> LaserPlaces | None:
        """Return the laser places' file. One that is lost is made again as the roadmap's is."""
        stored = self._documents.read(Store.LASER_PLACES, place_map.read_places)
        is_lost = stored is None and Store.LASER_PLACES in self._documents.damaged
        remembered = self._remembered_roadmap() if is_lost else None
        if remembered is None:
            return stored
        graph = remembered.roadmap
        found = {name: Place(*at, graph.neighbours[name]) for name, at in graph.places.items()}
        return LaserPlaces(found, remembered.frame)

    def laser_places(self, frame: str) -> dict[str, Place]:
        """Return the places that a pilot without a map has found."""
        stored = self.stored_laser_places()
        if stored is None:
            return {}
        self._check_frame(Store.LASER_PLACES, stored.frame, frame)
        return stored.places

    def add_laser_places(self, frame: str, changed: dict[str, Place]) -> dict[str, Place]:
        """Store new or changed laser places. Return all, with those of other robots."""
        with self.locked():
            found = self.laser_places(frame) | changed
            if changed:
                self.replace_file(Store.LASER_PLACES, place_map.encode_places(found, frame))
        return found

    def _remembered_roadmap(self) -> StoredRoadmap | None:
        seen = [each for own in self.observations_by_encoder().values() for each in own]
        if not seen:
            return None
        # A candidate has its place's own position, and an observation only the robot's.
        exact = {way.place: way.position[:2] for each in seen for way in each.candidates}
        return StoredRoadmap(with_observations(Roadmap(exact, []), seen), seen[0].frame, "")

    def _check_frame(self, store: Store, stored: str, wanted: str) -> None:
        if stored and wanted and stored != wanted:
            raise InputError(
                f"{self.file(store)}: is in the frame '{stored}', and map_frame is '{wanted}'. "
                "Correct that, or name another building."
            )

    def visited(self) -> list[str]:
        """Return the ids of the remembered places."""
        self.graph.refresh()
        return list(self._memory.known(self.name))

    def observations(self) -> list[Observation]:
        """Return what was last seen at each remembered place."""
        return [self._memory.observation(self.name, place) for place in self.visited()]

    def observations_by_encoder(self) -> dict[str, list[Observation]]:
        """Return the observations of every kind of view features that is stored."""
        return places.read_observations(self.state, self.name)

    def encoders(self) -> list[str]:
        """Return the kinds of view features with which its places are stored."""
        return places.encoders_of(self.state, self.name)

    def positions(self) -> dict[str, Point]:
        """Return the position of each remembered place."""
        return self._memory.positions(self.name)

    def pose_of(self, place: str) -> PlaceMatch:
        """Return the pose of a remembered place, or raise `InputError`."""
        visited = self.visited()
        stored = self.stored_roadmap() if place not in visited else None
        if (
            stored
            and place in stored.roadmap.places
            and sightings_file(self.state, self.name).exists()
        ):
            return PlaceMatch(place, *stored.roadmap.places[place], 0.0)  # a forward camera saw it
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
