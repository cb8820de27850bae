"""A transaction on PostgreSQL. A statement that returns nothing travels with the next that does."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count
from typing import Any

import psycopg

from ..rows import TurnRow
from ..transaction import Transaction, encode, statements
from .connection import Connection

SQL = {name: text.encode() for name, text in statements("postgres/postgres.sql").items()}
MESSAGE_BYTES = 8_000_000  # a batch of long texts could pass the protocol's limit of 1 GB
# What other nodes may be waiting for. Were a renewal or a sweep news, workers would never rest.
NEWS = ("save_turns", "save_progress", "delete_turns")


class PostgresTransaction(Transaction):
    def __init__(self, connection: Connection, *, writes: bool, frozen_after_ms: int) -> None:
        self._connection, self._writes = connection, writes
        self._unsent = bytearray(SQL["begin_write" if writes else "begin_read"])
        self._begun = self._has_news = False
        self._heads: dict[str, int] | None = None
        self._defer("settings", connection.address.schema, frozen_after_ms)

    @cached_property
    def now_ms(self) -> int:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self.run("clock")[0][0]

    def run(self, name: str, *arguments: Any) -> list[Any]:
        self._defer(name, *arguments)
        return self._send() if _returns_rows(name) else []

    def run_over(self, name: str, items: Sequence[Any]) -> list[Any]:
        rows = []
        for listed in self._in_parts(items):
            self._defer_over(name, listed)
            if _returns_rows(name) or len(self._unsent) > MESSAGE_BYTES:
                rows += self._send()
        return rows

    def lock(self, conversations: Collection[str]) -> None:
        if conversations:  # all in one statement, which puts them in order
            self._defer_over("lock", b",".join(self._item((encode(c),)) for c in conversations))

    def claim_due(self, lane: str, limit: int) -> list[TurnRow]:
        due_at_ms = self._head_of(lane)
        due = due_at_ms is not None and due_at_ms <= self.now_ms
        return super().claim_due(lane, limit) if due else []

    def next_due(self, lane: str) -> int | None:
        due_at_ms = self._head_of(lane)
        return due_at_ms if due_at_ms is None or due_at_ms > self.now_ms else super().next_due(lane)

    def workers(self) -> dict[str, int]:
        return dict(self.run("claim_workers", self.now_ms)) if self._writes else super().workers()

    def create_schema(self) -> None:
        self._unsent += b'CREATE SCHEMA "%s";' % self._connection.address.schema.encode()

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
                self._connection.execute(SQL["rollback"])

    def _head_of(self, lane: str) -> int | None:
        """When its first turn is due. Most lanes are empty, and one round trip tells of all."""
        if self._heads is None:
            self._heads = dict(self.run("heads"))
        return self._heads.get(lane)

    def _defer(self, name: str, *arguments: Any) -> None:
        values, places = [*map(self._connection.quote, arguments)], count(1)
        self._unsent += re.sub(
            rb"\?(\d?)", lambda mark: values[int(mark[1] or next(places)) - 1], SQL[name]
        )

    def _defer_over(self, name: str, listed: bytes) -> None:
        if name in NEWS:
            self._has_news, self._heads = True, None
        self._unsent += listed.join(re.split(rb"\?list|\?rows", SQL[name]))

    def _in_parts(self, items: Sequence[Any]) -> Iterator[bytes]:
        part, size = [], 0
        for item in map(self._item, items):
            part.append(item)
            if (size := size + len(item)) > MESSAGE_BYTES:
                yield b",".join(part)
                part, size = [], 0
        if part:
            yield b",".join(part)

    def _item(self, item: Any) -> bytes:
        quote = self._connection.quote
        return b"(%s)" % b",".join(map(quote, item)) if isinstance(item, tuple) else quote(item)

    def _send(self) -> list[Any]:
        message, self._unsent = bytes(self._unsent), bytearray()
        first, self._begun = not self._begun, True
        return self._connection.begin(message) if first else self._connection.execute(message)


def _returns_rows(name: str) -> bool:
    return SQL[name].startswith((b"SELECT", b"WITH"))
