"""The world: everything that can happen to a turn, and what the design may not refuse.

What it offers depends on the history and the stored duty, as it would in a real service, and
never on the machines' states.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from ...model import Event, Turn
from ...model.events import INTERRUPTIONS
from ..language import State

ASSUMPTIONS = (
    "Due work is eventually done: a stored duty is taken once no turn is ahead of it.",
    "A model call does not last for ever: it finishes, fails, or is stopped as a stall.",
    "Handovers are finitely many.",
    "Hooks return.",
)


@dataclass(frozen=True, slots=True)
class Move:
    event: str
    fault: str = ""
    required: bool = True
    """A refusal would leave the turn stuck, or lose something that really happened."""
    discharges: str = ""
    """The obligation of fairness that it meets: a duty, or `call` for ending a model call."""
    old_lease: bool = False
    early: bool = False
    crowded: bool = False

    def to_event(self, turn: Turn, *, blocked: bool, newer_message: bool, by: str) -> Event:
        return Event(
            self.event,
            lease=turn.lease - self.old_lease,
            text="text" if self.event == "chunk" else "",
            by=by if self.event == "supersede" else "",
            blocked=blocked and self.event == "wake",
            crowded=self.crowded,
            newer_message=newer_message,
        )


move = cache(Move)
SUPERSEDE = move("supersede", "supersede")


def moves(s: State, *, blocked: bool, timer_just_set: bool) -> Iterator[Move]:
    yield from _duties(s, blocked, timer_just_set)
    yield from _model_call(s)
    yield from _stale_writes(s)
    yield move("cancel", "cancel", required=not s.turn.ended)
    if s.turn.ended:
        yield move("supersede", "supersede", required=False)


def _duties(s: State, blocked: bool, timer_just_set: bool) -> Iterator[Move]:
    duty = s.turn.duty
    if duty == "start" and not blocked:
        yield move("wake", discharges=duty)
        if timer_just_set:
            yield move("wake", "repeated_wake", required=False, early=True)
        if s.seen.crashes_in_a_row > 1:
            yield move("wake", "repeated_wake", required=False, crowded=True)
    else:
        yield move("wake", "repeated_wake", required=False)
    if duty == "review":
        yield move("allow", discharges=duty)
        yield move("veto", "veto", discharges=duty)
    else:
        yield move("allow", "repeated_wake", required=False)
    if duty == "announce":
        yield move("outcome_delivered", discharges=duty)
    elif s.turn.ended:
        yield move("outcome_delivered", "repeated_wake", required=False)


def _model_call(s: State) -> Iterator[Move]:
    if s.seen.call == "none":
        return
    if s.seen.call == "made":
        yield move("open")
    else:
        yield move("chunk")
    for fault in (*INTERRUPTIONS, "permanent_error", "handover"):
        yield move(fault, fault, discharges="call")
    if s.seen.call != "made":
        empty = "" if s.seen.finish_would_answer else "transient_error"
        yield move("finish", empty, discharges="call")
        yield move("reply_too_long", "permanent_error", discharges="call")


def _stale_writes(s: State) -> Iterator[Move]:
    """A worker that was taken for dead carries on, before or after another takes its place."""
    if s.turn.lease == 0:
        return
    replaced = s.seen.call != "none"
    for event in ("open", "chunk", "finish", "crash"):
        yield move(event, "stale_write", required=False, old_lease=replaced)
    if s.turn.duty == "review":
        yield move("veto", "stale_write", required=False, old_lease=True)
