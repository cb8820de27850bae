"""One run of a call's code. While it waits for a sub-agent, it outlives the job that started it."""

import asyncio
import hashlib
import json
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, Protocol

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

    @property
    def digest(self) -> str:
        return hashlib.sha256(ascii((self.name, self.prompt)).encode()).hexdigest()[:16]


class SubAgentStore(Protocol):
    """What a run needs to know of its stored sub-agents."""

    def number_for(self, run: "ToolRun", new: SubAgent) -> int: ...

    def give_results(self, run: "ToolRun") -> None: ...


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
    stored: SubAgentStore

    def __init__(
        self, row: TurnRow, call: StoredCall, context: str, *, idempotent: bool, depth: int
    ) -> None:
        self.key, self.turn_id, self.conversation = call.key, row.id, row.conversation
        self.context, self.checkpoint = json.loads(context), None
        self.call, self.listener, self.rerun = call, RunListener(), "always"
        self.sub_agents: dict[int, SubAgent] = {}
        self.has_ended, self._is_awaited = False, asyncio.Event()
        self._is_awaited.set()
        self._idempotent, self._depth, self._thread = idempotent, depth, threading.get_ident()
        self._loop, self._tasks, self._may_delegate = asyncio.get_running_loop(), [], True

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
            await self._end()
            self.listener.on_error(error)
        else:
            await self._end()
            self.listener.on_result(result)

    @property
    def is_waiting(self) -> bool:
        return any(not each.returned.done() for each in self.sub_agents.values())

    def set_aside(self) -> None:
        self.listener = RunListener()
        self._is_awaited.clear()

    def go_on(self, stored: SubAgentStore) -> None:
        """Gives the sub-agents that have ended their results, and says so if others still wait."""
        self.stored = stored
        self._is_awaited.set()
        stored.give_results(self)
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
        sub_agent = SubAgent(child, prompt, name or self.call.name)
        self.sub_agents[self.stored.number_for(self, sub_agent)] = sub_agent
        self.stored.give_results(self)
        if not sub_agent.returned.done():
            self._loop.call_soon(self._announce)  # behind the others that it starts at once
        return await sub_agent.returned

    def _runs_in(self, task: asyncio.Task[Any], *, may_delegate: bool = True) -> None:
        self._tasks.append(task)
        self._may_delegate = may_delegate

    @property
    def _takes_sub_agents(self) -> bool:
        return self._may_delegate and threading.get_ident() == self._thread and not self.task.done()

    async def _end(self) -> None:
        """A tool may give up on its sub-agents. Its outcome is kept until its call is resumed."""
        self.has_ended = True
        await self._is_awaited.wait()

    def _on_loop(self, work: Callable[[], None]) -> None:
        is_there = threading.get_ident() == self._thread
        work() if is_there else self._loop.call_soon_threadsafe(work)

    def _announce(self) -> None:
        if self.is_waiting:
            self.listener.on_delegate({"idempotent": self._idempotent, "rerun": self.rerun})
