"""Acts on `RunBatch` and `RunTool`: runs a batch's calls side by side."""

import asyncio
import json
from concurrent.futures import Future
from dataclasses import astuple
from typing import Any

from ...model import RunTool
from .. import limits
from ..commit.commit import Claim
from ..commit.unit_of_work import Note
from ..errors import NotFound, TooLarge, describe, for_the_model
from ..logs import counted_log
from ..store.extras import CHECKPOINT
from ..store.transaction import Transaction
from ..text import to_json
from ..tools.bridge import CHANGED, Outcome
from ..tools.lost_contact import leaves_doubt
from ..tools.tool import encode_result
from ..transcript.calls import INTERRUPTED_RESULT, EncodedResult, StoredCall
from ..transcript.steps import calls_in
from .call_tree import Bound, CallTree
from .job import Job, JobPool
from .outbox import EventDraft
from .tool_run import RunListener, ToolRun

UNANSWERED = "The client gave no answer."
NOT_BEGUN = "The call was stopped before it began, so the tool did not run."
FORGOTTEN = "turn %s: the store has lost the record of a call of %r that ran, so it is not repeated"
IN_DOUBT = "It may or may not have had its effect."
UNSTORED = "The tool ran, but its result could not be stored."
INTERRUPTED = to_json(INTERRUPTED_RESULT)
PROGRESS_EVERY_MS = 250
SET_ASIDE_AFTER_MS = 1_000


class ToolJob(Job):
    def __init__(self, pool: JobPool, claim: Claim) -> None:
        super().__init__(pool, claim)
        self._orders: asyncio.Queue[int] = asyncio.Queue()
        self._so_far, self._result_bytes = self.progress, 0
        self._unreported: set[int] = set()
        self.open: dict[int, OpenCall] = {}
        self._watching: asyncio.Task[None] | None = None

    @property
    def effects_under_way(self) -> list[StoredCall]:
        begun = (each for each in self.open.values() if each.has_begun and not each.idempotent)
        return [*super().effects_under_way, *(each.run.call for each in begun)]

    def order(self, runs: list[RunTool]) -> None:
        for run in runs:
            self._unreported.add(run.position)
            self._orders.put_nowait(run.position)

    async def run(self) -> None:
        batch = (tree := await self.read(self._read_tree)).batch
        self._result_bytes = self._so_far.result_bytes
        if self.turn.delegated > 0:
            self.watch_over_siblings()
        while not self.is_over:
            position = await self._orders.get()
            if batch[position].client and not batch[position].decision:
                batch = (tree := await self.read(self._read_tree)).batch
            self._start(position, batch[position], tree)
            await asyncio.sleep(0)  # each call parses its own copy of what may be a long context

    def watch_over_siblings(self) -> None:
        self._watching = self._watching or self.pool.spawn(self._set_siblings_aside())

    def hand_over(self) -> None:
        self._settle_those_not_begun()
        self.finish(EventDraft("handover"))

    def hand_over_when_safe(self) -> None:
        # A result that is not yet stored may start a call which was approved meanwhile.
        if self.outbox.is_empty and all(self.turn.calls[at].idempotent for at in self._unreported):
            super().hand_over_when_safe()

    def on_cancelled(self) -> None:
        self._settle_those_not_begun()
        self.finish(EventDraft("crash", excusable=True))

    def stop(self) -> None:
        super().stop()
        if self._watching:
            self._watching.cancel()
        for each in list(self.open.values()):
            each.close("interrupted")

    @property
    def may_have_run_before(self) -> bool:
        """A job that follows its model step at once is the first to run the batch."""
        return not self.follows_a_job or self.turn.calls[-1].resumes != ""

    @property
    def is_being_cancelled(self) -> bool:
        return not self._task or bool(self._task.cancelling())

    def report(self, position: int, event: str, result: str, note: Note = None) -> None:
        self._unreported.discard(position)
        fields = {"text": result, "batch": self.turn.batches, "position": position}
        self.outbox.send(EventDraft(event, fields, note))

    def encoded(self, result: Any, memo: Any = None) -> str:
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

    async def _set_siblings_aside(self) -> None:
        """They may be waiting for a lock that a delegated call holds until its sub-agent ends."""
        while not self.is_over:
            await asyncio.sleep(SET_ASIDE_AFTER_MS / 1000)
            progress = await self.read(lambda tx: self.progress.caught_up(tx, self.row.id))
            calls = calls_in(progress.steps)
            parents = {call.parent for call in calls if call.status == "delegated"}
            running = {call.key for call in calls if call.status in ("requested", "running")}
            # One that is at work stays, or its result would be unstored until a person decides.
            has_question = any(call.status == "awaiting_approval" for call in calls)
            siblings = [
                each
                for each in self.open.values()
                if each.has_begun and each.run.call.parent in parents
                if each.run.is_locked_out or not has_question
            ]
            if running == {each.run.key for each in siblings}:
                for each in siblings:
                    each.on_delegate()

    def _read_tree(self, tx: Transaction) -> CallTree:
        row, service, request = self.row, self.service, None
        self._so_far = progress = self.progress.caught_up(tx, row.id)
        if not (message := tx.messages([row.id]).get(row.id)) or progress.is_settled:
            raise NotFound(f"turn {row.id} has moved on or was deleted")
        if any(call.bridged for call in calls_in(progress.steps)):
            request = service.history.prepare(tx, row, "first", service.tools, progress).request
        return CallTree(self, progress, request, message.context)

    def _start(self, position: int, call: StoredCall, tree: CallTree) -> None:
        kind, answer = self.turn.calls[position], call.decision or {}
        if call.problem is not None:
            self.report(position, "tool_error", to_json(call.problem))
        elif call.client and "result" in answer:
            self.report(position, "tool_ok", self.encoded(answer["result"]))
        elif call.client:
            self.report(position, "tool_error", to_json(answer.get("error", UNANSWERED)))
        elif not (code := tree.code_of(call, kind)):
            self.report(position, "tool_error", to_json(CHANGED))
        elif kind.resumes and (run := tree.held_run(call, resuming=True)):
            self.pool.waiting_runs.take(run)
            OpenCall(self, position, run, code[1]).resume(tree)
        elif not tree.may_rerun(call) or not (
            kind.idempotent or kind.resumes or self._is_new(call)
        ):
            self.report(position, "tool_timeout", INTERRUPTED)
        else:
            OpenCall(self, position, tree.new_run(call, kind.idempotent), code[1]).start(
                code[0], tree
            )

    def _is_new(self, call: StoredCall) -> bool:
        message = self.row.conversation, self.row.key or self.row.id  # a repeat gets another id
        if not (is_new := self.pool.started_calls.begin(call, self._so_far.batches, message)):
            counted_log.error(FORGOTTEN, self.row.id, call.name)
        return is_new

    def _settle_those_not_begun(self) -> None:
        """They would be closed as `unknown`. An idempotent one is left for the next worker."""
        for position in sorted(self._unreported):
            opened, kind = self.open.get(position), self.turn.calls[position]
            if not (kind.idempotent or kind.resumes or (opened and opened.has_begun)):
                if opened:
                    opened.close("tool_error")
                self.report(position, "tool_error", to_json(NOT_BEGUN))


class OpenCall(RunListener):
    """Watches over one run for its job: its timeout, its span, its reports and its end."""

    def __init__(self, job: ToolJob, position: int, run: ToolRun, timeout_ms: int) -> None:
        self._job, self._position, self.run, self._timeout_ms = job, position, run, timeout_ms
        self.idempotent, self._loop = (
            job.turn.calls[position].idempotent,
            asyncio.get_running_loop(),
        )
        self._span = job.service.observer.tool_call(job.row, run.call.name, run.key, run.call.id)
        self._timeout: asyncio.TimerHandle | None = None
        self._pause: asyncio.TimerHandle | None = None  # between two reports
        self._progress: str | None = None
        job.open[position] = run.listener = self

    @property
    def has_begun(self) -> bool:
        return self._timeout is not None

    def start(self, code: Bound, tree: CallTree) -> None:
        self._job.pool.start_run(self.run, self._run(code, tree))
        self.run.task.add_done_callback(self._on_cancelled)

    def resume(self, tree: CallTree) -> None:
        self.run.end_stretch_if_idle()
        self._begin()
        self.run.task.add_done_callback(self._on_cancelled)
        self.run.go_on(tree, self)

    def close(self, outcome: str, *, goes_on: bool = False) -> None:
        del self._job.open[self._position]
        self.run.listener = None
        for pending in filter(None, (self._timeout, self._pause)):
            pending.cancel()
        self._span.end(outcome)
        if not goes_on and self.run.task is not asyncio.current_task(self._loop):
            self.run.stop_saving()
            self.run.task.cancel()

    def on_delegate(self) -> None:
        self._settle("tool_delegate", to_json(self.run.delegation))
        self._job.watch_over_siblings()
        self._job.pool.waiting_runs.keep(self.run)

    def on_progress(self, progress: str) -> None:
        self._progress = progress
        if not self._pause:
            self._show_progress()

    def on_checkpoint(self, checkpoint: str, stored: Future[None]) -> None:
        extras = {f"{CHECKPOINT} {self.run.key}": checkpoint}
        self._job.outbox.send(EventDraft("tool_checkpoint", extras=extras, stored=stored))

    def on_result(self, result: Any) -> None:
        result, failed, memo, usage = result if isinstance(result, Outcome) else Outcome(result)
        note = {"tokens": astuple(usage)} if usage else None
        self._settle("tool_error" if failed else "tool_ok", self._job.encoded(result, memo), note)

    def on_error(self, error: BaseException) -> None:
        name, told, note = self.run.call.name, for_the_model(error), {"error": describe(error)}
        counted_log.warning("turn %s: the tool %s raised", self.run.turn_id, name, exc_info=error)
        if leaves_doubt(error) and not self.idempotent:
            self._settle("tool_timeout", to_json(f"{told} {IN_DOUBT}"), note)
        else:
            self._settle("tool_error", to_json(told), note)

    async def _run(self, code: Bound, tree: CallTree) -> Any:
        self._span.make_current()
        if self.idempotent and self._job.may_have_run_before:
            await tree.read_checkpoint(self.run)
        about = self.run.call.name, self.run.turn_id
        async with self._job.pool.tool_threads.reserve(*about, code, self._timeout_ms) as tool:
            self._begin()
            return await tool()

    def _begin(self) -> None:
        self.run.deadline = self.run.deadline or self._loop.time() + self._timeout_ms / 1000
        # A timer, because a timeout would wait for a tool that ignores cancellation.
        self._timeout = self._loop.call_at(self.run.deadline, self._settle, "tool_timeout", "")

    def _show_progress(self) -> None:
        if self._pause:
            self._pause.cancel()
        progress, self._progress, self._pause = self._progress, None, None
        if progress is not None:
            text = to_json({"key": self.run.key, "progress": json.loads(progress)})
            self._job.outbox.send(EventDraft("tool_progress", {"text": text}), urgent=False)
            self._pause = self._loop.call_later(PROGRESS_EVERY_MS / 1000, self._show_progress)

    def _on_cancelled(self, _: object) -> None:
        """Its task alone was cancelled. As after a timeout, nobody knows how far it got."""
        if not self._job.is_being_cancelled:
            self._settle("tool_timeout", INTERRUPTED)

    def _settle(self, event: str, result: str, note: Note = None) -> None:
        if self.run.listener is self:
            self._show_progress()
            self.close(event, goes_on=event == "tool_delegate")
            self._job.report(self._position, event, result, note)
