"""The jobs that call the service's hooks, and the handlers of a design's own duties."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from functools import partial
from typing import Any, TypeVar

from ...model import Policy
from ..commit import blame
from ..commit.commit import Claim, Commit
from ..errors import NotFound, StoreError
from ..hooks import DOUBTED_AT_ONCE, call
from ..own_events import declared, fields_of
from ..repeats import log
from ..store.transaction import Transaction
from ..values import Recovery, Send, TurnInfo
from .job import Crew, EventDraft, Job
from .service import Service

T = TypeVar("T")

ON_RECOVERY_TIMEOUT_MS = 60_000
LET_SUSPECTS_START_MS = 200
BACKOFF = Policy(retry_delay_ms=100)
DELIVERED = {"on_outcome": "outcome_delivered", "on_waiting": "notice_delivered"}


class HookJob(Job):
    """Calls the hook of the turn's duty, as its gate and the call's blame allow."""

    def __init__(self, crew: Crew, service: Service, claim: Claim) -> None:
        super().__init__(crew, service, claim)
        self.hook, self._owner = blame.hook_of(self.turn), self.row.owner
        self._blame = blame.Blame(self.hook)
        self._calling = False

    def leave(self) -> None:
        # An exit in a task of the hook's own stops the event loop, which then cancels all tasks.
        task = self._task
        if self._calling and not self.over and task and (task.done() or task.cancelling()):
            self._calling = False
            noted = self.crew.amend(self.row, self._note_death)
            noted.add_done_callback(lambda done: done.exception())
        super().leave()

    async def _read_argument(self, read: Callable[[Transaction, str], T]) -> T:
        def read_both(tx: Transaction) -> tuple[T, blame.Blame]:
            return read(tx, self.row.id), blame.blame_of(tx, {self.row.id: self.turn})[self.row.id]

        argument, self._blame = await self.read(read_both)
        return argument

    async def _call_until_it_returns(self, hook: Any, argument: object) -> Any:
        """Or set the call aside, which ends the job."""
        if self._blame.points >= blame.GUILTY:
            self._report_guilt("is set aside until `turnproof hooks --put-back`")
            await self._amend(blame.set_aside)
            raise asyncio.CancelledError
        tries = 0
        while True:
            returned, answer = await self._call(hook, argument, again=tries > 0)
            if returned or self.over:
                return answer
            tries += 1
            await asyncio.sleep(BACKOFF.backoff_ms(tries) / 1000)

    async def _call(self, hook: Any, argument: object, *, again: bool = False) -> tuple[bool, Any]:
        # Repeats have their own line and pace, so that no first call pays for them.
        gate = self.crew.gates[self.hook]
        async with self._apart(), gate.enter(again) as note, self._placed(hook) as placed:
            if self._blame.points:
                await self._amend(partial(blame.begin, blame=self._blame))
            self._calling = True
            returned, answer = await call(self.hook, partial(self._ask, placed), argument)
            self._calling = False
            note(returned)
            if self._blame.points and not self.over:
                self._blame = blame.Blame(self.hook)
                await self._amend(blame.clear)
        return returned, answer

    def _ask(self, hook: Any, argument: Any) -> Any:
        return hook(argument)

    def _placed(self, hook: Any) -> AbstractAsyncContextManager[Any]:
        """Entered before the blame is stored, so that a call which waits for a thread gets none."""
        if self.service.hooks_in_threads:
            return self.crew.hook_threads.reserve(self.hook, self.row.id, hook)
        return nullcontext(hook)

    @asynccontextmanager
    async def _apart(self) -> AsyncIterator[None]:
        if not self._blame.points:
            yield
            return
        alone = self._blame.points >= blame.ALONE
        async with self.crew.gates.doubted.enter(alone, DOUBTED_AT_ONCE if alone else 1):
            # Turns that have crashed twice go first, or the search would use up their budget.
            while alone:
                await asyncio.sleep(LET_SUSPECTS_START_MS / 1000)
                if not self.crew.runs_suspects():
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
                return await self.crew.amend(self.row, if_still_held)

    def _is_owed(self, commit: Commit) -> bool:
        turn = commit.turn(commit.row(self.row.id))
        return not turn.leased and blame.hook_of(turn) == self.hook

    def _note_death(self, commit: Commit) -> None:
        blame.note_death(commit, self._owner, [commit.row(self.row.id)])

    def _report_guilt(self, consequence: str) -> None:
        message = "turn %s: its call of %s keeps killing the process, and %s"
        log.logger.error(message, self.row.id, self.hook, consequence)
        self.service.observer.hook_set_aside(self.hook)


class RecoveryJob(HookJob):
    """Asks `on_recovery`. Only False refuses: a broken hook must not cost the user an answer."""

    async def run(self) -> None:
        recovery = await self._read_argument(self.service.reader.recovery)
        if self._blame.points >= blame.GUILTY:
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
        pace = self.crew.gates.recovery_pace
        if not pace.admits(asyncio.get_running_loop().time()):
            log.error("turn %s: on_recovery keeps failing, so it is not asked", self.row.id)
            return None
        returned, answer = await call(self.hook, hook, argument)
        pace.note(returned)
        return answer

    def _overdue(self) -> None:
        log.error("turn %s: on_recovery did not return, so the recovery goes ahead", self.row.id)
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


class TellingJob(HookJob):
    """Calls `on_outcome` or `on_waiting` until it returns."""

    async def run(self) -> None:
        turn = await self._read_argument(partial(self.service.reader.turn, even_deleted=True))
        await self._call_until_it_returns(getattr(self.service, self.hook), turn)
        self.finish(EventDraft(DELIVERED[self.hook]))

    def lose(self) -> None:
        """A call under way runs to its end: it may itself have decided, or deleted the turn."""
        if self._task and self._calling and not self.over:
            self.over = True
            self.crew.let_finish(self._task)
        else:
            self.stop()
