"""Which of a conversation goes to the model, so that no message can break the ones after it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

from ..values import Message, to_json

WITHHELD = "(Left out, because the provider refused a request that held this.)"
CLIPPED = "\n(The other {:,} characters of this result are left out.)"
SHORTEST_RESULT = 500
BYTES_TO_A_CHARACTER = 16  # of an attachment; any rate would do, since only halving depends on it


class Window(NamedTuple):
    """What a provider's refusals have left of the history."""

    room: int | None = None
    """In characters."""
    floor: int = 0
    """The position up to which turns are left out."""


class PastTurn(NamedTuple):
    messages: list[Message]
    rejected: bool
    spoken: bool
    """It has text, so a provider has taken all up to it."""


@dataclass(frozen=True)
class Prompt:
    preamble: list[Message]
    past: Sequence[PastTurn]
    own: list[Message]
    position: int
    window: Window
    has_shrunk: bool

    @property
    def messages(self) -> list[Message]:
        return self._within(self.window.room)

    def window_after(self, rejection: str) -> Window | None:
        """With which a request that was rejected is worth making again."""
        if rejection == "too_large":
            size = _size(self.messages)
            room = size // (4 if self.has_shrunk else 2)  # the budget allows only a few tries
            return self.window._replace(room=room) if _size(self._within(room)) < size else None
        # The turn before was refused too, and has been left out. So the cause may be older.
        if self.past and self.past[-1].rejected and any(turn.spoken for turn in self.past[:-1]):
            return self.window._replace(floor=self.position - 1)
        return None

    def _within(self, room: int | None) -> list[Message]:
        *past, own = [*_without_suspects(self.past), self.own]
        if room is None:
            return [*self.preamble, *chain(*past), *own]
        results = max(sum(message.role == "tool" for message in own), 2)
        longest = max(room // (2 * results), SHORTEST_RESULT)
        kept = [[_clipped(message, longest) for message in own]]
        room -= _size(self.preamble) + _size(kept[0])
        for turn in reversed(past):
            turn = [_clipped(message, longest) for message in turn]
            if (room := room - _size(turn)) < 0:
                break
            kept.append(turn)
        return [*self.preamble, *chain(*reversed(kept))]


def _without_suspects(past: Sequence[PastTurn]) -> list[list[Message]]:
    """A rejected turn is one, and so are those just before it that no provider has taken."""
    kept, suspect = [], False
    for turn in reversed(past):
        suspect = turn.rejected or (suspect and not turn.spoken)
        kept.append(_only_calls(turn.messages) if suspect else turn.messages)
    return kept[::-1]


def _only_calls(messages: list[Message]) -> list[Message]:
    """The model must still know what has been done."""
    calls = [
        replace(m, text=WITHHELD, result=WITHHELD, decision_reason=None)
        if m.role == "tool"
        else replace(m, text="", reasoning=[])
        for m in messages
        if m.calls or m.role == "tool"
    ]
    return [Message("user", WITHHELD, turn_id=messages[0].turn_id), *calls] if calls else []


def _clipped(message: Message, longest: int) -> Message:
    if message.role != "tool" or len(message.text) <= longest + len(CLIPPED):
        return message
    text = message.text[:longest] + CLIPPED.format(len(message.text) - longest)
    return replace(message, text=text, result=text)


def _size(messages: list[Message]) -> int:
    return sum(
        len(message.text)
        + sum(len(to_json(call.arguments)) for call in message.calls)
        + sum(len(file.data) // BYTES_TO_A_CHARACTER for file in message.attachments)
        for message in messages
    )
