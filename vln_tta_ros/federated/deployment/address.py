"""Parsing the address of a fleet's server."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.system import is_loopback

DEFAULT = "127.0.0.1:8000"


class Address(NamedTuple):
    """A host and a port."""

    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def read_address(text: str, keys: Path | None) -> Address:
    """Parse HOST:PORT. An address beyond loopback is refused without keys."""
    try:
        parts = urlsplit(f"//{text}")
        if not parts.hostname or not parts.port or parts.netloc != text or "@" in text:
            raise ValueError
    except ValueError as error:
        raise InputError(
            f"'{text}' is not an address. Write HOST:PORT, as in {DEFAULT}."
        ) from error
    if keys is None and not is_loopback(parts.hostname):
        raise InputError(
            f"{text} is not on loopback, so it needs TLS and node authentication. "
            "Make keys with 'vln-tta federate keys', and add --keys DIR."
        )
    return Address(parts.hostname, parts.port)
