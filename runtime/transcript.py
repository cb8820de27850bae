"""A turn's model steps with their calls and results, as its frames tell them."""

import json
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Any

from .values import CallInfo, Frame, Message, ModelStep, Reasoning, ToolCall, fold, to_json

WITHHELD = "(Left out, because the provider refused a request that held this.)"
SEPARATOR = "\n\n"
UNDECIDED = ("turn_ended", "approval_timeout")
FLAGS = ("client", "repeats_unknown")
SAFE_RESULTS = {
    "tool_error": "The tool failed.",
    "timeout": "The tool timed out. It may or may not have had its effect.",
    "interrupted": "The tool was interrupted. It may or may not have had its effect.",
    "user_denied": "A person denied this call, so it did not run.",
    "approval_timeout": "Nobody decided on this call in time, so it did not run.",
    "turn_ended": "The turn ended before this call could run to its end.",
    "repeats_unknown": (
        "This call did not run. The same call was cut off earlier, and may have had its effect."
        " Do not ask for it again: find out whether it had, or tell the user that this is unknown."
    ),
    "repeats_same_result": (
        "This call did not run. The same call has given the same result three times in a row."
        " Do not ask for it again."
    ),
}
DECLINED = ("repeats_unknown", "repeats_same_result")


def call_key(turn_id: str, batch: int, position: int) -> str:
    return f"{turn_id}-{batch}-{position}"


def with_memo(result: str, memo: str) -> str:
    """The text of a result's event. Both are JSON, which has no line break."""
    return f"{result}\n{memo}"


def result_fields(text: str) -> dict[str, Any]:
    result, _, memo = text.partition("\n")
    return {"result": json.loads(result or "null")} | ({"memo": json.loads(memo)} if memo else {})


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
            if call.get("status") == "awaiting_approval" and frame.data["reason"] not in UNDECIDED:
                call["approved"] = frame.data["status"] == "requested"
            call.update(frame.data)
            if decision := _decision_in(frame):
                call.update(decision=decision, result=None)
        elif frame.kind == "reset":
            written = []
        else:
            written.append(frame)
    return steps


def parts_of(frames: Iterable[Frame]) -> list[dict[str, Any]]:
    """Plain JSON, with the pieces of a stretch of reasoning joined."""
    pieces, step, after_text = [], 0, False
    for frame in frames:
        step += frame.kind == "step"
        if frame.kind in ("text", "reset", "step"):
            after_text = frame.kind == "text"
        if frame.kind == "part":
            pieces.append(frame.data | {"step": step, "after_text": after_text})
        if frame.kind == "reset":
            pieces = [p | {"after_text": False} if p["step"] == step else p for p in pieces]
        while frame.kind == "reset_parts" and pieces and pieces[-1]["step"] == step:
            pieces.pop()
    parts = []
    for (kind, _, _), group in groupby(pieces, itemgetter("type", "step", "after_text")):
        run = list(group)
        if kind == "reasoning":
            parts.append(run[0] | {"data": "".join(p["data"] for p in run)})
        else:
            parts += run
    return parts


def held_text(frames: Iterable[Frame]) -> tuple[str, str]:
    """What no client has seen yet: that of the steps with calls, and that which follows them."""
    earlier, latest = [], []
    for frame in frames:
        if frame.kind == "held":
            latest.append(frame.text)
        elif frame.kind in ("step", "reset"):
            earlier, latest = earlier + latest * (frame.kind == "step"), []
        elif frame.kind == "text":  # which only a release can bring
            earlier, latest = [], []
    return "".join(earlier), "".join(latest)


def text_to_restore(frames: Sequence[Frame], read: int | str) -> str:
    """The latest step's text as a reader has it, if a retry has replaced that since.

    `read` is the `seq` of the reader's last frame, or the text of that step.
    """
    since = max((at for at, frame in enumerate(frames) if frame.kind == "step"), default=-1)
    attempts: list[list[Frame]] = [[]]
    for frame in frames[since + 1 :]:
        if frame.kind == "reset":
            attempts.append([])
        elif frame.kind == "text":
            attempts[-1].append(frame)

    def was_read(attempt: list[Frame]) -> bool:
        if isinstance(read, str):
            return fold(attempt).startswith(read)
        return bool(attempt) and attempt[0].seq <= read

    found = next(filter(was_read, reversed(attempts)), attempts[-1])
    is_replaced = found is not attempts[-1] and attempts[-1] and not any(held_text(frames))
    return fold(found) if is_replaced else ""


def may_have_run(entry: dict[str, Any]) -> bool:
    return (
        entry["status"] != "denied" and "problem" not in entry and entry["reason"] not in DECLINED
    )


def encode(frames: Sequence[Frame]) -> str | None:
    return to_json(record_of(frames)) if any(frame.kind == "step" for frame in frames) else None


def steps_of(
    stored: str | None, frames: Iterable[Frame], *, for_model: bool = False
) -> list[ModelStep]:
    records = json.loads(stored) if stored else record_of(frames)
    return [step_of(record, for_model=for_model) for record in records]


def step_of(record: dict[str, Any], *, for_model: bool) -> ModelStep:
    return ModelStep(
        record["text"],
        [Reasoning(block["text"], block["metadata"]) for block in record["reasoning"]],
        [_call(_withheld(entry) if for_model else entry) for entry in record["calls"]],
    )


def needs_separator(before: str, after: str) -> bool:
    """Whether the texts of two steps would run together."""
    return bool(before[-1:].strip() and after[:1].strip())


def last_text(frames: Sequence[Frame]) -> str:
    """What has been written since the last step that asked for tools."""
    starts = (at for at, frame in enumerate(frames) if frame.kind in ("step", "reset"))
    return fold(frames[max(starts, default=-1) + 1 :])


def steps_as_written(
    steps: Sequence[ModelStep], separated: Container[int], first: int = 0
) -> list[ModelStep]:
    numbered = enumerate(steps, first)
    return [replace(step, text=as_written(step.text, at, separated)) for at, step in numbered]


def as_written(text: str, step: int, separated: Container[int]) -> str:
    """A step's text without the blank line that the runtime has put before it, if it has."""
    return text.removeprefix(SEPARATOR) if step in separated else text


def messages_of(steps: Sequence[ModelStep], final_text: str, turn_id: str) -> Iterator[Message]:
    for step in steps:
        calls = [ToolCall(call.name, call.arguments, call.id) for call in step.calls]
        yield Message("assistant", step.text, calls, step.reasoning, turn_id=turn_id)
        for call in (call for call in step.calls if call.settled):
            result = call.result
            text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
            yield Message(
                "tool",
                text,
                [],
                [],
                call.id,
                call.name,
                result,
                call.status,
                metadata=call._memo,
                decision_reason=call.decision_reason,
                turn_id=turn_id,
            )
    if final_text:
        yield Message("assistant", final_text, turn_id=turn_id)


def step_for_clients(step: ModelStep) -> ModelStep:
    return ModelStep(step.text, [], list(map(_call_for_clients, step.calls)))


def frame_for_clients(frame: Frame) -> Frame:
    """Without stored reasoning or the words of an error, which are for the model."""
    if frame.kind == "step":
        return replace(frame, data={"calls": list(map(_shown, frame.data["calls"]))})
    if frame.kind != "call":
        return frame
    data = {name: value for name, value in frame.data.items() if name != "memo"}
    if decision := _decision_in(frame):
        data = data | {"result": None, "decision_reason": decision.get("reason")}
    if reason := data["reason"]:
        data = data | {"result": _safe_result(reason)}
    return replace(frame, data=data)


def _shown(entry: dict[str, Any]) -> dict[str, Any]:
    """An inherited call has its result already."""
    names = ["key", "id", "name", "arguments", *(n for n in FLAGS if n in entry)]
    if "status" in entry:
        names += "status", "reason", "result", "approved", "decision_reason"
    call = _call_for_clients(_call(entry))
    return {name: getattr(call, name) for name in names}


def _call_for_clients(call: CallInfo) -> CallInfo:
    result = _safe_result(call.reason) if call.reason else call.result
    return replace(call, result=result, _memo=None)


def _decision_in(frame: Frame) -> dict[str, Any] | None:
    """What came with a decision: its `reason`, or a client's `result` or `error`."""
    return frame.data["result"] if frame.data["status"] in ("requested", "denied") else None


def _withheld(entry: dict[str, Any]) -> dict[str, Any]:
    withheld = {"result": WITHHELD, "decision": {}, "memo": None}
    return entry | withheld if "withheld" in entry else entry


def _safe_result(reason: str) -> str:
    return SAFE_RESULTS.get(reason, reason)


def _call(entry: dict[str, Any]) -> CallInfo:
    reason, result = entry.get("reason"), entry.get("result")
    decision = entry.get("decision", {})
    if entry.get("status") in ("requested", "running"):  # an answer that waits for its batch
        reason, result = "tool_error" if "error" in decision else reason, decision.get("result")
    why = decision.get("reason")
    if why and reason == "user_denied":
        result = f"{_safe_result(reason)} Their reason: {why}"
    return CallInfo(
        key=entry["key"],
        id=entry["id"],
        name=entry["name"],
        arguments=entry["arguments"],
        status=entry.get("status", "requested"),
        reason=reason,
        result=_safe_result(reason) if reason and result is None else result,
        approved=entry.get("approved"),
        decision_reason=why,
        client=entry.get("client", False),
        repeats_unknown=entry.get("repeats_unknown", False),
        _memo=entry.get("memo"),
    )
