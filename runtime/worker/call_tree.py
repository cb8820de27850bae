"""A turn's open calls as one job has read them, and how to get to the code of each.

A run that waits for its sub-agents is kept in the worker. After a restart the call's code is run
again, and each sub-agent that has ended gives its stored result at once.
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
from ..transcript.sub_agents import SubAgentHistory, histories_of, not_to_rerun
from ..values import Message, Request
from .job import Job
from .service import responding
from .tool_run import SubAgent, ToolRun

NOT_REACHED = "The sub-agent could not be started again, so this call did not run."
LOOK_AGAIN_MS = 5
CATCH_UP_MS = 10_000  # for a rerun that waits for one sub-agent to come to the other stored ones

Bound = Callable[[], Any]


class CallTree:
    def __init__(self, job: Job, progress: Progress, request: Request | None, context: str) -> None:
        """`request` is that of the turn's own responder, if any call is the responder's."""
        self._job, self._pool, self._row = job, job.pool, job.row
        self._steps, self._request, self._context = progress.steps, request, context
        self.calls = {call.key: call for call in calls_in(progress.steps)}
        self.not_to_rerun = not_to_rerun(progress.steps)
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

    def may_rerun(self, call: StoredCall) -> bool:
        return call.key not in self.not_to_rerun and (call.delegation or {}).get("rerun") != "never"

    def held_run(self, call: StoredCall, *, resuming: bool = False) -> ToolRun | None:
        """Returns the run that waits here, unless another worker has taken the call further."""
        if not (run := self._pool.waiting_runs.get(self._row.id, call.key)):
            return None
        is_current = run.resumed + resuming == self._times_resumed(call) and not run.is_given_up
        for number, history in self.histories(call).items():
            if own := run.sub_agents.get(number):
                last = history.steps[-1]
                is_current &= own.digest == last.digest and not (last.error and own.error is None)
        return run if is_current else self._pool.waiting_runs.cancel(run)

    def new_run(self, call: StoredCall, idempotent: bool) -> ToolRun:
        idempotent = call.delegation["idempotent"] if call.delegation else idempotent
        run = ToolRun(
            self._row, call, self._context, idempotent=idempotent, depth=self._depth(call)
        )
        run.stored, run.resumed = self, self._times_resumed(call)
        return run

    async def read_checkpoint(self, run: ToolRun) -> None:
        name, turn_id = f"{CHECKPOINT} {run.key}", self._row.id
        extras = await self._job.read(lambda tx: tx.extras([turn_id], name))
        run.checkpoint, run.passed = extras[turn_id].get(name, (None, []))

    def give_results(self, run: ToolRun) -> None:
        """Lets the tool go on from each sub-agent of which the store says that it has returned."""
        for number, history in self.histories(run.call).items():
            sub_agent = run.sub_agents.get(number)
            if not (sub_agent and history.has_returned) or sub_agent.returned.done():
                continue
            if (last := history.steps[-1]).error is None:
                request = self.request_for(run.call, number, sub_agent)
                sub_agent.returned.set_result(SubAgentResult(last.text, last.output, request))
            elif sub_agent.error:
                sub_agent.returned.set_exception(sub_agent.error)
            else:  # only its words are stored, and the tool may act on its type
                run.give_up()

    def request_for(self, call: StoredCall, number: int, sub_agent: SubAgent) -> Request:
        row, history = self._row, self.histories(call).get(number, SubAgentHistory())
        messages = [Message("user", sub_agent.prompt, turn_id=row.id), *history.messages]
        asked = Request(row.id, row.conversation, messages, json.loads(self._context))
        own = {"tenant": row.tenant, "checkpoint": history.checkpoint, "steps": history.messages}
        recoveries = self._request.recoveries if self._request else 0
        return replace(asked, **own, recoveries=recoveries, parent=f"{call.key}/{number}")

    async def waiting_run(self, call: StoredCall) -> ToolRun | None:
        """Returns a delegated call's run, once it has come to all of its stored sub-agents."""
        if not (run := self.held_run(call) or self._run_again(call)):
            return None
        run.stored, clock = self, asyncio.get_running_loop().time
        deadline = clock() + (call.bridged or {}).get("timeout_ms", TIMEOUT_MS) / 1000
        while run.unclaimed and not (run.is_given_up or run.task.done()):
            if run.is_waiting:
                deadline = min(deadline, clock() + CATCH_UP_MS / 1000)
            if clock() > deadline:
                run.give_up()
            await asyncio.sleep(LOOK_AGAIN_MS / 1000)
        if run.is_given_up or run.task.done():
            self.not_to_rerun.add(call.key)
            return None
        return run

    def _run_again(self, call: StoredCall) -> ToolRun | None:
        """If no stored sub-agent is at work, that is left to the batch that resumes the call."""
        if all(history.has_returned for history in self.histories(call).values()):
            return None
        if not self.may_rerun(call) or not (code := self.code_of(call, Call())):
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
            run = await self.waiting_run(parent := self.calls[call.parent])
            if not run or call.sub_agent not in run.sub_agents:
                return Outcome(NOT_REACHED, failed=True)
            respond = (own := run.sub_agents[call.sub_agent]).bridge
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

    def _times_resumed(self, call: StoredCall) -> int:
        return sum(call.key in step.resumes for step in self._steps)
