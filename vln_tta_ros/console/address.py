"""Telling the operator where the console is, and how to pair a browser with it."""

import fcntl
import io
import ipaddress
import json
import shlex
import socket
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import ifaddr
import segno
from yarl import URL

from vln_tta_ros.console.pairing import LINK_MINUTES
from vln_tta_ros.console.settings import ConsoleSettings

_ANY = ("", "0.0.0.0", "::")
_RUNNING = "running"


class Address(NamedTuple):
    """Where browsers find a console."""

    urls: list[str]
    """The likeliest comes first."""
    fingerprint: str
    """Of its certificate. Empty if it serves no TLS."""


def hosts(settings: ConsoleSettings) -> list[str]:
    """Return the names and addresses by which the console itself can be reached."""
    if settings.console_host not in _ANY:
        return [*settings.names, settings.console_host]
    version = 6 if settings.console_host == "::" else 4
    return [*settings.names, *_own_addresses(version), socket.gethostname()]


def urls(settings: ConsoleSettings, port: int) -> list[str]:
    """Return the page's addresses."""
    if settings.console_url:
        return [settings.console_url.rstrip("/") + "/"]
    scheme = "https" if settings.serves_tls else "http"
    return [str(URL.build(scheme=scheme, host=h, port=port, path="/")) for h in hosts(settings)]


def announcement(settings: ConsoleSettings, address: Address, token: str = "") -> str:
    """Describe the address. With a token, the text has pairing links, and is not for a log."""
    # A browser does not send what follows the #, so no proxy can log it.
    first, *others = (f"{url}#token={token}" if token else url for url in address.urls)
    lines = [f"The console is at {first}", *(f"  or {each}" for each in others)]
    if token and first.startswith("https"):  # no phone reaches loopback
        code = io.StringIO()
        segno.make_qr(first).terminal(code, compact=True)
        lines.append(code.getvalue())
    if address.fingerprint:
        lines += ["Its certificate has the SHA-256 fingerprint", f"  {address.fingerprint}"]
    if token:
        lines.append(f"Whoever opens this link within {LINK_MINUTES} minutes can move the robot.")
    state = ["--state", str(settings.folder.parent.absolute())] if settings.state_dir else []
    command = shlex.join(["vln-tta", "console", "--pair", *state])
    lines.append(f"For a new pairing link, run: {command}")
    return "\n".join(lines)


@contextmanager
def advertising(folder: Path, address: Address) -> Iterator[None]:
    """Let `running_consoles` find this address. A lock tells it from that of a killed console."""
    path = folder / _RUNNING / f"{uuid.uuid4().hex}.json"
    path.parent.mkdir(exist_ok=True)
    draft = path.with_suffix(".partial")
    with draft.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        json.dump(address, file)
        file.flush()
        draft.rename(path)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def running_consoles(folder: Path) -> list[Address]:
    """Return the addresses of the consoles that use this folder now."""
    found = []
    for path in sorted((folder / _RUNNING).glob("*.json")):
        with suppress(FileNotFoundError), path.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                found.append(Address(*json.load(file)))
            else:
                path.unlink()
    return found


def _own_addresses(version: int) -> list[str]:
    found = [
        ipaddress.ip_address(each.ip if isinstance(each.ip, str) else each.ip[0])
        for adapter in ifaddr.get_adapters()
        for each in adapter.ips
    ]
    usable = [each for each in found if each.version == version and not each.is_link_local]
    return [str(each) for each in sorted(usable, key=lambda each: each.is_loopback)]
