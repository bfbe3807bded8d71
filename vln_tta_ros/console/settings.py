"""The console's settings."""

from dataclasses import dataclass

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.options import option
from vln_tta_ros.core.system import is_loopback


@dataclass(frozen=True)
class ConsoleSettings:
    """The parameters of the console node."""

    console_host: str = option("127.0.0.1", "Where it listens. Beyond loopback it needs a token.")
    console_port: int = option(8080, "0 takes any free port.", minimum=0, maximum=65535)
    console_names: str = option("", "Further host names that browsers may use, with commas.")
    console_certificate: str = option("", "A PEM file, which turns TLS on.")
    console_key: str = option("", "Its private key, if that is in another file.")
    state_dir: str = option("", "Holds the token. Empty means $ROS_HOME/vln_tta.")
    map_topic: str = option("map", "The map to show.")
    map_file: str = option("", "A Nav2 map's YAML file, in place of map_topic.")

    def __post_init__(self) -> None:
        if self.console_key and not self.console_certificate:
            raise InputError("The console has a key, but no certificate. Give both.")

    @property
    def is_local(self) -> bool:
        """Whether only browsers on this computer are meant to reach the page."""
        return is_loopback(self.console_host) and not self.console_names
