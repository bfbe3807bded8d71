"""Timing the console's Stop button, and the console's load with nobody watching."""

import statistics
import threading
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, ViewportSize
from sensor_msgs.msg import CompressedImage

from sim_bridge.nodes.node_processes import NodeProcesses
from sim_bridge.nodes.robot_stack import RobotStack
from sim_bridge.robot.floor import RADIUS
from sim_bridge.robot.rig import RobotSpec
from vln_tta_ros import msg
from vln_tta_ros.bench.browser import headless_browser, launched, lower_priority
from vln_tta_ros.bench.grid import RandomViewSource
from vln_tta_ros.bench.speed.processes import cpu_shares
from vln_tta_ros.console.address import running_consoles
from vln_tta_ros.console.pages import SILENT_SECONDS
from vln_tta_ros.console.pairing import Pairing
from vln_tta_ros.console.settings import ConsoleSettings
from vln_tta_ros.core import transforms
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.observation import Candidate, Observation, Pose
from vln_tta_ros.core.roadmap import Roadmap
from vln_tta_ros.memory.building import Buildings
from vln_tta_ros.memory.stores.places import PlaceMemory
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.process import every
from vln_tta_ros.nodes.common.roadmap_messages import read_roadmap_message
from vln_tta_ros.perception.camera.images import encode_jpeg
from vln_tta_ros.perception.lidar.grid import LETHAL, Grid
from vln_tta_ros.pilot.robot import Progress
from vln_tta_ros.policies.config import DEMO_POLICY
from vln_tta_ros.policies.folder import load_policy

_PAGES, _HALL_METRES, _RESOLUTION = 5, 90, 0.1
_PATIENCE, _IDLE_SECONDS, _DRIVE_SECONDS = 120, 20, 2.1
_FAR = PlaceMatch("", 5.0, 5.0, 0.0, name="far corner")
_PHONE = ViewportSize(width=412, height=780)
_ANSWER_SECONDS = 1.0
_PICTURES_IN_AN_ANSWER = 4
_PICTURE_SHAPE = 240, 320, 3
_TAKE_NOTES = """window.pictures = 0;
new PerformanceObserver((loaded) => {
    window.pictures += loaded.getEntries().filter(({name}) => name.includes("/pictures/")).length;
}).observe({type: "resource"});
addEventListener("click", (event) => {
    window.clickedAt = (performance.timeOrigin + event.timeStamp) / 1000;
}, true)"""


class _PictureStream:
    """While it is on, publishes answers with pictures that no browser has had yet."""

    def __init__(self, processes: NodeProcesses) -> None:
        self.is_on = False
        self._replies = topics.REPLY.publisher(processes.node)
        self._random = np.random.default_rng(0)
        every(processes.node, _ANSWER_SECONDS, self._publish)

    def _publish(self) -> None:
        if self.is_on:
            choices = [self._sighting() for _ in range(_PICTURES_IN_AN_ANSWER)]
            self._replies.publish(msg.Reply(text="where is it?", kind="question", choices=choices))

    def _sighting(self) -> msg.PlaceMatch:
        noise = self._random.integers(0, 256, _PICTURE_SHAPE, np.uint8)
        picture = CompressedImage(format="jpeg", data=encode_jpeg(noise))
        return msg.PlaceMatch(is_sighting=True, picture=picture)


def time_console(count: int, scratch: Path) -> dict[str, float]:
    """Click Stop `count` times in one of five open pages, while the robot crosses a large hall.

    Meanwhile each page shows the camera, and loads the pictures of a new answer every second.
    The four onlookers run at a low priority, as real ones would not draw on the robot's computer.
    """
    state, log = scratch / "state", scratch / "nodes.log"
    with Buildings(state)[RobotStack.MAP_BUILDING].edit() as edit:
        edit.names.give({_FAR.name: _FAR})
    with (
        NodeProcesses(scratch, log) as processes,
        headless_browser() as operator,
        launched(operator.browser_type) as onlookers,
    ):
        values = {"adapt": "auto", "state_dir": str(state)}
        stack = RobotStack(processes, RobotSpec(has_map=True), values, _hall(), speed=1.0)
        roadmaps: list[Roadmap | None] = []
        topics.ROADMAP.subscribe(processes.node, lambda m: roadmaps.append(read_roadmap_message(m)))
        processes.start(["console"], {"console_port": 0, "state_dir": str(state)})
        stream = _PictureStream(processes)
        folder = ConsoleSettings(state_dir=str(state)).folder
        stack.client.wait(lambda: running_consoles(folder), _PATIENCE)
        link = f"{running_consoles(folder)[0].urls[0]}#token={Pairing(folder).new_token()}"
        browsers = [operator, *[onlookers] * (_PAGES - 1)]
        pages = [browser.new_context(viewport=_PHONE).new_page() for browser in browsers]
        for page in pages:
            page.set_default_timeout(1000 * _PATIENCE)
            page.add_init_script(_TAKE_NOTES)
            page.goto(link)
        _stop_once(stack, pages[0], stream)  # the roadmap comes with the first episode
        assert roadmaps[-1] is not None
        places = _remember(roadmaps[-1], state)
        for page in pages:
            page.get_by_text(f"{places} places remembered").wait_for()
            page.get_by_role("tab", name="Camera").click()
            page.get_by_alt_text("The robot's camera").wait_for()
        lower_priority(onlookers)
        stops = [_stop_once(stack, pages[0], stream) for _ in range(count)]
        pictures = sum(page.evaluate("window.pictures") for page in pages)
        for page in pages:
            page.context.close()
        time.sleep(SILENT_SECONDS + 1)  # until the console takes the pages for closed
        console = processes.children["console"].pid
        [idle_share] = cpu_shares([console], lambda: time.sleep(_IDLE_SECONDS))
    return {
        "browsers": _PAGES,
        "places": places,
        "pictures_loaded": pictures,
        "stops": count,
        "stop_median_ms": statistics.median(stops),
        "stop_worst_ms": max(stops),
        "idle_share": idle_share,
    }


def _stop_once(stack: RobotStack, page: Page, stream: _PictureStream) -> float:
    """Set off, click Stop, and return the milliseconds until Nav2 is asked to cancel."""
    heard, heard_at, base = threading.Event(), list[float](), stack.trial.base

    def on_cancel() -> None:
        heard_at.append(time.time())  # the browser's clock too
        stream.is_on = False
        heard.set()

    stack.robot.nav2.on_cancel = on_cancel
    page.get_by_label("Request").fill(f"go to the {_FAR.name}")
    page.get_by_label("Request").press("Enter")
    stack.client.wait(lambda: base.nav_goal.progress is Progress.RUNNING, _PATIENCE)
    stream.is_on = True
    time.sleep(_DRIVE_SECONDS)
    page.get_by_role("button", name="Stop", exact=True).click()
    if not heard.wait(_PATIENCE):
        raise RunError("Nav2's goal was never cancelled.")
    clicked_at: float = page.evaluate("window.clickedAt")
    page.get_by_text("The robot stands still.").first.wait_for()
    stack.client.wait(lambda: base.nav_goal.progress is not Progress.RUNNING, _PATIENCE)
    return 1000 * (heard_at[0] - clicked_at)


def _hall() -> Grid:
    side = round(_HALL_METRES / _RESOLUTION)
    cells = np.pad(
        np.zeros((side, side), np.int8), round(RADIUS / _RESOLUTION), constant_values=LETHAL
    )
    return Grid("map", transforms.planar(0, 0, 0), _RESOLUTION, cells)


def _remember(roadmap: Roadmap, state: Path) -> int:
    """Store every place of the roadmap with random views, as if it had been toured."""
    policy, building = load_policy(DEMO_POLICY), RobotStack.MAP_BUILDING
    views, at = RandomViewSource(policy), {name: (*xy, 0.0) for name, xy in roadmap.places.items()}
    observations = [
        Observation(
            building,
            name,
            Pose(position),
            tuple(Candidate(other, at[other]) for other in roadmap.neighbours[name]),
            views.look(building, name, 0.0),
        )
        for name, position in at.items()
    ]
    PlaceMemory(state, policy.config.view_encoder).store(observations)
    return len(observations)
