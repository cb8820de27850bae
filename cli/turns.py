"""`turnproof turns`: list or count a store's turns."""

from collections import Counter
from itertools import islice
from typing import Any

import click

from ..model.vocabulary import Vocabulary
from ..runtime.read.lister import cursor, outline, statuses_of
from ..runtime.read.turn_query import AGES, TurnQuery
from ..runtime.store.listing import NEWEST, Listing
from ..runtime.store.rows import TurnRow, accepted_at_ms
from ..runtime.store.transaction import Transaction
from .output import excerpt, json_option, say, say_json, say_table
from .querying import first_id, limit_option, prefix_option, read, since_option
from .stores import store_option
from .times import Time, TimeType, age, stamp


@click.command()
@store_option
@click.option("--status", metavar="STATUS", help="Such as queued, running, waiting or failed.")
@click.option("--reason", metavar="REASON", help="Such as max_attempts_exceeded.")
@prefix_option
@since_option
@click.option("--older-than", type=TimeType(), help="Only turns accepted before this time.")
@click.option("--after", metavar="TURN", help="The last turn of the page before.")
@limit_option
@click.option("--count", is_flag=True, help="Count them all by status, reason and age.")
@json_option
def turns(
    store: str,
    status: str | None,
    reason: str | None,
    prefix: str,
    since: Time | None,
    older_than: Time | None,
    after: str | None,
    limit: int,
    count: bool,
    as_json: bool,
) -> None:
    """List a store's turns, newest first, or count them.

    A TIME is like 90m, 14:05, 'yesterday 9pm' or 2026-03-01T14:05Z.
    """

    def survey(tx: Transaction) -> TurnQuery:
        # A design's own statuses are known by the turns that have them.
        known = dict.fromkeys([*statuses_of(Vocabulary()), *Listing(tx).statuses()])
        if status is not None and status not in known:
            raise ValueError(f"no turn has the status {status!r:.80}; try {', '.join(known)}")
        before = min(cursor(after), first_id(older_than, tx) or NEWEST)
        return TurnQuery(tx, status, reason, prefix, first_id(since, tx), before)

    def page(tx: Transaction) -> list[dict[str, Any]]:
        return [_facts(row, tx.now_ms) for row in islice(survey(tx).turns(), limit + 1)]

    if count:
        _say_counts(read(store, lambda tx: survey(tx).counts()), as_json)
        return
    found = read(store, page)
    (say_json if as_json else _say_turns)(found[:limit])
    if found[limit:]:
        say(f"There are more: add --after {found[limit - 1]['id']}", err=True)


def _facts(row: TurnRow, now_ms: int) -> dict[str, Any]:
    turn = outline(row)
    return {
        "id": row.id,
        "conversation": row.conversation,
        "status": turn.status,
        "reason": turn.reason or None,
        "accepted_at": stamp(accepted_at_ms(row.id)),
        "ended_at": None if row.ended_at_ms is None else stamp(row.ended_at_ms),
        "age_ms": now_ms - accepted_at_ms(row.id),
        "replaced": bool(row.replaced),
    }


def _say_turns(found: list[dict[str, Any]]) -> None:
    rows = [
        (t["id"], age(t["age_ms"]), t["status"], t["reason"] or "", excerpt(t["conversation"]))
        for t in found
    ]
    say_table(("Turn", "Age", "Status", "Reason", "Conversation"), rows, if_empty="No turns.")


def _say_counts(counts: dict[tuple[str, str], Counter[str]], as_json: bool) -> None:
    if as_json:
        say_json(
            [
                {
                    "status": status,
                    "reason": reason or None,
                    "count": ages.total(),
                    "by_age": {name: ages[name] for name in AGES},
                }
                for (status, reason), ages in counts.items()
            ]
        )
        return
    rows = [
        (*kind, *(f"{n:,}" for n in (ages.total(), *(ages[name] for name in AGES))))
        for kind, ages in counts.items()
    ]
    header = "Status", "Reason", "Turns", *map(str.capitalize, AGES)
    say_table(header, rows, if_empty="No turns.")
