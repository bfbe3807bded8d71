"""All that is stored of a building as one value, which can be moved to another frame."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from vln_tta_ros.core.geometry import VIEW_COLUMNS, VIEW_COUNT, VIEW_STEP, Position, wrap
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.observation import Observation, Pose
from vln_tta_ros.core.roadmap import Point
from vln_tta_ros.memory.building import Building
from vln_tta_ros.memory.names import Names
from vln_tta_ros.memory.planar import PlanarTransform
from vln_tta_ros.memory.stores import anchors, floor_maps, place_map, place_names, roadmaps
from vln_tta_ros.memory.stores.place_map import LaserPlaces, Place
from vln_tta_ros.memory.stores.roadmaps import StoredRoadmap
from vln_tta_ros.memory.stores.transaction import Store

if TYPE_CHECKING:  # it imports SciPy
    from vln_tta_ros.perception.lidar.grid import Grid


@dataclass(frozen=True)
class Contents:
    """A building's files and its remembered places."""

    names: Names
    observations: dict[str, list[Observation]]
    """By their kind of view features."""
    roadmap: StoredRoadmap | None
    laser_places: LaserPlaces | None
    floor_map: "Grid | None"
    anchor: PlanarTransform

    @classmethod
    def of(cls, building: Building, anchor: PlanarTransform | None = None) -> "Contents":
        """Read a building. An `anchor` stands in for its own. Inside `edit`, the parts agree."""
        return cls(
            building.names(),
            building.observations_by_encoder(),
            building.stored_roadmap(),
            building.stored_laser_places(),
            building.floor_map(),
            anchor or building.anchor(),
        )

    def remembered(self) -> set[str]:
        """Return the ids of the remembered places."""
        return {seen.place for own in self.observations.values() for seen in own}

    def graph_places(self) -> dict[str, Point]:
        """Return the places of the roadmap and those of the laser."""
        laser = self.laser_places.places if self.laser_places else {}
        found = {name: (place.x, place.y) for name, place in laser.items()}
        return found | dict(self.roadmap.roadmap.places if self.roadmap else {})

    def documents(self, *stores: Store) -> dict[Store, bytes]:
        """Return the contents of these files, or of all, as far as the building has them."""
        documents = {
            Store.NAMES: place_names.encode_names(self.names),
            Store.ANCHOR: anchors.encode_anchor(self.anchor),
        }
        if self.roadmap:
            documents[Store.ROADMAP] = roadmaps.encode_roadmap(*self.roadmap)
        if self.laser_places:
            documents[Store.LASER_PLACES] = place_map.encode_places(*self.laser_places)
        if self.floor_map:
            documents[Store.FLOOR_MAP] = floor_maps.encode_floor_map(self.floor_map)
        return {store: data for store, data in documents.items() if store in (stores or Store)}

    def moved(self, by: PlanarTransform) -> "Contents":
        """Return the same building in another frame. Its places keep their ids."""
        if by == PlanarTransform():
            return self
        floor_map = self.floor_map
        return Contents(
            _moved_names(self.names, by),
            {
                encoder: [_moved_observation(seen, by) for seen in own]
                for encoder, own in self.observations.items()
            },
            _moved_roadmap(self.roadmap, by) if self.roadmap else None,
            _moved_laser_places(self.laser_places, by) if self.laser_places else None,
            replace(floor_map, origin=by.matrix @ floor_map.origin) if floor_map else None,
            by @ self.anchor,
        )


def _moved_names(names: Names, by: PlanarTransform) -> Names:
    def moved(poses: Mapping[str, PlaceMatch]) -> dict[str, PlaceMatch]:
        found = {}
        for name, pose in poses.items():
            x, y = by.point(pose.x, pose.y)
            found[name] = replace(pose, x=x, y=y, yaw=wrap(pose.yaw + by.yaw))
        return found

    corrections = {
        phrase: [by.point(*point) for point in points]
        for phrase, points in names.corrections.items()
    }
    return Names(moved(names.named), moved(names.noted), corrections)


def _moved_roadmap(stored: StoredRoadmap, by: PlanarTransform) -> StoredRoadmap:
    places = {name: by.point(*at) for name, at in stored.roadmap.places.items()}
    return StoredRoadmap(replace(stored.roadmap, places=places), stored.frame, map_checksum="")


def _moved_laser_places(stored: LaserPlaces, by: PlanarTransform) -> LaserPlaces:
    places = {
        name: Place(*by.point(place.x, place.y), place.neighbours)
        for name, place in stored.places.items()
    }
    return LaserPlaces(places, stored.frame)


def _moved_observation(seen: Observation, by: PlanarTransform) -> Observation:
    """The views are fixed to the world, so they turn by the nearest whole column."""

    def moved(position: Position) -> Position:
        return (*by.point(*position[:2]), position[2])

    assert seen.views is not None, "places are stored with their views"
    columns = round(by.yaw / VIEW_STEP)  # a yaw runs against a heading
    sources = [
        view - view % VIEW_COLUMNS + (view + columns) % VIEW_COLUMNS for view in range(VIEW_COUNT)
    ]
    return replace(
        seen,
        pose=Pose(moved(seen.pose.position)),
        candidates=tuple(replace(each, position=moved(each.position)) for each in seen.candidates),
        views=seen.views.reordered(sources),
        objects=tuple(replace(each, heading=wrap(each.heading - by.yaw)) for each in seen.objects),
    )
