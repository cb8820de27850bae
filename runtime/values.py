"""The plain values that a service sees."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens spent. A responder may yield these, and a turn adds them up over all its attempts."""

    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True, slots=True)
class Reasoning:
    """Yielded by a responder while the model thinks. It shows life, and is no part of the reply."""

    text: str


@dataclass(frozen=True, slots=True)
class TurnInfo:
    """A turn at one moment."""

    id: str
    conversation: str
    status: str
    reason: str | None
    text: str
    context: Any
    message: str | None
    """For a failed turn, what to tell the user. It never holds an exception's text."""
    usage: Usage


@dataclass(frozen=True, slots=True)
class Frame:
    """`text` appends, `reset` keeps the first `keep` characters, `status` reports, `end` closes."""

    seq: int
    kind: str
    text: str = ""
    keep: int = 0
    status: str | None = None
    reason: str | None = None
    message: str | None = None


@dataclass(frozen=True, slots=True)
class Message:
    role: str
    text: str


@dataclass(frozen=True, slots=True)
class Request:
    """What a responder is asked to answer."""

    turn_id: str
    conversation: str
    messages: list[Message]
    context: Any = None
    kind: str = "first"
    partial: str = ""
    """When `kind` is `continue`: the text that the user has already, to carry on from."""


@dataclass(frozen=True, slots=True)
class Recovery:
    """A recovery that the budget allows and `on_recovery` may still refuse."""

    turn_id: str
    conversation: str
    context: Any
    cause: str
    kind: str
    attempt: int
    age_ms: int
    """Since the message was accepted."""
    text: str


def fold(frames: Iterable[Frame]) -> str:
    parts: list[str] = []
    for frame in frames:
        if frame.kind == "text":
            parts.append(frame.text)
        elif frame.kind == "reset":
            parts = ["".join(parts)[: frame.keep]]
    return "".join(parts)
