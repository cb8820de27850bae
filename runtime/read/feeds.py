"""Brings committed frames to readers. The store is the truth, and this only a short cut to it."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import partial

from ..errors import Closed, StoreError
from ..store.base import READ_AGAIN_MS, Store
from ..store.rows import TurnRow
from ..store.transaction import Transaction
from ..transcript.text import SEPARATOR
from ..values import Frame
from .reader import FRAMES_AT_ONCE, Reader

BEGINNINGS_KEPT = 4_096
FRAMES_BROUGHT = 32  # a reader that has missed more reads at its own pace


Frames = dict[str, list[Frame]]


class Feed:
    """One reader's place. If it falls far behind, its frames are dropped and read again later."""

    def __init__(self) -> None:
        self.frames: list[Frame] = []
        self.behind = True
        self.heard_seq = 0
        self.news: asyncio.Future[None] | None = None

    def distrust(self) -> None:
        self.behind = True
        self._wake()

    def push(self, frames: Sequence[Frame]) -> None:
        gap = self.frames and frames[0].seq != self.frames[-1].seq + 1
        if gap or len(self.frames) > FRAMES_AT_ONCE:
            self.frames, self.behind = [], True
        else:
            self.frames += frames
        self.heard_seq = frames[-1].seq
        self._wake()

    def _wake(self) -> None:
        if self.news and not self.news.done():
            self.news.set_result(None)


class Feeds:
    def __init__(self, store: Store, reader: Reader) -> None:
        self._store, self._reader = store, reader
        self._feeds: dict[str, set[Feed]] = defaultdict(set)
        self._beginnings: dict[str, Sequence[Frame]] = {}  # whoever submits follows just after
        self._closed = False

    def publish(self, row: TurnRow, frames: Sequence[Frame]) -> None:
        turn_id = row.id
        if len(frames) > 1 or frames[0].kind != "text":
            frames = [self._reader.for_clients(frame, row) for frame in frames]
        for feed in (feeds := self._feeds.get(turn_id, ())):
            feed.push(frames)
        if frames[0].seq == 1 and frames[-1].kind != "end" and not feeds:
            if len(self._beginnings) >= BEGINNINGS_KEPT:
                self._beginnings.clear()
            self._beginnings[turn_id] = frames
        elif self._beginnings:
            self._beginnings.pop(turn_id, None)

    def distrust(self, *turn_ids: str) -> None:
        """Send these turns' readers, or all readers, back to the store."""
        self._beginnings.clear()
        for turn_id in turn_ids or self._feeds:
            for feed in self._feeds.get(turn_id, ()):
                feed.distrust()

    async def catch_up(self) -> None:
        """Bring readers what other processes have written, in one read for all of them."""
        self._beginnings.clear()  # their readers would miss this news
        heard = {turn: min(feed.heard_seq for feed in feeds) for turn, feeds in self._feeds.items()}
        if not heard:
            return
        try:
            last_seqs, news = await self._store.read(lambda tx: self._news(tx, heard))
        except StoreError:
            last_seqs, news = {}, {}
        for turn_id in heard:
            for feed in self._feeds.get(turn_id, ()):
                if frames := [new for new in news.get(turn_id, ()) if new.seq > feed.heard_seq]:
                    feed.push(frames)
                elif turn_id not in last_seqs or last_seqs[turn_id] > feed.heard_seq:
                    feed.heard_seq = last_seqs.get(turn_id, 0)
                    feed.distrust()

    def close(self) -> None:
        self._closed = True
        self.distrust()

    async def follow(self, turn_id: str, cursor: int) -> AsyncGenerator[Frame, None]:
        feed, loop = Feed(), asyncio.get_running_loop()
        self._feeds[turn_id].add(feed)
        if beginning := self._beginnings.pop(turn_id, None):
            feed.push(beginning)
            feed.behind = False
        try:
            while True:
                frames, feed.frames = feed.frames, []
                if frames and frames[0].seq > cursor + 1:  # some never passed through here
                    frames, feed.behind = [], True
                if feed.behind and not frames:
                    frames, ended = await self._read(feed, turn_id, cursor)
                    if ended:
                        return
                for frame in frames:
                    if frame.seq > cursor:
                        cursor = frame.seq
                        yield frame
                    if frame.kind == "end":
                        return
                if not feed.behind and not feed.frames:
                    feed.news = loop.create_future()
                    await feed.news
        finally:
            self._feeds[turn_id].discard(feed)
            if not self._feeds[turn_id]:
                del self._feeds[turn_id]

    async def follow_onward(self, turn_id: str, cursor: int) -> AsyncGenerator[Frame, None]:
        """Follows each turn that takes over in turn, as if they were one whose numbers go on."""
        seq = length = 0
        while True:
            last = None
            async with aclosing(self.follow(turn_id, max(cursor - seq, 0))) as frames:
                async for last in frames:
                    if last.reason == "steered":
                        break
                    yield _moved(last, seq, length) if seq else last
            if last and last.reason != "steered":
                return
            row = await self._store.keep_reading(partial(self._reader.row, turn_id=turn_id))
            if row.reason != "steered":
                return
            turn_id, seq = self._reader.record(row).superseded_by, seq + row.last_seq
            gap = SEPARATOR if (text := row.reply or "")[-1:].strip() else ""
            if gap and seq > cursor:  # in the place of its `end`
                yield Frame(seq, "text", gap)
            length += len(text) + len(gap)

    async def _read(self, feed: Feed, turn_id: str, cursor: int) -> tuple[list[Frame], bool]:
        while not self._closed:
            feed.behind = False
            try:
                frames, ended = await self._store.read(
                    lambda tx: self._reader.frames(tx, turn_id, cursor)
                )
            except StoreError:
                await asyncio.sleep(READ_AGAIN_MS / 1000)
                continue
            feed.behind = feed.behind or len(frames) >= FRAMES_AT_ONCE
            return frames, ended
        raise Closed("the runtime was closed before the turn ended; follow it from another")

    def _news(self, tx: Transaction, heard: dict[str, int]) -> tuple[dict[str, int], Frames]:
        """Each turn's last `seq`, and its new frames if they are few."""
        last_seqs = tx.last_seqs(heard)
        near = (
            turn for turn, last in last_seqs.items() if 0 < last - heard[turn] <= FRAMES_BROUGHT
        )
        news = tx.frames_in([(turn, heard[turn], last_seqs[turn]) for turn in near])
        for row in tx.turns(t for t, new in news.items() if any(f.kind != "text" for f in new)):
            news[row.id] = [self._reader.for_clients(frame, row) for frame in news[row.id]]
        return last_seqs, news


def _moved(frame: Frame, seq: int, length: int) -> Frame:
    keep = frame.keep + length if frame.kind == "reset" else frame.keep
    return replace(frame, seq=frame.seq + seq, keep=keep)
