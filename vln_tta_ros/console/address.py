"""Telling the operator where the console is."""

import io
import ipaddress
import socket

import ifaddr
import segno
from yarl import URL

from vln_tta_ros.console.settings import ConsoleSettings

_ANY = ("", "0.0.0.0", "::")


def links(settings: ConsoleSettings, port: int, token: str) -> list[str]:
    """Return the page's addresses, the likeliest first."""
    hosts = [name.strip() for name in settings.console_names.split(",") if name.strip()]
    if settings.console_host in _ANY:
        hosts += [*_own_addresses(6 if settings.console_host == "::" else 4), socket.gethostname()]
    else:
        hosts.append(settings.console_host)
    scheme = "https" if settings.console_certificate else "http"
    query = {"token": token} if token else {}
    return [str(URL.build(scheme=scheme, host=h, port=port, path="/", query=query)) for h in hosts]


def announcement(settings: ConsoleSettings, port: int, token: str) -> str:
    """Return the links, with a QR code of the first for a phone."""
    first, *others = links(settings, port, token)
    lines = [f"The console is at {first}", *(f"  or {each}" for each in others)]
    if token:
        code = io.StringIO()
        segno.make_qr(first).terminal(code, compact=True)
        lines += [code.getvalue(), "Anyone with this link can move the robot."]
        if not settings.console_certificate:
            lines.append("Without console_certificate, others on the network can read it.")
    return "\n".join(lines)


def _own_addresses(version: int) -> list[str]:
    found = [
        ipaddress.ip_address(each.ip if isinstance(each.ip, str) else each.ip[0])
        for adapter in ifaddr.get_adapters()
        for each in adapter.ips
    ]
    usable = [each for each in found if each.version == version and not each.is_link_local]
    return [str(each) for each in sorted(usable, key=lambda each: each.is_loopback)]
