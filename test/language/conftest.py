"""Stored names, and the lists of phrases that are read with them."""

from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def names():
    return [
        "lab",
        "lobby",
        "print room",
        "Bus stop",
        "Charger",
        "Tim's desk",
        "room 12",
        "living_room",
        "level -1",
        "C++ lab",
        "Lost and Found",
        "Help desk",
        "no parking zone",
        "Büro",
        "台所",
        "east wing",
    ]


@pytest.fixture(scope="session")
def phrases():
    def read(kind):
        path = Path(__file__).with_name("phrases") / f"{kind}.txt"
        lines = path.read_text(encoding="utf-8").splitlines()
        return [line for line in lines if not line.startswith("#")]

    return read
