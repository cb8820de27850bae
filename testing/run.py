"""One run of a service: its processes, which start again after a crash, and their faults."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar

from ..model import Turn
from ..runtime import Closed, Conflict, Runtime, StoreError
from ..runtime.commit.commit import Commit
from ..runtime.commit.hook_crashes import hook_of
from ..runtime.commit.lanes import EXPIRE
from ..runtime.store.rows import TurnRow
from ..runtime.store.transaction import EVERYTHING
from .clock import current_clock, run_on_clock
from .store import FaultyStore
from .story import Story, being_told, current_story

T = TypeVar("T")

WITHIN_MS = 1_200_000
TRY_AGAIN_MS = 50
LOOK_AGAIN_MS, LOOK_AT_LEAST_EVERY_MS = 10, 1_000
LAST_THREADS_MS = 1_000


class Run:
    def __init__(
        self,
        make_runtime: Callable[[Any], Runtime],
        location: str,
        fault_at: Callable[[int], str | None],
        workers: int = 1,
    ) -> None:
        """`fault_at(n)` gives the fault of the nth commit, or None."""
        self._make_runtime, self._location, self._workers = make_runtime, location, workers
        self._fault_at: Callable[[int], str | None] | None = fault_at
        self.story, self.commits = Story(), 0
        self.faults: list[str] = []
        self.lost: list[str] = []
        """What is wrong with each turn that has neither an answer nor a visible ending."""
        self.error: BaseException | None = None
        """Of the scenario."""
        self._processes: dict[int, Runtime] = {}
        self._wanted = asyncio.Event()
        self._answered: set[str] = set()

    def play(
        self, scenario: Callable[[], Awaitable[object]], seed: int = 0, within_ms: int = WITHIN_MS
    ) -> None:
        before = random.getstate()
        random.seed(seed)  # for the backoff's jitter
        being_told.append(self.story)
        try:
            run_on_clock(self._play(scenario, within_ms))
        finally:
            being_told.remove(self.story)
            random.setstate(before)

    async def insist(self, action: Callable[[Runtime], Awaitable[T]], process: int = 0) -> T:
        """Try until it works, as a browser does behind a load balancer."""
        self._wanted.set()
        while True:
            if runtime := self._processes.get(process % self._workers):
                with suppress(StoreError, Closed):
                    return await action(runtime)
            process += 1
            await asyncio.sleep(TRY_AGAIN_MS / 1000)

    async def come_to_rest(self) -> None:
        """Wait until no worker has anything left to do. No fault comes after that."""
        pause_ms = LOOK_AGAIN_MS
        while any(_is_busy(row) for row, _ in await self.insist(_all_turns)):
            await self.insist(_put_back)
            await asyncio.sleep(pause_ms / 1000)
            pause_ms = min(2 * pause_ms, LOOK_AT_LEAST_EVERY_MS)
        self._fault_at = None

    async def _play(self, scenario: Callable[[], Awaitable[object]], within_ms: int) -> None:
        current_story.set(self.story)
        (clock := current_clock()).watch_anyio()
        tasks = [asyncio.create_task(self._supervise(number)) for number in range(self._workers)]
        tasks.append(asyncio.create_task(self._act(scenario, within_ms)))
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            self._fault_at = None
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            clock.let_threads_end(LAST_THREADS_MS)

    async def _act(self, scenario: Callable[[], Awaitable[object]], within_ms: int) -> None:
        try:
            async with asyncio.timeout(within_ms / 1000):
                try:
                    await scenario()
                except (asyncio.CancelledError, KeyboardInterrupt):
                    raise
                except BaseException as error:  # what `pytest.fail` raises is no `Exception`
                    self.error = error
                await self.come_to_rest()
        except TimeoutError:
            self.error = self.error or TimeoutError(f"it was not over within {within_ms:,} ms")
        self.lost = [
            f"{self.story.name_of(row.id)} {fate}"
            for row, turn in await self.insist(_all_turns)
            if (fate := _loss(row, turn, row.id in self._answered))
        ]

    async def _supervise(self, number: int) -> None:
        await self._wanted.wait()  # so that a scenario can first set up what the runtime needs
        while True:
            runtime = self._make_runtime(store := _Watched(self._location, self._note))
            if not (isinstance(runtime, Runtime) and runtime._store is store and runtime._slots):
                raise TypeError(
                    "make_runtime(store) must return a new Runtime with that store and a worker"
                )
            with suppress(_Crash):
                async with runtime:
                    self._processes[number] = runtime
                    await store.crashed.wait()
                    raise _Crash  # so that it does not drain
            self.story.tell("A new process starts.")

    def _note(self, commit: Commit, may_fail: bool) -> str | None:
        fault = None
        if self._fault_at and may_fail:
            self.commits += 1
            if fault := self._fault_at(self.commits):
                self.faults.append(fault)
            self.story.tell_commit(self.commits, commit, fault)
        if not (fault and fault.endswith("before")):
            self._answered.update(s.row.id for s in commit.steps if s.event.name == "finish")
        return fault


class _Crash(Exception):
    pass


class _Watched(FaultyStore):
    def __init__(self, location: str, note: Callable[[Commit, bool], str | None]) -> None:
        super().__init__(location)
        self._note, self._only_renewed = note, False

    def fault_at(self, statements: list[str], result: Any) -> str | None:
        """A long wait is hundreds of renewals of a lease, for which the first stands."""
        earlier, self._only_renewed = self._only_renewed, statements == ["renew_worker"]
        return self._note(result, not (earlier and self._only_renewed))


async def _all_turns(runtime: Runtime) -> list[tuple[TurnRow, Turn]]:
    rows = await runtime._read(lambda tx: tx.page("", EVERYTHING))
    return [(row, runtime._setup.design.turn_type.from_json(row.record)) for row in rows]


def _is_busy(row: TurnRow) -> bool:
    return bool(row.owner) or row.lane not in (None, EXPIRE)


def _loss(row: TurnRow, turn: Turn, is_answered: bool) -> str | None:
    if turn.state == "completed" and not is_answered:
        return "is completed, but the responder never finished an answer to it"
    if turn.ended or turn.state == "waiting":
        return f"still waits for {hook_of(turn)} to return" if _is_busy(row) else None
    waits_for_the_service = turn.vocabulary.state(turn.state) and not _is_busy(row)
    return None if row.blocked or waits_for_the_service else f"is still {turn.status}"


async def _put_back(runtime: Runtime) -> None:
    """Deaths that keep meeting one hook's call get it set aside, though they are not its fault."""
    for turn_id in await runtime.calls_set_aside():
        with suppress(Conflict):
            await runtime.put_back(turn_id)
