"""A turn's frames as the chunks of a UI message stream. No I/O."""

from collections.abc import Iterator
from typing import Any, Literal

from ...model.vocabulary import ENDINGS
from .. import CallInfo, Exchange, Frame
from .messages import Json, metadata

# Only version 7 can take text back. For "v6" a step's text is held until it is final. For
# "v6-live" it streams, and the connection is cut to take it back, since a resume starts afresh.
Client = Literal["v7", "v6", "v6-live"]


class MustResume(Exception):
    """The client shows text that is void, and can be rid of it only by a replay."""


class Chunks:
    """Remembers what one response has sent, since the client throws on a chunk out of place."""

    def __init__(self, client: Client) -> None:
        self.finished = False
        self._client = client
        self._in_step = self._in_text = False
        self._texts = 0
        self._held: list[str] = []
        self._inputs: dict[str, Json] = {}
        self._asked: set[str] = set()

    def replay(self, turn: Exchange, shown_steps: int = 0) -> Iterator[Json]:
        """The reply so far, less the steps that the client keeps when it sends an approval."""
        yield {"type": "start", "messageId": turn.turn_id}
        for number, step in enumerate(turn.steps, 1):
            if number > shown_steps:
                yield from self._text(step.text)
                yield from self._ask([(c.key, c.name, c.arguments) for c in step.calls])
            if number >= shown_steps:
                for call in step.calls:
                    yield from self._replay_call(call, shown=number == shown_steps)
        yield from self._text(turn.text)
        yield from self._status(turn.status, turn.reason, turn.failure)

    def of(self, frame: Frame) -> Iterator[Json]:
        data: Any = frame.data
        match frame.kind:
            case "text":
                yield from self._text(frame.text)
            case "reset":
                yield from self._reset()
            case "step":
                yield from self._ask([(c["key"], c["name"], c["arguments"]) for c in data["calls"]])
            case "call":
                yield from self._call(data["key"], data["status"], data["result"])
            case "status" | "end" if frame.status:
                yield from self._status(frame.status, frame.reason, frame.message)

    def _text(self, text: str) -> Iterator[Json]:
        if self._client == "v6":
            self._held.append(text)
        else:
            yield from self._write(text)

    def _write(self, text: str) -> Iterator[Json]:
        if not text:
            return
        if not self._in_text:
            yield from self._start_step()
            self._in_text, self._texts = True, self._texts + 1
            yield {"type": "text-start", "id": str(self._texts)}
        yield {"type": "text-delta", "id": str(self._texts), "delta": text}

    def _reset(self) -> Iterator[Json]:
        self._held = []
        if self._in_text:
            if self._client != "v7":
                raise MustResume
            self._texts += 1
            yield {"type": "reset-step"}
            yield {"type": "text-start", "id": str(self._texts)}

    def _start_step(self) -> Iterator[Json]:
        if self._in_step:
            yield {"type": "finish-step"}
        self._in_step = True
        yield {"type": "start-step"}

    def _end_text(self) -> Iterator[Json]:
        held, self._held = "".join(self._held), []
        yield from self._write(held)
        if self._in_text:
            self._in_text = False
            yield {"type": "text-end", "id": str(self._texts)}

    def _ask(self, calls: list[tuple[str, str, Any]]) -> Iterator[Json]:
        yield from list(self._end_text()) or self._start_step()
        for key, name, arguments in calls:
            yield self._input(key, name, arguments)

    def _input(self, key: str, name: str, arguments: Any) -> Json:
        self._inputs[key] = _tool("input-available", key, toolName=name, input=arguments)
        return self._inputs[key]

    def _replay_call(self, call: CallInfo, *, shown: bool) -> Iterator[Json]:
        asked = call.approved or call.status in ("awaiting_approval", "denied")
        if asked and shown:
            self._input(call.key, call.name, call.arguments)
            self._asked.add(call.key)
        elif asked and (self._client == "v7" or not call.approved):
            yield from self._call(call.key, "awaiting_approval")
        if call.approved:
            yield from self._call(call.key, "requested")
        yield from self._call(call.key, call.status, call.result)

    def _call(self, key: str, status: str, result: Any = None) -> Iterator[Json]:
        if status == "awaiting_approval":
            if key not in self._asked:
                self._asked.add(key)
                yield {"type": "tool-approval-request", "toolCallId": key, "approvalId": key}
            return
        if key in self._asked:
            self._asked.remove(key)
            approved = status != "denied"
            if self._client == "v7":
                yield {"type": "tool-approval-response", "approvalId": key, "approved": approved}
            elif approved:  # version 6 has no other way to withdraw the question
                yield self._inputs[key]
        if status == "ok":
            yield _tool("output-available", key, output=result)
        elif status in ("error", "unknown"):
            yield _tool("output-error", key, errorText=result)
        elif status == "denied":
            yield {"type": "tool-output-denied", "toolCallId": key}

    def _status(self, status: str, reason: str | None, failure: str | None) -> Iterator[Json]:
        yield {"type": "data-status", "data": {"status": status}, "transient": True}
        # A client sends no approval while it reads a stream, so a wait must end it too.
        self.finished = status == "waiting" or status in ENDINGS
        if self.finished:
            yield from self._end_text()
            if self._in_step:
                yield {"type": "finish-step"}
        facts = metadata(status, reason, failure)
        yield {"type": "message-metadata", "messageMetadata": facts}
        if "error" in facts:  # also for a cancel, since a client takes `abort` for success
            yield {"type": "error", "errorText": facts["error"]}
        elif self.finished:
            yield {
                "type": "finish",
                "finishReason": "tool-calls" if status == "waiting" else "stop",
            }


def _tool(what: str, key: str, **fields: Any) -> Json:
    # Without providerExecuted the client would run the tool itself.
    return {"type": f"tool-{what}", "toolCallId": key, "providerExecuted": True, **fields}
