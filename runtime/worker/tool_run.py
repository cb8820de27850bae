"""One run of a call's code. While it waits for a sub-agent, it outlives the job that started it."""

import asyncio
import json
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from .. import limits
from ..errors import TooLarge, ToolError
from ..logs import counted_log
from ..store.rows import TurnRow
from ..tools.bridge import Bridge
from ..tools.context import CallContext, running_call
from ..tools.delegation import SubAgentResult
from ..tools.rerun import judge
from ..tools.tool import encode_result
from ..transcript.calls import StoredCall

CANNOT_RERUN = (
    "the tool %s calls %s before its sub-agent, so it is not run again to resume that agent in"
    " another process. Declare it idempotent, or move the call into a tool of its own"
)


@dataclass
class SubAgent:
    bridge: Bridge
    prompt: str
    name: str
    returned: asyncio.Future[SubAgentResult] = field(default_factory=asyncio.Future)
    error: Exception | None = None
    """What has ended it, if that happened in this process."""


class RunListener:
    """Hears what a run does. This one is for a run that no job is waiting for."""

    def on_result(self, result: Any) -> None: ...

    def on_error(self, error: BaseException) -> None: ...

    def on_delegate(self, delegation: dict[str, Any]) -> None: ...

    def on_progress(self, progress: str) -> None: ...

    def on_checkpoint(self, checkpoint: str, stored: Future[None]) -> None:
        stored.set_result(None)


class ToolRun(CallContext):
    task: asyncio.Task[Any]

    def __init__(
        self, row: TurnRow, call: StoredCall, context: str, *, idempotent: bool, depth: int
    ) -> None:
        self.key, self.turn_id, self.conversation = call.key, row.id, row.conversation
        self.context, self.checkpoint = json.loads(context), None
        self.call, self.listener, self.rerun = call, RunListener(), "always"
        self.sub_agents: list[SubAgent] = []
        self.on_sub_agent: Callable[[int], None] = lambda _: None
        self._idempotent, self._depth, self._thread = idempotent, depth, threading.get_ident()
        self._loop, self._tasks, self._can_delegate = asyncio.get_running_loop(), [], True

    async def execute(self, work: Coroutine[Any, Any, Any]) -> None:
        running_call.set(self)
        self._tasks.append(self.task)
        try:
            result = await work
        except (KeyboardInterrupt, GeneratorExit):
            raise
        except BaseException as error:
            if isinstance(error, asyncio.CancelledError) and self.task.cancelling():
                raise
            self.listener.on_error(error)
        else:
            self.listener.on_result(result)

    def go_on(self, on_sub_agent: Callable[[int], None]) -> None:
        """Gives the sub-agents that have ended their results, and says so if others still wait."""
        self.on_sub_agent = on_sub_agent
        for number in range(len(self.sub_agents)):
            on_sub_agent(number)
        self._announce()

    def report(self, progress: Any) -> None:
        if len(encoded := encode_result(progress)) > (limit := limits.PROGRESS_CHARACTERS):
            raise TooLarge(f"a report of progress is longer than the limit of {limit:,} characters")
        self._on_loop(lambda: self.listener.on_progress(encoded))

    def save(self, checkpoint: Any) -> Awaitable[None]:
        encoded, stored = limits.plain_json("a checkpoint", checkpoint), Future[None]()
        self._on_loop(lambda: self.listener.on_checkpoint(encoded, stored))
        try:
            return asyncio.wrap_future(stored, loop=asyncio.get_running_loop())
        except RuntimeError:  # it is a plain function, in a thread
            return stored.result()  # pyright: ignore[reportReturnType]

    async def _delegate(self, child: Bridge, prompt: str, name: str, rerun: str | None) -> Any:
        if threading.get_ident() != self._thread:
            raise RuntimeError("only an async tool can run a sub-agent")
        if self._depth >= limits.SUB_AGENT_DEPTH:
            raise ToolError(f"Sub-agents may be nested only {limits.SUB_AGENT_DEPTH} deep.")
        if len(self.sub_agents) >= limits.SUB_AGENTS_OF_A_CALL:
            raise ToolError(f"A call may run only {limits.SUB_AGENTS_OF_A_CALL} sub-agents.")
        if not (rerun := "always" if self._idempotent else rerun):
            rerun, because = judge(self._tasks)
            if rerun == "never":
                counted_log.warning(CANNOT_RERUN, self.call.name, because)
        self.rerun = max(self.rerun, rerun, key=("always", "until_resumed", "never").index)
        self.sub_agents.append(sub_agent := SubAgent(child, prompt, name or self.call.name))
        self.on_sub_agent(len(self.sub_agents) - 1)
        if not sub_agent.returned.done():
            self._loop.call_soon(self._announce)  # behind the others that it starts at once
        return await sub_agent.returned

    def _on_loop(self, work: Callable[[], None]) -> None:
        is_there = threading.get_ident() == self._thread
        work() if is_there else self._loop.call_soon_threadsafe(work)

    def _announce(self) -> None:
        if any(not each.returned.done() for each in self.sub_agents):
            self.listener.on_delegate({"idempotent": self._idempotent, "rerun": self.rerun})
