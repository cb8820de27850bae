"""Acts on `RunBatch` and `RunTool`: runs a batch's calls side by side."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from ...model import Call, RunTool
from .. import limits
from ..commit.commit import Claim
from ..commit.unit_of_work import Note
from ..errors import NotFound, TooLarge, describe, for_the_model
from ..hooks.observer import Span
from ..logs import counted_log
from ..read.progress import Progress
from ..store.transaction import Transaction
from ..text import to_json
from ..threads import ToolExecutor, threads_of_call
from ..tools.bridge import CHANGED, BridgedCall, Outcome, is_stricter
from ..tools.lost_contact import leaves_doubt
from ..tools.tool import CallContext, Tool, encode_result, running_call
from ..transcript.calls import SAFE_RESULTS, EncodedResult, StoredCall
from ..values import Request
from .job import Job, JobPool
from .outbox import EventDraft

UNANSWERED = "The client gave no answer."
NOT_BEGUN = "The call was stopped before it began, so the tool did not run."
FORGOTTEN = "turn %s: the store has lost the record of a call of %r that ran, so it is not repeated"
IN_DOUBT = "It may or may not have had its effect."
UNSTORED = "The tool ran, but its result could not be stored."

Bound = Callable[[], Any]


class ToolJob(Job):
    def __init__(self, pool: JobPool, claim: Claim) -> None:
        super().__init__(pool, claim)
        self._orders: asyncio.Queue[int] = asyncio.Queue()
        self._batch = self.progress
        self._result_bytes = 0
        self._request: Request | None = None
        self._unreported: set[int] = set()
        self._open: dict[int, tuple[asyncio.Task[None], Span]] = {}
        self._begun: dict[int, asyncio.TimerHandle] = {}

    @property
    def effects_under_way(self) -> list[StoredCall]:
        """Returns the calls that would be `unknown` if the job left now."""
        begun = (at for at in sorted(self._begun) if not self.turn.calls[at].idempotent)
        return [self._batch.batches[-1][at] for at in begun]

    def order(self, runs: list[RunTool]) -> None:
        for run in runs:
            self._unreported.add(run.position)
            self._orders.put_nowait(run.position)

    async def run(self) -> None:
        context = await self._read_batch()
        self._result_bytes = self._batch.result_bytes
        if any(call.bridged for call in self._batch.batches[-1]):
            self._request = await self.read(self._prepare)
        while not self.is_over:
            position = await self._orders.get()
            if (call := self._batch.batches[-1][position]).client and not call.decision:
                await self._read_batch()
            self._start(position, self._batch.batches[-1][position], context)
            await asyncio.sleep(0)  # each call parses its own copy of what may be a long context

    def hand_over(self) -> None:
        self._settle_those_not_begun()
        self.finish(EventDraft("handover"))

    def hand_over_when_safe(self) -> None:
        # A result that is not yet stored may start a call which was approved meanwhile.
        may_be_cut = all(self.turn.calls[at].idempotent for at in self._unreported)
        if may_be_cut and self.outbox.is_empty:
            self.hand_over()

    def on_cancelled(self) -> None:
        self._settle_those_not_begun()
        self.finish(EventDraft("crash", excusable=True))

    def stop(self) -> None:
        super().stop()
        for position in list(self._open):
            self._close(position, "interrupted")

    async def _read_batch(self) -> str:
        """Returns the turn's context."""

        def read(tx: Transaction) -> tuple[Progress, str]:
            steps = self.progress.caught_up(tx, self.row.id)
            message = tx.messages([self.row.id]).get(self.row.id)
            if not message or steps.is_settled:
                raise NotFound(f"turn {self.row.id} has moved on or was deleted")
            return steps, message.context

        self._batch, context = await self.read(read)
        return context

    def _prepare(self, tx: Transaction) -> Request:
        history, tools = self.service.history, self.service.tools
        return history.prepare(tx, self.row, "first", tools, self._batch).request

    def _start(self, position: int, call: StoredCall, context: str) -> None:
        tool, kind = self.service.tools.get(call.name), self.turn.calls[position]
        if call.problem is not None:
            self._report(position, "tool_error", to_json(call.problem))
        elif call.client:
            self._hand_on(position, call.decision or {})
        elif self._request and call.bridged:
            asked = BridgedCall(call.name, call.arguments, call.id, kind)
            run = partial(self._ask_responder, self._request, asked)
            self._open_call(position, call, context, run, call.bridged["timeout_ms"])
        elif tool and (run := _bound(tool, call, kind)):
            self._open_call(position, call, context, run, tool.timeout_ms)
        else:
            self._report(position, "tool_error", to_json(CHANGED))

    def _open_call(
        self, position: int, call: StoredCall, context: str, run: Bound, timeout_ms: int
    ) -> None:
        row, is_safe = self.row, self.turn.calls[position].idempotent
        message = row.conversation, row.key or row.id  # sent again, it would get another id
        if not (is_safe or self.pool.started_calls.begin(call, self._batch.batches, message)):
            counted_log.error(FORGOTTEN, row.id, call.name)
            self._report(position, "tool_timeout", to_json(SAFE_RESULTS["interrupted"]))
            return
        about = CallContext(call.key, row.id, row.conversation, json.loads(context))
        span = self.service.observer.tool_call(row, call.name, call.key, call.id)
        task = self.pool.spawn(self._run(position, call.name, run, timeout_ms, about, span))
        self._open[position] = task, span
        self.pool.tool_tasks[task] = self.row.id
        task.add_done_callback(self.pool.tool_tasks.pop)
        task.add_done_callback(lambda _: self._cut_off(position))

    async def _ask_responder(self, request: Request, call: BridgedCall) -> Outcome:
        """Goes through the responder, so that one which picks among agents picks the same."""
        threads_of_call.set(ToolExecutor(self.pool.tool_threads, call.name, self.row.id))
        async with self.service.responding(replace(request, call=call)) as stream:
            async for item in stream:
                if isinstance(item, Outcome):
                    return item
        return Outcome(CHANGED, failed=True)

    async def _run(
        self, position: int, name: str, run: Bound, timeout_ms: int, about: CallContext, span: Span
    ) -> None:
        running_call.set(about)
        span.make_current()
        threads, loop = self.pool.tool_threads, asyncio.get_running_loop()
        try:
            async with threads.reserve(name, self.row.id, run, timeout_ms) as call:
                # A timer, because a timeout would wait for a tool that ignores cancellation.
                self._begun[position] = loop.call_later(
                    timeout_ms / 1000, self._settle, position, "tool_timeout", ""
                )
                result = await call()
        except (KeyboardInterrupt, GeneratorExit):
            raise
        except BaseException as error:
            task = asyncio.current_task()
            if isinstance(error, asyncio.CancelledError) and task and task.cancelling():
                raise
            counted_log.warning("turn %s: the tool %s raised", self.row.id, name, exc_info=error)
            note, told = {"error": describe(error)}, for_the_model(error)
            if leaves_doubt(error) and not self.turn.calls[position].idempotent:
                self._settle(position, "tool_timeout", to_json(f"{told} {IN_DOUBT}"), note)
            else:
                self._settle(position, "tool_error", to_json(told), note)
            return
        if position in self._open:
            result, failed, memo = result if isinstance(result, Outcome) else Outcome(result)
            self._settle(
                position, "tool_error" if failed else "tool_ok", self._stored(result, memo)
            )

    def _hand_on(self, position: int, answer: dict[str, Any]) -> None:
        if "result" in answer:
            self._report(position, "tool_ok", self._stored(answer["result"]))
        else:
            self._report(position, "tool_error", to_json(answer.get("error", UNANSWERED)))

    def _stored(self, result: Any, memo: Any = None) -> str:
        """The tool has had its effect. Told of an error, a model would ask for it again."""
        try:
            noted = "" if memo is None else encode_result(memo)
            encoded = str(EncodedResult(encode_result(result), noted))
            if self._result_bytes + len(encoded) > (limit := limits.RESULT_BYTES_IN_A_TURN):
                raise TooLarge(f"the turn's results together are past the limit of {limit:,} bytes")
        except Exception as error:
            counted_log.warning("turn %s: a tool's result: %s", self.row.id, error)
            # Clients see an `ok` result, so it quotes no error but our own.
            return to_json(f"{UNSTORED} {error if type(error) is TooLarge else 'It is not JSON.'}")
        self._result_bytes += len(encoded)
        return encoded

    def _cut_off(self, position: int) -> None:
        """Its task alone was cancelled. As after a timeout, nobody knows how far it got."""
        if self._task and not self._task.cancelling():
            self._settle(position, "tool_timeout", to_json(SAFE_RESULTS["interrupted"]))

    def _settle_those_not_begun(self) -> None:
        """They would be closed as `unknown`. An idempotent one is left for the next worker."""
        for position in sorted(self._unreported - self._begun.keys()):
            if not self.turn.calls[position].idempotent:
                if position in self._open:
                    self._close(position, "tool_error")
                self._report(position, "tool_error", to_json(NOT_BEGUN))

    def _settle(self, position: int, event: str, result: str, note: Note = None) -> None:
        if position in self._open:
            self._close(position, event)
            self._report(position, event, result, note)

    def _close(self, position: int, outcome: str) -> None:
        task, span = self._open.pop(position)
        if timer := self._begun.pop(position, None):
            timer.cancel()
        span.end(outcome)
        if task is not asyncio.current_task(task.get_loop()):
            task.cancel()

    def _report(self, position: int, event: str, result: str, note: Note = None) -> None:
        self._unreported.discard(position)
        fields = {"text": result, "batch": self.turn.batches, "position": position}
        self.outbox.send(EventDraft(event, fields, note))


def _bound(tool: Tool, call: StoredCall, kind: Call) -> Bound | None:
    """Returns None if a deploy has made the tool stricter, or these arguments invalid."""
    with suppress(Exception):
        keywords = partial(tool._parameters.keywords, call.arguments, to_json(call.arguments))
        if not (tool.client or is_stricter(tool._kind_of_call(keywords()), kind)):
            return partial(tool.function, **keywords())  # `needs_approval` may have changed its own
    return None
