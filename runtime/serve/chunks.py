"""A turn's frames as the chunks of a UI message stream. No I/O."""

from collections.abc import Iterator
from typing import Any

from .. import CallInfo, Exchange, Frame, Part, TurnInfo, Usage
from .calls import CallChunks
from .messages import contents, has_ended, metadata
from .parts import Json
from .steps import Client, MustResume, StepChunks

# The client throws on a reason that it does not know.
FINISH_REASONS = {"stop": "stop", "length": "length"}
FINISH_REASONS |= dict.fromkeys(("content_filter", "guardrail"), "content-filter")
NEW_CALL = {"reason": None, "result": None, "approved": None}


class Chunks:
    """Remembers what one response has sent, since the client throws on a chunk out of place."""

    def __init__(self, client: Client, shown_steps: int = 0) -> None:
        """A client keeps its `shown_steps` when it sends an approval or a tool's output."""
        self.finished = False
        self._shown_steps = shown_steps
        self._steps, self._calls = StepChunks(client, shown_steps), CallChunks(client)
        self._finish_reason: str | None = None
        self._usage = Usage()

    def replay(self, turn: Exchange) -> Iterator[Json]:
        """Yields the reply so far."""
        yield {"type": "start", "messageId": turn.turn_id}
        parents = {call.parent for step in turn.steps for call in step.calls}
        parents |= {c.key for step in turn.steps for c in step.calls if c.status == "delegated"}
        for number, (items, calls) in enumerate(contents(turn), 1):
            if number < self._shown_steps:
                yield from self._calls.replay_parents(calls, parents)
            elif number == self._shown_steps:
                yield from self._calls.replay(calls, shown=True)
            else:
                for item in items:
                    yield from self._steps.add(item)
                if number <= len(turn.steps):
                    yield from self._ask(calls)
        self.note_totals(turn)
        yield from self._status(turn.status, turn.reason, turn.failure)

    def note_totals(self, turn: Exchange | TurnInfo) -> None:
        self._finish_reason, self._usage = turn.finish_reason, turn.usage

    def of(self, frame: Frame) -> Iterator[Json]:
        data: Any = frame.data
        match frame.kind:
            case "text":
                yield from self._steps.add(frame.text)
            case "part" if data["type"] == "finish":
                self._finish_reason = data["data"]
            case "part" if data["type"] != "output":
                yield from self._steps.add(Part(data["type"], data["data"]))
            case "reset" if frame.reason == "failover":  # whole steps may have been lost
                raise MustResume
            case "reset":
                yield from self._steps.take_back(str)
            case "reset_parts":
                self._finish_reason = None
                yield from self._steps.take_back(Part)
            case "step":
                yield from self._ask(list(map(_call, data["calls"])))
            case "call":
                yield from self._calls.change(data)
            case "progress":
                yield from self._calls.progress(data)
            case "status" | "end" if frame.status:
                if frame.kind == "end":
                    yield from self._calls.end()
                yield from self._status(frame.status, frame.reason, frame.message)

    def _ask(self, calls: list[CallInfo]) -> Iterator[Json]:
        yield from self._steps.before_calls()
        yield from self._calls.replay(calls)

    def _status(self, status: str, reason: str | None, failure: str | None) -> Iterator[Json]:
        yield {"type": "data-status", "data": {"status": status}, "transient": True}
        # A client sends no approval while it reads a stream, so a wait must end it too.
        self.finished = status == "waiting" or has_ended(status, failure)
        if self.finished:
            yield from self._steps.finish()
        facts = metadata(status, reason, failure, self._finish_reason, self._usage)
        yield {"type": "message-metadata", "messageMetadata": facts}
        if "error" in facts:  # also for a cancel, since a client takes `abort` for success
            yield {"type": "error", "errorText": facts["error"]}
        elif self.finished:
            why = FINISH_REASONS.get(self._finish_reason or "stop", "other")
            yield {"type": "finish", "finishReason": "tool-calls" if status == "waiting" else why}


def _call(entry: Json) -> CallInfo:
    """Only an inherited one comes with its outcome."""
    status = "awaiting_approval" if entry.get("client") else "requested"
    fields: Json = NEW_CALL | {"status": status} | entry
    return CallInfo(**fields)
