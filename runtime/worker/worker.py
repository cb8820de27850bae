"""Keeps this process's jobs in step with the turns that the store says are its own."""

import asyncio
import contextvars
import logging
import secrets
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from ..commit.commit import Batch
from ..commit.committer import Writer
from ..commit.journal import Setup
from ..errors import StoreError
from ..observer import Observer
from ..read.reader import Reader
from ..store.base import Store
from ..tools import Tool
from ..values import Request
from .hook_jobs import Announcement, Hooks, Review
from .job import Job
from .model_job import Attempt
from .presence import Presence
from .round import Shift
from .tool_job import Acting
from .waiting import despite_cancels

log = logging.getLogger("turnproof")

IDLE_SWEEP_MS = 1_000  # while no worker has a turn; another's claim brings a sweep at once
WRITES_AT_ONCE = 256
HAND_OVER_MS, CANCELLED_HAND_OVER_MS = 30_000, 2_000


class Worker:
    def __init__(
        self,
        respond: Callable[[Request], Any],
        *,
        store: Store,
        writer: Writer,
        reader: Reader,
        setup: Setup,
        hooks: Hooks,
        tools: dict[str, Tool],
        observer: Observer,
        concurrency: int,
    ) -> None:
        self.respond, self.store, self.reader = respond, store, reader
        self.setup, self.hooks, self.tools, self.observer = setup, hooks, tools, observer
        self.id = secrets.token_hex(8)
        self.in_a_burst = False
        """Some model has sent more while its last words were waiting to be written."""
        self._writer, self._slots = writer, concurrency
        self._loop = asyncio.get_running_loop()
        # Jobs must not inherit the context variables of whichever request woke the writer.
        self._context = contextvars.copy_context()
        self._presence = Presence(store.presence_folder, self.id)
        self._jobs: dict[str, Job] = {}
        self._attempts: dict[str, bool] = {}
        self._news: dict[Job, None] = {}
        self._retries: dict[Job, None] = {}  # their last write failed
        self._retries_at_once, self._retry_next = WRITES_AT_ONCE, True
        self._source = self._news  # of the writes of the shift under way
        self._tasks: set[asyncio.Task[None]] = set()
        self._finishing: set[asyncio.Task[None]] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._idle = asyncio.Event()
        self._sweep_wanted = self._backlog = self._leaving = False
        self._expires_at_ms = self._trust_leases_from_ms = 0
        writer.worker = self

    @property
    def has_work(self) -> bool:
        return bool(self._news or self._retries) or self._sweep_wanted

    @property
    def has_failed_writes(self) -> bool:
        return bool(self._retries)

    @property
    def leaving(self) -> bool:
        return self._leaving

    def has_news(self, job: Job) -> None:
        self._news[job] = None
        self._writer.wake()

    def sweep(self) -> None:
        """Look for due work and dead workers, now and then at intervals."""
        self._sweep_wanted = True
        self._writer.wake()
        if self._timer:
            self._timer.cancel()
        interval_ms = min(IDLE_SWEEP_MS, self.setup.policy.lease_ms / 4)
        self._timer = self._loop.call_later(interval_ms / 1000, self.sweep)

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = self._loop.create_task(work, context=self._context.copy())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def let_finish(self, task: asyncio.Task[None]) -> None:
        """It has no turn any more, but leaving treats it like a job."""
        self._finishing.add(task)
        task.add_done_callback(self._finishing.discard)

    def begin_shift(self) -> Shift:
        """Failed writes go apart, in ever smaller groups, so one that never fits stops no other."""
        retrying = self._retries and (self._retry_next or self._leaving)
        self._source = source = self._retries if retrying else self._news
        writes = []
        while source and len(writes) < (self._retries_at_once if retrying else WRITES_AT_ONCE):
            del source[job := next(iter(source))]
            if self._jobs.get(job.row.id) is job and job not in self._retries:
                writes.append(job.next_write())
        sweeping, self._sweep_wanted = self._sweep_wanted, False
        return Shift(
            me=self.id,
            hooks=self.hooks,
            presence=self._presence,
            writes=writes,
            attempts=self._attempts.copy(),
            slots=self._slots,
            backlog=self._backlog,
            expires_at_ms=self._expires_at_ms,
            trust_leases_from_ms=self._trust_leases_from_ms,
            jobs=set(self._jobs) if sweeping else None,
            leaving=self._leaving,
            acting=sweeping and any(isinstance(job, Acting) for job in self._jobs.values()),
        )

    def shift_failed(self, shift: Shift) -> None:
        for write in shift.writes:
            write.delayed = True
            self._retries[write.job] = None
        self._retry_next = self._source is not self._retries
        if not self._retry_next:
            self._retries_at_once = max(len(shift.writes) // 2, 1)
        # The commit may have gone through, and taken any job's turn from it. A write finds out.
        self._news.update(dict.fromkeys(self._jobs.values()))
        self._sweep_wanted = True

    def shift_committed(self, shift: Shift, batch: Batch) -> None:
        self._attempts, self._backlog = shift.attempts, shift.backlog
        self._expires_at_ms = shift.expires_at_ms
        self._trust_leases_from_ms = shift.trust_leases_from_ms
        for worker in shift.buried:
            self._presence.forget(worker)
        for write in shift.writes[shift.recorded :]:
            self._source[write.job] = None
        for write in shift.writes[: shift.recorded]:
            write.job.confirm(write)
        self._retry_next = True
        if self._source is self._retries:
            self._retries_at_once = min(2 * self._retries_at_once, WRITES_AT_ONCE)
        for turn_id in shift.lost | batch.deleted | shift.claimed.keys():
            if job := self._jobs.pop(turn_id, None):
                job.lose()
        for row, turn in shift.claimed.values():
            if turn.state == "acting":
                job = Acting(self, row, turn)
            elif turn.leased:
                job = Attempt(self, row, turn, batch.messages.get(row.id))
            else:
                job = (Announcement if turn.ended else Review)(self, row, turn)
            self._jobs[row.id] = job
            if self._leaving:
                job.leave()
            else:
                job.start()
        for turn_id, (_, turn) in batch.records.items():
            if turn.calls and (job := self._jobs.get(turn_id)) and job.turn.lease == turn.lease:
                job.notice(turn)
        if not self._jobs:
            self._idle.set()
        if shift.next_due_ms is not None and self._timer:
            at = self._loop.time() + (shift.next_due_ms - batch.now_ms) / 1000
            if at < self._timer.when():
                self._timer.cancel()
                self._timer = self._loop.call_at(at, self.sweep)

    async def leave(self, drain_ms: int) -> None:
        """Start nothing more, let jobs finish for a while, and hand over the rest."""
        self._slots = 0
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(drain_ms / 1000):
                    with suppress(StoreError):  # the store may be back before the jobs end
                        await self._writer.run(lambda _: None)  # a commit under way may bring jobs
                    while self._jobs:
                        self._idle.clear()
                        await self._idle.wait()
                    if self._finishing:
                        await asyncio.wait(self._finishing)
        finally:
            await self._hand_over()

    async def _hand_over(self) -> None:
        self._leaving = True
        for job in list(self._jobs.values()):
            job.leave()
        for task in self._finishing:
            task.cancel()
        outcome: asyncio.Future[BaseException | None] = self._loop.create_future()
        self._keep_signing_off(outcome)
        try:
            await despite_cancels(outcome, limit_ms=HAND_OVER_MS, grace_ms=CANCELLED_HAND_OVER_MS)
        finally:
            failure = outcome.result() if outcome.done() else "the store did not answer in time"
            if failure:
                log.error("could not hand turns over, so they will count as crashed: %s", failure)
            self._writer.worker = None
            if self._timer:
                self._timer.cancel()
            self._timer = None
            self._presence.leave(tidily=not failure)

    def _keep_signing_off(self, outcome: asyncio.Future[BaseException | None]) -> None:
        """Gives `outcome` None once no turn is left, or the error that stopped it.

        On callbacks, like the writer: a task could be cancelled along with all the others.
        """

        def written(turns_left: asyncio.Future[bool]) -> None:
            if turns_left.exception() or not turns_left.result():
                outcome.set_result(turns_left.exception())
            else:
                self._sweep_wanted = True
                self._keep_signing_off(outcome)

        self._writer.run(self._sign_off).add_done_callback(written)

    def _sign_off(self, batch: Batch) -> bool:
        """Whether turns of this worker's are still left."""
        batch.flush()
        if batch.tx.owned_by(self.id):
            return True
        batch.tx.remove_worker(self.id)
        return False
