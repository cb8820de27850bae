"""What jobs have to tell the store, and which of it goes into the next commit."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import islice
from operator import add
from types import MappingProxyType
from typing import Any, NamedTuple

from ..commit.commit import Claim
from ..commit.unit_of_work import Note
from ..store.rows import TurnRow
from ..text import to_json

NO_TOKENS = 0, 0, 0, 0
WRITES_AT_ONCE = 256
EVENTS_IN_A_WRITE, CHARACTERS_IN_A_WRITE = 32, 1_000_000  # a write is never divided
# Text waits for other text, the longer the more turns run: a commit costs as much as twenty chunks.
TEXT_WAIT_MS, TEXT_WAIT_FOR_A_TURN_MS, LONGEST_TEXT_WAIT_MS = 1, 0.5, 40


class EventDraft(NamedTuple):
    """An event as far as its job knows it. The commit adds what the store knows."""

    name: str
    fields: Mapping[str, Any] = MappingProxyType({})
    note: Note = None
    excusable: bool = False
    """It is an interruption that may be no fault of the turn's, and asks for a free restart."""
    extras: Mapping[str, str] = MappingProxyType({})
    """What the responder has left for later requests, which is stored along with the event."""
    stored: Future[None] | None = None
    """It is resolved once the commit that held the event is over."""
    must_go_on: bool = False
    """Its calls start even in a worker that is stopping, since no other could go on."""


def part_draft(kind: str, data: object) -> EventDraft:
    return EventDraft("part", {"text": to_json({"type": kind, "data": data})})


@dataclass(slots=True)
class Write:
    """A job's events, which are sent again unchanged until they are known to be committed."""

    outbox: "Outbox"
    row: TurnRow
    drafts: list[EventDraft]
    is_last: bool
    is_delayed: bool  # by a failing store


class Outbox:
    def __init__(self, queue: "WriteQueue", claim: Claim) -> None:
        self._queue, self._row = queue, claim.row
        self.lease = claim.effect.lease if claim.effect else claim.turn.lease
        self.last_write = claim.row.last_write
        """The number of its latest commit. A store that has an earlier one has lost commits."""
        self.is_closed = self.is_dropped = False
        self._drafts: list[EventDraft] = []
        self._text: list[str] = []
        self._tokens = NO_TOKENS
        self._text_is_reasoning = self._is_delayed = False
        self._unconfirmed: Write | None = None

    @property
    def is_empty(self) -> bool:
        return not (self._drafts or self._unconfirmed)

    def send(self, draft: EventDraft, *, urgent: bool = True) -> None:
        if not self.is_closed:
            self._merge_text()
            self._drafts.append(draft)
            (self._queue.add if urgent else self._queue.add_soon)(self)

    def send_text(self, text: str, *, is_reasoning: bool = False) -> None:
        if is_reasoning is not self._text_is_reasoning:
            self._merge_text()
            self._text_is_reasoning = is_reasoning
        if not self._text:
            self._queue.add_soon(self)
        self._text.append(text)

    def send_tokens(self, counts: Iterable[int]) -> None:
        self._tokens = tuple(map(add, self._tokens, counts))
        self._queue.add_soon(self)

    def take_tokens(self) -> dict[str, Any]:
        """Returns a note of the tokens that no event carries yet."""
        tokens, self._tokens = self._tokens, NO_TOKENS
        return {"tokens": tokens} if any(tokens) else {}

    def close(self) -> None:
        self.is_closed = True
        self._queue.add(self)

    def next_write(self) -> Write:
        if self._unconfirmed is None:
            self._merge_text()
            if note := self.take_tokens():
                self._drafts.append(EventDraft("usage", note=note))
            count = size = 0
            for draft in self._drafts[:EVENTS_IN_A_WRITE]:
                if size <= CHARACTERS_IN_A_WRITE:
                    count, size = count + 1, size + len(draft.fields.get("text", ""))
            drafts, self._drafts = self._drafts[:count], self._drafts[count:]
            is_last = self.is_closed and not self._drafts
            self._unconfirmed = Write(self, self._row, drafts, is_last, self._is_delayed)
        return self._unconfirmed

    def confirm(self, write: Write) -> None:
        self._unconfirmed = None
        for stored in (d.stored for d in write.drafts if d.stored and not d.stored.done()):
            stored.set_result(None)
        self._is_delayed = write.is_delayed and bool(self._drafts)  # those waited behind it
        if not write.is_last and (self._drafts or self.is_closed):
            self._queue.add(self)
        elif self._text or any(self._tokens):
            self._queue.add_soon(self)

    def _merge_text(self) -> None:
        if self._text:
            text, self._text = "".join(self._text), []
            if self._text_is_reasoning:
                self._drafts.append(part_draft("reasoning", text))
            else:
                self._drafts.append(EventDraft("chunk", {"text": text}))


class WriteQueue:
    """Failed writes go apart, in ever smaller groups, so one that never fits stops no other."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self.fresh: dict[Outbox, None] = {}
        self.failed: dict[Outbox, None] = {}
        self.running_turns = 0
        self._wake, self._loop = wake, asyncio.get_running_loop()
        self._soon: dict[Outbox, None] = {}
        self._source = self.fresh  # of the latest writes taken
        self._retries_at_once, self._retry_next = WRITES_AT_ONCE, True

    def add(self, outbox: Outbox) -> None:
        self.fresh[outbox] = None
        self._wake()

    def add_soon(self, outbox: Outbox) -> None:
        if not self._soon:
            wait_ms = TEXT_WAIT_MS + TEXT_WAIT_FOR_A_TURN_MS * self.running_turns
            self._loop.call_later(min(wait_ms, LONGEST_TEXT_WAIT_MS) / 1000, self._add_waiting)
        self._soon[outbox] = None

    def take(self, *, failed_first: bool) -> list[Write]:
        retrying = self.failed and (self._retry_next or failed_first)
        self._source = source = self.failed if retrying else self.fresh
        writes = []
        for outbox in list(islice(source, self._retries_at_once if retrying else WRITES_AT_ONCE)):
            del source[outbox]
            if not outbox.is_dropped and outbox not in self.failed:
                writes.append(outbox.next_write())
        return writes

    def confirm(self, done: list[Write], left_over: list[Write]) -> None:
        for write in done:
            self.failed.pop(write.outbox, None)
            write.outbox.confirm(write)
        self._source.update((write.outbox, None) for write in left_over)
        self._retry_next = True
        if self._source is self.failed:
            self._retries_at_once = min(2 * self._retries_at_once, WRITES_AT_ONCE)

    def put_back(self, writes: list[Write]) -> None:
        for write in writes:
            write.is_delayed = True
            self.failed[write.outbox] = None
        self._retry_next = self._source is not self.failed
        if not self._retry_next:
            self._retries_at_once = max(len(writes) // 2, 1)

    def _add_waiting(self) -> None:
        waiting, self._soon = self._soon, {}
        self.fresh.update((outbox, None) for outbox in waiting if not outbox.is_closed)
        self._wake()
