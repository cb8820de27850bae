"""The templates beside this file. What is put into them stays text."""

import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

MARKDOWN = re.compile(r"(`[\w.:=-]+`)|([\\`*\[\]<>|&~#!$]|\b_|_\b)")


def markdown_text(text: str) -> str:
    """Escapes everything but a name in backticks."""
    return MARKDOWN.sub(lambda found: found[1] or f"\\{found[2]}", " ".join(text.split()))


_environment = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_environment.filters["md"] = markdown_text


def render(template: str, **values: Any) -> str:
    return _environment.get_template(template).render(values)
