"""What a worker does for one turn, and what its jobs share."""

import asyncio
import contextvars
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from ..commit.command_queue import CommandQueue
from ..commit.commit import Claim
from ..errors import NotFound
from ..hooks.limiter import HookLimiters
from ..read.progress import NO_PROGRESS
from ..store.transaction import Transaction
from ..threads import ThreadLimiter
from ..tools.repeats import StartedCalls
from ..transcript.calls import StoredCall
from .outbox import EventDraft, Outbox, WriteQueue
from .service import Service
from .tool_run import ToolRun
from .waiting_runs import WaitingRuns

T = TypeVar("T")


class JobPool:
    def __init__(self, service: Service, commands: CommandQueue) -> None:
        self.service, self.commands, self.writes = service, commands, WriteQueue(commands.wake)
        self.jobs: dict[str, Job] = {}
        self.limiters = HookLimiters(service.concurrency, service.hooks_in_threads)
        self.tool_threads = ThreadLimiter(service.max_threads)
        self.hook_threads = ThreadLimiter(service.max_threads)
        self.started_calls = StartedCalls()
        self.waiting_runs = WaitingRuns(service.store, self.jobs, self.spawn)
        self.tool_tasks: dict[asyncio.Task[None], str] = {}
        """The turn of each tool's task, until that ends. It may ignore that it was cancelled."""
        self.finishing: set[asyncio.Task[None]] = set()
        """These have no turn any more, but a stop treats them like jobs."""
        self._tasks: set[asyncio.Task[None]] = set()
        # Jobs must not inherit the context variables of whichever request brought the commit.
        self._context = contextvars.copy_context()

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._tasks.add(task := asyncio.create_task(work, context=self._context.copy()))
        task.add_done_callback(self._tasks.discard)
        return task

    def start_run(self, run: ToolRun, work: Coroutine[Any, Any, Any]) -> None:
        run.task = self.spawn(run.execute(work))
        self.tool_tasks[run.task] = run.turn_id
        run.task.add_done_callback(self.tool_tasks.pop)
        run.task.add_done_callback(lambda _: work.close())  # if it was cancelled before it began


class Job(ABC):
    def __init__(self, pool: JobPool, claim: Claim) -> None:
        self.pool, self.service, self.row, self.turn = pool, pool.service, claim.row, claim.turn
        self.outbox, self.progress = Outbox(pool.writes, claim), NO_PROGRESS
        self.follows_a_job = self.is_over = False
        """It has sent its last event, or the turn is no longer its own."""
        self._task: asyncio.Task[None] | None = None

    @property
    def effects_under_way(self) -> list[StoredCall]:
        """Lists the calls that would become `unknown` if the job handed its turn over now."""
        return self.pool.waiting_runs.irreplaceable(self.row.id) if self.turn.leased else []

    @abstractmethod
    async def run(self) -> None: ...

    def start(self) -> None:
        self._task = self.pool.spawn(self.run())
        self._task.add_done_callback(lambda _: self.is_over or self.on_cancelled())

    def on_cancelled(self) -> None:
        """Its task was cancelled from outside, maybe before it began."""
        self.hand_over()

    def on_lost(self) -> None:
        """The turn is gone, or no longer this job's."""
        self.stop()

    def hand_over(self) -> None:
        """Gives the turn up, at no cost to it."""
        self.finish(None)

    def hand_over_when_safe(self) -> None:
        """Gives the turn up unless that would cut off a call with an effect."""
        if not self.effects_under_way:
            self.hand_over()

    def stop(self) -> None:
        """Nothing waits for the task, which may ignore this. Whatever it sends is dropped."""
        self.is_over = self.outbox.is_closed = True
        if self._task and self._task is not asyncio.current_task(self._task.get_loop()):
            self._task.cancel()

    def finish(self, draft: EventDraft | None) -> None:
        if not self.is_over:
            if draft:
                self.outbox.send(draft)
            self.outbox.close()
            self.stop()

    async def read(self, work: Callable[[Transaction], T]) -> T:
        try:
            return await self.service.store.keep_reading(work)
        except NotFound:
            raise asyncio.CancelledError from None  # the conversation has been deleted
