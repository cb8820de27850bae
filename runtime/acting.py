"""Runs a batch's calls side by side, each once its start is committed."""

import asyncio
import logging
from typing import TYPE_CHECKING, Any

from ..model import Turn
from .errors import describe
from .job import Happening, Job
from .journal import to_json
from .observer import Span
from .store.rows import TurnRow
from .tools import CallContext, Tool, encode_result, running_call

if TYPE_CHECKING:
    from .worker import Worker

log = logging.getLogger("turnproof")


class Acting(Job):
    def __init__(self, worker: "Worker", row: TurnRow, turn: Turn) -> None:
        super().__init__(worker, row, turn)
        self._latest = turn
        self._changed = asyncio.Event()
        self._started: set[int] = set()
        self._open: dict[int, tuple[asyncio.Task[None], asyncio.TimerHandle, Span]] = {}

    def notice(self, turn: Turn) -> None:
        # The record, not the effects: those of a commit whose reply was lost never arrive.
        self._latest = turn
        self._changed.set()

    async def run(self) -> None:
        entries, context = await self.read(lambda tx: self.worker.reader.open_batch(tx, self.row))
        while not self.over:
            self._changed.clear()
            for position, call in enumerate(self._latest.calls):
                if call.state == "running" and position not in self._started:
                    self._started.add(position)
                    self._start(position, entries[position], context)
            await self._changed.wait()

    def stop(self) -> None:
        super().stop()
        for position in list(self._open):
            self._close(position, "interrupted")

    def _start(self, position: int, entry: dict[str, Any], context: Any) -> None:
        tool = self.worker.tools.get(entry["name"])
        if "problem" in entry:
            self._report(position, "tool_error", to_json(entry["problem"]))
        elif tool is None or (tool.needs_approval and not self.turn.calls[position].needs_approval):
            changed = "The tool was changed or removed before this call could run."
            self._report(position, "tool_error", to_json(changed))
        else:
            about = CallContext(entry["key"], self.row.id, self.row.conversation, context)
            span = self.worker.observer.tool_call(self.row, tool.name, about.key)
            task = self.worker.spawn(self._run(position, tool, entry["arguments"], about, span))
            # A timer, because a timeout would wait for a tool that ignores cancellation.
            loop, seconds = asyncio.get_running_loop(), tool.timeout_ms / 1000
            timer = loop.call_later(seconds, self._settle, position, "tool_timeout", "")
            self._open[position] = task, timer, span

    async def _run(
        self, position: int, tool: Tool, arguments: dict[str, Any], about: CallContext, span: Span
    ) -> None:
        running_call.set(about)
        span.make_current()
        try:
            result = await tool._call(arguments)
        except (KeyboardInterrupt, GeneratorExit):
            raise
        except BaseException as error:
            task = asyncio.current_task()
            if isinstance(error, asyncio.CancelledError) and task and task.cancelling():
                raise
            log.warning("turn %s: the tool %s raised", self.row.id, tool.name, exc_info=error)
            self._settle(position, "tool_error", to_json(describe(error)))
            return
        try:
            self._settle(position, "tool_ok", encode_result(result))
        except Exception as error:
            log.warning("turn %s: the tool %s: %s", self.row.id, tool.name, error)
            unstored = f"The tool ran, but its result could not be stored. {describe(error)}"
            self._settle(position, "tool_error", to_json(unstored))

    def _settle(self, position: int, event: str, result: str) -> None:
        if position in self._open:
            self._close(position, event)
            self._report(position, event, result)

    def _close(self, position: int, outcome: str) -> None:
        task, timer, span = self._open.pop(position)
        timer.cancel()
        span.end(outcome)
        if task is not asyncio.current_task(task.get_loop()):
            task.cancel()

    def _report(self, position: int, event: str, result: str) -> None:
        details = {"text": result, "batch": self.turn.batches, "position": position}
        self.send(Happening(event, details))
