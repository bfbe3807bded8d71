import pytest

from support.browser import browser, open_page, spare_operators  # noqa: F401
from support.fake_console import FakeConsole


@pytest.fixture
def console(tmp_path):
    with FakeConsole(tmp_path) as started:
        yield started
