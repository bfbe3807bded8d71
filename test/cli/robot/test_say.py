"""`say --dry-run`, which shows how a request is read and needs no robot."""

import json
import re

import pytest

from support import ROOT
from support.manual import table_rows

REQUESTS = (ROOT / "docs/requests.md").read_text()


@pytest.fixture
def read(cli, tmp_path):
    for name in ("loading bay", "zorp"):
        cli("places", "name", name, "--at", len(name), 0, 0, "--state", tmp_path)
    return lambda text: json.loads(cli("say", "--dry-run", "--json", "--state", tmp_path, text))


def test_a_name_wins_over_a_search(read):
    assert read("go to the zorp")["parts"] == [
        {"kind": "place", "text": "go to the zorp", "subject": "zorp"}
    ]
    unknown = read("go to the blarg")
    assert (unknown["kind"], unknown["unknown_words"]) == ("goal", [])  # the camera may know it


def test_each_step_is_one_part(read):
    parts = read("go to the zorp, wait 10 seconds and come back")["parts"]
    assert [(part["kind"], part["subject"]) for part in parts] == [
        ("place", "zorp"),
        ("wait", ""),
        ("place", "back"),
    ]


@pytest.mark.parametrize("text", [" ", "go to the zorp " * 10_000], ids=["blank", "overlong"])
def test_a_blank_or_overlong_text_is_refused(read, text):
    printed = read(text)
    assert printed["kind"] == "refused" and printed["message"]


@pytest.mark.parametrize("heading", ["Steps", "Requests that move nothing"])
def test_the_manuals_examples_have_the_kinds_that_it_gives(read, heading):
    for examples, kind, _ in table_rows(REQUESTS, heading):
        for text in re.findall(r'"(.+?)"', examples):
            expected = text if kind == "the same word" else kind.strip("`")
            assert read(text)["kind"] == expected, text
