"""A robot in the real Coda office: its panorama as the camera, and a scan cast from its map."""

import math

import cv2
import numpy as np

from support import load
from vln_tta_ros.core.transforms import planar
from vln_tta_ros.perception.lidar.grid import Grid
from vln_tta_ros.perception.lidar.ranges import Surroundings
from vln_tta_ros.storage.connectivity import read_survey
from vln_tta_ros.storage.files import read_yaml_mapping


class CodaOffice:
    """The map, and the start and the first instruction of the office's first route."""

    def __init__(self, folder):
        about = read_yaml_mapping(folder / "coda.yaml")
        dark = 1 - cv2.imread(str(folder / about["image"]), cv2.IMREAD_GRAYSCALE)[::-1] / 255
        cells = np.select(
            [dark > about["occupied_thresh"], dark < about["free_thresh"]], [100, 0], -1
        )
        self.map = Grid("map", planar(*about["origin"]), about["resolution"], cells.astype(np.int8))
        self.jpeg = (folder / "coda_panorama.jpg").read_bytes()
        task = load(folder / "R2R_coda.json")[0]
        positions = read_survey(folder / "yZVvKaJZghh_connectivity.json").positions
        self.start, self.yaw = positions[task["path"][0]][:2], math.pi / 2 - task["heading"]
        self.instruction = task["instructions"][0]

    def ranges(self):
        """Beams all round the start, from straight ahead, anticlockwise."""
        return Surroundings.from_grid(self.map, planar(*self.start, self.yaw), np.zeros(2)).ranges

    def is_drivable(self, goal):
        turns = np.linspace(0, math.tau, 32)
        footprint = 0.2 * np.stack([np.cos(turns), np.sin(turns)], 1)
        return (self.map.at(np.linspace(self.start, goal, 60)[:, None] + footprint) == 0).all()
