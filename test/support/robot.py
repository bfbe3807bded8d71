"""The simulated robot in the demo's house, with the test in the navigator's place."""

import numpy as np

from sim_bridge.house.splits import generate_split
from sim_bridge.robot.offline import OfflineRobot
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Trial, assignments
from vln_tta_ros.core import options
from vln_tta_ros.core.decision import BodyRequest, Decision, Waypoint
from vln_tta_ros.core.transforms import planar
from vln_tta_ros.pilot.pilot import Pilot
from vln_tta_ros.pilot.robot import Progress
from vln_tta_ros.pilot.settings import PilotSettings

_DATASET, _HOUSES = generate_split("demo")
ASSIGNMENTS = assignments(_DATASET, _HOUSES.values())
LOOK = BodyRequest("episode", 0)


def go_to(seen, candidate, sequence=1, episode="episode"):
    decision = Decision(candidate.place, (candidate,))
    waypoint = Waypoint(
        decision, candidate.place, seen.pose, seen.frame, (candidate.place,), (1.0,), False, 0
    )
    return BodyRequest(episode, sequence, waypoint)


def farthest(seen):
    return seen.candidates[int(np.argmax([each.distance for each in seen.bearings]))]


class PilotHarness:
    def __init__(self, state, spec=None, assignment=ASSIGNMENTS[0], robot=OfflineRobot, **settings):
        self.spec = spec or RobotSpec(pose_noise=0)
        self.trial = Trial(self.spec)
        self.trial.put(assignment)
        self.base, self.robot = self.trial.base, robot(self.trial.base, self.trial.rig)
        self._values = self.spec.pilot_settings() | {"state_dir": str(state)} | settings
        self.restart()

    def restart(self, **more):
        self.pilot = Pilot(self.robot, options.build(PilotSettings, self._values), **more)

    def look(self):
        return self.pilot.answer(LOOK).observation

    def after(self, seconds, act):
        """Do this once, that far into the next motion."""
        step, when = self.base.step, self.base.time + seconds

        def step_and_act(tick):
            step(tick)
            if self.base.time >= when:
                self.base.step = step
                act()

        self.base.step = step_and_act


class Driver:
    """A person who takes the robot to the end of the route, from its next tick on."""

    def __init__(self, base, assignment):
        x, y, _ = assignment.house.places[assignment.reference[-1]].position
        self._nav_goal = base.drive(planar(x, y, 0))

    def has_arrived(self):
        return self._nav_goal.progress is not Progress.RUNNING
