"""The console's real server, with a robot whose state and answers the test sets."""

import asyncio
import io
import itertools
import queue
import threading
import time

from PIL import Image, ImageDraw

from vln_tta_ros.console.pairing import Pairing
from vln_tta_ros.console.pictures import Pictures
from vln_tta_ros.console.server import ConsoleServer
from vln_tta_ros.console.settings import ConsoleSettings

ROOMS = {"kitchen": (3, 8), "living room": (9, 8), "office": (3, 2.5), "bedroom": (9, 2.5)}
_IDS = itertools.count(1)


def jpeg(colour, size=(320, 240)):
    image, file = Image.new("RGB", size, "#d9d2c5"), io.BytesIO()
    ImageDraw.Draw(image).ellipse((100, 60, 220, 180), colour)
    image.save(file, "JPEG")
    return file.getvalue()


def match(at, name="", place="", **fields):
    plain = {"score": 1, "is_sighting": False, "seen": 0, "picture": ""}
    return {"at": at, "name": name, "place": place} | plain | fields


def request(text, kind="goal", steps=(), step=0):
    return dict(id=next(_IDS), text=text, kind=kind, meaning=text, steps=steps, step=step)


def reply(text, outcome, **fields):
    empty = dict(message="", choices=[], unknown_words=[], picture="", steps=[], step=0)
    own = dict(id=next(_IDS), text=text, outcome=outcome, kind="goal", confidence=0.99)
    return empty | own | fields


def errand(name, text):
    route = [(1, 1), (5, 5)]
    return dict(id=name, text=text, outcome="done", time=1.8e9, route=route, verdict=None)


def _floor():
    image, file = Image.new("RGBA", (120, 110), (128, 128, 128, 28)), io.BytesIO()
    pen = ImageDraw.Draw(image)
    for corners in ((0, 0, 119, 109), (60, 0, 60, 40), (60, 70, 60, 109), (0, 55, 40, 55)):
        pen.rectangle(corners, outline="grey")
    image.save(file, "PNG")
    return file.getvalue()


class FakeRobot:
    """It stands in a toured flat of 12 by 11 m, and notes the commands that it gets."""

    def __init__(self):
        self.pictures, self.commands = Pictures(), []
        self.answers = {}
        """By the kind of command, a function of the command. It runs on a thread of its own."""
        self.open_tabs = set
        well = {"level": "ok", "message": "Idle.", "values": {"weights_version": "0"}}
        self._state = dict.fromkeys(("request", "reply", "tour", "notice", "roadmap"))
        self.set(
            health=dict.fromkeys(("navigator", "pilot", "watchdog", "adapter"), well),
            map=dict(version=1, origin=(0, 0), yaw=0, resolution=0.1, corners=[(0, 0), (12, 11)]),
            places=[
                (f"{x}/{y}", x + 0.5, y + 0.5) for x in range(1, 12, 2) for y in range(0, 11, 2)
            ],
            names=[match((1.5, 5), "Sam's desk"), match((10.5, 5.5), "Café corner")],
            rooms=[match(at, name) for name, at in ROOMS.items()],
            pose={"at": (6, 5.5), "yaw": 0},
            pilot="idle",
            route=[],
            track=[],
            errands=[],
            camera={"version": 1},
        )

    def set(self, **sections):
        self._state = self._state | sections

    def sightings(self, *colours):
        """Return a match with a picture for each colour, one in each room."""
        seen = {"is_sighting": True, "seen": time.time() - 400}
        return [
            match((x + 1, y + 1), "", colour, score=0.9 - 0.2 * rank, picture=picture, **seen)
            for rank, (colour, (x, y)) in enumerate(zip(colours, ROOMS.values(), strict=False))
            for picture in [self.pictures.add(jpeg(colour))]
        ]

    def state(self):
        return self._state

    def names(self):
        return [each["name"] for each in self._state["names"]]

    async def keep_fresh(self, open_tabs):
        self.open_tabs = open_tabs
        await asyncio.Event().wait()

    def picture(self, name):
        own = {"map": (_floor(), "image/png"), "camera": (jpeg("green"), "image/jpeg")}
        return own.get(name) or self.pictures.get(name)

    async def carry_out(self, command):
        self.commands.append(command)
        answer = self.answers.get(command["do"], lambda command: None)
        return await asyncio.to_thread(answer, command) or {}


class FakeConsole:
    """Serves a `FakeRobot` on a thread, within a `with` statement."""

    def __init__(self, state, **settings):
        self.settings = ConsoleSettings(**{"console_port": 0, "state_dir": str(state)} | settings)
        self.robot, self.state = FakeRobot(), state
        self.pairing = Pairing(self.settings.folder)

    def __enter__(self):
        self._stopping, addresses = threading.Event(), queue.Queue()
        server = ConsoleServer(self.robot, self.settings, "Robot")
        self._thread = threading.Thread(target=server.run, args=(self._stopping, addresses.put))
        self._thread.start()
        self.address = addresses.get(timeout=60)
        self.url = self.address.urls[0]
        self.token = self.pairing.new_token()
        self.link = f"{self.url}#token={self.token}"
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._thread.join()
