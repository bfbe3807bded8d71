"""The agent and the real pilot on the simulated robot in the demo's house, without ROS."""

from sim_bridge.house.goals import house_goals
from sim_bridge.robot.offline import OfflineRobot, PilotBody
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Trial
from support.robot import ASSIGNMENTS
from vln_tta_ros.core.matches import Location, PlaceMatch
from vln_tta_ros.core.transforms import yaw_of
from vln_tta_ros.language.plan import Intent
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.navigator.answers import answer
from vln_tta_ros.navigator.dialogue import parse_with_names
from vln_tta_ros.navigator.errand import Errand

GOALS = {each.words: each for each in house_goals(ASSIGNMENTS[0].house)}
TWICE = next(words for words, each in GOALS.items() if len(each.spots) > 1)


class HouseRobot:
    def __init__(self, state, **values):
        spec = RobotSpec(has_map=True)
        self.state = state
        self.trial = Trial(spec)
        self.trial.put(ASSIGNMENTS[0])
        self.base = self.trial.base
        values = {"state_dir": str(state), **values}
        self.hardware = OfflineRobot(self.base, self.trial.rig, 0.5)
        self.body = PilotBody(self.hardware, spec.pilot_settings() | values)
        self.agent = Agent({"adapt": "recall", "device": "cpu", **values})
        self.building = self.agent.model.buildings["building"]

    @property
    def position(self):
        return self.base.pose[:2, 3].tolist()

    @property
    def yaw(self):
        return yaw_of(self.base.pose)

    @property
    def location(self):
        return Location("building", *self.position, self.yaw)

    def name(self, name, goal):
        """Name the place that fits a goal's words, and return its pose."""
        best = self.say(f"where is the {goal}?").choices[0]
        with self.building.edit() as edit:
            edit.names.give({name: PlaceMatch("", best.x, best.y, 1.0)})
        return best.x, best.y

    def say(self, text, **errand):
        self.base.goals.clear()
        plan = parse_with_names(text, self.state, "building")
        if plan.question:
            return answer(plan.question, self.agent.finder, self.location)
        assert plan.intent is Intent.RUN, plan
        return self.agent.run(plan, self.body, Errand(**errand))
