"""`turnproof retry`: answer again what failed in a bad hour."""

import asyncio
import sys
from collections import Counter
from typing import NamedTuple

import click

from ..runtime import Runtime
from ..runtime.commit.command_queue import REFUSALS
from ..runtime.read.turn_query import TurnQuery
from ..runtime.store.transaction import Transaction
from .acting import ServiceAccess, as_the_service
from .exits import FINDING, OK
from .output import excerpt, json_option, say, say_json
from .querying import read, whole_prefix
from .times import Time, TimeType, stamp

AT_ONCE = 100


class RetryResult(NamedTuple):
    turn: str
    conversation: str
    result: str
    """`retried`, `not retried`, `replaced already`, or `to retry` until it is tried."""
    new_turn: str | None = None
    why: str | None = None


@click.command()
@click.option("--since", type=TimeType(), required=True, help="When the failures began.")
@click.option("--reason", metavar="REASON", help="Only those that failed for this reason.")
@click.option(
    "--prefix",
    default="",
    metavar="TEXT",
    callback=whole_prefix,
    help="Only conversations whose id begins so. It ends in its separator.",
)
@click.option("--dry-run", is_flag=True, help="List them, and change nothing.")
@json_option
@as_the_service
def retry(
    service: ServiceAccess,
    since: Time,
    reason: str | None,
    prefix: str,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Retry every turn that has failed since a time, oldest first. None is retried twice.

    A TIME is like 90m, 14:05, 'yesterday 9pm' or 2026-03-01T14:05Z.

    Exit status: 0 none is left, 1 some could not be retried.
    """

    def failures(tx: Transaction) -> tuple[int, list[RetryResult]]:
        since_ms = max(0, since.at_ms(tx.now_ms))
        return since_ms, [
            RetryResult(
                row.id, row.conversation, "replaced already" if row.replaced else "to retry"
            )
            for row in TurnQuery(tx, "failed", reason, prefix).turns()
            if (row.ended_at_ms or 0) >= since_ms
        ][::-1]

    since_ms, results = read(service.store, failures)
    if not dry_run:
        results = service.run(lambda runtime: _retry_all(runtime, results))
    counts = Counter(each.result for each in results)
    if as_json:
        say_json([each._asdict() for each in results])
    else:
        summary = ", ".join(f"{count:,} {result}" for result, count in counts.items()) or "none"
        lines = (_line(each) for each in results if each.result != "replaced already")
        say(*lines, f"Failed since {stamp(since_ms)}: {summary}.")
    sys.exit(FINDING if counts["not retried"] else OK)


async def _retry_all(runtime: Runtime, failures: list[RetryResult]) -> list[RetryResult]:
    async def retry_one(failure: RetryResult) -> RetryResult:
        if failure.result != "to retry":
            return failure
        try:
            new = await runtime.retry(failure.turn)
        except REFUSALS as refusal:
            return failure._replace(result="not retried", why=str(refusal))
        return failure._replace(result="retried", new_turn=new.id)

    results = []
    for at in range(0, len(failures), AT_ONCE):
        results += await asyncio.gather(*map(retry_one, failures[at : at + AT_ONCE]))
    return results


def _line(each: RetryResult) -> str:
    detail = f" as {each.new_turn}" if each.new_turn else f": {each.why}" if each.why else ""
    return f"{each.turn}  {excerpt(each.conversation)}  {each.result}{detail}"
