from support.browser import browser, open_page, spare_operators  # noqa: F401
