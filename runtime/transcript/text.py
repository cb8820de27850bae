"""A reply's text and parts, folded from its frames."""

from collections.abc import Container, Iterable, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from ..values import Frame

SEPARATOR = "\n\n"


def fold(frames: Iterable[Frame]) -> str:
    parts: list[str] = []
    for frame in frames:
        if frame.kind == "text":
            parts.append(frame.text)
        elif frame.kind == "reset":
            parts = ["".join(parts)[: frame.keep]]
    return "".join(parts)


def kept_length(frames: Sequence[Frame]) -> int:
    """Returns how much of the text was written by steps that ended in calls."""
    last_step = max((at for at, frame in enumerate(frames) if frame.kind == "step"), default=0)
    return len(fold(frames[:last_step]))


def last_text(frames: Sequence[Frame]) -> str:
    """Returns what has been written since the last step that asked for tools."""
    starts = (at for at, frame in enumerate(frames) if frame.kind in ("step", "reset"))
    return fold(frames[max(starts, default=-1) + 1 :])


def held_text(frames: Iterable[Frame]) -> tuple[str, str]:
    """Returns the text that no client has seen: of the steps with calls, and after them."""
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


def needs_separator(before: str, after: str) -> bool:
    """Returns whether the texts of two steps would run together."""
    return bool(before[-1:].strip() and after[:1].strip())


def as_written(text: str, step: int, separated: Container[int]) -> str:
    """A step's text without the blank line that the runtime has put before it, if it has."""
    return text.removeprefix(SEPARATOR) if step in separated else text


def parts_of(frames: Iterable[Frame]) -> list[dict[str, Any]]:
    """Returns the parts as JSON, with the pieces of a stretch of reasoning joined."""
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
