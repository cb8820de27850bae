"""`turnproof check`"""

import json
import sys

import click

from ..properties import checking
from .designs import EXIT_STATUS, working


@click.command()
@click.argument("design", default="default")
@click.option("--deep", is_flag=True, help="Also explore larger budgets, and three messages.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option(
    "--max-states",
    type=click.IntRange(min=1),
    default=checking.MAX_STATES,
    show_default=True,
    help="Give no verdict past this many states in one graph.",
)
@click.option(
    "--timeout-ms",
    type=click.IntRange(min=1),
    default=checking.TIMEOUT_MS,
    show_default=True,
    help="Give no verdict past this time.",
)
def check(design: str, deep: bool, as_json: bool, max_states: int, timeout_ms: int) -> None:
    """Check a design by exhaustive search and with z3.

    DESIGN is FILE.py:NAME or a built-in one: default, think-0.15, think-0.19, think-0.23,
    think-0.15-fallback or think-0.15-error.
    """
    with working() as progress:
        result = checking.check(
            design, deep=deep, max_states=max_states, timeout_ms=timeout_ms, progress=progress
        )
    click.echo(json.dumps(result.to_dict(), indent=2) if as_json else result)
    sys.exit(EXIT_STATUS[result.outcome])
