"""The default design, and the one function that changes a turn."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeVar

from .batch import outlook
from .call import CALL
from .design import Design
from .effects import Effect, Frame
from .events import DESIGN_ERROR, FOR_ONE_CALL, Event
from .incident import INCIDENT
from .last_resort import Tables, last_resort
from .policy import Policy
from .record import Call, Turn
from .table import CallStep, Refused, Step
from .turn import TURN
from .watch import next_to_expire, shortest_timeout_ms

TurnT = TypeVar("TurnT", bound=Turn)

DEFAULT = Design("default", incident=INCIDENT, turn=TURN, call=CALL)


def step(
    turn: TurnT, event: Event, now_ms: int, policy: Policy | None = None, design: Design = DEFAULT
) -> tuple[TurnT, list[Effect]]:
    """Return the turn after `event`, and what to do about it. `turn` itself never changes.

    An event that is not allowed raises `Refused`.
    """
    s = Step(turn, turn.copy(), event, policy or design.policy_type(), now_ms)
    fire_all(s, last_resort(design.vocabulary) if event.name == DESIGN_ERROR else design)
    return s.turn, s.effects


def fire_all(s: Step[TurnT, Any], design: Design | Tables) -> Step[TurnT, Any]:
    """The calls that the event concerns hear it first. Last, all calls hear the turn's signals."""
    tell_calls(s, design)
    fire_turn(s, design)
    for signal in s.signals if s.turn.calls else ():
        calls = enumerate(s.turn.calls)
        _tell(s, design, [at for at, call in calls if design.call.listens(call, signal)], signal)
    if s.call_steps:  # a client hears of the calls before the status or ending that they lead to
        s.effects += (effect for each in s.call_steps for effect in each.effects)
        s.effects.sort(key=lambda e: isinstance(e, Frame) and e.kind in ("status", "end"))
    return s


def tell_calls(s: Step[Any, Any], design: Design | Tables) -> None:
    """Pass the event to the calls that it concerns, and add to it what the turn sees of them."""
    event = s.event
    if event.name == "call_tools":
        s.turn.calls = event.calls
        _tell(s, design, range(len(event.calls)), event.name)
    elif event.name == "deny" and event.expired:
        if not (positions := next_to_expire(s.turn.calls)):
            raise Refused("no call that awaits a decision has a timeout")
        _tell(s, design, positions, "expire")
    elif event.name in FOR_ONE_CALL:
        if not 0 <= event.position < len(s.turn.calls):
            raise Refused(f"the turn has no open batch with a call at position {event.position}")
        _tell(s, design, [event.position], event.name, event.text)
    calls = s.turn.calls
    seen = (outlook(calls), shortest_timeout_ms(calls)) if calls else ("settled", 0)
    if seen != (event.outlook, event.timeout_ms):
        s.event = replace(event, outlook=seen[0], timeout_ms=seen[1])


def fire_turn(s: Step[TurnT, Any], design: Design | Tables) -> Step[TurnT, Any]:
    """The incident machine hears the event if it has a row for it. The turn must then take it."""
    name, before = s.event.name, s.before
    if not design.turn.listens(s.turn, name):
        raise Refused(f"a turn in state {s.turn.state} takes no {name}")
    design.turn.run_standing("prepare", s)
    s.before = shown = before if s.seen_as is None else s.seen_as
    try:
        if design.incident.listens(s.turn, name):
            design.incident.fire(s, name)
        design.turn.fire(s, name)
    finally:
        if s.before is shown:  # else an update has replaced it, which the checker must see
            s.before = before
    design.turn.run_standing("finalize", s)
    return s


def fire_call(
    call: Call, event: str, position: int, result: str, design: Design | Tables
) -> CallStep:
    if not design.call.listens(call, event):
        raise Refused(f"a call in state {call.state} takes no {event}")
    s = CallStep(call, call.copy(), event, position, result)
    design.call.fire(s, event)
    return s


def _tell(
    s: Step[Any, Any],
    design: Design | Tables,
    positions: Iterable[int],
    event: str,
    result: str = "",
) -> None:
    calls = list(s.turn.calls)
    for position in positions:
        s.call_steps.append(taken := fire_call(calls[position], event, position, result, design))
        calls[position] = taken.call
    s.turn.calls = tuple(calls)
