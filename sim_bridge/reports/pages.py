"""Rendering the Jinja2 templates in `templates/`, with all text escaped."""

import base64
from pathlib import Path

import jinja2

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters["base64"] = lambda data: base64.b64encode(data).decode()
_TEMPLATES.filters["fixed"] = "{:.2f}".format
_TEMPLATES.filters["percent"] = lambda share, digits=0: f"{share:.{digits}%}"
_TEMPLATES.filters["hex_colour"] = lambda colour: f"#{bytes(colour).hex()}"


def render(template: str, **values: object) -> bytes:
    """Return a page as UTF-8."""
    return _TEMPLATES.get_template(template).render(values).encode()
