"""Renders the templates in markup/, escaping whatever is put into them."""

import re
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape
from markupsafe import Markup, escape

from ..grades import grade_change, graded

HERE = Path(__file__).parent
MARKDOWN = re.compile(r"(`[\w.:=-]+`)|([\\`*\[\]<>|&~#!$]|\b_|_\b)")
STYLES = "base", "verdicts", "bench", "story"
SCRIPTS = "dom", "address", "scrolling", "fields", "watch", "story", "game", "controls", "main"
"""Each comes after those that it imports."""


def markdown_text(text: str) -> str:
    """Escapes everything but a name in backticks."""
    return MARKDOWN.sub(lambda found: found[1] or f"\\{found[2]}", " ".join(text.split()))


def prose(text: str) -> Markup:
    """Returns hTML in which a name in backticks is code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def inline(svg: str) -> Markup:
    """Prepares an SVG for a page. A point becomes a pixel, so labels match the text around them.

    Graphviz numbers its ids from 1 in every picture, and a page may hold each only once.
    """
    svg = re.sub(r'(?<=\d)pt"', '"', svg, count=2)
    unwanted = r'(?<=<g) id="[^"]*"|<!--.*?-->\n|<title>.*?</title>\n|</?a\b[^>]*>\n?'
    return Markup(re.sub(unwanted, "", svg))


def styles() -> Markup:
    return Markup("\n".join(_read(f"styles/{name}.css") for name in STYLES))


def scripts() -> Markup:
    """Joins the modules into one script, since a page opened from disk can import nothing."""
    joined = "\n".join(_read(f"scripts/{name}.js") for name in SCRIPTS)
    return Markup(re.sub(r"^import .*\n|^export ", "", joined, flags=re.MULTILINE))


def _read(name: str) -> str:
    return (HERE / name).read_text(encoding="utf-8")


_environment = Environment(
    loader=FileSystemLoader(HERE / "markup"),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_environment.filters.update(md=markdown_text, prose=prose, inline=inline)
_environment.filters.update(component=partial(quote, safe=""))
_environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def render(template: str, **values: Any) -> str:
    helpers = {"styles": styles, "scripts": scripts, "graded": graded, "grade_change": grade_change}
    return _environment.get_template(template).render(values | helpers)
