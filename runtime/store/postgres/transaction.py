"""A transaction on PostgreSQL. A statement that returns nothing travels with the next that does."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import psycopg
from psycopg.errors import LockNotAvailable

from ...text import encode
from ...values import Frame
from ..rows import TurnRow
from ..transaction import Transaction, frame_from
from .connection import Connection, Lost
from .statements import SQL, TEXTS, Statement, over, with_arguments

MOST_PARAMETERS = 65_535  # the protocol's, for one statement
MESSAGE_BYTES = 8_000_000  # a batch of long texts could pass the protocol's limit of 1 GB
# What other nodes may be waiting for. Were a renewal or a sweep news, workers would never rest.
NEWS = ("save_turns", "save_progress", "delete_turns")


class PostgresTransaction(Transaction):
    def __init__(
        self, connection: Connection, *, writes: bool, frozen_after_ms: int, ends_frozen: bool
    ) -> None:
        self._connection, self._writes = connection, writes
        self._frozen_after_ms, self._ends_frozen = frozen_after_ms, writes and ends_frozen
        self._unsent: list[Statement] = []
        self._unsent_bytes = 0
        self._begun = self._has_news = False
        self._heads: dict[str, int] | None = None
        # Begins the text of each statement, by which `end_frozen` knows the store's writers.
        self._mark = f"/* turnproof {connection.address.schema} */ " if writes else ""
        self._defer("begin_write" if writes else "begin_read")
        self._defer("settings", connection.address.schema, frozen_after_ms)

    @cached_property
    def now_ms(self) -> int:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self._clock[0]

    @cached_property
    def server(self) -> int:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self._clock[1]

    @cached_property
    def _clock(self) -> tuple[int, int]:
        return self.run("clock")[0]

    def run(self, name: str, *arguments: Any) -> list[Any]:
        self._defer(name, *arguments)
        return self._send() if _returns_rows(name) else []

    def run_over(self, name: str, items: Sequence[Any]) -> list[Any]:
        rows = []
        for part in _in_parts(items):
            self._defer_over(name, part)
            if _returns_rows(name) or self._unsent_bytes > MESSAGE_BYTES:
                rows += self._send()
        return rows

    def lock(self, conversations: Collection[str]) -> None:
        if conversations:  # all in one statement, which puts them in order
            self._defer_over("lock", [(encode(name),) for name in conversations])

    def try_lock(self, name: str) -> bool:
        return self.run("try_lock", encode(name))[0][0]

    def frames_after(self, turn_id: str, after: int, limit: int) -> list[Frame]:
        return [frame_from(*row[1:]) for row in self.run("frames_after", turn_id, after, limit)]

    def tenant_lanes(self, after: str, limit: int) -> list[str]:
        some = any(lane.startswith("start ") for lane in self._all_heads())
        return super().tenant_lanes(after, limit) if some else []

    def claim_due(self, lane: str, limit: int, by_ms: int = 0) -> list[TurnRow]:
        due_at_ms = self._all_heads().get(lane)
        due = due_at_ms is not None and due_at_ms <= (by_ms or self.now_ms)
        return super().claim_due(lane, limit, by_ms) if due else []

    def next_due(self, lane: str) -> int | None:
        due_at_ms = self._all_heads().get(lane)
        return due_at_ms if due_at_ms is None or due_at_ms > self.now_ms else super().next_due(lane)

    def workers(self) -> dict[str, int]:
        if not self._writes:
            return super().workers()
        if self._ends_frozen:  # or claims would pass over their conversations for ever
            self._queue(self._end_frozen())
        return dict(self.run("claim_workers", self.now_ms))

    def run_script(self, script: str) -> None:
        if self._unsent:
            self._send()
        self._connection.execute(script.encode())

    def commit(self, node: str) -> None:
        if not self._begun:
            self._send()  # a first message may be sent twice, and a commit must not be
        self._defer("commit")
        if self._has_news:
            self._defer("notify", self._connection.address.schema, node)
        self._send()

    def roll_back(self) -> None:
        if self._begun and not self._connection.closed:
            with suppress(psycopg.Error):  # a lost connection does the same
                self._connection.execute(SQL["rollback"].encode())

    def _all_heads(self) -> dict[str, int]:
        """When each lane's first turn is due. Most are empty, and one round trip tells of all."""
        if self._heads is None:
            self._heads = dict(self.run("heads"))
        return self._heads

    def _end_frozen(self) -> Iterator[Statement]:
        # A little early, so that whoever has waited the whole time for a lock finds it due.
        return with_arguments("end_frozen", (self._mark, self._frozen_after_ms * 4 // 5))

    def _defer(self, name: str, *arguments: Any) -> None:
        self._queue(with_arguments(name, arguments))

    def _defer_over(self, name: str, items: Sequence[Any]) -> None:
        if name in NEWS:
            self._has_news, self._heads = True, None
        self._queue(over(name, items))

    def _queue(self, statements: Iterable[Statement]) -> None:
        for text, values, types in statements:
            self._unsent.append(Statement(self._mark + text, values, types))
            self._unsent_bytes += len(text) + sum(map(len, values))

    def _send(self) -> list[Any]:
        statements, self._unsent, self._unsent_bytes = self._unsent, [], 0
        first, self._begun = not self._begun, True
        try:
            return self._connection.pipeline(statements)
        except (Lost, LockNotAvailable) as error:  # cut while it lay unused, or held up
            if not first:
                raise
            self._connection.connect()
            if isinstance(error, LockNotAvailable) and self._ends_frozen:
                self._connection.pipeline([*self._end_frozen()])
        return self._connection.pipeline(statements)


def _in_parts(items: Sequence[Any]) -> Iterator[list[Any]]:
    part, size = [], 0
    for item in items:
        part.append(item)
        values = item if isinstance(item, tuple) else (item,)
        size += sum([len(value) for value in values if isinstance(value, TEXTS)])
        if size > MESSAGE_BYTES or (len(part) + 1) * len(values) > MOST_PARAMETERS:
            yield part
            part, size = [], 0
    if part:
        yield part


def _returns_rows(name: str) -> bool:
    return SQL[name].startswith(("SELECT", "WITH"))
