"""`turnproof diff`"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import click

from ..properties.checking import check
from ..properties.loading import forget_imports, load
from ..properties.plain.subject import Plain
from ..review.diagrams.changes import changes, plain_changes
from ..review.diagrams.layout import CannotDraw, find_layout
from ..review.diff.comparison import Diff
from ..review.diff.plain import PlainDiff
from ..review.folder import Folder
from .designs import EXIT_STATUS, checked, working
from .exits import BadInput


@click.command()
@click.argument("old")
@click.argument("new")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="turnproof-diff.svg",
    show_default=True,
    help="Where the diagram goes: a .svg or .dot file.",
)
def diff(old: str, new: str, as_json: bool, out: Path) -> None:
    """Compare two designs or machines; exit 1 if a property that held no longer does.

    OLD and NEW are FILE.py:NAME or built-in designs, as for `turnproof check`.
    """
    if out.suffix not in (".svg", ".dot"):
        raise BadInput(f"--out must end in .svg or .dot: {out}")
    folder = Folder(out.parent, command="diff")
    try:
        with working() as progress:
            folder.refuse_foreign([out.name])
            found = _compare(old, new, progress)
        drawn = _draw(found, folder, out)
    except (CannotDraw, OSError) as error:
        raise BadInput(str(error)) from error

    if as_json:
        click.echo(json.dumps(found.to_dict() | {"diagram": str(out) if drawn else None}, indent=2))
    else:
        click.echo(f"{found}\nThe diagram is in {out}." if drawn else found)
    sys.exit(EXIT_STATUS[found.outcome])


def _compare(old: str, new: str, progress: Callable[[str], None]) -> Diff | PlainDiff:
    known = set(sys.modules)
    if isinstance(one := load(old), Plain):
        first = checked(one, progress)
        forget_imports(but=known)
        if isinstance(other := load(new), Plain):
            return PlainDiff(first, checked(other, progress))
    elif not isinstance(other := load(new), Plain):
        before = check(one, progress=progress)
        return Diff(one, other, before, before if one == other else check(other, progress=progress))
    raise BadInput(f"one of {old} and {new} is a design and the other a plain machine")


def _draw(found: Diff | PlainDiff, folder: Folder, out: Path) -> bool:
    """The verdict stands without its picture."""
    try:
        dot = (changes(found) if isinstance(found, Diff) else plain_changes(found)).source
        folder.save(out.name, dot if out.suffix == ".dot" else find_layout()(dot))
    except (CannotDraw, OSError) as error:
        click.echo(f"Warning, no diagram: {error}", err=True)
        return False
    return True
