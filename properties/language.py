"""The language of properties. A rule is a plain function, and its docstring is its statement.

Both engines call the same function: the explorer with real values, the prover with z3's.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, overload

from ..checker.rules import Property, Rule
from ..model import (
    Call,
    CallModel,
    Effect,
    Event,
    Frame,
    Report,
    RunBatch,
    RunTool,
    Step,
)
from ..model.events import RESULTS
from ..model.table import CallStep, PolicyT, TurnT
from .history import CallHistory, TurnHistory

FAULTS = (
    "crash",
    "stall",
    "out_of_memory",
    "transient_error",
    "permanent_error",
    "handover",
    "new_message",
    "supersede",
    "cancel",
    "veto",
    "repeated_wake",
    "stale_write",
    "own_event",
)
OF_STEPS = ("step", "timer")  # the kinds of rule that every step is held against


@dataclass(slots=True)
class State(Generic[TurnT, PolicyT]):
    """A turn between two steps."""

    turn: TurnT
    seen: TurnHistory
    policy: PolicyT

    @property
    def unanswered(self) -> bool:
        """Returns whether there is no answer, visible failure, cancel by the user or newer turn."""
        return not (
            (self.seen.answered and not self.seen.text_held)
            or self.seen.end_frame in ("failed", *self.turn.vocabulary.own("ending"))
            or self.seen.cancelled
            or self.turn.superseded_by != ""
        )

    @property
    def has_asked_the_outside(self) -> bool:
        """Returns whether the turn is in a state of its design's own, and owes any duty of it."""
        state = self.turn.vocabulary.state(self.turn.state)
        return state is not None and (not state.duty or bool(self.turn.duty == state.duty))

    @property
    def awaits_the_outside(self) -> bool:
        awaited = self.turn.vocabulary.awaited_in(self.turn.state)
        return any(event.assumed for event in awaited) and self.has_asked_the_outside


@dataclass(slots=True)
class CallChange:
    """A step of one tool call. `seen` is that call's history before it."""

    before: Call
    event: str
    after: Call
    effects: Sequence[Effect]
    seen: CallHistory
    position: int
    result: str

    @classmethod
    def of(cls, s: CallStep, seen: CallHistory) -> "CallChange":
        return cls(s.before, s.event, s.call, s.effects, seen, s.position, s.result)

    @property
    def seen_after(self) -> CallHistory:
        return self.seen.after(self.event, self.effects)

    @property
    def runs(self) -> bool:
        return any(isinstance(effect, RunTool) for effect in self.effects)

    @property
    def frames(self) -> list[Frame]:
        return [effect for effect in self.effects if isinstance(effect, Frame)]


@dataclass
class Change(Generic[TurnT, PolicyT]):
    """A step that was accepted. `seen` is the history before it."""

    before: TurnT
    event: Event
    after: TurnT
    effects: Sequence[Effect]
    seen: TurnHistory
    policy: PolicyT
    now_ms: int
    call_changes: Sequence[CallChange] = ()
    calls_seen_after: tuple[CallHistory, ...] = ()
    """The batch's histories, also on the step that hands it to the model."""
    signals: Sequence[str] = ()
    """What the turn told its calls."""
    drops_calls: bool = False
    """It takes an open batch out of the record."""

    @classmethod
    def of(cls, s: Step[Any, Any], seen: TurnHistory) -> "Change[Any, Any]":
        calls, changes = list([CallHistory()] * len(s.event.calls) or seen.calls), []
        for each in s.call_steps:
            changes.append(change := CallChange.of(each, calls[each.position]))
            calls[each.position] = change.seen_after
        step = s.before, s.event, s.turn, s.effects, seen, s.policy, s.now_ms
        drops_calls = bool(s.before.calls or s.event.calls) and not s.turn.calls
        return cls(*step, changes, (*calls,), s.signals, drops_calls)

    @cached_property
    def seen_after(self) -> TurnHistory:
        event, seen = self.event, self.seen.after(self.event, self.effects)
        if self.call_changes and seen.batch_open:
            seen.calls = self.calls_seen_after
        if self.interrupts:
            seen.count_interruption(event.name, self.policy, self.now_ms)
        elif event.name in RESULTS or (
            event.name == "tool_checkpoint" and seen.progress <= seen.progress_seen
        ):
            seen.progress += 1
        elif event.name == "allow" and not self.after.ended:
            seen.count_backoff(event.delay_ms, self.after.due_at_ms - self.now_ms)
        seen.count_effects(self.effects, self.now_ms)
        return seen

    @property
    def state_after(self) -> State:
        return State(self.after, self.seen_after, self.policy)

    @cached_property
    def calls(self) -> list[CallModel]:
        return [effect for effect in self.effects if isinstance(effect, CallModel)]

    @cached_property
    def work(self) -> list[CallModel | RunBatch]:
        """Lists the effects that start work under a lease: a model call, or a batch of tools."""
        return [effect for effect in self.effects if isinstance(effect, CallModel | RunBatch)]

    @cached_property
    def frames(self) -> list[Frame]:
        return [effect for effect in self.effects if isinstance(effect, Frame)]

    @property
    def reports(self) -> list[Report]:
        return [effect for effect in self.effects if isinstance(effect, Report)]

    @property
    def interrupts(self) -> bool:
        return self.seen.is_interrupted_by(self.event.name, self.event.earlier_text)

    def breaks(self, rule: Rule) -> bool:
        if rule.kind == "call":
            return not all(map(rule.holds, self.call_changes))
        applies = rule.kind in OF_STEPS or (rule.kind == "batch" and self.calls_seen_after)
        return bool(applies) and not rule.holds(self)

    def keeps(self, *fields: str) -> bool:
        # A list takes an item that nothing has touched for equal, without a look at it.
        return all([getattr(self.before, name)] == [getattr(self.after, name)] for name in fields)


Condition = Callable[[Any], bool]
"""Of a `State`, or of a Spec's model."""


def is_provable(rule: Rule) -> bool:
    """Returns whether z3 can take a rule: a safety rule about one turn or one call."""
    return rule.kind in ("state", "step", "call")


def always(holds: Condition) -> Property:
    """Declares a rule that is true in every reachable state."""
    return Property.of(Rule("state", holds))


def on_each_step(holds: Callable[[Any], bool]) -> Property:
    """Declares a rule for every `Change` that a turn accepts, or for every `Step` of a Spec."""
    return Property.of(Rule("step", holds))


def on_each_timer(holds: Callable[[Change[Any, Any]], bool]) -> Property:
    """Declares a rule for every step that the search takes. z3's part is in `prover/timers.py`."""
    return Property.of(Rule("timer", holds))


def on_each_call_step(holds: Callable[[CallChange], bool]) -> Property:
    """Declares a rule for every step that a tool call takes."""
    return Property.of(Rule("call", holds))


def on_each_batch_step(holds: Callable[[Change[Any, Any]], bool]) -> Property:
    """Declares a rule for every step of a turn with an open batch.

    It may look at the calls together, and otherwise only at the event, the kinds of effect, the
    machines' states and `seen_after.call`: the search asks it once for each mix of those.
    """
    return Property.of(Rule("batch", holds))


def across_turns(holds: Callable[[Sequence[State]], bool]) -> Property:
    """Declares a rule for a conversation's turns together. The turn at index 0 has the id "1"."""
    return Property.of(Rule("conversation", holds))


@overload
def eventually(goal: Condition, /) -> Property: ...
@overload
def eventually(
    *, given: Condition | None = None, despite: Iterable[str] = FAULTS
) -> Callable[[Condition], Property]: ...
def eventually(
    goal: Condition | None = None,
    /,
    *,
    given: Condition | None = None,
    despite: Iterable[str] = FAULTS,
) -> Any:
    """Declares a goal that every fair run from a `given` state reaches, `despite` those faults."""
    if goal:
        return eventually(given=given, despite=despite)(goal)
    despite = frozenset([despite] if isinstance(despite, str) else despite)
    if unknown := despite.difference(FAULTS):
        raise ValueError(f"unknown fault {min(unknown)!r}; the faults are {', '.join(FAULTS)}")
    return lambda goal: Property.of(Rule("eventually", goal, given, frozenset(FAULTS) - despite))


def events_are_handled(_: object) -> bool:
    """Every event that must be handled is taken by a transition."""
    raise TypeError("this is about a step that was not taken, so the engines judge it themselves")


HANDLED = Rule("handled", events_are_handled)
