"""The world: everything that can happen to a turn, and what the design may not refuse.

What it offers depends on the history and the stored duty, as it would in a real service, and
never on the machines' states.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from ...model import Call, Event, Turn
from ...model.events import DECISIONS, FOR_ONE_CALL, INTERRUPTIONS, RESULTS
from ..language import State

ASSUMPTIONS = (
    "Due work is eventually done: a stored duty is taken once no turn is ahead of it.",
    "A model call does not last for ever: it finishes, fails, or is stopped as a stall.",
    "Handovers are finitely many.",
    "Hooks return, a tool returns or times out, and a person decides.",
)

Batch = tuple[Call, ...]


@dataclass(frozen=True, slots=True)
class Move:
    event: str
    fault: str = ""
    required: bool = True
    """A refusal would leave the turn stuck, or lose something that really happened."""
    discharges: str = ""
    """The obligation of fairness that it meets: a duty, `call` for ending a model call, a tool's
    result or a decision."""
    old_lease: bool = False
    early: bool = False
    crowded: bool = False
    calls: Batch = ()
    position: int = 0
    old_batch: bool = False

    def to_event(self, turn: Turn, *, blocked: bool, newer_message: bool, by: str) -> Event:
        return Event(
            self.event,
            lease=turn.lease - self.old_lease,
            text="text" if self.event in ("chunk", "call_tools", *RESULTS) else "",
            calls=self.calls,
            batch=turn.batches - self.old_batch if self.event in FOR_ONE_CALL else 0,
            position=self.position,
            by=by if self.event == "supersede" else "",
            blocked=blocked and self.event == "wake",
            crowded=self.crowded,
            newer_message=newer_message,
        )


move = cache(Move)
SUPERSEDE = move("supersede", "supersede")


def moves(
    s: State, *, blocked: bool, timer_just_set: bool, batches: Sequence[Batch] = ()
) -> Iterator[Move]:
    """`batches` are those that the model may ask for at this step."""
    yield from _duties(s, blocked, timer_just_set)
    yield from _tools(s) if s.seen.call == "tools" else _model_call(s, batches)
    yield from _decisions(s)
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


def _model_call(s: State, batches: Sequence[Batch]) -> Iterator[Move]:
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
        for calls in batches:
            endless = "permanent_error" if s.seen.batches + 1 >= s.policy.max_steps else ""
            yield move("call_tools", endless, discharges="call", calls=calls)


def _tools(s: State) -> Iterator[Move]:
    for fault in ("crash", "permanent_error", "handover"):
        yield move(fault, fault)
    if any(call.ready for call in s.seen.calls):
        yield move("dispatch")
    for at, call in enumerate(s.seen.calls):
        if call.running:
            yield from (move(event, discharges=f"result {at}", position=at) for event in RESULTS)
        else:
            yield move("tool_ok", "repeated_wake", required=False, position=at)


def _decisions(s: State) -> Iterator[Move]:
    for at, call in enumerate(s.seen.calls):
        for event in DECISIONS:
            if call.awaiting and not s.turn.ended:
                yield move(event, discharges=f"decision {at}", position=at)
            else:
                yield move(event, "repeated_wake", required=False, position=at)
        if call.awaiting and s.seen.batches > 1:
            yield move("approve", "stale_write", required=False, position=at, old_batch=True)


def _stale_writes(s: State) -> Iterator[Move]:
    """A worker that was taken for dead carries on, before or after another takes its place."""
    if s.turn.lease == 0:
        return
    replaced = s.seen.call != "none"
    for event in ("open", "chunk", "finish", "crash"):
        yield move(event, "stale_write", required=False, old_lease=replaced)
    for at in (at for at, call in enumerate(s.seen.calls) if call.has_run):
        yield move("tool_ok", "stale_write", required=False, old_lease=replaced, position=at)
    if s.turn.duty == "review":
        yield move("veto", "stale_write", required=False, old_lease=True)
