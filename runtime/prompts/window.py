"""Which of a conversation goes to the model, so that no message can break the ones after it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import accumulate, chain
from typing import NamedTuple

from ..text import to_json
from ..transcript.calls import WITHHELD
from ..values import Message

CLIPPED = "\n(The other {:,} characters are left out.)"
NO_ROOM = "(Left out for lack of room.)"
COUNTED = "(These tool calls have been made already, and are left out: {}.)"
SHORTEST_CLIP = 500
CHARACTERS_OF_A_CALL = 50  # beside its arguments
BYTES_TO_A_CHARACTER = 16  # of an attachment; any rate would do, since only halving depends on it


class Caution(IntEnum):
    """What a request does without, because a provider may be refusing it. No call is ever among
    that. Since it is a guess, each turn begins again with the least."""

    NONE = 0
    UNANSWERED = 1  # the turns just before a refused one, which no provider has taken either
    OLDER = 2  # also all up to the window's floor
    LONGER = 3  # all beyond the window's room, though the provider has not said it is too large


class Window(NamedTuple):
    """What a provider's refusals have taught."""

    room: int | None = None
    """In characters."""
    floor: int = 0
    """The position up to which turns may hold what it refuses."""
    caution: int = Caution.NONE

    @property
    def doubted_up_to(self) -> int:
        return self.floor if self.caution == Caution.OLDER else 0

    def without_guesses(self) -> "Window":
        return Window(None if self.caution == Caution.LONGER else self.room, self.floor)


class PastTurn(NamedTuple):
    messages: list[Message]
    position: int
    rejected: bool
    spoken: bool
    """It has text, so a provider has taken all up to it."""
    superseded: bool = False
    """The turn after it was to answer its message too, so a refusal of that may be about it."""


@dataclass(frozen=True)
class Prompt:
    system: list[Message]
    summary: list[Message]
    summed_up_to: int
    unread: Counter[str]
    """The calls of the turns before `past`."""
    past: Sequence[PastTurn]
    own: list[Message]
    position: int
    window: Window
    has_shrunk: bool

    @property
    def messages(self) -> list[Message]:
        return self._within(self.window)

    def window_after(self, rejection: str) -> Window | None:
        """Returns the window with which a rejected request is worth making again, if any."""
        window = self.window
        if rejection == "guardrail":  # with less to see, it might let the same thing pass
            return None
        if rejection == "too_large":
            return self._smaller(window)
        if rejection == "unexplained":  # it may be an overflow in words that nobody has listed
            return self._smaller(window._replace(caution=Caution.LONGER))
        cautions = Caution.UNANSWERED, Caution.OLDER
        guesses = [window._replace(caution=c) for c in cautions if c > window.caution]
        if self._follows_a_refusal:  # that turn has been left out, so the cause may be older
            guesses.append(Window(window.room, self.position - 1, Caution.OLDER))
        return next(filter(self._leaves_out_more, guesses), None)

    def _smaller(self, window: Window) -> Window | None:
        size = _size(self.messages)
        room = size // (4 if self.has_shrunk else 2)  # the budget allows only a few tries
        smaller = window._replace(room=room)
        return smaller if _size(self._within(smaller)) < size else None

    @property
    def _follows_a_refusal(self) -> bool:
        return bool(self.past) and self.past[-1].rejected

    def _leaves_out_more(self, window: Window) -> bool:
        drops_summary = 0 < self.summed_up_to <= window.doubted_up_to
        return drops_summary or self._trusted(window) != self._trusted(self.window)

    def _trusted(self, window: Window) -> list[bool]:
        """Says for each of the past turns whether more than its calls is sent."""
        is_wary = window.caution >= Caution.UNANSWERED or self._follows_a_refusal
        trusted, suspect = [], False
        for turn in reversed(self.past):
            is_unread = (is_wary or turn.superseded) and not turn.spoken
            suspect = turn.rejected or (suspect and is_unread)
            trusted.append(not suspect and turn.position > window.doubted_up_to)
        return trusted[::-1]

    def _within(self, window: Window) -> list[Message]:
        pairs = zip(self.past, self._trusted(window), strict=True)
        past = [turn.messages if whole else _only_calls(turn.messages) for turn, whole in pairs]
        preamble, room = [*self.system, *self.summary], window.room
        if room is None:
            return [*preamble, *_counted(self.unread), *chain(*past), *self.own]
        results = max(sum(message.role == "tool" for message in self.own), 2)
        longest = max(room // (2 * results), SHORTEST_CLIP)
        preamble = [_clipped(each, max(room // 4, SHORTEST_CLIP), "system") for each in preamble]
        left = room - _size(preamble)
        own = _last_steps([_clipped(message, longest) for message in self.own], left)
        past = [[_clipped(message, longest) for message in turn] for turn in past]
        past, counts = _last_turns(past, left - _size(own), room)
        return [*preamble, *_counted(self.unread + counts), *chain(*past), *own]


def count_of(name: str | None, status: str | None) -> str:
    return f"{name!s:.64} ({status})"


def _last_turns(
    past: list[list[Message]], left: int, room: int
) -> tuple[list[list[Message]], Counter[str]]:
    """Keeps the latest turns that fit, and of the others their calls or a count of those."""
    calls = [_only_calls(turn, NO_ROOM) for turn in past]
    left -= (for_calls := max(min(sum(map(_size, calls)), left // 2), 0))
    kept, counts, is_full = [], Counter[str](), False
    for turn, its_calls in zip(reversed(past), reversed(calls), strict=True):
        if (size := _size(turn)) <= left and not is_full:
            kept.append(turn)
            left -= size
            continue
        is_full |= size < room // 2  # a larger one must not hide all that came before it
        if (size := _size(its_calls)) <= for_calls:
            kept.append(its_calls)
            for_calls -= size
        else:
            counts += _calls_in(turn)
    return kept[::-1], counts


def _last_steps(own: list[Message], room: int) -> list[Message]:
    """Of a turn with more calls than there is room for, the earlier ones are only counted."""
    question, *rest = own
    starts = [at for at, message in enumerate(rest) if message.calls]
    sizes = list(accumulate((_size([each]) for each in reversed(rest)), initial=_size([question])))
    first = next((at for at in starts if sizes[len(rest) - at] <= room), max(starts, default=0))
    if not (counted := _counted(_calls_in(rest[:first]))):
        return own
    return [replace(question, text=f"{question.text}\n\n{counted[0].text}"), *rest[first:]]


def _calls_in(messages: list[Message]) -> Counter[str]:
    return Counter(count_of(m.name, m.status) for m in messages if m.role == "tool")


def _counted(calls: Counter[str]) -> list[Message]:
    told = ", ".join(f"{count} of {call}" for call, count in calls.items())
    return [Message("user", COUNTED.format(told))] if calls else []


def _only_calls(messages: list[Message], why: str = WITHHELD) -> list[Message]:
    """The model must still know what has been done."""
    calls = [
        replace(m, text=why, result=why, decision_reason=None, metadata=None)
        if m.role == "tool"
        else replace(m, text="", reasoning=[])
        for m in messages
        if m.calls or m.role == "tool"
    ]
    return [Message("user", why, turn_id=messages[0].turn_id), *calls] if calls else []


def _clipped(message: Message, longest: int, role: str = "tool") -> Message:
    if message.role != role or len(message.text) <= longest + len(CLIPPED):
        return message
    text = message.text[:longest] + CLIPPED.format(len(message.text) - longest)
    return replace(message, text=text, result=text if role == "tool" else None, metadata=None)


def _size(messages: list[Message]) -> int:
    return sum(
        len(message.text)
        + sum(CHARACTERS_OF_A_CALL + len(to_json(call.arguments)) for call in message.calls)
        + sum(len(file.data) // BYTES_TO_A_CHARACTER for file in message.attachments)
        for message in messages
    )
