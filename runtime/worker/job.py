"""What a worker does for one turn, and the outbox through which it tells the store."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from ...model import Event, Turn
from ..errors import NotFound, StoreError
from ..store.rows import TurnRow
from ..store.transaction import Transaction

if TYPE_CHECKING:
    from .worker import Worker

T = TypeVar("T")

READ_AGAIN_MS = 100
# A write is never divided, so it must be short.
HAPPENINGS_IN_A_WRITE, CHARACTERS_IN_A_WRITE = 32, 1_000_000


@dataclass(slots=True)
class Happening:
    """An event but for what the store knows better: the backoff, and the conversation's state."""

    name: str
    details: dict[str, Any] = field(default_factory=dict)
    note: dict[str, Any] | None = None

    def to_event(self, lease: int, row: TurnRow) -> Event:
        return Event(self.name, lease=lease, newer_message=bool(row.followed), **self.details)


@dataclass(slots=True)
class Write:
    """Sent again, unchanged, until it is known to be committed."""

    job: "Job"
    turn_id: str
    conversation: str
    number: int
    happenings: list[Happening]
    last: bool
    delayed: bool  # by a failing store


class Job(ABC):
    def __init__(self, worker: "Worker", row: TurnRow, turn: Turn) -> None:
        self.worker, self.row, self.turn = worker, row, turn
        self.over = False
        """It has said its last word, or the turn is no longer its own."""
        self._outbox: list[Happening] = []
        self._text: list[str] = []
        self._writes = 0
        self._delayed = False
        self._unconfirmed: Write | None = None
        self._task: asyncio.Task[None] | None = None

    @abstractmethod
    async def run(self) -> None: ...

    def start(self) -> None:
        self._task = self.worker.spawn(self.run())
        self._task.add_done_callback(lambda _: self.over or self.cut_short())

    def notice(self, turn: Turn) -> None:  # noqa: B027
        """The turn as it has just been committed, still under this job's lease."""

    def cut_short(self) -> None:
        """Its task was cancelled from outside, maybe before it began."""
        self.leave()

    def leave(self) -> None:
        """Give the turn up, at no cost to it."""
        self.finish(None)

    def lose(self) -> None:
        """The turn is gone, or no longer this job's."""
        self.stop()

    def stop(self) -> None:
        """Nothing waits for the task, which may ignore this. Whatever it sends is dropped."""
        self.over = True
        if self._task and self._task is not asyncio.current_task(self._task.get_loop()):
            self._task.cancel()

    def send(self, happening: Happening) -> None:
        if not self.over:
            self._merge_text()
            self._outbox.append(happening)
            self.worker.has_news(self)

    def send_text(self, text: str) -> None:
        if self._text or self._outbox:
            self.worker.in_a_burst = True
        else:
            self.worker.has_news(self)
        self._text.append(text)

    def finish(self, happening: Happening | None) -> None:
        if not self.over:
            if happening:
                self.send(happening)
            self.worker.has_news(self)
            self.stop()

    def next_write(self) -> Write:
        if self._unconfirmed is None:
            self._merge_text()
            self._writes += 1
            row, happenings = self.row, self._take_from_outbox()
            last = self.over and not self._outbox
            self._unconfirmed = Write(
                self, row.id, row.conversation, self._writes, happenings, last, self._delayed
            )
        return self._unconfirmed

    def confirm(self, write: Write) -> None:
        self._unconfirmed = None
        self._delayed = write.delayed and bool(self._outbox)  # that waited behind it
        if not write.last and (self._outbox or self._text or self.over):
            self.worker.has_news(self)

    async def read(self, work: Callable[[Transaction], T]) -> T:
        """Waits out a failing store."""
        while True:
            try:
                return await self.worker.store.read(work)
            except StoreError:
                await asyncio.sleep(READ_AGAIN_MS / 1000)
            except NotFound:
                raise asyncio.CancelledError from None  # the conversation has been deleted

    def _take_from_outbox(self) -> list[Happening]:
        count = size = 0
        for happening in self._outbox[:HAPPENINGS_IN_A_WRITE]:
            count, size = count + 1, size + len(happening.details.get("text", ""))
            if size > CHARACTERS_IN_A_WRITE:
                break
        taken, self._outbox = self._outbox[:count], self._outbox[count:]
        return taken

    def _merge_text(self) -> None:
        if self._text:
            self._outbox.append(Happening("chunk", {"text": "".join(self._text)}))
            self._text = []
