"""What a turn's graph has done so far, as the turn's stored steps record it."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, NamedTuple, Self

from ..values import Message, Reasoning, Request, ToolCall

VERSION = 1
NODE, TOOL = "node", "tool"  # the id of each call begins with one of these
MadeCall = tuple[str, Any, str]  # a tool's name and arguments, and what it told the model


def digest(*parts: Any) -> str:
    return sha256(json.dumps(parts, default=repr).encode()).hexdigest()[:20]


def is_node(call_id: str) -> bool:
    return call_id.startswith(f"{NODE}-") and "?" not in call_id


def versioned(fields: dict[str, Any]) -> dict[str, Any]:
    return {"langgraph": VERSION, **fields}


def fields_in(stored: Any) -> dict[str, Any] | None:
    """Returns None for what another responder has stored."""
    if not (isinstance(stored, dict) and "langgraph" in stored):
        return None
    if (version := stored["langgraph"]) != VERSION:
        raise ValueError(f"the graph's state has the version {version}, and this reads {VERSION}")
    return {name: value for name, value in stored.items() if name != "langgraph"}


class GraphStep(NamedTuple):
    """What is stored with a step that ends in calls."""

    turn_id: str
    origin: str
    """A hash of the state and the message from which the graph began."""
    after: str | None
    """The id of the step that it follows."""
    acts: bool
    """The step may have had an effect, so a turn that replaces this one keeps it."""
    writes: dict[str, str]
    """The packed writes of each task that finished in the step."""
    results: dict[str, Any]
    """Those of the steps whose place it takes."""
    superstep: int = 0
    """That of the outermost graph, in which its calls are made."""

    @property
    def id(self) -> str:
        return digest(self.turn_id, self.after)

    def block(self) -> Reasoning:
        return Reasoning("", versioned(self._asdict()))


class CallResult(NamedTuple):
    status: str | None
    text: str
    value: Any
    memo: dict[str, Any]
    arguments: Any

    @property
    def may_have_run(self) -> bool:
        return self.status in ("ok", "unknown")


@dataclass
class GraphLog:
    writes: dict[str, str] = field(default_factory=dict)
    results: dict[str, CallResult] = field(default_factory=dict)
    last_step: str | None = None
    done_before: set[str] = field(default_factory=set)
    """The names of the calls that a replaced turn has made, and that this one does not replay."""
    _idle_step: GraphStep | None = None
    """The last step, if none of its calls has run. A replacing turn would not inherit it."""

    @classmethod
    def of(cls, request: Request, origin: str) -> Self:
        """Replays the steps that a turn has inherited only as far as the last with an effect."""
        log, steps = cls(), list(steps_in(request.steps))
        paths: dict[str | None, list[int]] = {None: []}
        for at, (note, _) in enumerate(steps):
            if note and note.origin == origin and note.after in paths:
                paths[note.id] = [*paths[note.after], at]
                if note.acts or note.turn_id == request.turn_id:
                    log.last_step = note.id
        for at, (note, calls) in enumerate(steps):
            is_replayed = at in paths[log.last_step]
            is_own = note is not None and note.turn_id == request.turn_id
            if note and is_replayed:
                log.writes |= note.writes
                log.results |= _results_from(note.results)
            if note and is_own:
                results = note.results | {call.id or "": result for call, result in calls}
                is_idle = not any(result.may_have_run for _, result in calls)
                log._idle_step = note._replace(results=results) if is_idle else None
            # A call must find the graph as it was when the call was asked for.
            for call, result in [] if request.call and at == len(steps) - 1 else calls:
                if is_replayed and (is_own or not _is_tried_again(call, result)):
                    log.results[call.id or ""] = result
                elif result.may_have_run:
                    log.done_before.add(call.name)
        return log

    def add_step(self, turn_id: str, origin: str, acts: bool, writes: dict[str, str]) -> GraphStep:
        self.writes |= writes
        if idle := self._idle_step:
            return idle._replace(acts=idle.acts or acts, writes=idle.writes | writes)
        return GraphStep(turn_id, origin, self.last_step, acts, writes, {})

    def to_dict(self) -> dict[str, Any]:
        return {"writes": self.writes, "results": self.results}

    @classmethod
    def of_ended_turn(cls, stored: dict[str, Any], history: Sequence[Message]) -> Self:
        """The results of its last calls came after `to_dict`, so they are in the history."""
        results = _results_from(stored["results"])
        for _, calls in list(steps_in(history))[-1:]:
            results |= {call.id or "": result for call, result in calls}
        return cls(stored["writes"], results)


def steps_in(
    messages: Sequence[Message],
) -> Iterator[tuple[GraphStep | None, list[tuple[ToolCall, CallResult]]]]:
    for at, step in enumerate(messages):
        if step.calls:
            found = next(filter(None, (fields_in(b.metadata) for b in step.reasoning)), None)
            told = zip(step.calls, messages[at + 1 : at + 1 + len(step.calls)], strict=False)
            calls = [(call, _result(call, message)) for call, message in told]
            yield GraphStep(**found) if found else None, calls


def tool_calls_in(
    messages: Sequence[Message], where: Callable[[GraphStep], bool] = lambda _: True
) -> list[MadeCall]:
    """Returns those that may have had an effect."""
    return [
        (call.name, call.arguments, result.text)
        for note, calls in steps_in(messages)
        if note and where(note)
        for call, result in calls
        if (id := call.id or "").startswith(TOOL) and "?" not in id
        if result.may_have_run and "asks" not in result.memo
    ]


def _result(call: ToolCall, told: Message) -> CallResult:
    memo = fields_in(told.metadata) or {}
    return CallResult(told.status, told.text, told.result, memo, call.arguments)


def _results_from(stored: dict[str, Any]) -> dict[str, CallResult]:
    return {id: CallResult(*result) for id, result in stored.items()}


def _is_tried_again(call: ToolCall, result: CallResult) -> bool:
    """A model has been told of a tool's failure, but no graph gets past a node's."""
    id = call.id or ""
    return id.startswith(NODE) and not (result.status == "ok" if "?" in id else result.memo)
