"""Who may use the console: the checks of host, origin and credential."""

import ipaddress
import secrets
import socket
import zlib

from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from vln_tta_ros.console.pairing import Browser, Pairing
from vln_tta_ros.console.settings import ConsoleSettings
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.system import is_loopback

KEY_HEADER = "X-Console-Key"
_COOKIE_SECONDS = 365 * 24 * 3600
_OTHER_HOST = "The console does not go by this host name. Add it to console_names or console_url."
_OTHER_ORIGIN = "Only the console's own page may do this. Behind a proxy, set console_url."
_NOT_PAIRED = "This browser is not paired with the robot."
_EXPIRED = "This pairing link has expired, or is not complete."


class Access:
    """Refuses other web sites, and the browsers that are not paired."""

    def __init__(self, settings: ConsoleSettings, pairing: Pairing) -> None:
        self._pairing = pairing
        self._public = URL(settings.console_url) if settings.console_url else None
        self._is_encrypted = settings.serves_tls or self._public is not None
        machine = socket.gethostname().lower()
        self._names = {settings.console_host.lower(), machine, f"{machine}.local", *settings.names}
        if self._public and self._public.host:
            self._names.add(self._public.host)

    @web.middleware
    async def refuse_other_sites(
        self, request: web.Request, handler: Handler
    ) -> web.StreamResponse:
        """Check `Host` on every request, and `Origin` on those that may act."""
        host = _host_name(request)
        # Another site can point a name of its own at this computer, but not an address.
        if not (is_loopback(host) or _is_address(host) or host in self._names):
            raise web.HTTPForbidden(text=_OTHER_HOST)
        origins = [f"{request.scheme}://{request.host}"]
        if self._public:
            origins.append(str(self._public.origin()))
        origin = request.headers.get("Origin")
        if origin not in origins and (origin or request.method != "GET"):
            raise web.HTTPForbidden(text=_OTHER_ORIGIN)
        return await handler(request)

    def check(self, request: web.Request) -> None:
        """Refuse a browser that is not paired. An image's request cannot carry the page's key."""
        if self._browser(request, needs_key=request.method != "GET") is None:
            raise web.HTTPUnauthorized(text=_NOT_PAIRED)

    def pair(self, request: web.Request, token: str) -> web.Response:
        """Exchange a link's token for a credential, unless the browser has one."""
        if self._browser(request, needs_key=True):
            return web.json_response({})
        if not self._pairing.accepts(token):
            raise InputError(_EXPIRED)
        # A browser sends a cookie to every port of a host, and so to other users' servers on
        # loopback. The page's own storage belongs to one port. Over TLS the cookie is enough,
        # and outlasts that storage, which Safari clears after a week without a visit.
        key = "" if self._is_encrypted else secrets.token_hex(16)
        cookie = self._pairing.add(key, request.remote or "", request.headers.get("User-Agent", ""))
        response = web.json_response({"key": key})
        response.set_cookie(
            self._cookie_name(request),
            cookie,
            max_age=_COOKIE_SECONDS,
            path=(self._public.raw_path.rstrip("/") if self._public else "") or "/",
            httponly=True,
            samesite="Strict",
            secure=self._is_encrypted,
        )
        return response

    def _browser(self, request: web.Request, needs_key: bool) -> Browser | None:
        browser = self._pairing.find(request.cookies.get(self._cookie_name(request), ""))
        if browser and needs_key and not browser.has_key(request.headers.get(KEY_HEADER, "")):
            return None
        return browser

    def _cookie_name(self, request: web.Request) -> str:
        """Return a name that differs between the consoles on one host."""
        address = str(self._public or request.host)
        return f"vln_tta_{zlib.crc32(address.encode(errors='replace')):08x}"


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
