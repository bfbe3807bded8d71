"""The fixtures of the tests that use a browser."""

import pytest

from support import skip_or_fail
from vln_tta_ros.core.errors import RunError


@pytest.fixture(scope="module")  # while it is open, its thread can run no other event loop
def browser():
    from vln_tta_ros.bench.browser import headless_browser

    try:
        with headless_browser() as started:
            yield started
    except RunError as error:
        skip_or_fail(f"needs a browser. {error}")


@pytest.fixture(scope="module")
def spare_operators():
    """Browser windows that earlier tests have left. A new one costs a process."""
    return []


@pytest.fixture
def open_page(browser, spare_operators):
    """Opens pages, each in a browser profile of its own, and fails if one has logged an error."""
    from support.console import Operator

    opened = []

    def open_one(link, size, **options):
        fitting = [each for each in spare_operators if (each.size, each.options) == (size, options)]
        operator = fitting[0] if fitting else Operator(browser, size, **options)
        if fitting:
            spare_operators.remove(operator)
        opened.append(operator)
        operator.page.goto(link)
        return operator

    yield open_one
    errors = [error for each in opened for error in each.leave()]
    spare_operators.extend(opened)
    assert errors == []
