"""Large stores, written by bulk SQL, and a measure of a read's work that needs no clock."""

import sqlite3
from functools import cache, partial
from itertools import islice

from turnproof.model import Turn
from turnproof.model.vocabulary import ENDINGS
from turnproof.runtime.store import store_at
from turnproof.runtime.store.rows import MessageRow, TurnRow, new_turn_id

START_MS = 1_700_000_000_000
PAGES = {
    "all": {},
    "common status": {"status": "completed"},
    "rare status": {"status": "failed"},
    "rare unended status": {"status": "waiting"},
    "common prefix": {"prefix": "user"},
    "rare prefix": {"prefix": "rare/"},
    "prefix of old turns": {"prefix": "old/"},
    "prefix of no turn": {"prefix": "user/x"},
    "rare status, common prefix": {"status": "failed", "prefix": "user"},
    "common status, rare prefix": {"status": "completed", "prefix": "rare/"},
    "common status, old prefix": {"status": "completed", "prefix": "old/"},
    "both common, never together": {"status": "cancelled", "prefix": "user"},
}


def typical(turns, start_ms=START_MS):
    """One a second. What is rare is 100 turns, and the oldest quarter has a prefix of its own."""
    for at in range(turns):
        place, conversation, status = at % (turns // 100), f"user/{at // 4}", "completed"
        if at < turns // 4:
            conversation, status = f"old/{at // 4}", "cancelled" if at % 8 < 4 else status
        if place < 3:
            conversation = f"{('rare', 'user', 'user')[place]}/{at}."
            status = ("completed", "failed", "waiting")[place]
        yield start_ms + at * 1_000, conversation, status


async def fill(location, turns):
    """Each is a time, a conversation and a status. They have no journal, as if pruned."""
    rows, store = _rows(turns), store_at(location)
    await store.open()
    try:
        while some := list(islice(rows, 10_000)):
            await store.write(partial(_save, some))
    finally:
        await store.close()


def work_of(read, tx):
    """SQLite's steps in hundreds, or the blocks that PostgreSQL looks at."""
    if isinstance(tx._connection, sqlite3.Connection):
        steps = []
        tx._connection.set_progress_handler(lambda: steps.append(1), 100)
        read(tx)
        tx._connection.set_progress_handler(None, 0)
        return len(steps)
    query = (
        b"SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) FROM pg_class"
        b" WHERE relnamespace = current_schema()::regnamespace"
    )
    tx.run("clock")
    [(before,)] = tx._connection.execute(query)
    read(tx)
    return int(tx._connection.execute(query)[0][0] - before)


def _rows(turns):
    positions = {}
    for at_ms, conversation, status in turns:
        positions[conversation] = position = positions.get(conversation, 0) + 1
        row = TurnRow(new_turn_id(at_ms), conversation, position, None, _record(status))
        row.state, row.status, row.reason = status, status, "gave_up" * (status == "failed")
        if status in ENDINGS:
            row.ended_at_ms, row.reply, row.pruned = at_ms, "Hello", True
        yield row


@cache
def _record(status):
    return Turn(state=status, duty="none", reason="gave_up" * (status == "failed")).to_json()


def _save(rows, tx):
    tx.save_turns(rows)
    tx.save_latest(rows)
    tx.add_messages(MessageRow(row.id, "Hi", "null") for row in rows)
