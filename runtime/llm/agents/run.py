"""An agent's run as a task that stops wherever the machines have the next word.

It goes as far as a model response that asks for calls, hands them over, and parks. The calls run
against the parked run, each when the call machine says so. The next step brings their stored
results, and the run goes on to its next model request.

A parked run is only a cache. Without one, the agent is started again, and is fed the stored
responses and results until it has come to the same place.
"""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from contextvars import Context, ContextVar, copy_context
from typing import Any

from pydantic_ai import messages as ai

from ....model import Call
from ...errors import Transient
from ...logs import counted_log
from ...threads import threads_of_call
from ...tools.bridge import BridgedCall, Outcome
from ...tools.context import running_call
from ...tools.lost_contact import leaves_doubt
from ...values import Request, ToolCall
from ..attempt import Item
from . import calls
from .cursor import RunCursor, SequentialCalls
from .driver import AgentSetup, Driver

IDLE_MS = 5_000  # then a parked run is dropped: its turn waits for a person, has moved or has ended
OUT_OF_LINE = "This call did not run, since the outcome of the one before it is unknown."
NOT_REACHED = "The agent could not be started again for this call, so it did not run now."

deps_of_call: ContextVar[object] = ContextVar("deps_of_call", default=None)


class AgentRuns:
    """One agent's runs in this process, by turn."""

    def __init__(
        self,
        setup: AgentSetup,
        make_driver: Callable[[RunCursor], Driver],
        context: Context | None = None,
    ) -> None:
        self.setup, self.make_driver, self.context = setup, make_driver, context
        self._live: dict[str, AgentRun] = {}

    def at(self, request: Request) -> "AgentRun":
        if old := self._live.get(turn_id := request.turn_id):
            if old.is_at(request):
                return old
            old.close()
        self._live[turn_id] = run = AgentRun(self, request)
        run.task.add_done_callback(
            lambda _: self._live.get(turn_id) is run and self._live.pop(turn_id)
        )
        return run


class AgentRun:
    def __init__(self, runs: AgentRuns, request: Request) -> None:
        self._cursor, self._loop = RunCursor(request), asyncio.get_running_loop()
        self._users = 0
        self._idle_timer: asyncio.TimerHandle | None = None
        context = copy_context() if runs.context is None else runs.context.copy()
        context.run(running_call.set, None)  # a call may have it rebuilt, but does not own it
        self.task = self._loop.create_task(runs.make_driver(self._cursor).drive(), context=context)
        self.task.add_done_callback(lambda _: self._cursor.items.put_nowait(self._failure))

    def is_at(self, request: Request) -> bool:
        is_usable = self._loop is asyncio.get_running_loop() and not self.task.cancelling()
        return is_usable and self._cursor.is_that_of(request)

    async def take_step(self, request: Request) -> AsyncGenerator[Item]:
        is_whole = False
        with self._in_use():
            try:
                self._cursor.resume(request)
                while (item := await self._cursor.items.get()) is not None:
                    if isinstance(item, BaseException):
                        raise item
                    yield item
                is_whole = True
            finally:
                if not (is_whole and self._cursor.parked.done()):
                    self.close()

    async def run_call(self, call: ToolCall) -> Outcome:
        with self._in_use():
            arrived = self._cursor.parked
            await asyncio.wait([arrived, self.task], return_when=asyncio.FIRST_COMPLETED)
            if not arrived.done() or not (parked := arrived.result()).tools:
                # The error is no tool's, so the model must not be told its text.
                counted_log.warning(
                    "the agent did not come to its call again", exc_info=self._failure
                )
                return Outcome(NOT_REACHED, failed=True)
            context, running = parked.context.copy(), running_call.get()
            context.run(running_call.set, running)
            context.run(deps_of_call.set, parked.tools.ctx and parked.tools.ctx.deps)
            context.run(threads_of_call.set, threads_of_call.get())
            part = ai.ToolCallPart(call.name, call.arguments, call.id or "")
            kind = call.kind if isinstance(call, BridgedCall) else Call()
            tools = parked.tools

            def own_task(work: Coroutine[Any, Any, Outcome], **options: Any) -> Awaitable[Outcome]:
                task = self._loop.create_task(work, **options)
                if running:  # which looks at what its tasks are waiting for
                    running._runs_in(task)
                return task

            def start() -> Awaitable[Outcome]:
                return own_task(calls.run(tools, part, kind), context=context)

            return await (own_task(_in_line(parked.line, start, kind)) if parked.line else start())

    def close(self) -> None:
        if not (self.task.cancelling() or self._loop.is_closed()):
            self.task.cancel()

    @property
    def _failure(self) -> BaseException | None:
        if self.task.cancelled():
            return Transient("the agent's run was cancelled")
        return self.task.exception() if self.task.done() else None

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        self._users += 1
        if self._idle_timer:
            self._idle_timer.cancel()
        try:
            yield
        finally:
            self._users -= 1
            if not (self._users or self.task.done() or self.task.cancelling()):
                self._idle_timer = self._loop.call_later(IDLE_MS / 1000, self.close)


async def _in_line(
    line: SequentialCalls, start: Callable[[], Awaitable[Outcome]], kind: Call
) -> Outcome:
    async with line.lock:
        if line.is_broken:
            return Outcome(OUT_OF_LINE, failed=True)
        try:
            return await start()
        except BaseException as error:
            is_cut = isinstance(error, asyncio.CancelledError)
            line.is_broken = not kind.idempotent and (is_cut or leaves_doubt(error))
            raise
