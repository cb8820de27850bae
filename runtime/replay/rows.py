"""Reads all that is stored of some turns, for a replay. It expects damage."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..commit.journal import _digest
from ..store.rows import JournalRow, MessageRow, SetupRow, TurnRow
from ..store.transaction import Transaction
from ..values import Frame

TURNS_AT_ONCE = 128


class Stored(NamedTuple):
    id: str
    row: TurnRow | None = None
    """None if the turn's rows cannot be read."""
    message: MessageRow | None = None
    journal: Sequence[JournalRow] = ()
    frames: Sequence[Frame] = ()
    setups: Mapping[str, SetupRow] = {}


def page(tx: Transaction, after: str) -> list[Stored]:
    return load(tx, [values[0] for values in tx.run("page", after, TURNS_AT_ONCE)])


def load(tx: Transaction, ids: Sequence[str]) -> list[Stored]:
    try:
        rows, messages = tx.turns(ids), tx.messages(ids)
        journals, frames, setups = tx.journal(ids), tx.frames(ids), _intact_setups(tx)
    except (LookupError, TypeError, ValueError):  # SQLite lets a column hold a value of any type
        if len(ids) == 1:
            return [Stored(ids[0])]
        return [stored for turn_id in ids for stored in load(tx, [turn_id])]
    return [
        Stored(row.id, row, messages.get(row.id), journals[row.id], frames[row.id], setups)
        for row in sorted(rows, key=lambda row: row.id)
    ]


def _intact_setups(tx: Transaction) -> dict[str, SetupRow]:
    return {name: setup for name, setup in tx.setups().items() if name == _digest(setup[1:])}
