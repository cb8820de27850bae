"""The world: everything that can happen to a turn, and what the design may not refuse.

What it offers depends on the history and the stored duty, as it would in a real service, and
never on the machines' states, but for those that a design has declared.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from ...model import Call, Event, Turn
from ...model.events import (
    DECISIONS,
    DUTY_ANSWERED_BY,
    FOR_ONE_CALL,
    HOLDS,
    INTERRUPTIONS,
    RESULTS,
    TOOL_NEWS,
)
from ...model.incident import cause_of
from ...model.vocabulary import Vocabulary
from ..language import State
from ..spec.spending import is_spent

ASSUMPTIONS = (
    "Due work is eventually done: a stored duty is taken once no other turn is in its way.",
    "A model call does not last for ever: it finishes, fails, or is stopped as a stall.",
    "Deploys are finitely many: a deploy costs a turn nothing, so no budget can bound them.",
    "Hooks return, a tool returns or times out, and a person decides what has no timeout.",
    "Time passes.",
)

ENDS_OF_A_CALL = tuple(event for event in RESULTS if event != "tool_delegate")
WITH_TEXT = ("chunk", "part", "call_tools", "inherit", "tool_progress", *FOR_ONE_CALL)
OPEN_FIELDS = {
    **dict.fromkeys(("allow", "defer", *HOLDS), ("delay_ms",)),
    "spend": ("tokens",),
    **dict.fromkeys(WITH_TEXT, ("text",)),
    "call_tools": ("text", "notify", "resumed"),
}
RESUMING = Call(resumes="key")
HOLD_MS = 30_000  # the one wait that the search tries
TIMEOUT_MS = 1_000  # likewise, of an approval

Batch = tuple[Call, ...]
Source = Callable[[], Iterator["TurnMove"]]


class TurnMove(NamedTuple):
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
    grouped: bool = False
    calls: Batch = ()
    position: int = 0
    old_batch: bool = False
    unasked: bool = False
    if_waiting: bool = False
    steered: bool = False
    earlier_text: bool = False
    expired: bool = False
    timed: bool = False
    """An approval that names its call's timeout. One that does not is taken at any time."""
    restoring: bool = False
    own: bool = False

    @property
    def waits_for_timer(self) -> bool:
        return (self.expired or self.event in DUTY_ANSWERED_BY) and not self.early

    @property
    def open_fields(self) -> tuple[str, ...]:
        """Names the event's fields that could have any value, of which the search tries one."""
        usual = OPEN_FIELDS.get(self.event, ()) + ("approval_timeout_ms",) * self.timed
        return ("newer_message", *(("delay_ms", "text") if self.own else usual))

    def to_event(self, turn: Turn, *, blocked: bool, newer_message: bool, by: str) -> Event:
        return Event(
            self.event,
            lease=turn.lease - self.old_lease,
            text="text" if self.event in WITH_TEXT or self.restoring else "",
            earlier_text=self.earlier_text,
            delay_ms=HOLD_MS if self.event in (*HOLDS, "defer") else 0,
            tokens=int(self.event == "spend"),
            steered=self.steered,
            calls=self.calls,
            resumed=sum(bool(call.resumes) for call in self.calls),
            batch=turn.batches - self.old_batch if self.event in FOR_ONE_CALL else 0,
            position=self.position,
            by=by if self.event == "supersede" else "",
            blocked=blocked and self.event == "wake",
            crowded=self.crowded,
            grouped=self.grouped,
            unasked=self.unasked,
            if_waiting=self.if_waiting,
            expired=self.expired,
            approval_timeout_ms=TIMEOUT_MS if self.timed else 0,
            notify=any(call.approval_timeout_ms for call in self.calls),  # one search has both
            own=self.own,
            newer_message=self.if_waiting or self.steered or newer_message,
        )


move = cache(TurnMove)
SUPERSEDE = move("supersede", "supersede")


class Choices(NamedTuple):
    """The values that z3 has chosen for what a move leaves open."""

    wait_ms: int
    """After the step before it, or after the timer that it waits for."""
    fields: tuple[tuple[str, Any], ...]


class WorldAction(NamedTuple):
    """A move of one turn, or something that happens to the whole conversation."""

    name: str  # an event, or leap, new_message, supersede or change_policy
    fault: str = ""
    turn: int | None = None
    move: TurnMove | None = None
    choices: Choices | None = None

    @property
    def discharges(self) -> tuple[int | None, str] | None:
        return (self.turn, self.move.discharges) if self.move and self.move.discharges else None


LEAP = WorldAction("leap")
NEW_MESSAGE = WorldAction("new_message", "new_message")
SUPERSEDING_MESSAGE = WorldAction("supersede", "supersede")
CHANGE_POLICY = WorldAction("change_policy", "handover")


def moves(
    s: State,
    *,
    blocked: bool,
    timer_just_set: bool,
    batches: Sequence[Batch] = (),
    extras: bool = False,
) -> Iterator[TurnMove]:
    """Yields a turn's moves. `batches` are those that the model may ask for at this step.

    Only a suspect is woken beside another. `extras` adds parts and inherited steps.
    """
    if extras:
        yield from extra_moves(s)
    for source in searched(s, blocked, timer_just_set, batches):
        yield from source()


def searched(
    s: State, blocked: bool, timer_just_set: bool, batches: Sequence[Batch], crowded: bool = False
) -> list[Source]:
    """Lists the generators of moves separately, so that their symbolic paths do not multiply."""
    return [
        partial(_duties, s, blocked, timer_just_set, crowded),
        partial(_work, s, batches),
        partial(_decisions, s),
        partial(_watch, s, timer_just_set),
        partial(_outages, s, blocked),
        partial(_spending, s),
        partial(_stale_writes, s),
        partial(_own_events, s),
        partial(_withdrawals, s),
    ]


def sources(s: State, blocked: bool, batches: Sequence[Batch]) -> list[Source]:
    """Lists the generators of all moves, even those that the search omits as repeats."""
    return [
        *searched(s, blocked, timer_just_set=True, batches=batches, crowded=True),
        partial(_seldom_searched, s, blocked),
        partial(extra_moves, s),
        partial(steered_moves, s, blocked),
    ]


def every_move(s: State, blocked: bool, batches: Sequence[Batch]) -> Iterator[TurnMove]:
    return (each for source in sources(s, blocked, batches) for each in source())


def yield_to_queued(s: State) -> TurnMove:
    """Returns the move by which a queued message asks, at any time, to replace the first turn."""
    waits = bool(s.seen.waits_for_a_person(s.turn.duty))
    return move("supersede", "supersede", required=waits, if_waiting=True)


def steered_moves(s: State, blocked: bool) -> Iterator[TurnMove]:
    """Yields what may happen to a turn while the next message steers it."""
    steered = partial(move, fault="supersede", steered=True)
    if s.turn.ended:
        return
    is_idle = bool(s.turn.duty in ("start", "review")) and not s.turn.vocabulary.state(s.turn.state)
    is_settled = all(call.settled for call in s.seen.calls) and bool(s.turn.delegated <= 0)
    yield steered("supersede", required=is_idle and is_settled)
    if s.turn.duty == "start" and not blocked:
        yield steered("wake", required=False)
    for at in (at for at, call in enumerate(s.seen.calls) if call.running):
        for event in ("tool_ok", "tool_delegate") if s.seen.call == "tools" else ():
            yield steered(event, discharges=f"result {at}", position=at)


def is_blocked(states: Sequence[State], at: int) -> bool:
    """A turn starts once none before it holds it up, and then waits only while another runs."""
    if any(s.turn.leased for s in (*states[:at], *states[at + 1 :])):
        return True
    return not states[at].seen.started and any(s.turn.holds_up_others for s in states[:at])


def queued_behind(states: Sequence[State], at: int) -> str:
    """Returns the id of the next unended turn, if there is one."""
    return next((str(n + 1) for n in range(at + 1, len(states)) if not states[n].turn.ended), "")


def _duties(s: State, blocked: bool, timer_just_set: bool, crowded: bool) -> Iterator[TurnMove]:
    duty = s.turn.duty
    if duty == "start" and not blocked:
        spent = bool(is_spent(s))
        due = ("overspent", "permanent_error") if spent else ("wake",)
        yield move(*due, discharges="start")
        if s.policy.max_tokens > 0:
            yield move("wake" if spent else "overspent", "repeated_wake", required=False)
        if timer_just_set:
            yield move("wake", "repeated_wake", required=False, early=True)
        if crowded or s.seen.crashes_in_a_row > 1:
            yield move("wake", "repeated_wake", required=False, crowded=True)
            yield move("wake", "repeated_wake", required=False, grouped=True)
    else:
        yield move("wake", "repeated_wake", required=False)
    if duty == "review":
        yield move("allow", discharges="review")
        yield move("veto", "veto", discharges="review")
    else:
        yield move("allow", "repeated_wake", required=False)
    if duty == "announce":
        yield move("outcome_delivered", discharges="announce")
    elif s.turn.ended:
        yield move("outcome_delivered", "repeated_wake", required=False)


def _work(s: State, batches: Sequence[Batch]) -> Iterator[TurnMove]:
    yield from _tools(s) if s.seen.call == "tools" else _model_call(s, batches)


def _withdrawals(s: State) -> Iterator[TurnMove]:
    yield move("cancel", "cancel", required=not s.turn.ended)
    if s.turn.ended:
        yield move("supersede", "supersede", required=False)


def _seldom_searched(s: State, blocked: bool) -> Iterator[TurnMove]:
    if s.seen.call in ("open", "writing") and s.seen.earlier_text:  # which may have been blank
        yield _finish(s, earlier_text=False)
    if not s.turn.ended and not blocked:
        yield yield_to_queued(s)


def _model_call(s: State, batches: Sequence[Batch]) -> Iterator[TurnMove]:
    if s.seen.call == "none":
        return
    if s.seen.call == "made":
        yield move("open")
        yield move("request_refused", "permanent_error", discharges="call")
    else:
        yield move("chunk")
    for fault in (*INTERRUPTIONS, "permanent_error", "handover"):
        yield move(fault, fault, discharges="call")
    yield _free_restart(s)
    if s.seen.call != "made":
        yield _finish(s, bool(s.seen.earlier_text))
        yield move("reply_too_long", "permanent_error", discharges="call")
        for calls in (*batches, (RESUMING,)) if s.turn.delegated > 0 else batches:
            is_last = s.seen.batches + 1 >= s.policy.max_steps or is_spent(s)
            endless = "permanent_error" if is_last else ""
            yield move("call_tools", endless, discharges="call", calls=calls)


def _finish(s: State, earlier_text: bool) -> TurnMove:
    if s.turn.delegated > 0:  # the step is a sub-agent's, whose end resumes its parent
        return move("finish", "repeated_wake", required=False, earlier_text=earlier_text)
    empty = cause_of("finish") if s.seen.is_interrupted_by("finish", earlier_text) else ""
    return move("finish", empty, discharges="call", earlier_text=earlier_text)


def extra_moves(s: State) -> Iterator[TurnMove]:
    """Yields inherited steps, parts, a late Stop, and what tools do beside ending."""
    if s.seen.text_shown and not s.seen.text_held and not s.turn.ended:
        yield move("cancel", "cancel", restoring=True)
    if s.seen.untouched:
        yield from (move("inherit"), move("defer"))
    else:
        yield from (move(event, "repeated_wake", required=False) for event in ("inherit", "defer"))
    if s.seen.call in ("open", "writing"):
        yield move("part")
    if s.seen.call == "tools":
        yield from map(move, TOOL_NEWS)
        for at in (at for at, call in enumerate(s.seen.calls) if call.running):
            yield move("tool_delegate", discharges=f"result {at}", position=at)
    if s.turn.lease != 0:
        for event in "part", *TOOL_NEWS:
            yield move(event, "stale_write", required=False, old_lease=bool(s.seen.call != "none"))


def _spending(s: State) -> Iterator[TurnMove]:
    if s.policy.max_tokens > 0 and s.seen.call in ("made", "open", "writing"):
        yield move("spend", "permanent_error")


def _tools(s: State) -> Iterator[TurnMove]:
    for fault in ("crash", "permanent_error", "handover"):
        yield move(fault, fault)
    yield _free_restart(s)
    if any(call.ready for call in s.seen.calls):
        yield move("dispatch")
    for at, call in enumerate(s.seen.calls):
        if call.running:
            yield from (
                move(event, discharges=f"result {at}", position=at) for event in ENDS_OF_A_CALL
            )
        else:
            yield move("tool_ok", "repeated_wake", required=False, position=at)


def _free_restart(s: State) -> TurnMove:
    """Returns a free restart. Past the limit it may be refused, and the worker then interrupts."""
    within = bool(s.seen.free_restarts < s.policy.max_free_restarts)
    return move("handover", "handover", required=within, unasked=True)


def _decisions(s: State) -> Iterator[TurnMove]:
    for at, call in enumerate(s.seen.calls):
        for event in DECISIONS:
            if call.awaiting and not s.turn.ended:
                assumed = "" if s.seen.expiring else f"decision {at}"
                yield move(event, discharges=assumed, position=at)
            else:
                yield move(event, "repeated_wake", required=False, position=at)
        if call.awaiting and s.seen.expiring:
            yield move("approve", required=False, position=at, timed=True)
        if call.awaiting and s.seen.batches > 1:
            yield move("approve", "stale_write", required=False, position=at, old_batch=True)


def _watch(s: State, timer_just_set: bool) -> Iterator[TurnMove]:
    if s.turn.duty == "expire":
        yield move("deny", discharges="expire", expired=True)
        if timer_just_set:
            yield move("deny", "repeated_wake", required=False, expired=True, early=True)
    elif s.seen.expiring:
        yield move("deny", "repeated_wake", required=False, expired=True)
    if s.turn.notice_owed and s.seen.waits_for_a_person(s.turn.duty) and not s.turn.ended:
        yield move("notice_delivered", discharges="notice")
    elif s.seen.expiring:
        yield move("notice_delivered", "repeated_wake", required=False)


def _outages(s: State, blocked: bool) -> Iterator[TurnMove]:
    """Yields the moves of an outage.

    A worker that is refused goes on as if there were no outage.
    """
    chosen = s.policy.max_hold_ms > 0
    if chosen and s.seen.call in ("made", "open", "writing"):
        yield move("outage", "transient_error", discharges="call")
    if s.turn.duty == "start" and not blocked:
        must = bool(chosen) and not (s.seen.batch_open or s.turn.vocabulary.state(s.turn.state))
        yield move("hold", "transient_error", required=must, discharges="start")


def _own_events(s: State) -> Iterator[TurnMove]:
    """Yields the design's own events. Each counts as a fault, unless it is assumed to come."""
    for event in s.turn.vocabulary.events:
        own = partial(move, event.name, own=True)
        if event.sender == "worker":
            is_due = s.seen.call in ("open", "writing")
        else:
            is_due = s.turn.state in event.during and s.has_asked_the_outside
        if is_due:
            meets = "outside" if s.awaits_the_outside else ""
            yield own("" if event.assumed else "own_event", discharges=meets)
        elif not event.fenced:
            yield own("own_event", required=False)
        if event.fenced and s.turn.lease != 0:
            replaced = bool(s.seen.call != "none") or event.sender == "service"
            yield own("stale_write", required=False, old_lease=replaced)


def assumptions(vocabulary: Vocabulary) -> tuple[str, ...]:
    awaited = ((state, vocabulary.awaited_in(state)) for state in vocabulary.own("outside"))
    own = (
        f"In {state}, the service sends {' or '.join(event.name for event in events)}."
        for state, events in awaited
        if any(event.assumed for event in events)
    )
    return (*ASSUMPTIONS, *own)


def _stale_writes(s: State) -> Iterator[TurnMove]:
    """Yields the writes of a worker that was taken for dead, before or after it is replaced."""
    if s.turn.lease == 0:
        return
    replaced = bool(s.seen.call != "none")
    for event in ("open", "chunk", "finish", "crash"):
        yield move(event, "stale_write", required=False, old_lease=replaced)
    for at in (at for at, call in enumerate(s.seen.calls) if call.has_run):
        yield move("tool_ok", "stale_write", required=False, old_lease=replaced, position=at)
    if s.turn.duty == "review":
        yield move("veto", "stale_write", required=False, old_lease=True)
