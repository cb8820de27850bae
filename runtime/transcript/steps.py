"""The model steps of a turn that ended in tool calls. They outlive its frames, as JSON."""

import json
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from ..text import to_json
from ..values import Frame, Message, ModelStep, Reasoning, ToolCall
from .calls import StoredCall
from .text import as_written, fold

SHOWN_AT_ONCE = "key", "id", "name", "arguments"
SHOWN_IF_SET = "client", "repeats_unknown", "parent"
SHOWN_IF_SETTLED = "status", "reason", "result", "approved", "decision_reason"


@dataclass(slots=True)
class StoredStep:
    calls: list[StoredCall]
    reasoning: list[Reasoning]
    text: str = ""
    resumes: list[str] = field(default_factory=list)
    """The keys of the delegated calls that go on in this batch, behind its own calls."""

    @property
    def is_a_sub_agents(self) -> bool:
        return bool(self.resumes) or any(call.parent for call in self.calls)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        calls = [StoredCall(**call) for call in data["calls"]]
        blocks = [Reasoning(**block) for block in data["reasoning"]]
        return cls(calls, blocks, data.get("text", ""), data.get("resumes", []))

    def to_dict(self) -> dict[str, Any]:
        blocks = [{"text": block.text, "metadata": block.metadata} for block in self.reasoning]
        data = {"calls": [c.to_dict() for c in self.calls], "reasoning": blocks, "text": self.text}
        return data | {"resumes": self.resumes} if self.resumes else data

    def for_clients(self) -> ModelStep:
        return ModelStep(self.text, [], [call.info(for_clients=True) for call in self.calls])


def steps_of(stored: str | None, frames: Iterable[Frame] = ()) -> list[StoredStep]:
    """Reads the steps from an ended turn's `transcript` column, or else from frames."""
    if stored:
        return list(map(StoredStep.from_dict, json.loads(stored)))
    steps, calls, written = list[StoredStep](), dict[str, StoredCall](), list[Frame]()
    for frame in frames:
        if frame.kind == "step":
            steps.append(step := StoredStep.from_dict(frame.data))
            step.text, written = fold(written), []
            calls.update((call.key, call) for call in step.calls)
        elif frame.kind == "call":
            calls[frame.data["key"]].update(frame.data)
        elif frame.kind == "progress":
            calls[frame.data["key"]].progress = frame.data["progress"]
        elif frame.kind == "end":  # it has cut off whatever still had a sub-agent
            for call in (call for call in calls.values() if call.status == "delegated"):
                call.status, call.reason = "unknown", "interrupted"
        elif frame.kind == "reset":
            written = []
        else:
            written.append(frame)
    return steps


def calls_in(steps: Iterable[StoredStep]) -> list[StoredCall]:
    return [call for step in steps for call in step.calls]


def encode_steps(steps: Sequence[StoredStep]) -> str | None:
    return to_json([step.to_dict() for step in steps]) if steps else None


def messages_of(
    steps: Sequence[StoredStep], turn_id: str, separated: Container[int], first: int = 0
) -> Iterator[Message]:
    """Gives the steps as the model gets them. `first` is the number of the first one."""
    for number, step in enumerate(steps, first):
        if not step.is_a_sub_agents:
            text = as_written(step.text, number, separated)
            yield from step_messages(replace(step, text=text), turn_id, steps)


def step_messages(step: StoredStep, turn_id: str, steps: Sequence[StoredStep]) -> Iterator[Message]:
    asked = [ToolCall(call.name, call.arguments, call.id) for call in step.calls]
    yield Message("assistant", step.text, asked, step.reasoning, turn_id=turn_id)
    for call in (call.for_the_model() for call in step.calls if call.settled):
        result = (info := call.info()).result
        if call.delegation and call.status != "ok" and not call.withheld:
            result = f"{result}{_work_of_sub_agents(call.key, calls_in(steps))}"
        text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
        outcome = call.id, call.name, result, call.status
        yield Message("tool", text, [], [], *outcome, [], call.memo, info.decision_reason, turn_id)


def _work_of_sub_agents(key: str, calls: list[StoredCall]) -> str:
    """A model that was told only of the failure would have all of it done again."""
    family, done = {key}, []
    for call in calls:
        if call.parent in family and call.may_have_run:
            family.add(call.key)
            done.append(f"{call.name}({to_json(call.arguments):.500}) ({call.status})")
    return f" Its sub-agent has made these calls already: {', '.join(done)}." if done else ""


def frame_for_clients(frame: Frame) -> Frame:
    """Leaves out stored reasoning, memos and the words of errors, which are for the model."""
    if frame.kind == "step":
        return replace(frame, data={"calls": [_shown(call) for call in frame.data["calls"]]})
    if frame.kind != "call":
        return frame
    call = StoredCall(frame.data["key"], "", "", None).update(frame.data)
    data = {"key": call.key, "status": call.status, "reason": call.reason}
    data["result"] = call.info(for_clients=True).result if call.settled else None
    if call.decision:
        data["decision_reason"] = call.decision.get("reason")
    return replace(frame, data=data)


def _shown(stored: dict[str, Any]) -> dict[str, Any]:
    """Only an inherited call is settled when its step is stored."""
    call = StoredCall(**stored).info(for_clients=True)
    flags = (name for name in SHOWN_IF_SET if getattr(call, name))
    names = *SHOWN_AT_ONCE, *flags, *SHOWN_IF_SETTLED * call.settled
    return {name: getattr(call, name) for name in names}
