"""The console's web server."""

import asyncio
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import jinja2
from aiohttp import web
from aiohttp.typedefs import Handler

from vln_tta_ros.console.access import Access
from vln_tta_ros.console.address import Address, advertising, urls
from vln_tta_ros.console.certificate import load_tls
from vln_tta_ros.console.pages import Pages
from vln_tta_ros.console.pairing import LINK_MINUTES, Pairing
from vln_tta_ros.console.robot import Robot
from vln_tta_ros.console.settings import ConsoleSettings
from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError, RunError, describe_error

_FOLDER = Path(__file__).parent
_POLL_SECONDS = 0.25
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


class ConsoleServer:
    """Serves the bare page to anyone, and the robot to paired browsers."""

    def __init__(self, robot: Robot, settings: ConsoleSettings, title: str) -> None:
        self._robot = robot
        self._settings = settings
        self._pages = Pages(robot)
        self._access = Access(settings, Pairing(settings.make_folder()))
        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(_FOLDER / "templates"), autoescape=True
        )
        template = templates.get_template("index.html")
        self._html = template.render(title=title, limits=limits, link_minutes=LINK_MINUTES)
        self._app = app = web.Application(
            middlewares=[self._access.refuse_other_sites, _answer_refusals],
            client_max_size=limits.CONSOLE_BYTES,
        )
        app.router.add_get("/", self._on_page)
        app.router.add_get("/pictures/{name}", self._on_picture)
        app.router.add_post("/pair", self._on_pair)
        app.router.add_post("/state", self._on_state)
        app.router.add_post("/command", self._on_command)
        app.router.add_post("/stop", self._on_stop)
        # One by one, as a static route would not follow the links of colcon's --symlink-install.
        for path in (_FOLDER / "static").iterdir():
            app.router.add_get(f"/static/{path.name}", _file_handler(path))
        app.on_response_prepare.append(_add_headers)

    def run(self, stopping: threading.Event, on_listening: Callable[[Address], None]) -> None:
        """Serve until `stopping` is set."""
        asyncio.run(self._run(stopping, on_listening))

    async def _run(
        self, stopping: threading.Event, on_listening: Callable[[Address], None]
    ) -> None:
        runner = web.AppRunner(self._app, access_log=None, shutdown_timeout=1.0)
        await runner.setup()
        refreshing = asyncio.create_task(self._robot.keep_fresh(self._pages.open_tabs))
        try:
            address = await self._listen(runner)
            with advertising(self._settings.folder, address):
                on_listening(address)
                while not stopping.is_set() and not refreshing.done():
                    await asyncio.sleep(_POLL_SECONDS)
            if refreshing.done():
                refreshing.result()
        finally:
            refreshing.cancel()
            await runner.cleanup()

    async def _listen(self, runner: web.AppRunner) -> Address:
        settings = self._settings
        host = settings.console_host
        port = settings.console_port
        tls = load_tls(settings) if settings.serves_tls else None
        try:
            await web.TCPSite(runner, host, port, ssl_context=tls.context if tls else None).start()
        except (OSError, UnicodeError) as error:
            raise RunError(
                f"The console cannot listen on {host}, port {port}: {error}. "
                "Choose another host or port."
            ) from error
        return Address(urls(settings, runner.addresses[0][1]), tls.fingerprint if tls else "")

    async def _on_page(self, request: web.Request) -> web.Response:
        return web.Response(text=self._html, content_type="text/html")

    async def _on_picture(self, request: web.Request) -> web.Response:
        self._access.check(request)
        found = self._robot.picture(request.match_info["name"])
        if found is None:
            raise web.HTTPNotFound()
        return web.Response(body=found[0], content_type=found[1])

    async def _on_pair(self, request: web.Request) -> web.Response:
        body = await _read_body(request, token=str)
        return self._access.pair(request, body["token"])

    async def _on_state(self, request: web.Request) -> web.Response:
        self._access.check(request)
        body = await _read_body(request, page=str, tab=str)
        return web.json_response(self._pages.poll(body["page"], body["tab"]))

    async def _on_command(self, request: web.Request) -> web.Response:
        self._access.check(request)
        body = await _read_body(request, page=str, number=int, command=dict)
        self._pages.take(body["page"], body["number"], body["command"])
        return web.json_response({})

    async def _on_stop(self, request: web.Request) -> web.Response:
        """Stop without any limit, and whatever the body holds."""
        self._access.check(request)
        body: Mapping[str, Any] = {"page": "", "number": 0}
        with suppress(InputError):
            body = await _read_body(request, page=str, number=int)
        return web.json_response(await self._pages.stop(body["page"], body["number"]))


@web.middleware
async def _answer_refusals(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except (InputError, OSError) as error:  # a full disk must not look like a lost connection
        return web.json_response({"error": describe_error(error)})


async def _read_body(request: web.Request, **fields: type) -> Mapping[str, Any]:
    """Return a JSON object with fields of these types, or raise `InputError`."""
    with suppress(ValueError, LookupError, RecursionError):
        body = await request.json()
        if isinstance(body, dict) and all(isinstance(body[k], kind) for k, kind in fields.items()):
            return body
    raise InputError("The console cannot read this message. Reload the page.")


def _file_handler(path: Path) -> Handler:
    async def send(request: web.Request) -> web.FileResponse:
        return web.FileResponse(path)

    return send


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
