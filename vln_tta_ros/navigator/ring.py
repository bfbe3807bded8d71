"""Candidates for a navigator that has a panorama and no body."""

import math

from vln_tta_ros.core.observation import Candidate, Observation, Pixels, Pose
from vln_tta_ros.navigator.settings import NavigatorSettings


def ring_observation(panorama: Pixels, settings: NavigatorSettings) -> Observation:
    """Return an observation with a ring of candidates, whose ids are yaws in degrees.

    The robot is at the origin of its base frame, and faces +x.
    """
    count, distance = settings.ring_headings, settings.ring_distance
    candidates = tuple(
        Candidate(
            f"yaw_{math.degrees(yaw):.0f}",
            (distance * math.cos(yaw), distance * math.sin(yaw), 0.0),
        )
        for yaw in (math.tau * step / count for step in range(count))
    )
    pose = Pose((0.0, 0.0, 0.0), heading=math.pi / 2)
    return Observation("", "here", pose, candidates, panorama=panorama, frame=settings.base_frame)
