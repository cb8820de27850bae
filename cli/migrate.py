"""`turnproof migrate`: brings a store to this release's schema."""

import asyncio

import click

from ..runtime.store import opened
from ..runtime.store.migration import SCHEMA_VERSION, version_of
from .stores import reading, store_option


@click.command()
@store_option
def migrate(store: str) -> None:
    """Bring a store of an older release to this release's schema.

    Stop the older release first, and take a backup: it cannot open the store afterwards. The
    migration is one transaction, so one that is cut off has changed nothing and can be run again.
    """
    with reading(store):
        before = asyncio.run(_migrate(store))
    if before == SCHEMA_VERSION:
        click.echo(f"The store has schema {SCHEMA_VERSION} already.")
    else:
        click.echo(f"Migrated the store from schema {before} to {SCHEMA_VERSION}.")


async def _migrate(location: str) -> int:
    async with opened(location) as store:  # which refuses a store that does not exist
        before = await store.read(version_of)
    async with opened(location, migrate=True):
        return before
