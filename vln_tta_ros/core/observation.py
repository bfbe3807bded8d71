"""The observation of a body at one place."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core import geometry, limits
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.geometry import VIEW_COUNT, Bearing, Position
from vln_tta_ros.core.key_frame import KeyFrame

STOP = "STOP"
"""The stop action. Every other action is a place id, so no place may have this name."""

PRECOMPUTED = "precomputed"
"""The name of the view encoder when nobody knows which one made the features."""

Pixels = NDArray[np.uint8]
"""An RGB image: rows, columns, 3."""

_ANGLE_DIGITS = 9


@dataclass(frozen=True)
class Pose:
    """A position in metres, with a heading and an elevation in radians (see `core.geometry`)."""

    position: Position
    heading: float = 0.0
    elevation: float = 0.0

    def __post_init__(self) -> None:
        # Rounded angles survive the trip through a quaternion bit for bit, so a policy
        # decides the same over topics, from the journal and in one process.
        heading = round(self.heading % math.tau, _ANGLE_DIGITS)
        if heading == round(math.tau, _ANGLE_DIGITS):
            heading = 0.0
        object.__setattr__(self, "heading", heading)
        object.__setattr__(self, "elevation", round(self.elevation, _ANGLE_DIGITS) + 0.0)

    @property
    def yaw(self) -> float:
        """The heading as a ROS yaw."""
        return geometry.wrap(math.pi / 2 - self.heading)


@dataclass(frozen=True)
class Candidate:
    """A place that the body can move to."""

    place: str
    position: Position
    between_places: bool = False
    """True for a pose at the end of a route that is no place of the body's."""


@dataclass(frozen=True, eq=False)
class ViewFeatures:
    """The features of the 36 views: vectors of [36, width], or 36 captions."""

    encoder: str
    vectors: NDArray[np.float32] | None = None
    captions: tuple[str, ...] = ()
    embeddings: NDArray[np.float16] | None = None
    """Image-text vectors of [36, width], for searching by words. No policy reads them."""

    def reordered(self, views: list[int]) -> "ViewFeatures":
        embeddings = None if self.embeddings is None else self.embeddings[views]
        if self.vectors is None:
            captions = tuple(self.captions[view] for view in views)
            return ViewFeatures(self.encoder, None, captions, embeddings)
        return ViewFeatures(self.encoder, self.vectors[views], (), embeddings)

    def check(self) -> None:
        count = len(self.captions if self.vectors is None else self.vectors)
        if count != VIEW_COUNT:
            raise InputError(f"The view features cover {count} views. Give all {VIEW_COUNT}.")
        if self.vectors is not None and not np.isfinite(self.vectors).all():
            raise InputError("The view features hold NaN or infinity. Extract them again.")


@dataclass(frozen=True, eq=False)
class SeenObject:
    """An object that a policy may name. A policy reads either its label or its vector."""

    id: str
    heading: float
    elevation: float
    box: tuple[float, float, float, float]
    """x, y, width and height, in pixels of a 640 x 480 view."""
    label: str = ""
    vector: NDArray[np.float32] | None = None


@dataclass(frozen=True, eq=False)
class Observation:
    """A place, its candidate next places, and a panorama or its view features.

    The panorama is equirectangular, and its centre column looks along `pose.heading`.
    """

    building: str
    place: str
    pose: Pose
    candidates: tuple[Candidate, ...]
    views: ViewFeatures | None = None
    panorama: Pixels | None = None
    frame: str = "map"
    objects: tuple[SeenObject, ...] = ()
    between_places: bool = False
    """True if the body stands at no place. No way leads back there, so it is not remembered."""
    key_frames: tuple[KeyFrame, ...] = ()
    """The same pictures, placed on the map. A glance has only these."""

    @cached_property
    def bearings(self) -> tuple[Bearing, ...]:
        """The world direction and the distance of each candidate."""
        return tuple(geometry.bearing(self.pose.position, c.position) for c in self.candidates)

    @cached_property
    def candidate_views(self) -> tuple[int, ...]:
        return tuple(geometry.nearest_view(b.heading, b.elevation) for b in self.bearings)

    def check(self) -> None:
        """Refuse geometry and ids that no policy can use."""
        limits.check(len(self.candidates), limits.CANDIDATES, "candidates", "Offer the nearest.")
        limits.check(len(self.objects), limits.OBJECTS, "objects", "Offer the nearest.")
        places = [self.place, *(candidate.place for candidate in self.candidates)]
        if len(set(places)) < len(places) or not all(places) or STOP in places:
            raise InputError(
                f"The observation's place and candidates are {places}. "
                f"Give each an id of its own, neither empty nor '{STOP}'."
            )
        numbers = [*self.pose.position, self.pose.heading, self.pose.elevation]
        numbers += [value for candidate in self.candidates for value in candidate.position]
        if not all(map(math.isfinite, numbers)):
            raise InputError(
                f"The pose or a candidate at '{self.place}' is NaN or infinite. "
                "Check the body's localisation."
            )
        for frame in self.key_frames:
            frame.check()
        for each in self.objects:
            finite = each.vector is None or np.isfinite(each.vector).all()
            if not finite or not math.isfinite(sum(each.box) + each.heading + each.elevation):
                raise InputError(f"Object '{each.id}' holds NaN or infinity. Check its source.")
