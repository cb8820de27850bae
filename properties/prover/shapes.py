"""Fires the turn's machines on symbolic values, and groups the executions that are alike."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

from ...checker.smt.merging import Merger
from ...checker.smt.symbolic import Decisions, Symbol, lift, ways_through
from ...checker.smt.system import Place
from ...checker.smt.terms import CONSTANTS
from ...model import Design, DesignError, Effect, Event, Frame, Refused, RunTool, Step
from ...model.events import SIGNALS
from ...model.machines import fire_turn
from .calls import fired_by
from .opaque import OpaqueCalls
from .records import WriteDetector, symbol, unknown, unknown_state
from .relation import NOW
from .storable import EFFECTS, unstorable


class Shape(NamedTuple):
    """What the executions that merge into one path have in common."""

    target: Place
    fired: tuple[str, ...]
    effects: tuple[Hashable, ...]
    signals: tuple[str, ...]
    drops_calls: bool


def ways_of(
    design: Design, place: Place, name: str
) -> Iterator[tuple[Decisions, tuple[Shape | str | None, Step]]]:
    """Yields each execution of an event with its shape, or with the row that refuses it."""
    start, now_ms = unknown_state(design, place), symbol(NOW)
    event = unknown("event", Event, name=name)
    watch, calls = WriteDetector(before=start.turn, event=event, policy=start.policy), OpaqueCalls()

    def fire() -> tuple[Shape | str | None, Step]:
        s = Step(start.turn, start.turn.copy(), event, start.policy, now_ms)
        s.turn.calls, s.call_steps = calls, OpaqueCalls()  # type: ignore[assignment]
        try:
            fire_turn(s, design)
        except Refused as refusal:
            shape = refusal.transition
        else:
            shape = _shape(design, s, calls)
        if written := watch.changed(s) or (s.now_ms is not now_ms and "now_ms"):
            raise _overreach(s, f"changes `s.{written}`, where it may change only `s.turn`")
        return shape, s

    return ways_through(fire)


def _shape(design: Design, s: Step, calls: object) -> Shape:
    """Returns a step's shape. It refuses what only a call may do, as each is proved separately."""
    drops_calls = s.turn.calls is not calls
    if drops_calls and not (type(s.turn.calls) is tuple and not s.turn.calls):
        raise _overreach(s, "sets `turn.calls`, which it may only empty")
    if s.turn.accepted_at_ms is not s.before.accepted_at_ms:
        raise _overreach(s, "sets `turn.accepted_at_ms`, before which no worker takes the turn")
    if type(s.call_steps) is not OpaqueCalls:
        raise _overreach(s, "changes `s.call_steps`")
    if any(type(signal) is not str or signal not in SIGNALS for signal in s.signals):
        raise _overreach(s, f"sends a signal other than {', '.join(SIGNALS)}")
    if any(isinstance(e, Effect) and not is_effect(e) for e in s.effects):
        raise _overreach(s, "adds a subclass of one of the effects")
    if any(type(e) is RunTool or (type(e) is Frame and e.kind == "call") for e in s.effects):
        raise _overreach(s, "runs or shows a call, which is for the call machine to do")
    for what in unstorable(s.turn, s.effects, s.event.name, s.event.text):
        raise _overreach(s, what)
    for table in (design.turn, design.incident):
        state = getattr(s.turn, table.attribute)
        if type(state) is not str or state not in table.states:
            raise _overreach(s, f"sets `turn.{table.attribute}` to an unknown state; use dest=")
    effects = tuple((type(e), words_of(e)) if is_effect(e) else id(e) for e in s.effects)
    target = s.turn.state, s.turn.incident
    return Shape(target, fired_by(s.effects), effects, (*s.signals,), drops_calls)


def _overreach(s: Step, what: str) -> DesignError:
    return DesignError(f"an update of {' or '.join(fired_by(s.effects))} {what}")


def is_effect(effect: object) -> bool:
    return type(effect) in EFFECTS


def words_of(effect: Any, *names: str) -> tuple[Hashable, ...]:
    """Returns an effect's texts, which say what kind it is. Its numbers can be merged."""
    values = (getattr(effect, name, "") for name in names or effect.__slots__)
    return tuple(term for term, sort in map(_term, values) if sort != "int")


def _term(value: Any) -> tuple[Hashable, str]:
    if type(value) is Symbol:
        return value.term, value.sort
    return (value, type(value).__name__) if type(value).__name__ in CONSTANTS else (id(value), "")


def merged_effect(merger: Merger, effects: Sequence[Any]) -> Any:
    """Merges the corresponding effects of several executions into one."""
    first, changes = effects[0], {}
    for field in fields(first) if is_effect(first) and len(effects) > 1 else ():
        if _term(getattr(first, field.name))[1] == "int":
            term = merger.value([lift(getattr(effect, field.name)).term for effect in effects])
            changes[field.name] = term[1] if term[0] == "int" else symbol(term, "int")
    return replace(first, **changes) if changes else first
