"""What the commands that look for turns share."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

import click

from ..runtime.limits import check_prefix
from ..runtime.store import opened
from ..runtime.store.migration import expect_migrated
from ..runtime.store.rows import first_id_at
from ..runtime.store.transaction import Transaction
from .stores import reading
from .times import Time, TimeType

T = TypeVar("T")

prefix_option = click.option(
    "--prefix", default="", metavar="TEXT", help="Only conversations whose id begins so."
)
since_option = click.option("--since", type=TimeType(), help="Only turns accepted since this time.")
limit_option = click.option(
    "--limit", type=click.IntRange(1, 10**9), default=50, show_default=True, help="List so many."
)


def read(location: str, work: Callable[[Transaction], T]) -> T:
    """From one snapshot. The store is neither created nor migrated."""

    async def run() -> T:
        async with opened(location) as store:
            await store.read(expect_migrated)
            return await store.read(work)

    with reading(location):
        return asyncio.run(run())


def whole_prefix(_context: click.Context, _option: click.Parameter, prefix: str) -> str:
    """A command that changes turns must not take user-12's for user-1's."""
    try:
        return prefix and check_prefix("the prefix", prefix)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def first_id(time: Time | None, tx: Transaction) -> str:
    return "" if time is None else first_id_at(time.at_ms(tx.now_ms))
