"""`turnproof calls`: the tool calls that need a person."""

import json
from itertools import islice
from typing import Any

import click

from ..runtime import CallInfo
from ..runtime.read.turn_query import TurnQuery
from ..runtime.store.rows import TurnRow, accepted_at_ms
from ..runtime.store.transaction import Transaction
from .output import excerpt, json_option, say, say_json, say_table
from .querying import first_id, limit_option, prefix_option, read, since_option
from .stores import store_option
from .times import Time, age


@click.command()
@store_option
@click.option("--pending", is_flag=True, help="Only those that wait for a decision or an answer.")
@click.option("--unknown", is_flag=True, help="Only those that may or may not have had an effect.")
@prefix_option
@since_option
@limit_option
@json_option
def calls(
    store: str,
    pending: bool,
    unknown: bool,
    prefix: str,
    since: Time | None,
    limit: int,
    as_json: bool,
) -> None:
    """List the tool calls that wait for approval, and those that ended unknown."""
    asked = {"awaiting_approval": pending, "unknown": unknown}
    statuses = [status for status in asked if asked[status]] or asked

    def page(tx: Transaction) -> list[dict[str, Any]]:
        found = TurnQuery(tx, prefix=prefix, first=first_id(since, tx)).calls(*statuses)
        return [_facts(row, call, tx.now_ms) for row, call in islice(found, limit + 1)]

    found = read(store, page)
    if as_json:
        say_json(found[:limit])
    else:
        header = "Key", "Age", "Status", "Conversation", "Call"
        say_table(header, [*map(_cells, found[:limit])], if_empty="No calls.")
    if found[limit:]:
        say("There are more: raise --limit.", err=True)


def _facts(row: TurnRow, call: CallInfo, now_ms: int) -> dict[str, Any]:
    return {
        "key": call.key,
        "turn": row.id,
        "conversation": row.conversation,
        "age_ms": now_ms - accepted_at_ms(row.id),
        "status": call.status,
        "reason": call.reason,
        "client": call.client,
        "name": call.name,
        "arguments": call.arguments,
    }


def _cells(call: dict[str, Any]) -> list[str]:
    note = call["reason"] or ("a client's answer" if call["client"] else "")
    arguments = json.dumps(call["arguments"], ensure_ascii=False)
    return [
        call["key"],
        age(call["age_ms"]),
        call["status"] + (f" ({note})" if note else ""),
        excerpt(call["conversation"]),
        excerpt(f"{call['name']} {arguments}"),
    ]
