"""Lays out DOT as SVG, with whichever Graphviz is installed."""

import shutil
import subprocess
from collections.abc import Callable
from importlib.util import find_spec

from .svg import finished


class CannotDraw(Exception):
    """Raised when Graphviz is missing or fails. The message says why."""


def find_layout() -> Callable[[str], str]:
    if shutil.which("dot"):
        return _with_program
    if find_spec("pygraphviz"):
        return _with_library
    raise CannotDraw(
        "drawing needs Graphviz: run `pip install 'turnproof[draw]'`, or install the `dot` program"
    )


def _with_program(dot: str) -> str:
    done = subprocess.run(["dot", "-Tsvg", "-Tjson"], input=dot.encode(), capture_output=True)
    if done.returncode:
        raise CannotDraw(f"dot failed: {done.stderr.decode(errors='replace')}")
    svg, end, measures = done.stdout.decode().partition("</svg>")
    return finished(f"{svg}{end}\n", measures)


def _with_library(dot: str) -> str:
    import pygraphviz

    drawn = (pygraphviz.AGraph(string=dot).draw(format=f, prog="dot") for f in ("svg", "json"))
    return finished(*((each or b"").decode() for each in drawn))
