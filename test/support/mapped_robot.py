"""The pilot on the simulated robot in a drawn flat, with an agent that can send it on a tour."""

from sim_bridge.robot.map_floor import MapFloor
from sim_bridge.robot.offline import OfflineRobot, PilotBody
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Trial
from support import maps
from vln_tta_ros.memory.building import Buildings
from vln_tta_ros.memory.roadmap.free_space import FreeSpace
from vln_tta_ros.memory.roadmap.map_file import read_map
from vln_tta_ros.navigator.agent import Agent


class MappedRobot:
    """The pilot reads `map.yaml`. The true floor, and so the costmap, may differ from it."""

    def __init__(self, folder, floor=None, **settings):
        self.folder, self.state, self.trial = folder, folder / "state", Trial(RobotSpec())
        self.base, self.map = self.trial.base, maps.save_map(folder / "map.yaml", maps.flat())
        self.base.put(self._floor(maps.flat() if floor is None else floor), 2.0, 2.0, 0.0)
        self.values = {"state_dir": str(self.state), "map_file": str(self.map), **settings}
        self.restart()

    def restart(self, **changes):
        self.values |= changes
        robot = OfflineRobot(self.base, self.trial.rig, tick=0.5)
        self.body = PilotBody(robot, RobotSpec().pilot_settings() | self.values)
        values = {"state_dir": str(self.state), "adapt": "recall", "device": "cpu"}
        self.agent = Agent(values, lambda: round(self.base.time * 1e9))

    @property
    def building(self):
        return Buildings(self.state)[self.body.pilot.building]

    def refurnish(self, floor):
        self.base.floor = self._floor(floor)

    def tour(self, *arguments, **options):
        return self.agent.tour(self.body, *arguments, **options)

    def places(self):
        found = self.building.observations_by_encoder().values()
        return {each.place for own in found for each in own}

    def _floor(self, free):
        return MapFloor(FreeSpace(read_map(maps.save_map(self.folder / "true.yaml", free)), 0.22))
