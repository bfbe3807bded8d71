import pytest

from support import skip_or_fail
from vln_tta_ros.core.errors import RunError


@pytest.fixture(scope="module")
def browser():
    from vln_tta_ros.bench.browser import headless_browser

    try:
        with headless_browser() as started:
            yield started
    except RunError as error:
        skip_or_fail(f"needs a browser. {error}")


@pytest.fixture
def open_page(browser):
    """Opens pages, and fails if one of them has logged an error."""
    from support.console import Operator

    opened = []

    def open_one(*arguments, **options):
        opened.append(Operator(browser, *arguments, **options))
        return opened[-1]

    yield open_one
    errors = [error for each in opened for error in each.errors]
    for each in opened:
        each.page.context.close()
    assert errors == []
