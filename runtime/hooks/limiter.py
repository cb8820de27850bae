"""When a hook may be called: how many calls run at once, and how fast failing ones follow."""

import asyncio
import math
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

FAILURES_IN_A_ROW = 20
FAILING_CALL_EVERY_MS = 200
FEWEST_PERMITS, PATIENCE_MS = 1_024, 5_000
DOUBTED_AT_ONCE, PATIENCE_WITH_DOUBTED_MS = 32, 60_000


class CircuitBreaker:
    """Opens once many calls in a row have failed. Then a few try, and each success earns more."""

    def __init__(self) -> None:
        self.next_at = -math.inf
        self._credit, self._failures = math.inf, 0

    @property
    def has_failed(self) -> bool:
        return self._credit < math.inf

    def admits(self, now: float) -> bool:
        if self._credit > 0:
            self._credit -= 1
        elif now < self.next_at:
            return False
        self.next_at = now + FAILING_CALL_EVERY_MS / 1000
        return True

    def note(self, returned: bool) -> None:
        self._failures = 0 if returned else self._failures + 1
        if returned:
            self._credit += FAILURES_IN_A_ROW
        elif self._failures >= FAILURES_IN_A_ROW:
            self._credit = 0


@dataclass
class _Queue:
    breaker: CircuitBreaker = field(default_factory=CircuitBreaker)
    waiting: deque[tuple[asyncio.Future[None], int]] = field(default_factory=deque)
    newest_next: bool = False


class Limiter:
    """A semaphore with one rate-limited queue per key, served round-robin.

    A call may hang, or wait for a turn that needs a permit. So if calls are waiting and none has
    begun or ended for `patience_ms`, the oldest loses its permit and runs on without.
    """

    def __init__(self, permits: int, patience_ms: int) -> None:
        self._free, self._patience = permits, patience_ms / 1000
        self._queues: dict[Hashable, _Queue] = defaultdict(_Queue)
        self._holders: dict[asyncio.Future[None], int] = {}
        self._moved_at = 0.0
        self._timer: asyncio.TimerHandle | None = None

    @asynccontextmanager
    async def enter(
        self, queue: Hashable = None, permits: int = 1
    ) -> AsyncIterator[Callable[[bool], None]]:
        """Gives a function to be told whether the call returned."""
        loop = asyncio.get_running_loop()
        self._queues[queue].waiting.append((ticket := loop.create_future(), permits))
        try:
            self._admit(loop)
            await ticket
            yield self._queues[queue].breaker.note
        finally:
            if ticket in self._holders and not loop.is_closed():
                self._release(ticket, loop.time())
                self._admit(loop)

    def _release(self, ticket: asyncio.Future[None], now: float) -> None:
        self._free += self._holders.pop(ticket)
        self._moved_at = now

    def _admit(self, loop: asyncio.AbstractEventLoop, now: float | None = None) -> None:
        now = max(loop.time(), now or 0)  # a timer may fire a little early
        while any(self._admit_one(name, now) for name in list(self._queues)):
            pass
        if self._timer:
            self._timer.cancel()
        if times := [self._next_chance(queue) for queue in self._queues.values() if queue.waiting]:
            self._timer = loop.call_at(min(times), self._admit, loop, min(times))

    def _admit_one(self, name: Hashable, now: float) -> bool:
        queue = self._queues[name]
        # From both ends, or a new call would wait for thousands of old ones to fail.
        end = -1 if queue.newest_next else 0
        while queue.waiting and queue.waiting[end][0].cancelled():
            del queue.waiting[end]
        if not queue.waiting:
            return False
        ticket, permits = queue.waiting[end]
        is_stuck = now >= self._moved_at + self._patience
        while is_stuck and permits > self._free:
            self._release(next(iter(self._holders)), now)
        if permits > self._free or not queue.breaker.admits(now):
            return False
        del queue.waiting[end]
        queue.newest_next = queue.breaker.has_failed and not queue.newest_next
        self._queues[name] = self._queues.pop(name)  # to the back
        self._holders[ticket], self._free, self._moved_at = permits, self._free - permits, now
        ticket.set_result(None)
        return True

    def _next_chance(self, queue: _Queue) -> float:
        has_room = queue.waiting[0][1] <= self._free
        return queue.breaker.next_at if has_room else self._moved_at + self._patience


def limiter_for_hook(concurrency: int, in_threads: bool = False) -> Limiter:
    """A low `concurrency` must not make a slow hook fall behind, unless its calls cost threads."""
    return Limiter(concurrency if in_threads else max(concurrency, FEWEST_PERMITS), PATIENCE_MS)


class HookLimiters(defaultdict[str, Limiter]):
    """Each hook has its own, apart from the turns' slots, since a hook may wait for a turn."""

    def __init__(self, concurrency: int, in_threads: bool) -> None:
        super().__init__(lambda: limiter_for_hook(concurrency, in_threads))
        self.doubted = Limiter(DOUBTED_AT_ONCE, PATIENCE_WITH_DOUBTED_MS)
        """This one is for the calls, of any hook, that may have killed a worker."""
        self.recovery_breaker = CircuitBreaker()
