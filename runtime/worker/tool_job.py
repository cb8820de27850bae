"""Acts on `RunBatch` and `RunTool`: runs a batch's calls side by side."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from ...model import Call, RunTool
from .. import limits
from ..bridge import CHANGED, BridgedCall, Outcome, is_stricter
from ..commit.commit import Claim, Note
from ..doubt import leaves_doubt
from ..errors import NotFound, TooLarge, describe, for_the_model
from ..observer import Span
from ..own_threads import ThreadsOf, threads_of_call
from ..read.own_steps import Entry, OwnSteps
from ..repeats import log
from ..store.transaction import Transaction
from ..tools import CallContext, Tool, encode_result, running_call
from ..transcript import SAFE_RESULTS, with_memo
from ..values import Request, to_json
from .job import Crew, EventDraft, Job
from .service import Service

UNANSWERED = "The client gave no answer."
NOT_BEGUN = "The call was stopped before it began, so the tool did not run."
FORGOTTEN = "turn %s: the store has lost the record of a call of %r that ran, so it is not repeated"
IN_DOUBT = "It may or may not have had its effect."
UNSTORED = "The tool ran, but its result could not be stored."

Bind = Callable[[], Callable[[], Any]]


class ToolJob(Job):
    def __init__(self, crew: Crew, service: Service, claim: Claim) -> None:
        super().__init__(crew, service, claim)
        self._orders: asyncio.Queue[int] = asyncio.Queue()
        self._batch = OwnSteps()
        self._result_bytes = 0
        self._request: Request | None = None
        self._unreported: set[int] = set()
        self._open: dict[int, tuple[asyncio.Task[None], Span]] = {}
        self._begun: dict[int, asyncio.TimerHandle] = {}

    @property
    def effects_under_way(self) -> list[Entry]:
        """The calls that would be `unknown` if the job left now."""
        begun = (at for at in sorted(self._begun) if not self.turn.calls[at].idempotent)
        return [self._batch.calls[-1][at] for at in begun]

    def order(self, run: RunTool) -> None:
        self._unreported.add(run.position)
        self._orders.put_nowait(run.position)

    async def run(self) -> None:
        context = await self._read_batch()
        self._result_bytes = self._batch.result_bytes
        if any("bridged" in entry for entry in self._batch.calls[-1]):
            self._request = await self.read(self._prepare)
        while not self.over:
            position = await self._orders.get()
            if (entry := self._batch.calls[-1][position]).get("client") and "decision" not in entry:
                await self._read_batch()
            self._start(position, self._batch.calls[-1][position], context)
            await asyncio.sleep(0)  # each call parses its own copy of what may be a long context

    def leave(self) -> None:
        self._settle_those_not_begun()
        self.finish(EventDraft("handover"))

    def wind_down(self) -> None:
        # A result that is not yet stored may start a call which was approved meanwhile.
        may_be_cut = all(self.turn.calls[at].idempotent for at in self._unreported)
        if may_be_cut and not self.has_unstored_news:
            self.leave()

    def cut_short(self) -> None:
        self._settle_those_not_begun()
        self.finish(EventDraft("crash", excusable=True))

    def stop(self) -> None:
        super().stop()
        for position in list(self._open):
            self._close(position, "interrupted")

    async def _read_batch(self) -> str:
        """Returns the turn's context."""

        def read(tx: Transaction) -> tuple[OwnSteps, str]:
            steps = self.steps.caught_up(tx, self.row.id)
            message = tx.messages([self.row.id]).get(self.row.id)
            if not message or steps.is_settled:
                raise NotFound(f"turn {self.row.id} has moved on or was deleted")
            return steps, message.context

        self._batch, context = await self.read(read)
        return context

    def _prepare(self, tx: Transaction) -> Request:
        history, tools = self.service.history, self.service.tools
        return history.prepare(tx, self.row, "first", tools, self._batch).request

    def _start(self, position: int, entry: dict[str, Any], context: str) -> None:
        tool, arguments = self.service.tools.get(entry["name"]), entry["arguments"]
        if "problem" in entry:
            self._report(position, "tool_error", to_json(entry["problem"]))
        elif entry.get("client"):
            self._hand_on(position, entry.get("decision", {}))
        elif self._request and "bridged" in entry:
            kind, timeout_ms = self.turn.calls[position], entry["bridged"]["timeout_ms"]
            call = BridgedCall(entry["name"], arguments, entry["id"], kind)
            ask = partial(self._ask_responder, self._request, call)
            self._open_call(position, entry, context, lambda: ask, timeout_ms)
        elif tool is None or _stricter(
            tool, arguments, encoded := to_json(arguments), self.turn.calls[position]
        ):
            self._report(position, "tool_error", to_json(CHANGED))
        else:
            bind = partial(tool._bound_to, arguments, encoded)
            self._open_call(position, entry, context, bind, tool.timeout_ms)

    def _open_call(
        self, position: int, entry: dict[str, Any], context: str, bind: Bind, timeout_ms: int
    ) -> None:
        is_safe = self.turn.calls[position].idempotent
        if not (is_safe or self.crew.effects.begin(entry, self._batch.calls, self.row)):
            log.error(FORGOTTEN, self.row.id, entry["name"])
            self._report(position, "tool_timeout", to_json(SAFE_RESULTS["interrupted"]))
            return
        about = CallContext(entry["key"], self.row.id, self.row.conversation, json.loads(context))
        span = self.service.observer.tool_call(self.row, entry["name"], about.key, entry["id"])
        task = self.crew.spawn(self._run(position, entry["name"], bind, timeout_ms, about, span))
        self._open[position] = task, span
        self.crew.tool_tasks[task] = self.row.id
        task.add_done_callback(self.crew.tool_tasks.pop)
        task.add_done_callback(lambda _: self._cut_off(position))

    async def _ask_responder(self, request: Request, call: BridgedCall) -> Outcome:
        """Through the responder, so that one which picks among agents picks the same again."""
        threads_of_call.set(ThreadsOf(self.crew.tool_threads, call.name, self.row.id))
        async with self.service.responding(replace(request, call=call)) as stream:
            async for item in stream:
                if isinstance(item, Outcome):
                    return item
        return Outcome(CHANGED, failed=True)

    async def _run(
        self, position: int, name: str, bind: Bind, timeout_ms: int, about: CallContext, span: Span
    ) -> None:
        running_call.set(about)
        span.make_current()
        threads, loop = self.crew.tool_threads, asyncio.get_running_loop()
        try:
            async with threads.reserve(name, self.row.id, bind(), timeout_ms) as call:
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
            log.warning("turn %s: the tool %s raised", self.row.id, name, exc_info=error)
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
            encoded = encode_result(result)
            if memo is not None:
                encoded = with_memo(encoded, encode_result(memo))
            if self._result_bytes + len(encoded) > (limit := limits.RESULT_BYTES_IN_A_TURN):
                raise TooLarge(f"the turn's results together are past the limit of {limit:,} bytes")
        except Exception as error:
            log.warning("turn %s: a tool's result: %s", self.row.id, error)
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
        self.send(EventDraft(event, fields, note))


def _stricter(tool: Tool, arguments: dict[str, Any], encoded: str, call: Call) -> bool:
    try:
        now = tool._kind_of_call(tool._parameters.keywords(arguments, encoded))
    except Exception:
        return True
    return tool.client or is_stricter(now, call)
