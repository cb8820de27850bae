"""One run of a call's code. While it waits for a sub-agent, it outlives the job that started it."""

import asyncio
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
from ..tools.fingerprint import fingerprint
from ..tools.rerun import harmless, judge, waits_for_a_lock
from ..tools.tool import encode_result
from ..transcript.calls import StoredCall
from ..transcript.sub_agents import SubAgentHistory

CANNOT_RERUN = (
    "the tool %s may have an effect before its sub-agent (%s), so it is not run again to resume"
    " that agent in another process. Declare it idempotent, or move that into a tool of its own"
)
ALIKE = (
    "the tool %s runs sub-agents at once that could be mistaken for one another, so it is not run"
    " again to resume them in another process. Give each its own prompt, and plain data as deps"
)
GIVEN_UP = "the tool %s was run again, but did not start the same sub-agents, so it is given up"
UNMATCHED = "no sub-agent of this call had the tool %s/%s, for which approval is declared"


@dataclass
class SubAgent:
    bridge: Bridge
    prompt: str
    name: str
    digest: str
    returned: asyncio.Future[SubAgentResult] = field(default_factory=asyncio.Future)
    error: Exception | None = None
    """What has ended it, if that happened in this process."""


class SubAgentStore(Protocol):
    """What a run needs to know of its stored sub-agents."""

    def histories(self, call: StoredCall) -> dict[int, SubAgentHistory]: ...

    def give_results(self, run: "ToolRun") -> None: ...


class RunListener(Protocol):
    """Hears what a run does, while a job is waiting for it."""

    def on_result(self, result: Any) -> None: ...

    def on_error(self, error: BaseException) -> None: ...

    def on_delegate(self) -> None: ...

    def on_progress(self, progress: str) -> None: ...

    def on_checkpoint(self, checkpoint: str, stored: Future[None]) -> None: ...


class ToolRun(CallContext):
    task: asyncio.Task[Any]
    stored: SubAgentStore

    def __init__(
        self, row: TurnRow, call: StoredCall, context: str, *, idempotent: bool, depth: int
    ) -> None:
        self.key, self.turn_id, self.conversation = call.key, row.id, row.conversation
        self.context, self.checkpoint, self.call = json.loads(context), None, call
        self.listener: RunListener | None = None
        self.sub_agents: dict[int, SubAgent] = {}
        self.passed: list[int] = []
        """The sub-agents that had returned when the checkpoint that it began from was saved."""
        self.resumed = 0
        """How many of the steps that resume its call it has been through."""
        self.verdict = "always"
        """When the code that has led to its sub-agents may be run again."""
        self.deadline: float | None = None
        """When this stretch of its own code times out, however often it is set aside."""
        self.has_ended = self.is_given_up = False
        self._is_awaited = asyncio.Event()
        self._is_awaited.set()
        self._idempotent, self._depth, self._thread = idempotent, depth, threading.get_ident()
        self._loop, self._tasks = asyncio.get_running_loop(), []
        self._is_concurrent = self._has_look_alikes = False
        self._progress: str | None = None  # which no job has heard yet
        self._saving: dict[Future[None], str] = {}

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
            if listener := await self._end():
                listener.on_error(error)
        else:
            if listener := await self._end():
                listener.on_result(result)
        finally:
            self.stop_saving()
            for each in self.sub_agents.values():  # those in tasks that have outlived the tool
                each.returned.cancel()

    @property
    def is_waiting(self) -> bool:
        return any(not each.returned.done() for each in self.sub_agents.values())

    @property
    def is_locked_out(self) -> bool:
        return any(map(waits_for_a_lock, self._tasks))

    @property
    def rerun(self) -> str:
        """Away from its sub-agents, nobody knows where in its code it is."""
        return self.verdict if self._idempotent or self.is_waiting else "never"

    @property
    def delegation(self) -> dict[str, Any]:
        return {"idempotent": self._idempotent, "rerun": self.rerun}

    @property
    def unclaimed(self) -> list[int]:
        """Lists the stored sub-agents that its code has yet to come to."""
        return sorted(self.stored.histories(self.call).keys() - {*self.sub_agents, *self.passed})

    def end_stretch_if_idle(self) -> None:
        """The time in which it waits for a sub-agent, a lock or its job is not its own."""
        if self.is_waiting or self.is_locked_out or self.has_ended:
            self.deadline = None

    def set_aside(self) -> None:
        self.end_stretch_if_idle()
        self.listener = None
        self._is_awaited.clear()

    def go_on(self, stored: SubAgentStore, listener: RunListener) -> None:
        """Gives the sub-agents that have ended their results, and says so if others still wait."""
        self.stored, self.resumed = stored, self.resumed + 1
        self._is_awaited.set()
        if self._progress is not None:
            self._report(self._progress)
        for future, checkpoint in self._saving.items():
            if not future.done():
                listener.on_checkpoint(checkpoint, future)
        stored.give_results(self)
        self._announce()

    def give_up(self) -> None:
        """It goes by way of `delegated`, from where even an idempotent call ends as `unknown`."""
        counted_log.warning(GIVEN_UP, self.call.name)
        self.verdict, self.is_given_up = "never", True
        if self.listener:
            self.listener.on_delegate()
        self.task.cancel()

    def stop_saving(self) -> None:
        for future in self._saving:
            future.cancel()

    @harmless
    def report(self, progress: Any) -> None:
        if len(encoded := encode_result(progress)) > (limit := limits.PROGRESS_CHARACTERS):
            raise TooLarge(f"a report of progress is longer than the limit of {limit:,} characters")
        self._on_loop(lambda: self._report(encoded))

    def save(self, checkpoint: Any) -> Awaitable[None]:
        encoded, stored = limits.plain_json("a checkpoint", checkpoint), Future[None]()
        self._on_loop(lambda: self._save(encoded, stored))
        try:
            return asyncio.wrap_future(stored, loop=asyncio.get_running_loop())
        except RuntimeError:  # it is a plain function, in a thread
            return stored.result()  # pyright: ignore[reportReturnType]

    def _report(self, progress: str) -> None:
        self._progress = None if self.listener else progress
        if self.listener:
            self.listener.on_progress(progress)

    def _save(self, encoded: str, stored: Future[None]) -> None:
        is_over = self.task.done() or self.task.cancelling()
        if is_over or self.unclaimed:  # no run will read it, or an earlier one has got further
            stored.set_result(None)
            return
        passed = [*self.passed, *(n for n, s in self.sub_agents.items() if s.returned.done())]
        self._saving = {each: text for each, text in self._saving.items() if not each.done()}
        self._saving[stored] = checkpoint = f"[{encoded},{passed}]"
        if self.listener:
            self.listener.on_checkpoint(checkpoint, stored)

    async def _delegate(
        self, child: Bridge, prompt: str, name: str, rerun: str | None, given: Any
    ) -> Any:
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
        digest, is_opaque = fingerprint((name, prompt, given))
        self._is_concurrent |= asyncio.current_task() not in self._tasks
        self._has_look_alikes |= is_opaque or digest in (s.digest for s in self.sub_agents.values())
        if self._is_concurrent and self._has_look_alikes:  # a rerun may start them in another order
            counted_log.warning(ALIKE, self.call.name)
            rerun = "never"
        self.verdict = max(self.verdict, rerun, key=("always", "until_resumed", "never").index)
        if self.is_given_up or (number := self._number_for(digest)) is None:
            self.give_up()
            raise asyncio.CancelledError
        self.sub_agents[number] = new = SubAgent(child, prompt, name or self.call.name, digest)
        self.deadline = None
        self.stored.give_results(self)
        if not new.returned.done():
            self._loop.call_soon(self._announce)  # behind the others that it starts at once
        return await new.returned

    def _number_for(self, digest: str) -> int | None:
        """Returns None if it can be neither a stored sub-agent nor safely a new one."""
        histories, unclaimed = self.stored.histories(self.call), self.unclaimed
        same = {number for number, each in histories.items() if each.steps[0].digest == digest}
        for number in unclaimed if self._is_concurrent else unclaimed[:1]:
            if number in same:
                return number
        if unclaimed and not self._is_concurrent:
            return None
        if same & {*self.passed} and (self._is_concurrent or not self.sub_agents):
            return None  # it may be one from before the checkpoint, whose work is done
        return max([-1, *histories, *self.sub_agents, *self.passed]) + 1

    def _runs_in(self, task: asyncio.Task[Any]) -> None:
        self._tasks.append(task)

    @property
    def _takes_sub_agents(self) -> bool:
        return threading.get_ident() == self._thread and not self.task.done()

    async def _end(self) -> RunListener | None:
        """A tool may give up on its sub-agents. Its outcome is kept until its call is resumed."""
        self.has_ended = True
        if self.is_given_up or self.unclaimed:
            return self.give_up()
        known = {n for each in self.sub_agents.values() for n in each.bridge.tools_needing_approval}
        for tool in self._inner_options:
            if tool.needs_approval and tool.name not in known:
                counted_log.warning(UNMATCHED, self.call.name, tool.name)
        while not self._is_awaited.is_set():
            await self._is_awaited.wait()
        return self.listener

    def _on_loop(self, work: Callable[[], None]) -> None:
        is_there = threading.get_ident() == self._thread
        work() if is_there else self._loop.call_soon_threadsafe(work)

    def _announce(self) -> None:
        if self.listener and self.is_waiting and not self.has_ended:
            self.listener.on_delegate()
