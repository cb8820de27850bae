"""What a worker does for one turn, and the outbox through which it tells the store."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol, TypeVar

from ..commit.commit import Claim, Commit, Note
from ..errors import NotFound, StoreError
from ..hooks import Gates
from ..own_threads import OwnThreads
from ..read.own_steps import OwnSteps
from ..store.rows import TurnRow
from ..store.transaction import Transaction
from ..values import to_json
from .sameness import Effects
from .service import Service

T = TypeVar("T")

READ_AGAIN_MS = 100
# A write is never divided, so it must be short.
EVENTS_IN_A_WRITE, CHARACTERS_IN_A_WRITE = 32, 1_000_000


class EventDraft(NamedTuple):
    """An event as far as its job knows it. The commit adds what the store knows."""

    name: str
    fields: Mapping[str, Any] = MappingProxyType({})
    note: Note = None
    excusable: bool = False
    """An interruption that may be no fault of the turn's, for which a free restart is asked."""


def part_draft(kind: str, data: str) -> EventDraft:
    return EventDraft("part", {"text": f'{{"type":{to_json(kind)},"data":{data}}}'})


@dataclass(slots=True)
class Write:
    """Sent again, unchanged, until it is known to be committed."""

    job: "Job"
    drafts: list[EventDraft]
    last: bool
    delayed: bool  # by a failing store


class Crew(Protocol):
    """What a job needs of its worker."""

    gates: Gates
    tool_threads: OwnThreads
    hook_threads: OwnThreads
    tool_tasks: dict[asyncio.Task[None], str]
    """Each with its turn, until it ends. It may ignore that it was cancelled."""
    effects: Effects

    def amend(self, row: TurnRow, work: Callable[[Commit], None]) -> asyncio.Future[None]:
        """Store something about a turn that is no step."""
        ...

    def runs_suspects(self) -> bool: ...

    def has_news(self, job: "Job") -> None: ...

    def has_text(self, job: "Job") -> None: ...

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]: ...

    def let_finish(self, task: asyncio.Task[None]) -> None: ...


class Job(ABC):
    def __init__(self, crew: Crew, service: Service, claim: Claim) -> None:
        self.crew, self.service, self.row, self.turn = crew, service, claim.row, claim.turn
        self.lease = claim.effect.lease if claim.effect else claim.turn.lease
        self.last_write = claim.row.last_write
        """As it was committed. A store that has an earlier one has lost commits."""
        self.steps = OwnSteps()
        self.over = False
        """It has said its last word, or the turn is no longer its own."""
        self._outbox: list[EventDraft] = []
        self._text: list[str] = []
        self._text_is_reasoning = False
        self._delayed = False
        self._unconfirmed: Write | None = None
        self._task: asyncio.Task[None] | None = None

    @abstractmethod
    async def run(self) -> None: ...

    def start(self) -> None:
        self._task = self.crew.spawn(self.run())
        self._task.add_done_callback(lambda _: self.over or self.cut_short())

    def cut_short(self) -> None:
        """Its task was cancelled from outside, maybe before it began."""
        self.leave()

    def leave(self) -> None:
        """Give the turn up, at no cost to it."""
        self.finish(None)

    def wind_down(self) -> None:
        """The worker is stopping. Leave as soon as that cuts no effect off."""
        self.leave()

    def lose(self) -> None:
        """The turn is gone, or no longer this job's."""
        self.stop()

    def stop(self) -> None:
        """Nothing waits for the task, which may ignore this. Whatever it sends is dropped."""
        self.over = True
        if self._task and self._task is not asyncio.current_task(self._task.get_loop()):
            self._task.cancel()

    def send(self, draft: EventDraft, *, urgent: bool = True) -> None:
        if not self.over:
            self._merge_text()
            self._outbox.append(draft)
            (self.crew.has_news if urgent else self.crew.has_text)(self)

    def send_text(self, text: str, *, is_reasoning: bool = False) -> None:
        if is_reasoning is not self._text_is_reasoning:
            self._merge_text()
            self._text_is_reasoning = is_reasoning
        if not self._text:
            self.crew.has_text(self)
        self._text.append(text)

    def finish(self, draft: EventDraft | None) -> None:
        if not self.over:
            if draft:
                self.send(draft)
            self.crew.has_news(self)
            self.stop()

    def next_write(self) -> Write:
        if self._unconfirmed is None:
            self._merge_text()
            drafts = self._take_from_outbox()
            self._unconfirmed = Write(self, drafts, self.over and not self._outbox, self._delayed)
        return self._unconfirmed

    @property
    def has_unstored_news(self) -> bool:
        return bool(self._outbox or self._unconfirmed)

    def confirm(self, write: Write) -> None:
        self._unconfirmed = None
        self._delayed = write.delayed and bool(self._outbox)  # that waited behind it
        if not write.last and (self._outbox or self.over):
            self.crew.has_news(self)
        elif self._text:
            self.crew.has_text(self)

    async def read(self, work: Callable[[Transaction], T]) -> T:
        """Waits out a failing store."""
        while True:
            try:
                return await self.service.store.read(work)
            except StoreError:
                await asyncio.sleep(READ_AGAIN_MS / 1000)
            except NotFound:
                raise asyncio.CancelledError from None  # the conversation has been deleted

    def _take_from_outbox(self) -> list[EventDraft]:
        if len(self._outbox) < 2:
            taken, self._outbox = self._outbox, []
            return taken
        count = size = 0
        for draft in self._outbox[:EVENTS_IN_A_WRITE]:
            count, size = count + 1, size + len(draft.fields.get("text", ""))
            if size > CHARACTERS_IN_A_WRITE:
                break
        taken, self._outbox = self._outbox[:count], self._outbox[count:]
        return taken

    def _merge_text(self) -> None:
        if self._text:
            text, self._text = "".join(self._text), []
            if self._text_is_reasoning:
                self._outbox.append(part_draft("reasoning", to_json(text)))
            else:
                self._outbox.append(EventDraft("chunk", {"text": text}))
