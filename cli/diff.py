"""`turnproof diff`: compare two designs or machines."""

import json
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import click

from ..checker.checking import Check
from ..properties.checking import subject_of
from ..properties.loading import forget_imports
from ..review.diagrams.layout import CannotDraw, find_layout
from ..review.diff.comparison import Diff
from ..review.drawing import Drawing, view_of
from ..review.folder import Folder
from .designs import EXIT_STATUS, max_states_option, timeout_option, working
from .exits import BadInput

Drawer = Callable[[], Drawing]


@click.command()
@click.argument("old")
@click.argument("new")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="turnproof-diff.svg",
    show_default=True,
    help="A .svg or .dot file for the diagram, or a .html file for the review page.",
)
@max_states_option
@timeout_option
def diff(old: str, new: str, as_json: bool, out: Path, **limits: Any) -> None:
    """Compare two designs or machines; exit 1 if a property that held no longer does.

    OLD and NEW are FILE.py:NAME or built-in designs, as for `turnproof check`.
    """
    if out.suffix not in (".svg", ".dot", ".html"):
        raise BadInput(f"--out must end in .svg, .dot or .html: {out}")
    folder = Folder(out.parent, command="diff")
    try:
        with working() as progress:
            folder.refuse_foreign([out.name])
            found, drawing = _compare(old, new, out.suffix == ".html", progress=progress, **limits)
        drawn = _draw(found, drawing, folder, out)
    except (CannotDraw, OSError) as error:
        raise BadInput(str(error)) from error

    if as_json:
        click.echo(json.dumps(found.to_dict() | {"diagram": str(out) if drawn else None}, indent=2))
    else:
        click.echo(f"{found}\nThe {_what(out)} is in {out}." if drawn else found)
    sys.exit(EXIT_STATUS[found.outcome])


def _compare(old: str, new: str, is_page: bool, **how: Any) -> tuple[Diff, Drawer]:
    known, base = set(sys.modules), view_of(subject_of(old))
    before = Check(base.subject, **how).result
    forget_imports(but=known)
    if (view := view_of(subject_of(new))).noun != base.noun:
        raise BadInput(f"one of {old} and {new} is a design and the other a plain machine")
    check = Check(view.subject, keep_graphs=is_page, **how)
    found = Diff(base, view, before, check.result)
    return found, partial(Drawing, check, base, found)


def _draw(found: Diff, drawing: Drawer, folder: Folder, out: Path) -> bool:
    """Writes the picture of a diff. If that fails, the verdict still stands."""
    try:
        if out.suffix == ".html":
            text = _page(drawing(), find_layout())
        else:
            dot = found.picture().source
            text = dot if out.suffix == ".dot" else find_layout()(dot)
        folder.save(out.name, text)
    except (CannotDraw, OSError) as error:
        click.echo(f"Warning, no {_what(out)}: {error}", err=True)
        return False
    return True


def _page(drawing: Drawing, layout: Callable[[str], str]) -> str:
    return drawing.page(cache(lambda name: layout(drawing.diagrams[name])))


def _what(out: Path) -> str:
    return "review page" if out.suffix == ".html" else "diagram"
