"""A transaction on SQLite, which packs a turn's chunks. schema.sql says why."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from json.encoder import encode_basestring_ascii as quoted
from operator import attrgetter
from typing import Any

from ...text import to_json
from ...values import Frame
from ..rows import JournalRow
from ..transaction import EVERYTHING, FrameRange, Transaction, statements

SQL = statements("sqlite")
# Many rows to a statement, because each call into SQLite gives up the GIL and must win it back.
ROWS_AT_ONCE = 128
CHUNKS_IN_A_ROW = 16  # part of the schema
LONGEST_PACKED = 4_000  # a row is written again for each chunk that joins it


class SQLiteTransaction(Transaction):
    def __init__(self, connection: sqlite3.Connection, clock: Callable[[Transaction], int]) -> None:
        self._connection, self._clock = connection, clock

    @cached_property
    def now_ms(self) -> int:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self._clock(self)

    def run(self, name: str, *arguments: Any) -> list[Any]:
        return self._connection.execute(SQL[name], arguments).fetchall()

    def run_over(self, name: str, items: Sequence[Any]) -> list[Any]:
        if items and "?json" in SQL[name]:
            statement = SQL[name].replace("?json", "?")
            return self._connection.execute(statement, [to_json(items)]).fetchall()
        rows = []
        for at in range(0, len(items), ROWS_AT_ONCE):
            some = items[at : at + ROWS_AT_ONCE]
            width = len(some[0]) if isinstance(some[0], tuple) else 0
            values = list(chain.from_iterable(some)) if width else some
            rows += self._connection.execute(_expanded(name, len(some), width), values).fetchall()
        return rows

    def lock(self, conversations: Collection[str]) -> None:
        """A writer holds the whole file already."""

    def add_chunks(self, chunks: Sequence[tuple[JournalRow, Frame]]) -> None:
        packed, plain = [], []
        for entry, frame in chunks:
            turn, step, at_ms, event, transitions, setup, _ = entry
            if len(event) > LONGEST_PACKED or "\0" in frame.text:  # the view would stop at a NUL
                plain.append((entry, frame))
            else:
                before, text, after = event.rpartition(quoted(frame.text))
                shared = f"{setup}\n{transitions}\n{before}\n{after}"
                line = f"[{frame.seq},{step},{at_ms},{text}]"
                packed.append((turn, frame.seq // CHUNKS_IN_A_ROW, shared, line))
        self.run_over("add_chunks", packed)
        super().add_chunks(plain)

    def frames_in(self, spans: Sequence[FrameRange]) -> dict[str, list[Frame]]:
        frames = super().frames_in(spans)
        wanted = {turn: range(after + 1, last + 1) for turn, after, last in spans}
        for turn, _, (seq, _, _, text) in self._chunks(spans):
            if seq in wanted[turn]:
                frames[turn].append(Frame(seq, "text", text))
        for each in frames.values():
            each.sort(key=attrgetter("seq"))
        return frames

    def journal(self, ids: Iterable[str]) -> dict[str, list[JournalRow]]:
        spans = [(turn, 0, EVERYTHING) for turn in ids]
        entries = super().journal(turn for turn, *_ in spans)
        for turn, shared, (_, step, at_ms, text) in self._chunks(spans):
            setup, transitions, before, after = shared.split("\n")
            event = before + quoted(text) + after
            entries[turn].append(JournalRow(turn, step, at_ms, event, transitions, setup, None))
        for each in entries.values():
            each.sort(key=attrgetter("step"))
        return entries

    def delete_steps(self, ids: Sequence[str]) -> None:
        self.run_over("delete_chunks", ids)
        super().delete_steps(ids)

    def _chunks(self, spans: Sequence[FrameRange]) -> Iterator[tuple[str, str, list[Any]]]:
        for turn, shared, steps in self.run_over("chunks", spans):
            yield from ((turn, shared, step) for step in json.loads(f"[{steps}]"))


@lru_cache(maxsize=1024)
def _expanded(name: str, count: int, width: int) -> str:
    item = f"({','.join('?' * width)})" if width else "?"
    return SQL[name].replace("?rows" if width else "?list", ",".join([item] * count))
