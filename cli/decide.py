"""`turnproof decide`"""

import sys

import click

from ..runtime import Conflict
from .acting import ServiceAccess, as_the_service
from .exits import FINDING
from .output import say


@click.command()
@click.argument("key")
@click.option("--approve", is_flag=True, help="Let the call run.")
@click.option("--deny", is_flag=True, help="Keep it from running.")
@click.option("--reason", metavar="TEXT", help="Why. The model is told that of a denial.")
@click.option("--by", metavar="NAME", help="Who decides. It is stored with the call.")
@as_the_service
def decide(
    service: ServiceAccess, key: str, approve: bool, deny: bool, reason: str | None, by: str | None
) -> None:
    """Approve or deny a pending call, by the KEY that `turnproof calls` gives.

    Exit status: 0 it is so decided, 1 it can no longer be.
    """
    if approve == deny:
        raise click.UsageError("give either --approve or --deny")
    turn_id = key.partition("-")[0]
    try:
        service.run(lambda runtime: runtime.decide(turn_id, key, approve, reason=reason, by=by))
    except Conflict as conflict:
        say(str(conflict))
        sys.exit(FINDING)
    say(f"{key} is {'approved' if approve else 'denied'}")
