"""Tells followers of a conversation what has changed in its history, whichever process wrote it."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from functools import partial
from typing import NamedTuple, TypeVar

from ..errors import Closed, StoreError
from ..store.base import READ_AGAIN_MS, Store
from ..store.transaction import Transaction
from ..values import HistoryUpdate, TurnOutline
from .reader import Reader

T = TypeVar("T")

REST_MS = 25  # between two looks, or as long as the last one took if that is more


class HistoryVersion(NamedTuple):
    """A history changes only by a new latest turn, a deletion, a frame of an unended turn, or a
    failover."""

    latest: str | None
    unended: dict[str, int]
    server: int


class ConversationFeed:
    """What one follower has been told."""

    def __init__(self, conversation: str, limit: int | None) -> None:
        self.conversation, self._limit = conversation, limit
        self.news = asyncio.Event()
        self.mark: HistoryVersion | None = None  # none while it reads
        self.turns: list[TurnOutline] | None = None

    async def catch_up(self, store: Store) -> bool:
        """Returns whether there is news."""

        def read(tx: Transaction) -> tuple[HistoryVersion, list[TurnOutline]]:
            latest = tx.latest_ids([self.conversation]).get(self.conversation)
            if old and before and (old.latest, old.server) == (latest, tx.server):
                news = {turn.turn_id: turn for turn in tx.outline_of(old.unended)}
                turns = [news.get(turn.turn_id, turn) for turn in before]
            else:
                turns = self._history(tx)
            return HistoryVersion(
                latest, {t.turn_id: t.seq for t in turns if not t.ended}, tx.server
            ), turns

        old, self.mark, before = self.mark, None, self.turns
        self.news.clear()
        self.mark, self.turns = await store.read(read)
        return self.turns != before

    def _history(self, tx: Transaction) -> list[TurnOutline]:
        turns = tx.outline(self.conversation, limit=self._limit)
        unended = tx.unended(self.conversation, 1)
        if unended and all(turn.turn_id != unended[0].id for turn in turns):
            return tx.outline(self.conversation, after=unended[0].position - 1)
        return turns


class ConversationFeeds:
    """After a write, one read finds out which of all the followers it concerns."""

    def __init__(self, store: Store, reader: Reader) -> None:
        self._store, self._reader = store, reader
        self._watches: set[ConversationFeed] = set()
        self._looking: asyncio.Task[None] | None = None
        self._is_written = self._closed = False

    def wake(self) -> None:
        """Something may have been written."""
        self._is_written = True
        if self._watches and not self._closed and (not self._looking or self._looking.done()):
            self._looking = asyncio.create_task(self._keep_looking())

    def close(self) -> None:
        self._closed = True
        if self._looking:
            self._looking.cancel()
        for watch in self._watches:
            watch.news.set()

    async def outlines(
        self, name: str, limit: int | None
    ) -> AsyncGenerator[list[TurnOutline], None]:
        self._watches.add(watch := ConversationFeed(name, limit))
        try:
            while True:
                if await self._read_until_it_works(
                    partial(watch.catch_up, self._store), watch.turns is None
                ):
                    yield list(watch.turns or ())
                await watch.news.wait()
        finally:
            self._watches.discard(watch)

    async def updates(self, name: str, limit: int | None) -> AsyncGenerator[HistoryUpdate, None]:
        told: dict[str, int] | None = None
        async with aclosing(self.outlines(name, limit)) as outlines:
            async for turns in outlines:
                seqs = {turn.turn_id: turn.seq for turn in turns}
                stale = [turn for turn, seq in seqs.items() if (told or {}).get(turn) != seq]
                read = partial(self._reader.exchanges_by_id, conversation=name, ids=stale)
                changed = await self._read_until_it_works(
                    partial(self._store.read, read), told is None
                )
                for turn_id in set(stale).difference(each.turn_id for each in changed):
                    del seqs[turn_id]  # it has just been deleted
                seqs |= {each.turn_id: each.seq for each in changed}
                if changed or told is None or list(seqs) != list(told):
                    yield HistoryUpdate(list(seqs), changed)
                told = seqs

    async def _read_until_it_works(self, read: Callable[[], Awaitable[T]], is_first: bool) -> T:
        """Only a follower's first read fails with the store."""
        while not self._closed:
            try:
                return await read()
            except StoreError:
                if is_first:
                    raise
                await asyncio.sleep(READ_AGAIN_MS / 1000)
        raise Closed("the runtime was closed; follow the conversation from another")

    async def _keep_looking(self) -> None:
        loop = asyncio.get_running_loop()
        while self._is_written:
            self._is_written, began, marks = False, loop.time(), {}
            if watches := [watch for watch in self._watches if not watch.news.is_set()]:
                known = {watch: watch.mark for watch in watches if watch.mark}
                with suppress(StoreError):  # then each finds out for itself
                    marks = await self._store.read(lambda tx, known=known: _marks(tx, known))
            for watch in watches:
                if not watch.mark or watch.mark != marks.get(watch):
                    watch.news.set()
            await asyncio.sleep(max(REST_MS / 1000, loop.time() - began))


def _marks(
    tx: Transaction, known: dict[ConversationFeed, HistoryVersion]
) -> dict[ConversationFeed, HistoryVersion]:
    latest = tx.latest_ids({watch.conversation for watch in known})
    seqs = tx.last_seqs({turn for mark in known.values() for turn in mark.unended})
    return {
        watch: HistoryVersion(
            latest.get(watch.conversation), {t: seqs.get(t, -1) for t in mark.unended}, tx.server
        )
        for watch, mark in known.items()
    }
