"""A turn's model steps with their calls and results, as its frames tell them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from .values import CallInfo, Frame, Message, ModelStep, Reasoning, ToolCall, fold, to_json

SAFE_RESULTS = {
    "tool_error": "The tool failed.",
    "timeout": "The tool timed out. It may or may not have had its effect.",
    "interrupted": "The tool was interrupted. It may or may not have had its effect.",
    "user_denied": "A person denied this call, so it did not run.",
    "turn_ended": "The turn ended before this call could run to its end.",
}


def call_key(turn_id: str, batch: int, position: int) -> str:
    return f"{turn_id}-{batch}-{position}"


def record_of(frames: Iterable[Frame]) -> list[dict[str, Any]]:
    """Plain JSON, which outlives the frames in the turn's `transcript`."""
    steps: list[dict[str, Any]] = []
    calls: dict[str, dict[str, Any]] = {}
    written: list[Frame] = []
    for frame in frames:
        if frame.kind == "step":
            calls = {entry["key"]: dict(entry) for entry in frame.data["calls"]}
            steps.append({**frame.data, "text": fold(written), "calls": list(calls.values())})
            written = []
        elif frame.kind == "call":
            call = calls[frame.data["key"]]
            if call.get("status") == "awaiting_approval" and frame.data["reason"] != "turn_ended":
                call["approved"] = frame.data["status"] == "requested"
            call.update(frame.data)
        elif frame.kind == "reset":
            written = []
        else:
            written.append(frame)
    return steps


def encode(frames: Sequence[Frame]) -> str | None:
    return to_json(record_of(frames)) if any(frame.kind == "step" for frame in frames) else None


def steps_of(stored: str | None, frames: Iterable[Frame]) -> list[ModelStep]:
    return [
        ModelStep(
            step["text"],
            [Reasoning(block["text"], block["metadata"]) for block in step["reasoning"]],
            [_call(entry) for entry in step["calls"]],
        )
        for step in (json.loads(stored) if stored else record_of(frames))
    ]


def messages_of(steps: Sequence[ModelStep], last_text: str) -> Iterator[Message]:
    for step in steps:
        calls = [ToolCall(call.name, call.arguments, call.id) for call in step.calls]
        yield Message("assistant", step.text, calls, step.reasoning)
        for call in (call for call in step.calls if call.settled):
            result = call.result
            text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
            yield Message("tool", text, [], [], call.id, call.name, result, call.status)
    if last_text:
        yield Message("assistant", last_text)


def step_for_clients(step: ModelStep) -> ModelStep:
    calls = [replace(c, result=_safe_result(c.reason)) if c.reason else c for c in step.calls]
    return ModelStep(step.text, [], calls)


def frame_for_clients(frame: Frame) -> Frame:
    """Without reasoning or an exception's text, which are for the model."""
    if frame.kind == "step":
        shown = ("key", "id", "name", "arguments")
        calls = [{name: entry[name] for name in shown} for entry in frame.data["calls"]]
        return replace(frame, data={"calls": calls})
    if reason := frame.data["reason"]:
        return replace(frame, data=frame.data | {"result": _safe_result(reason)})
    return frame


def _safe_result(reason: str) -> str:
    return SAFE_RESULTS.get(reason, reason)


def _call(entry: dict[str, Any]) -> CallInfo:
    reason, result = entry.get("reason"), entry.get("result")
    return CallInfo(
        key=entry["key"],
        id=entry["id"],
        name=entry["name"],
        arguments=entry["arguments"],
        status=entry.get("status", "requested"),
        reason=reason,
        result=_safe_result(reason) if reason and result is None else result,
        approved=entry.get("approved"),
    )
