"""Keeps this process's jobs in step with the effects that are committed."""

import asyncio
import secrets
from contextlib import suppress
from itertools import count

from ...model import CallModel, RunBatch
from ..commit.command_queue import CommandQueue
from ..commit.commit import Claim, Commit
from ..commit.hook_crashes import hook_of
from ..errors import StoreError
from ..logs import log
from ..store.lock_files import LockFile
from .duties import Schedule
from .hook_jobs import DutyJob, NotifyJob, RecoveryJob
from .job import Job, JobPool
from .lease import Lease
from .model_job import ModelJob
from .round import Round
from .service import Service
from .signals import despite_cancels, until_a_signal
from .slots import Slot, Slots
from .tool_job import ToolJob

IDLE_SWEEP_MS = 1_000  # while no worker has a turn; another's claim brings a sweep at once
HAND_OVER_MS, CANCELLED_HAND_OVER_MS = 30_000, 2_000
LAST_RESULTS_MS = 1_000
HOOK_JOBS = {"on_outcome": NotifyJob, "on_waiting": NotifyJob, "on_recovery": RecoveryJob}


class Worker:
    def __init__(self, service: Service, commands: CommandQueue) -> None:
        self._service, self._commands, self._slots = service, commands, service.concurrency
        self._id, self._numbers = secrets.token_hex(8), count(1)
        self._loop = asyncio.get_running_loop()
        self._pool = JobPool(service, commands)
        self._jobs, self._writes = self._pool.jobs, self._pool.writes
        self._lease = Lease(LockFile(service.store.lock_folder, self._id))
        self._running: dict[str, Slot] = {}
        self._schedule = Schedule(with_runs=self._pool.waiting_runs)
        self._sweep_timer: asyncio.TimerHandle | None = None
        self._idle = asyncio.Event()
        self._sweep_wanted = self._is_waiting_for_effects = False
        self._signed_off: asyncio.Future[BaseException | None] | None = None
        self.round_in_doubt: Round | None = None
        """Only its commit has failed, so it may have gone through."""

    @property
    def has_work(self) -> bool:
        return bool(self._writes.fresh or self._writes.failed) or self._sweep_wanted

    @property
    def has_failed_writes(self) -> bool:
        return bool(self._writes.failed)

    def sweep(self) -> None:
        """Looks for due work and dead workers, now and then at intervals."""
        self._sweep_wanted = True
        self._commands.wake()
        self._sweep_in(min(IDLE_SWEEP_MS, self._service.policy.lease_ms / 4))

    def next_round(self) -> Round:
        sweeping, self._sweep_wanted = self._sweep_wanted, False
        is_leaving = self._signed_off is not None
        return Round(
            worker=self._id,
            number=next(self._numbers),
            service=self._service,
            writes=self._writes.take(failed_first=is_leaving),
            slots=Slots(self._slots, self._running.copy()),
            lease=self._lease,
            schedule=self._schedule.copy(),
            is_leaving=is_leaving,
            jobs=set(self._jobs) if sweeping else None,
            with_tools=self._turns_with_tools() if sweeping else set(),
        )

    def act_on(self, done: Round, commit: Commit) -> None:
        """Does what a commit has ordered, and nothing else."""
        self._lease, self._schedule = done.lease, done.schedule
        for worker in done.dead_workers:
            self._lease.lock_file.forget(worker)
        self._writes.confirm(done.writes[: done.recorded], done.writes[done.recorded :])
        for write in done.writes[: done.recorded]:
            if loaded := commit.loaded.get(write.row.id):
                write.outbox.last_write = loaded.row.last_write
        self._replace_jobs(done, commit)
        if self._is_waiting_for_effects:
            self._hand_over_what_is_safe()
        if not self._jobs:
            self._idle.set()
        if self._signed_off and not self._signed_off.done():
            self._signed_off.set_result(None) if done.has_signed_off else self.sweep()
        if done.next_due_ms is not None and self._sweep_timer:
            delay_ms = done.next_due_ms - commit.now_ms
            if self._loop.time() + delay_ms / 1000 < self._sweep_timer.when():
                self._sweep_in(delay_ms)

    def round_failed(self, round: Round, error: BaseException) -> None:
        self._writes.put_back(round.writes)
        self.round_in_doubt = round if round.marked_turns else None
        self._sweep_wanted = True
        if round.is_leaving:
            self.store_failed(error)

    def store_failed(self, error: BaseException) -> None:
        if self._signed_off and not self._signed_off.done():
            self._signed_off.set_result(error)

    def resolve_doubt(self, still_marked: set[str]) -> None:
        """Without a marked turn, the commit either failed or has left nothing to act on."""
        round, self.round_in_doubt = self.round_in_doubt, None
        if still_marked and round and round.commit:
            for turn_id in {row.id for row in round.marked_turns} - still_marked:
                round.lost.add(turn_id)
                round.commit.claims.pop(turn_id, None)
            self.act_on(round, round.commit)

    async def leave(self, drain_ms: int | None) -> None:
        """Starts nothing more, lets jobs finish for a while, and hands over the rest.

        Without `drain_ms`, or after a cancel or a further signal, it waits for nothing.
        """
        self._slots = 0
        try:
            with suppress(TimeoutError):
                async with until_a_signal():
                    if drain_ms is not None:
                        await self._drain(drain_ms)
                        await self._wait_for_effects()
        finally:
            await self._hand_over()

    def _replace_jobs(self, done: Round, commit: Commit) -> None:
        ended: dict[str, Job] = {}
        for turn_id in done.lost | commit.claims.keys():
            self._running.pop(turn_id, None)
            if job := self._jobs.pop(turn_id, None):
                ended[turn_id], job.outbox.is_dropped = job, True
                job.on_lost()
            if not (loaded := commit.loaded.get(turn_id)) or loaded.row.ended_at_ms is not None:
                self._pool.waiting_runs.drop(turn_id)
        for turn_id, claim in commit.claims.items():
            self._jobs[turn_id] = job = self._job_for(claim, commit)
            if claim.effect:
                self._running[turn_id] = done.slots.taken[turn_id]
            # Unless the store has gone back, what the last job has read still holds.
            if (before := ended.get(turn_id)) and turn_id not in done.lost:
                job.progress, job.follows_a_job = before.progress, isinstance(before, ModelJob)
        self._writes.running_turns = len(self._running)
        for turn_id, orders in commit.tool_runs.items():
            if isinstance(job := self._jobs.get(turn_id), ToolJob):
                job.order(orders)
        for job in (self._jobs[turn_id] for turn_id in commit.claims):
            job.hand_over() if self._signed_off else job.start()

    def _job_for(self, claim: Claim, commit: Commit) -> Job:
        match claim.effect:
            case CallModel(kind=kind):
                return ModelJob(self._pool, claim, kind, commit.plain_messages.get(claim.row.id))
            case RunBatch():
                return ToolJob(self._pool, claim)
            case None:
                return HOOK_JOBS.get(hook_of(claim.turn), DutyJob)(self._pool, claim)

    def _turns_with_tools(self) -> set[str]:
        jobs = self._jobs.items()
        at_work = (id for id, job in jobs if isinstance(job, ToolJob) or job.turn.delegated > 0)
        return {*at_work, *self._pool.tool_tasks.values(), *self._pool.tool_threads.by_turn}

    def _sweep_in(self, delay_ms: float) -> None:
        if self._sweep_timer:
            self._sweep_timer.cancel()
        self._sweep_timer = self._loop.call_later(delay_ms / 1000, self.sweep)

    async def _drain(self, drain_ms: int) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(drain_ms / 1000):
                with suppress(StoreError):  # the store may be back before the jobs end
                    await self._commands.run(lambda _: None)  # one under way may bring jobs
                await self._until_idle()
                if self._pool.finishing:
                    await asyncio.wait(self._pool.finishing)

    async def _wait_for_effects(self) -> None:
        """Each call has its timeout. All other turns are handed over meanwhile."""
        told: set[str] = set()
        while batches := [
            j for j in self._jobs.values() if type(j) is ToolJob or j.effects_under_way
        ]:
            self._is_waiting_for_effects = True
            self._hand_over_what_is_safe()
            calls = [call for job in batches for call in job.effects_under_way]
            for call in (call for call in calls if call.key not in told):
                log.warning("the stop waits for the call %s of %r", call.key, call.name)
                told.add(call.key)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._until_idle(), LAST_RESULTS_MS / 1000)
            if not calls and not any(job.effects_under_way for job in self._jobs.values()):
                return  # what is left waits for the store or for a thread

    def _hand_over_what_is_safe(self) -> None:
        for job in list(self._jobs.values()):
            job.hand_over_when_safe()

    async def _until_idle(self) -> None:
        while self._jobs:
            self._idle.clear()
            await self._idle.wait()

    async def _hand_over(self) -> None:
        # A future, since a task could be cancelled along with all the others.
        self._signed_off = outcome = self._loop.create_future()
        for job in list(self._jobs.values()):
            job.hand_over()
        self._pool.waiting_runs.drop()
        for task in self._pool.finishing:
            task.cancel()
        self.sweep()
        try:
            await despite_cancels(outcome, limit_ms=HAND_OVER_MS, grace_ms=CANCELLED_HAND_OVER_MS)
        finally:
            failure = outcome.result() if outcome.done() else "the store did not answer in time"
            if failure:
                log.error("could not hand turns over, so they will count as crashed: %s", failure)
            if self._sweep_timer:
                self._sweep_timer.cancel()
            self._lease.lock_file.leave(tidily=not failure)
