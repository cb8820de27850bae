"""From DOT to SVG, with whichever Graphviz there is."""

import shutil
from collections.abc import Callable
from importlib.util import find_spec

import graphviz


class CannotDraw(Exception):
    """The message says what stands in the way."""


def find_layout() -> Callable[[str], str]:
    if shutil.which("dot"):
        return _with_program
    if find_spec("pygraphviz"):
        return _with_library
    raise CannotDraw(
        "drawing needs Graphviz: run `pip install 'turnproof[draw]'`, or install the `dot` program"
    )


def _with_program(dot: str) -> str:
    try:
        return _element(graphviz.pipe("dot", "svg", dot.encode(), quiet=True))
    except graphviz.CalledProcessError as error:
        raise CannotDraw(f"dot failed: {error.stderr.decode(errors='replace')}") from error


def _with_library(dot: str) -> str:
    import pygraphviz

    return _element(pygraphviz.AGraph(string=dot).draw(format="svg", prog="dot") or b"")


def _element(document: bytes) -> str:
    """Without its prologue, the same text serves as a file and inside a page."""
    svg = document.decode().replace("\r\n", "\n")
    return svg[svg.index("<svg") :]
