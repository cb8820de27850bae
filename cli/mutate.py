"""`turnproof mutate`: find the edits of a design that no property notices."""

import json
import sys
from concurrent.futures import BrokenExecutor
from contextlib import closing

import click

from ..properties import checking, load_design
from ..properties.mutation.mutants import mutants
from ..properties.mutation.pool import trials
from ..properties.mutation.report import Mutation
from .designs import EXIT_STATUS, working
from .exits import NO_VERDICT, BadInput


class NoVerdict(click.ClickException):
    exit_code = NO_VERDICT


@click.command()
@click.argument("name", metavar="[DESIGN]", default="default")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option(
    "--only", multiple=True, metavar="TRANSITION", help="Edit only this row. May be repeated."
)
@click.option("--jobs", type=click.IntRange(min=1), help="Processes.  [default: one for each core]")
def mutate(name: str, as_json: bool, only: tuple[str, ...], jobs: int | None) -> None:
    """List the edits of a design that no property notices.

    An edit drops a transition, a guard or an update, negates a guard, or redirects to another
    ending. DESIGN is FILE.py:NAME or a built-in one, as for `check`, and must pass that check.
    """
    with working() as progress:
        design = load_design(name)
        rows = [design.transition(row) for row in only] or design.transitions
        edits = [mutant.edit for mutant in mutants(design) if mutant.row in rows]
        result = checking.check(design, progress=progress)
        if result.outcome != "holds":
            raise (BadInput if result.outcome == "violated" else NoVerdict)(
                f"{result.headline} The design must pass before it is mutated;"
                f" see `turnproof check {name}`."
            )
        found, survived = {}, 0
        progress(f"trying {len(edits)} mutants")
        try:
            with closing(trials(name, edits, jobs)) as findings:
                for edit, finding in findings:
                    found[edit] = finding
                    survived += finding.outcome == "survived"
                    progress(f"tried {len(found)} of {len(edits)} mutants; {survived} survived")
        except BrokenExecutor as error:
            raise NoVerdict("a worker process died; if memory ran out, lower --jobs") from error

    mutation = Mutation(design, {edit: found[edit] for edit in edits})
    click.echo(json.dumps(mutation.to_dict(), indent=2) if as_json else mutation)
    sys.exit(EXIT_STATUS[mutation.outcome])
