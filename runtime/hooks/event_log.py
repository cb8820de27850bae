"""Tells `on_event`, and the log, of the steps that have been committed."""

import asyncio
import inspect
import logging
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from ...model import CallModel, Frame, Policy, Report
from ..commit.journal import StepTaken
from ..logs import counted_log
from ..threads import SingleUseThread
from .calling import OptionalHook, call
from .limiter import CircuitBreaker, limiter_for_hook

turns_log = logging.getLogger("turnproof.turns")
"""Has a line for each event, once it has been given a level of its own."""

AGENT = "Turnproof"
LAST_EVENTS_MS = 2_000
EVENTS_WAITING = 50_000


class EventLog:
    """Tells `on_event` of committed steps, in order and at most once."""

    def __init__(
        self,
        on_event: Callable[[dict[str, Any]], Any] | None,
        policy: Policy,
        concurrency: int,
        in_thread: bool,
    ) -> None:
        self._on_event, self._policy = on_event and OptionalHook("on_event", on_event), policy
        self._in_thread = in_thread and not inspect.iscoroutinefunction(on_event)
        self._limiter = limiter_for_hook(concurrency)
        self._calls: set[asyncio.Task[Any]] = set()
        self._for_thread: deque[dict[str, Any]] = deque()
        self._drain_task: asyncio.Task[None] | None = None

    def report(self, steps: Iterable[StepTaken], now_ms: int) -> None:
        is_logged = turns_log.level != logging.NOTSET
        for taken in steps if self._on_event or is_logged else ():
            for event in log_events(taken, now_ms, self._policy):
                if is_logged:
                    turns_log.info("%s %r %s", event["type"], event["name"], event["payload"])
                if self._on_event:
                    self._tell(self._on_event, event)

    async def let_calls_end(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(LAST_EVENTS_MS / 1000):
                while self._calls:
                    await asyncio.wait(self._calls)

    def cancel_calls(self) -> None:
        self._for_thread.clear()
        while self._calls:
            self._calls.pop().cancel()

    def _tell(self, on_event: OptionalHook, event: dict[str, Any]) -> None:
        if len(self._calls) + len(self._for_thread) >= EVENTS_WAITING:
            counted_log.error("on_event is too slow, so a call is left out")
        elif self._in_thread:
            self._for_thread.append(event)
            if not self._drain_task or self._drain_task.done():
                self._drain_task = self._start(self._drain(on_event))
        else:
            _call_with(on_event, event, self._await)

    async def _drain(self, on_event: OptionalHook) -> None:
        """One thread takes all that wait. A round trip for each could not keep up."""
        await_on_loop = partial(asyncio.get_running_loop().call_soon_threadsafe, self._await)

        def take_all() -> None:
            with suppress(IndexError):
                while True:
                    _call_with(on_event, self._for_thread.popleft(), await_on_loop)

        while self._for_thread:
            if not (await call("on_event", SingleUseThread().call, take_all))[0]:
                return  # the next event tries again

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._calls.add(task := asyncio.create_task(work))
        task.add_done_callback(self._calls.discard)
        return task

    def _await(self, result: Awaitable[Any], breaker: CircuitBreaker) -> None:
        task = self._start(self._see_through(result, breaker))
        if inspect.iscoroutine(result):  # which warns if it is cancelled while it waits
            task.add_done_callback(lambda _: result.close())

    async def _see_through(self, result: Awaitable[Any], breaker: CircuitBreaker) -> None:
        async with self._limiter.enter():
            returned, _ = await call("on_event", lambda _: result, None)
            breaker.note(returned)


def _call_with(on_event: OptionalHook, event: dict[str, Any], then: Callable[..., object]) -> None:
    breaker = on_event.breakers[event["type"]]
    if inspect.isawaitable(result := on_event(event["type"], event)):
        then(result, breaker)


def log_events(taken: StepTaken, now_ms: int, policy: Policy) -> Iterator[dict[str, Any]]:
    """Yields a step's events for `on_event`, in the shape of `@cloudflare/think`'s."""
    row = taken.row
    for effect in taken.effects:
        if isinstance(effect, Report):
            kind, payload = effect.type, {"incidentId": row.id, "attempt": effect.attempt}
            payload |= {"maxAttempts": policy.max_attempts, "recoveryKind": effect.kind}
            payload |= {"reason": effect.reason} if effect.reason else {}
        elif isinstance(effect, CallModel):
            kind, payload = "chat:turn:start", {"kind": effect.kind}
        elif isinstance(effect, Frame) and effect.kind == "end":
            kind, payload = "chat:turn:finish", {"status": effect.status}
            payload |= {"reason": effect.reason} if effect.reason else {}
        else:
            continue
        yield {
            "type": kind,
            "agent": AGENT,
            "name": row.conversation,
            "payload": {"requestId": row.id, **payload},
            "timestamp": now_ms,
        }
