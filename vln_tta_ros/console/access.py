"""Who may use the console: the checks of host, origin and token."""

import ipaddress
import os
import secrets
import socket
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from vln_tta_ros.console.settings import ConsoleSettings
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.system import is_loopback
from vln_tta_ros.storage import files

TOKEN_FILE = "console.token"
_SHORTEST_TOKEN = 16
_COOKIE_SECONDS = 365 * 24 * 3600
_NO_TOKEN = "This console needs its token. Open the link, or scan the code, that it printed."
_OTHER_HOST = "The console does not go by this host name. Add it to console_names."
_OTHER_ORIGIN = "Only the console's own page may do this."


def read_token(state: Path) -> str:
    """Return the stored token, or a new one. It is kept so that a phone's link stays valid."""
    path = state / TOKEN_FILE
    if not path.exists():
        state.mkdir(parents=True, exist_ok=True)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            file.write(f"{secrets.token_hex(16)}\n")
    token = files.read_text(path).strip()
    if len(token) < _SHORTEST_TOKEN or not (token.isascii() and token.isalnum()):
        raise InputError(
            f"{path}: is not {_SHORTEST_TOKEN} or more letters and digits. "
            "Remove it, and the console makes a new token."
        )
    return token


def access_check(settings: ConsoleSettings, token: str) -> Middleware:
    """Return the middleware that refuses strangers. An empty token is not asked for."""
    machine = socket.gethostname()
    names = [settings.console_host, machine, f"{machine}.local", *settings.console_names.split(",")]
    own_names = {name.strip().lower() for name in names}

    def is_own_host(host: str) -> bool:
        # Another site can point a name of its own at this computer, but not an address.
        return is_loopback(host) or (bool(token) and (_is_address(host) or host in own_names))

    def is_token(given: str) -> bool:
        return secrets.compare_digest(given.encode(errors="replace"), token.encode())

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        if not is_own_host(_host_name(request)):
            raise web.HTTPForbidden(text=_OTHER_HOST)
        own_origin = f"{request.scheme}://{request.host}"
        acts = request.method != "GET" or "Upgrade" in request.headers
        if request.headers.get("Origin", "" if acts else own_origin) != own_origin:
            raise web.HTTPForbidden(text=_OTHER_ORIGIN)
        cookie = f"vln_tta_token_{request.url.port}"  # a computer's ports share their cookies
        if token and not acts and is_token(request.query.get("token", "")):
            # The redirect takes the token out of the address bar.
            response = web.Response(status=303, headers={"Location": "/"})
            response.set_cookie(
                cookie,
                token,
                max_age=_COOKIE_SECONDS,
                httponly=True,
                samesite="Lax",
                secure=request.secure,
            )
            return response
        if token and not is_token(request.cookies.get(cookie, "")):
            raise web.HTTPUnauthorized(text=_NO_TOKEN)
        return await handler(request)

    return check


def _host_name(request: web.Request) -> str:
    try:
        return request.url.host or "?"
    except ValueError as error:
        raise web.HTTPBadRequest(text="The Host header is malformed.") from error


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True
