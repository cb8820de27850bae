"""The templates beside this file. What is put into them stays text."""

import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape
from markupsafe import Markup, escape

MARKDOWN = re.compile(r"(`[\w.:=-]+`)|([\\`*\[\]<>|&~#!$]|\b_|_\b)")


def markdown_text(text: str) -> str:
    """Escapes everything but a name in backticks."""
    return MARKDOWN.sub(lambda found: found[1] or f"\\{found[2]}", " ".join(text.split()))


def prose(text: str) -> Markup:
    """HTML in which a name in backticks is code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def inline(svg: str) -> Markup:
    """Graphviz numbers its ids from 1 in every picture, and a page may hold each only once."""
    return Markup(re.sub(r'(?<=<g) id="[^"]*"|<!--.*?-->\n', "", svg))


_environment = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_environment.filters.update(md=markdown_text, prose=prose, inline=inline)
_environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def render(template: str, **values: Any) -> str:
    return _environment.get_template(template).render(values)
