"""The console's settings."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from vln_tta_ros.core.errors import InputError, SettingError
from vln_tta_ros.core.options import option
from vln_tta_ros.core.system import is_loopback
from vln_tta_ros.storage.state import state_folder


@dataclass(frozen=True)
class ConsoleSettings:
    """The parameters of the console node."""

    console_host: str = option("127.0.0.1", "Where it listens. Beyond loopback it serves TLS.")
    console_port: int = option(8080, "0 takes any free port.", minimum=0, maximum=65535)
    console_names: str = option("", "Further host names that browsers may use, with commas.")
    console_url: str = option("", "The public https address, behind a proxy that ends TLS.")
    console_certificate: str = option("", "A PEM file, in place of the console's own certificate.")
    console_key: str = option("", "Its private key, if that is in another file.")
    state_dir: str = option("", "Holds the paired browsers. Empty means $ROS_HOME/vln_tta.")
    map_topic: str = option("map", "The map to show.")
    map_file: str = option("", "A Nav2 map's YAML file, in place of map_topic.")

    def __post_init__(self) -> None:
        if self.console_key and not self.console_certificate:
            raise InputError("The console has a key, but no certificate. Give both.")
        if self.console_url and not _is_https_address(self.console_url):
            raise SettingError(
                f"'console_url' is {self.console_url!r}, but must be the address that browsers "
                "open, such as https://robot.example.com/.",
                "console_url",
            )

    @property
    def names(self) -> list[str]:
        """The host names in `console_names`."""
        return [name.strip().lower() for name in self.console_names.split(",") if name.strip()]

    @property
    def serves_tls(self) -> bool:
        """Whether the console itself speaks TLS."""
        return bool(self.console_certificate) or not is_loopback(self.console_host)

    @property
    def folder(self) -> Path:
        """The console's part of the state folder."""
        return state_folder(self.state_dir) / "console"

    def make_folder(self) -> Path:
        """Create that folder, keep other users out of it, and return it."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.chmod(0o700)
        return self.folder


def _is_https_address(text: str) -> bool:
    try:
        url = urlsplit(text)
        has_host = bool(url.hostname) and url.port != 0
    except ValueError:
        return False
    has_extras = url.username or url.query or url.fragment or any(map(str.isspace, text))
    return url.scheme == "https" and has_host and not has_extras
