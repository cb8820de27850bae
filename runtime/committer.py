"""Runs one transaction at a time. Whatever arrives during one shares the next.

It runs on callbacks rather than as a task: a shutdown that cancels every task must still be able
to hand its turns over.
"""

import asyncio
from collections.abc import Callable
from functools import partial

from .commit.command_queue import CommandQueue, QueuedCommand, run_commands
from .commit.commit import Commit
from .commit.journal import Setup
from .commit.ordering import advance_queues
from .commit.unit_of_work import LoadedTurn
from .errors import StoreError
from .logs import log
from .store.base import Store
from .store.transaction import Transaction
from .worker.round import Round
from .worker.worker import Worker

WORK_AT_ONCE = 4_000_000
TURNS_CACHED = 20_000
PAUSE_AFTER_FAILURE_MS = 100


class Committer:
    def __init__(
        self,
        store: Store,
        setup: Setup,
        on_commit: Callable[[Commit], None],
        on_doubt: Callable[[], None],
    ) -> None:
        """`on_doubt` is called when a commit that seemed to fail may have gone through."""
        self.commands = CommandQueue(self._wake)
        self.worker: Worker | None = None
        self.failing = False
        self._store, self._setup = store, setup
        self._on_commit, self._on_doubt = on_commit, on_doubt
        self._loop = asyncio.get_running_loop()
        self._cache: dict[str, LoadedTurn] = {}  # the turns that run here
        self._setup_stored = self._busy = self._closed = self._commands_went_alone = False
        self._allowance = WORK_AT_ONCE

    def close(self) -> None:
        self._closed = True
        self.commands.refuse_all()

    def _transaction(
        self, commands: list[QueuedCommand], round: Round | None, tx: Transaction
    ) -> Commit:
        """This is the order of every transaction. It runs on the store's thread."""
        # 1. Lock every conversation that is known to take part, and load its turns in bulk.
        writing = {w.row.id: w.row.conversation for w in round.writes} if round else {}
        growing = {c.conversation for c in commands if c.adds_a_turn and c.conversation}
        tx.lock({*writing.values(), *(n for c in commands for n in (c.conversation, c.lock) if n)})
        commit = Commit(tx, self._setup, self._allowance)
        commit.load({*writing, *(c.turn_id for c in commands if c.turn_id)}, growing, self._cache)
        if not self._setup_stored:
            tx.add_setup(self._setup.row)

        # 2. Store what the worker's jobs have seen.
        if round:
            round.record_writes(commit)

        # 3. Run the service's commands, such as a submit or a cancel.
        run_commands(commands, commit)
        advance_queues(commit)

        # 4. Let the worker renew its lease, recover dead workers' turns, and take what is due.
        if round:
            commit.begin_phase()
            round.renew_lease(commit)
            duties = round.update_slots(commit)
            round.recover_dead_workers(commit, duties)
            round.sign_off(commit) if round.is_leaving else round.take_duties(commit, duties)
            advance_queues(commit)

        # 5. Write it all. Nothing is acted on or shown until the store has committed it.
        commit.flush()
        if round:
            round.commit = commit
        return commit

    def _wake(self) -> None:
        if not self._busy:
            self._busy = True
            # Two rounds of the event loop, so that the work of those just woken can join.
            self._loop.call_soon(self._loop.call_soon, self._begin)

    def _begin(self) -> None:
        if self._closed:
            self.commands.refuse_all()  # some may have been put back since
        # While writes fail, commands and the worker take turns, so that neither fails the other.
        apart = self.failing and self.worker is not None
        commands = [] if apart and self._commands_went_alone else self.commands.take()
        if self._closed or not (commands or (self.worker and self.worker.has_work)):
            self._busy = False
            return
        self._commands_went_alone, worker = apart and bool(commands), self.worker
        if worker and self._commands_went_alone:
            worker.sweep()
            worker = None
        if worker and (doubted := worker.round_in_doubt):
            asking = self._store.write(doubted.find_evidence)
            asking.add_done_callback(partial(self._resolve_doubt, worker))
            return
        round = worker.next_round() if worker else None
        writing = self._store.write(partial(self._transaction, commands, round))
        writing.add_done_callback(partial(self._finish, commands, round))

    def _finish(
        self, commands: list[QueuedCommand], round: Round | None, writing: asyncio.Future[Commit]
    ) -> None:
        if error := writing.exception():
            self._fail(commands, round, error)
            return
        commit, worker = writing.result(), self.worker  # which may have left meanwhile
        if self.failing:
            self._on_doubt()
        self._setup_stored = True
        self._update_cache(commit)
        self.commands.waiting.extendleft(c for c in reversed(commands) if not c.ran)
        try:
            if worker and round:
                worker.act_on(round, commit)
                self._allowance = WORK_AT_ONCE if commit.steps or commit.frames else self._allowance
            if self.failing and (not worker or (round and not worker.has_failed_writes)):
                log.warning("the store takes writes again")
                self.failing = False
            self._on_commit(commit)
        finally:
            for command in commands:
                if command.ran:
                    command.settle(command.error)
            self._loop.call_soon(self._begin)  # behind those just woken, whose work can then join

    def _resolve_doubt(self, worker: Worker, asking: asyncio.Future[set[str]]) -> None:
        if error := asking.exception():
            worker.store_failed(error)
        elif worker is self.worker:
            self._on_doubt()
            worker.resolve_doubt(asking.result())
        self._loop.call_later(PAUSE_AFTER_FAILURE_MS / 1000 if error else 0, self._begin)

    def _fail(
        self, commands: list[QueuedCommand], round: Round | None, error: BaseException
    ) -> None:
        if not self.failing and not self._closed:
            trace = None if isinstance(error, StoreError) else error
            log.error("cannot write, and will keep trying: %s", error, exc_info=trace)
        self.failing = True
        self._cache.clear()
        if not self.worker:
            self._on_doubt()  # without a worker, no write may follow to find the store healed
        elif round:  # it may have failed by its size, in some way that is not counted
            self._allowance = max(self._allowance // 4, 1)
            self.worker.round_failed(round, error)
        for command in commands:
            command.settle(error)
        self._loop.call_later(PAUSE_AFTER_FAILURE_MS / 1000, self._begin)

    def _update_cache(self, commit: Commit) -> None:
        if len(self._cache) > TURNS_CACHED:  # turns that others took over are never dropped
            self._cache.clear()
        for turn_id in commit.deleted:
            self._cache.pop(turn_id, None)
        for turn_id, loaded in commit.loaded.items():
            if loaded.row.running and loaded.row.owner == commit.worker:
                self._cache[turn_id] = loaded
            else:
                self._cache.pop(turn_id, None)
