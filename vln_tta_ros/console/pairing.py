"""Pairing links, and the browsers that have used one.

Each is a file of its own, so a command can add or revoke one while the console runs. The files
hold only hashes.
"""

import hashlib
import secrets
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import CorruptFileError, InputError
from vln_tta_ros.storage import files

FORMAT_VERSION = 1
LINK_MINUTES = 10
_ID_CHARACTERS = 8
_AGENT_CHARACTERS = 300


@dataclass(frozen=True)
class Browser:
    """A paired browser."""

    cookie_hash: str
    key_hash: str
    """Of the secret that the page keeps beside the cookie. That may be empty."""
    paired: float
    address: str
    user_agent: str

    @property
    def id(self) -> str:
        """What `revoke` knows it by."""
        return self.cookie_hash[:_ID_CHARACTERS]

    def has_key(self, key: str) -> bool:
        return secrets.compare_digest(self.key_hash, _hash(key))


class Pairing:
    """The links and the browsers in the console's folder."""

    def __init__(self, folder: Path) -> None:
        self._links = folder / "links"
        self._browsers = folder / "browsers"

    def new_token(self) -> str:
        """Return a token for a pairing link. It pairs any number of browsers until it expires."""
        self._links.mkdir(exist_ok=True)
        for link in self._links.iterdir():
            if not _is_fresh(link):
                link.unlink(missing_ok=True)
        token = secrets.token_hex(16)
        (self._links / _hash(token)).touch()
        return token

    def accepts(self, token: str) -> bool:
        """Return whether a token is of a link that has not expired."""
        return _is_fresh(self._links / _hash(token))

    def add(self, key: str, address: str, user_agent: str) -> str:
        """Pair a browser, and return the value of its cookie."""
        count = len(self._paths()) + 1
        limits.check(
            count, limits.CONSOLE_BROWSERS, "browsers to pair", "Have some of them revoked."
        )
        cookie = secrets.token_hex(16)
        agent = user_agent[:_AGENT_CHARACTERS]
        browser = Browser(_hash(cookie), _hash(key), time.time(), address, agent)
        self._browsers.mkdir(exist_ok=True)
        stored = {"format_version": FORMAT_VERSION, **asdict(browser)}
        files.write_json(self._browsers / f"{browser.id}.json", stored)
        return cookie

    def find(self, cookie: str) -> Browser | None:
        """Return the browser with this cookie, unless it is revoked or its file is damaged."""
        cookie_hash = _hash(cookie)
        try:
            browser = _read(self._browsers / f"{cookie_hash[:_ID_CHARACTERS]}.json")
        except InputError:
            return None
        return browser if secrets.compare_digest(browser.cookie_hash, cookie_hash) else None

    def browsers(self) -> list[Browser]:
        """Return the paired browsers, oldest first."""
        return sorted(map(_read, self._paths()), key=lambda browser: browser.paired)

    def revoke(self, browser_id: str) -> int:
        """Revoke one browser, or `all`, and return how many that were.

        The open links go too, or the browser could pair again with the one in its history.
        """
        paths = [path for path in self._paths() if browser_id in (path.stem, "all")]
        if not paths and browser_id != "all":
            known = ", ".join(path.stem for path in self._paths())
            raise InputError(
                f"{self._browsers}: has no browser '{browser_id}'. "
                + (f"Choose from: {known}, all." if known else "Check the state folder.")
            )
        for path in (*self._links.glob("*"), *paths):
            path.unlink(missing_ok=True)
        return len(paths)

    def _paths(self) -> list[Path]:
        return sorted(self._browsers.glob("*.json"))


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _is_fresh(link: Path) -> bool:
    try:
        age = time.time() - link.stat().st_mtime
    except FileNotFoundError:
        return False
    return abs(age) < 60 * LINK_MINUTES  # a clock that is set back must not prolong it


def _read(path: Path) -> Browser:
    stored = files.read_versioned_json(path, FORMAT_VERSION)
    try:
        return Browser(
            bytes.fromhex(stored["cookie_hash"]).hex(),
            bytes.fromhex(stored["key_hash"]).hex(),
            float(stored["paired"]),
            str(stored["address"]),
            str(stored["user_agent"]),
        )
    except (KeyError, TypeError, ValueError) as error:
        raise CorruptFileError(f"{path}: is damaged. Remove it, and pair again.") from error
