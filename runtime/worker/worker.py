"""Keeps this process's jobs in step with the effects that are committed."""

import asyncio
import contextvars
import logging
import secrets
from collections.abc import Callable, Coroutine
from contextlib import suppress
from copy import copy
from itertools import count
from typing import Any

from ...model import CallModel, RunBatch
from ...model.budget import is_suspect
from ..commit.blame import hook_of
from ..commit.commit import Claim, Commit
from ..commit.committer import Committer
from ..errors import StoreError
from ..hooks import Gates
from ..own_threads import OwnThreads
from ..store.presence import Presence
from ..store.rows import TurnRow
from .hook_jobs import DutyJob, RecoveryJob, TellingJob
from .job import Job
from .lease import Lease
from .model_job import ModelJob
from .rota import Rota
from .sameness import Effects
from .service import Service
from .shares import Inquiry, Round
from .slots import Slot
from .suspects import Group
from .tool_job import ToolJob
from .waiting import despite_cancels, until_a_signal
from .writes import WriteQueue

log = logging.getLogger("turnproof")

IDLE_SWEEP_MS = 1_000  # while no worker has a turn; another's claim brings a sweep at once
# Text waits for other text, the longer the more turns run: a commit costs as much as twenty chunks.
TEXT_WAIT_MS, TEXT_WAIT_FOR_A_TURN_MS, LONGEST_TEXT_WAIT_MS = 1, 0.5, 40
HAND_OVER_MS, CANCELLED_HAND_OVER_MS = 30_000, 2_000
LAST_RESULTS_MS = 1_000
HOOK_JOBS = {"on_outcome": TellingJob, "on_waiting": TellingJob, "on_recovery": RecoveryJob}


class Worker:
    def __init__(self, service: Service, committer: Committer, concurrency: int) -> None:
        self._service, self._committer, self._slots = service, committer, concurrency
        self._id, self._numbers = secrets.token_hex(8), count(1)
        self._loop = asyncio.get_running_loop()
        # Jobs must not inherit the context variables of whichever request brought the commit.
        self._context = contextvars.copy_context()
        self._lease = Lease(Presence(service.store.presence_folder, self._id))
        self._jobs: dict[str, Job] = {}
        self._running: dict[str, Slot] = {}
        self._rota, self._group = Rota(), Group()
        self._writes = WriteQueue()
        self._with_text: dict[Job, None] = {}
        self._share: Round | Inquiry | None = None
        self._inquiry: Inquiry | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._finishing: set[asyncio.Task[None]] = set()
        self._sweep_timer: asyncio.TimerHandle | None = None
        self._idle = asyncio.Event()
        self._sweep_wanted = self._backlog = self._share_is_parting = self._winding_down = False
        self._signed_off: asyncio.Future[BaseException | None] | None = None
        self.gates = Gates(concurrency, service.hooks_in_threads)
        self.tool_threads = OwnThreads(service.max_threads)
        self.hook_threads = OwnThreads(service.max_threads)
        self.tool_tasks: dict[asyncio.Task[None], str] = {}
        self.effects = Effects()
        committer.partner = self

    # For its jobs.

    def has_news(self, job: Job) -> None:
        self._writes.fresh[job] = None
        self._committer.wake()

    def has_text(self, job: Job) -> None:
        if not self._with_text:
            wait_ms = TEXT_WAIT_MS + TEXT_WAIT_FOR_A_TURN_MS * len(self._running)
            self._loop.call_later(min(wait_ms, LONGEST_TEXT_WAIT_MS) / 1000, self._write_text)
        self._with_text[job] = None

    def amend(self, row: TurnRow, work: Callable[[Commit], None]) -> asyncio.Future[None]:
        return self._committer.run(work, row.conversation, row.id)

    def runs_suspects(self) -> bool:
        return any(job.turn.leased and is_suspect(job.turn) for job in self._jobs.values())

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = self._loop.create_task(work, context=self._context.copy())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def let_finish(self, task: asyncio.Task[None]) -> None:
        """It has no turn any more, but leaving treats it like a job."""
        self._finishing.add(task)
        task.add_done_callback(self._finishing.discard)

    # For the committer.

    @property
    def has_work(self) -> bool:
        return bool(self._writes.fresh or self._writes.failed) or self._sweep_wanted

    @property
    def is_behind(self) -> bool:
        return bool(self._writes.failed) or isinstance(self._share, Inquiry)

    def sweep(self) -> None:
        """Look for due work and dead workers, now and then at intervals."""
        self._sweep_wanted = True
        self._committer.wake()
        self._sweep_in(min(IDLE_SWEEP_MS, self._service.policy.lease_ms / 4))

    def share(self) -> Round | Inquiry:
        self._share_is_parting = self._signed_off is not None
        self._share = self._inquiry or self._next_round()
        return self._share

    def committed(self, commit: Commit) -> None:
        if isinstance(share := self._share, Round):
            self._act(share, commit)
        elif share:
            self._inquiry = None
            if share.witnesses:
                share.round.lost |= share.turns.keys() - share.witnesses
                for turn_id in share.turns.keys() - share.witnesses:
                    share.commit.claims.pop(turn_id, None)
                self._act(share.round, share.commit)

    def failed(self, error: BaseException, in_doubt: Commit | None) -> None:
        if isinstance(share := self._share, Round):
            self._writes.put_back(share.writes)
            inquiry = in_doubt and Inquiry(share, in_doubt)
            self._inquiry = inquiry if inquiry and inquiry.turns else None
        self._sweep_wanted = True
        if self._signed_off and not self._signed_off.done() and self._share_is_parting:
            self._signed_off.set_result(error)

    # For the runtime.

    async def leave(self, drain_ms: int | None) -> None:
        """Start nothing more, let jobs finish for a while, and hand over the rest.

        Without `drain_ms`, or after a cancel or a further signal, it waits for nothing.
        """
        self._slots = 0
        try:
            with suppress(TimeoutError):
                async with until_a_signal():
                    if drain_ms is not None:
                        await self._drain(drain_ms)
                        await self._let_effects_end()
        finally:
            await self._hand_over()

    async def _drain(self, drain_ms: int) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(drain_ms / 1000):
                with suppress(StoreError):  # the store may be back before the jobs end
                    await self._committer.run(lambda _: None)  # one under way may bring jobs
                await self._until_idle()
                if self._finishing:
                    await asyncio.wait(self._finishing)

    async def _let_effects_end(self) -> None:
        """Each has its timeout. All other turns are handed over meanwhile."""
        told: set[str] = set()
        while batches := [job for job in self._jobs.values() if isinstance(job, ToolJob)]:
            self._winding_down = True
            self._wind_down()
            calls = [call for job in batches for call in job.effects_under_way]
            for call in (call for call in calls if call["key"] not in told):
                log.warning("the stop waits for the call %s of %r", call["key"], call["name"])
                told.add(call["key"])
            with suppress(TimeoutError):
                await asyncio.wait_for(self._until_idle(), LAST_RESULTS_MS / 1000)
            if not calls and not any(job.effects_under_way for job in batches):
                return  # what is left waits for the store or for a thread

    def _wind_down(self) -> None:
        for job in list(self._jobs.values()):
            job.wind_down()

    async def _until_idle(self) -> None:
        while self._jobs:
            self._idle.clear()
            await self._idle.wait()

    async def _hand_over(self) -> None:
        # A future, since a task could be cancelled along with all the others.
        self._signed_off = outcome = self._loop.create_future()
        for job in list(self._jobs.values()):
            job.leave()
        for task in self._finishing:
            task.cancel()
        self.sweep()
        try:
            await despite_cancels(outcome, limit_ms=HAND_OVER_MS, grace_ms=CANCELLED_HAND_OVER_MS)
        finally:
            failure = outcome.result() if outcome.done() else "the store did not answer in time"
            if failure:
                log.error("could not hand turns over, so they will count as crashed: %s", failure)
            self._committer.partner = None
            if self._sweep_timer:
                self._sweep_timer.cancel()
            self._lease.presence.leave(tidily=not failure)

    def _write_text(self) -> None:
        jobs, self._with_text = self._with_text, {}
        self._writes.fresh.update(dict.fromkeys(job for job in jobs if not job.over))
        self._committer.wake()

    def _sweep_in(self, delay_ms: float) -> None:
        if self._sweep_timer:
            self._sweep_timer.cancel()
        self._sweep_timer = self._loop.call_later(delay_ms / 1000, self.sweep)

    def _next_round(self) -> Round:
        sweeping, self._sweep_wanted = self._sweep_wanted, False
        leaving = self._share_is_parting
        return Round(
            me=self._id,
            number=next(self._numbers),
            service=self._service,
            writes=self._writes.take(self._jobs, failed_first=leaving),
            running=self._running.copy(),
            slots=self._slots,
            jobs=set(self._jobs) if sweeping else None,
            at_work=self._turns_with_tools() if sweeping else set(),
            leaving=leaving,
            lease=self._lease,
            backlog=self._backlog,
            rota=copy(self._rota),
            group=copy(self._group),
        )

    def _turns_with_tools(self) -> set[str]:
        batches = (turn_id for turn_id, job in self._jobs.items() if isinstance(job, ToolJob))
        return {*batches, *self.tool_tasks.values(), *self.tool_threads.by_turn}

    def _act(self, done: Round, commit: Commit) -> None:
        """On what a commit has ordered, and on nothing else."""
        self._lease, self._backlog = done.lease, done.backlog
        self._rota, self._group = done.rota, done.group
        for worker in done.buried:
            self._lease.presence.forget(worker)
        self._writes.committed(done.writes[: done.recorded], done.writes[done.recorded :])
        for write in done.writes[: done.recorded]:
            if row := commit.rows.get(write.job.row.id):
                write.job.last_write = row.last_write
        ended: dict[str, Job] = {}
        for turn_id in done.lost | commit.claims.keys():
            self._running.pop(turn_id, None)
            if job := self._jobs.pop(turn_id, None):
                ended[turn_id] = job
                job.lose()
        for turn_id, claim in commit.claims.items():
            self._jobs[turn_id] = job = self._job_for(claim, commit)
            if claim.effect:
                self._running[turn_id] = done.running[turn_id]
            # Unless the store has gone back, what the last job has read still holds.
            if (before := ended.get(turn_id)) and turn_id not in done.lost:
                job.steps = before.steps
        for turn_id, orders in commit.tool_runs.items():
            if isinstance(job := self._jobs.get(turn_id), ToolJob):
                for order in orders:
                    job.order(order)
        for job in (self._jobs[turn_id] for turn_id in commit.claims):
            job.leave() if self._signed_off else job.start()
        if self._winding_down:
            self._wind_down()
        if not self._jobs:
            self._idle.set()
        if self._signed_off and not self._signed_off.done():
            self._signed_off.set_result(None) if done.signed_off else self.sweep()
        if done.next_due_ms is not None and self._sweep_timer:
            delay_ms = done.next_due_ms - commit.now_ms
            if self._loop.time() + delay_ms / 1000 < self._sweep_timer.when():
                self._sweep_in(delay_ms)

    def _job_for(self, claim: Claim, commit: Commit) -> Job:
        match claim.effect:
            case CallModel(kind=kind):
                at_hand = commit.messages.get(claim.row.id), commit.tenants.get(claim.row.id)
                return ModelJob(self, self._service, claim, kind, *at_hand)
            case RunBatch():
                return ToolJob(self, self._service, claim)
            case None:
                job = HOOK_JOBS.get(hook_of(claim.turn), DutyJob)
                return job(self, self._service, claim)
