"""The jobs that call the service's hooks, and the handlers of a design's own duties."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from functools import partial
from typing import Any, TypeVar

from ...model import Policy
from ...model.budget import is_suspect
from ..commit import hook_crashes
from ..commit.commit import Claim, Commit
from ..commit.hook_crashes import CrashRecord
from ..design_setup import declared, fields_of
from ..errors import NotFound, StoreError
from ..hooks.calling import call
from ..hooks.limiter import DOUBTED_AT_ONCE
from ..logs import counted_log, log
from ..store.transaction import Transaction
from ..values import Recovery, Send, TurnInfo
from .job import Job, JobPool
from .outbox import EventDraft

T = TypeVar("T")

ON_RECOVERY_TIMEOUT_MS = 60_000
LET_SUSPECTS_START_MS = 200
BACKOFF = Policy(retry_delay_ms=100)
DELIVERED = {"on_outcome": "outcome_delivered", "on_waiting": "notice_delivered"}


class HookJob(Job):
    """Calls the hook of the turn's duty, as its limiter and its record of crashes allow."""

    def __init__(self, pool: JobPool, claim: Claim) -> None:
        super().__init__(pool, claim)
        self.hook, self._owner = hook_crashes.hook_of(self.turn), self.row.owner
        self._crashes = CrashRecord(self.hook)
        self._calling = False

    def hand_over(self) -> None:
        # An exit in a task of the hook's own stops the event loop, which then cancels all tasks.
        task = self._task
        if self._calling and not self.is_over and task and (task.done() or task.cancelling()):
            self._calling = False
            noted = self._commit(self._note_death)
            noted.add_done_callback(lambda done: done.exception())
        super().hand_over()

    async def _read_argument(self, read: Callable[[Transaction, str], T]) -> T:
        def read_both(tx: Transaction) -> tuple[T, CrashRecord]:
            records = hook_crashes.records_of(tx, {self.row.id: self.turn})
            return read(tx, self.row.id), records[self.row.id]

        argument, self._crashes = await self.read(read_both)
        return argument

    async def _call_until_it_returns(self, hook: Any, argument: object) -> Any:
        """A call that keeps killing its process is set aside instead, which ends the job."""
        if self._crashes.is_guilty:
            self._report_guilt("is set aside until `turnproof hooks --put-back`")
            await self._amend(hook_crashes.set_aside)
            raise asyncio.CancelledError
        tries = 0
        while True:
            returned, answer = await self._call(hook, argument, again=tries > 0)
            if returned or self.is_over:
                return answer
            tries += 1
            await asyncio.sleep(BACKOFF.backoff_ms(tries) / 1000)

    async def _call(self, hook: Any, argument: object, *, again: bool = False) -> tuple[bool, Any]:
        # Retries have their own queue and rate, so that no first call pays for them.
        limiter = self.pool.limiters[self.hook]
        async with (
            self._isolated(),
            limiter.enter(again) as note,
            self._in_its_thread(hook) as runnable,
        ):
            if self._crashes.deaths:
                await self._amend(partial(hook_crashes.begin, record=self._crashes))
            self._calling = True
            returned, answer = await call(self.hook, partial(self._ask, runnable), argument)
            self._calling = False
            note(returned)
            if self._crashes.deaths and not self.is_over:
                self._crashes = CrashRecord(self.hook)
                await self._amend(partial(hook_crashes.store, record=self._crashes))
        return returned, answer

    def _ask(self, hook: Any, argument: Any) -> Any:
        return hook(argument)

    def _in_its_thread(self, hook: Any) -> AbstractAsyncContextManager[Any]:
        """Reserves a thread first, so that no death counts against a call that only waits."""
        if self.service.hooks_in_threads:
            return self.pool.hook_threads.reserve(self.hook, self.row.id, hook)
        return nullcontext(hook)

    @asynccontextmanager
    async def _isolated(self) -> AsyncIterator[None]:
        if not self._crashes.deaths:
            yield
            return
        alone = self._crashes.deaths >= hook_crashes.ALONE_AFTER_DEATHS
        async with self.pool.limiters.doubted.enter(alone, DOUBTED_AT_ONCE if alone else 1):
            # Turns that have crashed twice go first, or the search would use up their budget.
            while alone:
                await asyncio.sleep(LET_SUSPECTS_START_MS / 1000)
                if not any(
                    job.turn.leased and is_suspect(job.turn) for job in self.pool.jobs.values()
                ):
                    break
            yield

    async def _amend(self, work: Callable[[Commit, str], None]) -> None:
        """Waits out a failing store. If the turn is no longer this job's, nothing is done."""

        def if_still_held(commit: Commit) -> None:
            with suppress(NotFound):
                if commit.row(self.row.id).owner == self._owner and self._is_owed(commit):
                    work(commit, self.row.id)

        while True:
            with suppress(StoreError):
                return await self._commit(if_still_held)

    def _commit(self, work: Callable[[Commit], None]) -> asyncio.Future[None]:
        return self.pool.commands.run(work, self.row.conversation, self.row.id)

    def _is_owed(self, commit: Commit) -> bool:
        turn = commit.turn(commit.row(self.row.id))
        return not turn.leased and hook_crashes.hook_of(turn) == self.hook

    def _note_death(self, commit: Commit) -> None:
        hook_crashes.note_death(commit, self._owner, [commit.row(self.row.id)])

    def _report_guilt(self, consequence: str) -> None:
        message = "turn %s: its call of %s keeps killing the process, and %s"
        log.error(message, self.row.id, self.hook, consequence)
        self.service.observer.hook_set_aside(self.hook)


class RecoveryJob(HookJob):
    """Asks `on_recovery`. Only False refuses: a broken hook must not cost the user an answer."""

    async def run(self) -> None:
        recovery = await self._read_argument(self.service.reader.recovery)
        if self._crashes.is_guilty:
            self._report_guilt("the recovery goes ahead without it")
            self.finish(EventDraft("allow", note={"error": "on_recovery kills its process"}))
            return
        timer = asyncio.get_running_loop().call_later(ON_RECOVERY_TIMEOUT_MS / 1000, self._overdue)
        try:
            _, answer = await self._call(self.service.on_recovery, recovery)
        finally:
            timer.cancel()
        self.finish(EventDraft("veto" if answer is False else "allow"))

    async def _ask(self, hook: Any, argument: Recovery) -> object:
        """No user waits for a call that would most likely raise."""
        breaker = self.pool.limiters.recovery_breaker
        if not breaker.admits(asyncio.get_running_loop().time()):
            counted_log.error("turn %s: on_recovery keeps failing, so it is not asked", self.row.id)
            return None
        returned, answer = await call(self.hook, hook, argument)
        breaker.note(returned)
        return answer

    def _overdue(self) -> None:
        counted_log.error(
            "turn %s: on_recovery did not return, so the recovery goes ahead", self.row.id
        )
        self.finish(EventDraft("allow"))


class DutyJob(HookJob):
    """Calls the handler until it names an event that the turn waits for."""

    async def run(self) -> None:
        turn = await self._read_argument(self.service.reader.turn_with_held_text)
        self.finish(await self._call_until_it_returns(self.service.duties[self.turn.duty], turn))

    async def _ask(self, hook: Any, argument: TurnInfo) -> EventDraft:
        answer = hook(argument)
        answer = await answer if inspect.isawaitable(answer) else answer
        send = answer if isinstance(answer, Send) else Send(answer)
        if self.turn.state not in declared(self.service.vocabulary, send.event, "service").during:
            raise ValueError(f"{send.event} is not declared to come during {self.turn.state}")
        return EventDraft(send.event, fields_of(send))


class NotifyJob(HookJob):
    """Calls `on_outcome` or `on_waiting` until it returns."""

    async def run(self) -> None:
        turn = await self._read_argument(partial(self.service.reader.turn, even_deleted=True))
        await self._call_until_it_returns(getattr(self.service, self.hook), turn)
        self.finish(EventDraft(DELIVERED[self.hook]))

    def on_lost(self) -> None:
        """A call under way runs to its end: it may itself have decided, or deleted the turn."""
        if self._task and self._calling and not self.is_over:
            self.is_over = self.outbox.is_closed = True
            self.pool.finishing.add(self._task)
            self._task.add_done_callback(self.pool.finishing.discard)
        else:
            self.stop()
