"""What the commands that take a design share."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout

import click
from rich.console import Console
from rich.live import Live
from rich.text import Text

from ..checker.checking import MAX_STATES, TIMEOUT_MS
from ..model import DesignError
from .exits import FINDING, NO_VERDICT, OK, BadInput

EXIT_STATUS = {"holds": OK, "violated": FINDING, "unknown": NO_VERDICT}

max_states_option = click.option(
    "--max-states",
    type=click.IntRange(min=1),
    default=MAX_STATES,
    show_default=True,
    help="Give no verdict past this many states in one graph.",
)
timeout_option = click.option(
    "--timeout-ms",
    type=click.IntRange(min=1),
    default=TIMEOUT_MS,
    show_default=True,
    help="Give no verdict past this time.",
)


@contextmanager
def working() -> Iterator[Callable[[str], None]]:
    """Shows progress on a terminal, and turns a faulty design into a message."""
    # No thread redraws it, since a process that has one cannot safely fork to use a second core.
    with Live(console=Console(stderr=True), auto_refresh=False, transient=True) as line:
        try:
            with redirect_stdout(sys.stderr):  # a print in a design's file must not spoil --json
                yield lambda doing: line.update(Text(f"{doing} ..."), refresh=True)
        except DesignError as error:
            raise BadInput(str(error)) from error
