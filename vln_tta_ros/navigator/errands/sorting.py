"""Sorting a request with the names that a robot knows."""

from contextlib import suppress
from pathlib import Path

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.memory.stores.place_names import named_buildings, names_file, read_names
from vln_tta_ros.policies.config import GOALS_FOLDER, VOCABULARY_FILE
from vln_tta_ros.requests.parsing import Kind, Request, parse_requests
from vln_tta_ros.storage import files


class RequestSorter:
    """Sorts requests for one policy and state folder. It needs no torch."""

    def __init__(self, policy: Path, state: Path) -> None:
        self._state, self.vocabulary = state, frozenset[str]()
        """The words that the policy knows, or its goal scorer."""
        for folder in (policy, policy / GOALS_FOLDER):
            with suppress(InputError):  # a broken policy is reported when it is loaded
                self.vocabulary |= frozenset(files.read_text(folder / VOCABULARY_FILE).split())

    def sort(self, text: str, building: str = "") -> list[Request]:
        """Without a building, the names of all count. A stop works even if they are damaged."""
        if (plain := parse_requests(text))[0].kind is Kind.STOP:
            return plain
        buildings = [building] if building else named_buildings(self._state)
        names = [n for each in buildings for n in read_names(names_file(self._state, each)).named]
        return parse_requests(text, names, self.vocabulary) if names else plain
