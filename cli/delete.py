"""`turnproof delete`: erase a user's conversations."""

import click

from ..runtime.store.listing import Listing
from .acting import ServiceAccess, as_the_service
from .output import say
from .querying import read, whole_prefix


@click.command()
@click.option(
    "--prefix",
    required=True,
    metavar="TEXT",
    callback=whole_prefix,
    help="How the conversations' ids begin.",
)
@click.option("--yes", is_flag=True, help="Do not ask first.")
@as_the_service
def delete(service: ServiceAccess, prefix: str, yes: bool) -> None:
    """Erase the conversations whose ids begin with a prefix, for good.

    The prefix must end in its separator, since user-1 would also match user-12.
    """
    if not prefix:
        raise click.UsageError("--prefix must not be empty: it would match the whole store")
    conversations, turns = read(service.store, lambda tx: Listing(tx, prefix=prefix).size())
    if turns and not yes:
        found = f"{turns:,} turns in {conversations:,} conversations"
        click.confirm(f"Erase {found} that begin with {prefix!r}?", abort=True)
    erased = service.run(lambda runtime: runtime.delete_by_prefix(prefix))
    say(f"Turns erased: {erased:,}")
