"""The console's web server."""

import asyncio
import ssl
import threading
from collections.abc import Callable
from pathlib import Path

import jinja2
from aiohttp import WSCloseCode, web
from aiohttp.typedefs import Handler

from vln_tta_ros.console.access import access_check
from vln_tta_ros.console.connection import Connection, RateLimit
from vln_tta_ros.console.robot import Robot
from vln_tta_ros.console.settings import ConsoleSettings
from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError, RunError, VlnTtaError

_FOLDER = Path(__file__).parent
_REFRESH_SECONDS, _PING_SECONDS, _POLL_SECONDS = 1.0, 10.0, 0.25
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class ConsoleServer:
    """Serves the page, its pictures, its sockets and Stop."""

    def __init__(self, robot: Robot, settings: ConsoleSettings, token: str, title: str) -> None:
        self._robot, self._settings, self._rate = robot, settings, RateLimit()
        self._sockets: set[web.WebSocketResponse] = set()
        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(_FOLDER / "templates"), autoescape=True
        )
        self._page = templates.get_template("index.html").render(title=title, limits=limits)
        self._app = app = web.Application(
            middlewares=[access_check(settings, token)], client_max_size=limits.CONSOLE_BYTES
        )
        app.router.add_get("/", self._on_page)
        app.router.add_get("/socket", self._on_socket)
        app.router.add_get("/pictures/{name}", self._on_picture)
        app.router.add_post("/stop", self._on_stop)
        # One by one, as a static route would not follow the links of colcon's --symlink-install.
        for path in (_FOLDER / "static").iterdir():
            app.router.add_get(f"/static/{path.name}", _file_handler(path))
        app.on_response_prepare.append(_add_headers)
        app.on_shutdown.append(self._close_sockets)

    def run(self, stopping: threading.Event, on_listening: Callable[[int], None]) -> None:
        """Serve until `stopping` is set. `on_listening` gets the port."""
        asyncio.run(self._run(stopping, on_listening))

    async def _run(self, stopping: threading.Event, on_listening: Callable[[int], None]) -> None:
        host, port = self._settings.console_host, self._settings.console_port
        tls = _tls(self._settings)
        # The access log would hold the token.
        runner = web.AppRunner(self._app, access_log=None, shutdown_timeout=1.0)
        await runner.setup()
        refreshing = asyncio.create_task(self._refresh())
        try:
            try:
                await web.TCPSite(runner, host, port, ssl_context=tls).start()
            except (OSError, UnicodeError) as error:
                raise RunError(
                    f"The console cannot listen on {host}, port {port}: {error}. "
                    "Choose another host or port."
                ) from error
            on_listening(runner.addresses[0][1])
            while not stopping.is_set() and not refreshing.done():
                await asyncio.sleep(_POLL_SECONDS)
            if refreshing.done():
                refreshing.result()
        finally:
            refreshing.cancel()
            await runner.cleanup()

    async def _refresh(self) -> None:
        while True:
            if self._sockets:
                await self._robot.refresh()
            await asyncio.sleep(_REFRESH_SECONDS if self._sockets else _POLL_SECONDS)

    async def _on_page(self, request: web.Request) -> web.Response:
        return web.Response(text=self._page, content_type="text/html")

    async def _on_socket(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(
            heartbeat=_PING_SECONDS, max_msg_size=limits.CONSOLE_BYTES, compress=False
        )
        await socket.prepare(request)
        if len(self._sockets) >= limits.CONSOLE_PAGES:
            reason = f"{limits.CONSOLE_PAGES} pages are open already. Close one."
            await socket.close(code=WSCloseCode.TRY_AGAIN_LATER, message=reason.encode())
            return socket
        self._sockets.add(socket)
        try:
            await Connection(socket, self._robot, self._rate).serve()
        finally:
            self._sockets.discard(socket)
        return socket

    async def _on_picture(self, request: web.Request) -> web.Response:
        found = await asyncio.to_thread(self._robot.picture, request.match_info["name"])
        if found is None:
            raise web.HTTPNotFound()
        return web.Response(body=found[0], content_type=found[1])

    async def _on_stop(self, request: web.Request) -> web.Response:
        """Stop without a socket, and so without any limit."""
        try:
            return web.json_response(await self._robot.carry_out({"do": "stop"}))
        except VlnTtaError as error:
            return web.json_response({"error": str(error)})

    async def _close_sockets(self, app: web.Application) -> None:
        closing = (each.close(code=WSCloseCode.GOING_AWAY) for each in list(self._sockets))
        await asyncio.gather(*closing)


def _file_handler(path: Path) -> Handler:
    async def send(request: web.Request) -> web.FileResponse:
        return web.FileResponse(path)

    return send


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


def _tls(settings: ConsoleSettings) -> ssl.SSLContext | None:
    if not settings.console_certificate:
        return None
    given = filter(None, (settings.console_certificate, settings.console_key))
    certificate, *key = paths = [str(Path(each).expanduser()) for each in given]
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key[0] if key else None, password="")
    except OSError as error:
        raise InputError(
            f"{' and '.join(paths)}: cannot be used for TLS ({error.strerror}). "
            "Give a PEM certificate and its key, without a password."
        ) from error
    return context
