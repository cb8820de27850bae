"""A turn's open calls as one job has read them, and how to get to the code of each.

A run that waits for its sub-agents is kept in the worker, but only as a cache. Without it, the
call's code is run again, and each sub-agent that has ended gives its stored result at once.
"""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from ...model import Call
from ..read.progress import Progress
from ..store.extras import CHECKPOINT
from ..text import to_json
from ..threads import ToolExecutor, threads_of_call
from ..tools.bridge import CHANGED, BridgedCall, Outcome, is_stricter
from ..tools.delegation import SubAgentResult
from ..tools.tool import TIMEOUT_MS
from ..transcript.calls import StoredCall
from ..transcript.steps import calls_in
from ..transcript.sub_agents import SubAgentHistory, histories_of
from ..values import Message, Request
from .job import Job
from .service import responding
from .tool_run import SubAgent, ToolRun

NOT_REACHED = "The sub-agent could not be started again, so this call did not run."
LOOK_AGAIN_MS = 5

Bound = Callable[[], Any]


class CallTree:
    def __init__(self, job: Job, progress: Progress, request: Request | None, context: str) -> None:
        """`request` is that of the turn's own responder, if any call is the responder's."""
        self._job, self._pool, self._row = job, job.pool, job.row
        self._steps, self._request, self._context = progress.steps, request, context
        self.calls = {call.key: call for call in calls_in(progress.steps)}
        self._histories: dict[str, dict[int, SubAgentHistory]] = {}

    @property
    def batch(self) -> list[StoredCall]:
        return [*self._steps[-1].calls, *map(self.calls.__getitem__, self._steps[-1].resumes)]

    def histories(self, call: StoredCall) -> dict[int, SubAgentHistory]:
        if call.key not in self._histories:
            self._histories[call.key] = histories_of(self._steps, call.key, self._row.id)
        return self._histories[call.key]

    def code_of(self, call: StoredCall, kind: Call) -> tuple[Bound, int] | None:
        """Returns it with its timeout, or None if a deploy has withdrawn what it relied on."""
        if call.delegation:
            kind = Call(call.delegation["idempotent"], needs_approval=bool(call.approved))
        if call.bridged:
            return partial(self._ask_bridge, call, kind), call.bridged["timeout_ms"]
        with suppress(Exception):
            tool = self._job.service.tools[call.name]
            keywords = partial(tool._parameters.keywords, call.arguments, to_json(call.arguments))
            if not (tool.client or is_stricter(tool._kind_of_call(keywords()), kind)):
                # They are converted again, since `needs_approval` may have changed its own.
                return partial(tool.function, **keywords()), tool.timeout_ms
        return None

    def new_run(self, call: StoredCall, idempotent: bool) -> ToolRun:
        idempotent = call.delegation["idempotent"] if call.delegation else idempotent
        run = ToolRun(
            self._row, call, self._context, idempotent=idempotent, depth=self._depth(call)
        )
        run.stored = self
        return run

    async def read_checkpoint(self, run: ToolRun) -> None:
        name, turn_id = f"{CHECKPOINT} {run.key}", self._row.id
        run.checkpoint = (await self._job.read(lambda tx: tx.extras([turn_id], name)))[turn_id].get(
            name
        )

    def number_for(self, run: ToolRun, new: SubAgent) -> int:
        """Those that ran side by side may be started in another order when the code runs again."""
        histories = self.histories(run.call)
        free = [number for number in histories if number not in run.sub_agents]
        same = [number for number in free if histories[number].steps[0].digest == new.digest]
        is_in_order = len({each.first_step for each in histories.values()}) == len(histories)
        unused = max([-1, *histories, *run.sub_agents]) + 1
        return min(same or (free if is_in_order else ()), default=unused)

    def give_results(self, run: ToolRun) -> None:
        """Lets the tool go on from each sub-agent of which the store says that it has returned."""
        for number, history in self.histories(run.call).items():
            sub_agent = run.sub_agents.get(number)
            if not (sub_agent and history.has_returned) or sub_agent.returned.done():
                continue
            if (last := history.steps[-1]).error is None:
                request = self.request_for(run.call, number, sub_agent)
                sub_agent.returned.set_result(SubAgentResult(last.text, last.output, request))
            else:
                sub_agent.returned.set_exception(sub_agent.error or RuntimeError(last.error))

    def request_for(self, call: StoredCall, number: int, sub_agent: SubAgent) -> Request:
        row, history = self._row, self.histories(call).get(number, SubAgentHistory())
        messages = [Message("user", sub_agent.prompt, turn_id=row.id), *history.messages]
        asked = Request(row.id, row.conversation, messages, json.loads(self._context))
        own = {"tenant": row.tenant, "checkpoint": history.checkpoint, "steps": history.messages}
        recoveries = self._request.recoveries if self._request else 0
        return replace(asked, **own, recoveries=recoveries, parent=f"{call.key}/{number}")

    async def sub_agents_of(self, call: StoredCall) -> dict[int, SubAgent]:
        """Returns those that a delegated call has started, or none if they cannot be reached."""
        run, histories = self._pool.waiting_runs.get(self._row.id, call.key), self.histories(call)
        returned = {number for number, each in histories.items() if each.has_returned}
        if run and any(n in returned and not s.returned.done() for n, s in run.sub_agents.items()):
            run.task.cancel()  # another worker has taken the call further
            run = None
        if not (run := run or self._run_again(call)):
            return {}
        with suppress(TimeoutError):
            async with asyncio.timeout((call.bridged or {}).get("timeout_ms", TIMEOUT_MS) / 1000):
                while not (run.is_waiting and histories.keys() <= run.sub_agents.keys()):
                    if run.has_ended or run.task.done():
                        return {}
                    await asyncio.sleep(LOOK_AGAIN_MS / 1000)
                return dict(run.sub_agents)
        run.task.cancel()
        return {}

    def _run_again(self, call: StoredCall) -> ToolRun | None:
        if not may_rerun(call) or not (code := self.code_of(call, Call())):
            return None

        async def work() -> Any:
            await self.read_checkpoint(run)
            async with self._pool.tool_threads.reserve(call.name, run.turn_id, code[0]) as tool:
                return await tool()

        self._pool.start_run(run := self.new_run(call, idempotent=False), work())
        self._pool.waiting_runs.keep(run)
        return run

    async def _ask_bridge(self, call: StoredCall, kind: Call) -> Outcome:
        """Goes through the responder, so that one which picks among agents picks the same."""
        respond, request = self._job.service.respond, self._request
        if call.parent:
            sub_agents = await self.sub_agents_of(parent := self.calls[call.parent])
            if call.sub_agent not in sub_agents:
                return Outcome(NOT_REACHED, failed=True)
            respond = (own := sub_agents[call.sub_agent]).bridge
            request = self.request_for(parent, call.sub_agent, own)
        assert request
        threads_of_call.set(ToolExecutor(self._pool.tool_threads, call.name, self._row.id))
        asked = BridgedCall(call.name, call.arguments, call.id, kind)
        async with responding(respond, replace(request, call=asked)) as stream:
            async for item in stream:
                if isinstance(item, Outcome):
                    return item
        return Outcome(CHANGED, failed=True)

    def _depth(self, call: StoredCall) -> int:
        return 1 + self._depth(self.calls[call.parent]) if call.parent else 0


def may_rerun(call: StoredCall) -> bool:
    return not call.delegation or call.delegation["rerun"] != "never"
