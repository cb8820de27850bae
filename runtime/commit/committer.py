"""The one writer. Whatever arrives during a commit shares the next, so the cost is per batch.

It runs on callbacks rather than as a task: a shutdown that cancels every task must still be able
to hand its turns over.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from ...model import Refused
from ..errors import Closed, Conflict, NotFound, StoreError
from ..store.base import Store
from ..store.transaction import Transaction
from .commit import WORK_AT_ONCE, Batch, Records
from .journal import Setup

if TYPE_CHECKING:
    from ..worker.round import Shift
    from ..worker.worker import Worker

T = TypeVar("T")

log = logging.getLogger("turnproof")

COMMANDS_AT_ONCE = 256
RECORDS_KEPT = 20_000
PAUSE_AFTER_FAILURE_MS = 100
LINGER_MS = 10
REFUSALS = (Conflict, NotFound, Refused, ValueError)  # these fail one command, and no other


@dataclass(slots=True)
class Command:
    work: Callable[[Batch], Any]
    conversation: str | None
    turn_id: str | None
    grows: bool
    then: Callable[[Batch, str], Any] | None
    done: asyncio.Future[Any]
    ran: bool = False
    result: Any = None
    error: BaseException | None = None


class Writer:
    def __init__(
        self,
        store: Store,
        setup: Setup,
        on_commit: Callable[[Batch], None],
        on_doubt: Callable[[], None],
    ) -> None:
        """`on_doubt` is called when a commit that seemed to fail may have gone through."""
        self.worker: Worker | None = None
        self.failing = False
        self._store, self._setup = store, setup
        self._on_commit, self._on_doubt = on_commit, on_doubt
        self._loop = asyncio.get_running_loop()
        self._commands: deque[Command] = deque()
        self._records: Records = {}
        self._setup_stored = self._busy = self._closed = False
        self._allowance = WORK_AT_ONCE
        self._commands_went_alone = False

    def run(
        self,
        work: Callable[[Batch], T],
        conversation: str | None = None,
        turn_id: str | None = None,
        *,
        grows: bool = False,
    ) -> asyncio.Future[T]:
        """Resolves once `work` is committed. It may touch only the conversation that it names."""
        return self._add(
            Command(work, conversation, turn_id, grows, None, self._loop.create_future())
        )

    def change(
        self,
        work: Callable[[Batch], None],
        conversation: str,
        turn_id: str,
        then: Callable[[Batch, str], T],
    ) -> asyncio.Future[T]:
        """Like `run`, with the result of `then`, which is called once for each turn in a commit."""
        return self._add(
            Command(work, conversation, turn_id, False, then, self._loop.create_future())
        )

    def _add(self, command: Command) -> asyncio.Future[Any]:
        self._commands.append(command)
        self.wake()
        return command.done

    def wake(self) -> None:
        if not self._busy:
            self._busy = True
            self._loop.call_soon(self._linger, self._loop.time() + LINGER_MS / 1000, 1)

    def _linger(self, until: float, quiet_rounds: int) -> None:
        """While text comes with every round of the event loop, one commit can take it all."""
        if self.worker and self.worker.in_a_burst:
            self.worker.in_a_burst, quiet_rounds = False, 1
        if quiet_rounds and self._loop.time() < until:
            self._loop.call_soon(self._linger, until, quiet_rounds - 1)
        else:
            self._begin()

    def close(self) -> None:
        self._closed = True
        while self._commands:
            _resolve(self._commands.popleft(), Closed("the runtime has been closed"))

    def _begin(self) -> None:
        if self._closed:
            self.close()  # some may have been put back since
        worker = self.worker
        # While writes fail, commands and the worker take turns, so that neither fails the other.
        apart = self.failing and worker is not None and not worker.leaving
        commands = [] if apart and self._commands_went_alone else self._take_commands()
        if self._closed or not (commands or (worker and worker.has_work)):
            self._busy = False
            return
        self._commands_went_alone = apart and bool(commands)
        if worker and self._commands_went_alone:
            worker.sweep()  # it must learn what they did, and so it has work for its turn
        shift = worker.begin_shift() if worker and not self._commands_went_alone else None
        try:
            writing = self._store.write(partial(self._transact, commands, shift))
        except RuntimeError:  # Python stops every thread pool when the main thread returns
            writing = self._loop.create_future()
            writing.set_exception(StoreError("the main thread ended before the runtime was left"))
        writing.add_done_callback(partial(self._finish, commands, shift))

    def _take_commands(self) -> list[Command]:
        commands: list[Command] = []
        while self._commands and len(commands) < COMMANDS_AT_ONCE:
            if not (command := self._commands.popleft()).done.cancelled():
                commands.append(command)
        return commands

    def _transact(self, commands: list[Command], shift: "Shift | None", tx: Transaction) -> Batch:
        batch = Batch(tx, self._setup, self._records, self._allowance)
        named = [*commands, *(shift.writes if shift else ())]
        batch.load(
            conversations={item.conversation for item in named if item.conversation is not None},
            ids={item.turn_id for item in named if item.turn_id},
            growing={c.conversation for c in commands if c.grows and c.conversation is not None},
        )
        if not self._setup_stored:
            tx.add_setup(self._setup.row)
        if shift:
            shift.record(batch)
        _carry_out(commands, batch)
        batch.advance_queues()
        if shift:
            shift.take_duties(batch)
            batch.advance_queues()
        batch.flush()
        return batch

    def _finish(
        self, commands: list[Command], shift: "Shift | None", writing: asyncio.Future[Batch]
    ) -> None:
        if error := writing.exception():
            if not self.failing and not self._closed:
                trace = None if isinstance(error, StoreError) else error
                log.error("cannot write, and will keep trying: %s", error, exc_info=trace)
            self.failing = True
            if shift:  # it may have failed by its size, in some way that is not counted
                self._allowance = max(self._allowance // 4, 1)
            if self.worker and shift:
                self.worker.shift_failed(shift)
            elif not self.worker:
                self._on_doubt()  # without a worker, no write may follow to find the store healed
            for command in commands:
                _resolve(command, error)
            self._loop.call_later(PAUSE_AFTER_FAILURE_MS / 1000, self._begin)
            return
        batch = writing.result()
        if self.failing:
            self._on_doubt()
        self._setup_stored = True
        self._remember(batch)
        self._commands.extendleft(c for c in reversed(commands) if not c.ran)
        try:
            if self.worker and shift:
                self.worker.shift_committed(shift, batch)
                self._allowance = WORK_AT_ONCE
            if self.failing and (not self.worker or (shift and not self.worker.has_failed_writes)):
                log.warning("the store takes writes again")
                self.failing = False
            self._on_commit(batch)
        finally:
            for command in commands:
                if command.ran:
                    _resolve(command, command.error)
            self._busy = False
            self.wake()  # behind those just woken, whose work can then join

    def _remember(self, batch: Batch) -> None:
        """Keep the parsed records of running turns, which the next batch will step again."""
        if len(self._records) > RECORDS_KEPT:  # turns that others took over are never popped
            self._records.clear()
        for turn_id, record in batch.records.items():
            if record[1].leased:
                self._records[turn_id] = record
            else:
                self._records.pop(turn_id, None)


def _carry_out(commands: list[Command], batch: Batch) -> None:
    """As many as there is room for."""
    batch.begin_part()
    for command in commands:
        if batch.full:
            break
        command.ran = True
        try:
            command.result = command.work(batch)
        except REFUSALS as error:
            command.error = error
    results: dict[str, Any] = {}
    for command in commands:
        if command.then and command.turn_id and command.ran and not command.error:
            try:
                if command.turn_id not in results:
                    results[command.turn_id] = command.then(batch, command.turn_id)
                command.result = results[command.turn_id]
            except REFUSALS as error:
                command.error = error


def _resolve(command: Command, error: BaseException | None) -> None:
    if command.done.cancelled():
        return
    if error:
        command.done.set_exception(error)
    else:
        command.done.set_result(command.result)
