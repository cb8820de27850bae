"""`turnproof draw`: write diagrams, verdicts and the review page."""

import sys
from pathlib import Path
from typing import Any

import click

from ..checker.checking import Check
from ..properties.checking import subject_of
from ..review.diagrams.layout import CannotDraw, find_layout
from ..review.drawing import Drawing, view_of
from ..review.folder import Folder
from .designs import max_states_option, timeout_option, working
from .exits import FINDING, NO_VERDICT, OK, BadInput


@click.command()
@click.argument("design", default="default")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="generated",
    show_default=True,
    help="The folder to write.",
)
@click.option(
    "--base",
    metavar="DESIGN",
    help="What it came from, to mark its changes against.  [default: default, for a design]",
)
@click.option("--check", "only_check", is_flag=True, help="Write nothing; exit 1 if it is stale.")
@max_states_option
@timeout_option
def draw(design: str, out: Path, base: str | None, only_check: bool, **limits: Any) -> None:
    """Write a design's or a machine's diagrams, verdicts and review page.

    DESIGN is FILE.py:NAME or a built-in one, as for `turnproof check`.
    """
    folder = Folder(out)
    try:
        with working() as progress:
            subject, origin = subject_of(design), view_of(subject_of(base)) if base else None
            if origin and origin.noun != view_of(subject).noun:
                raise BadInput(
                    f"one of {design} and {base} is a design and the other a plain machine"
                )
            layout = None if only_check else find_layout()
            if layout:
                folder.refuse_foreign(["README.md"])  # the likely clash, before the long wait
            drawing = Drawing(Check(subject, progress=progress, keep_graphs=True, **limits), origin)
            progress("drawing")
            files = folder.write(drawing, layout) if layout else folder.stale(drawing)
    except (CannotDraw, OSError) as error:
        raise BadInput(str(error)) from error

    result, stale = drawing.result, only_check and bool(files)
    for name, status in files.items():
        click.echo(f"{status:12}{out / name}")
    click.echo(result.headline)
    click.echo(f"{out} is stale: draw again without --check." if stale else f"{out} is up to date.")
    sys.exit(NO_VERDICT if result.outcome == "unknown" else FINDING if stale else OK)
