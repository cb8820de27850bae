"""The relation of one tool call, of any kind, whatever its batch and its turn do meanwhile."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from ...checker.rules import Rule
from ...checker.smt.merging import when_true
from ...checker.smt.symbolic import Decisions, condition, ways_through
from ...checker.smt.system import Path
from ...checker.smt.terms import FALSE, Term, conjoin, constant, negate, variable
from ...model import Call, Design, DesignError, Effect, Fired, Frame, Refused, RunTool
from ...model.events import CALL_EVENTS
from ...model.table import CallStep
from ..history import CallHistory
from ..language import CallChange
from .records import WriteDetector, merged_values, symbol, unknown, values_of, variables_of
from .relation import ACCEPTED, EVENT, Refusal, Relation
from .storable import unstorable

POSITION = variable("position", int)
RESULT = variable("result", str)
KINDS = {
    name: variables_of("call", Call)[name]
    for name in ("idempotent", "needs_approval", "approval_timeout_ms", "repeats", "resumes")
}
PLACE_IN_BATCH = ("<=", constant(0), POSITION)


def extract_call(design: Design, rules: Sequence[Rule]) -> Relation:
    free = {var: var for var in (*KINDS.values(), ACCEPTED)}
    initial = values_of("call", Call()) | values_of("seen", CallHistory()) | free
    start, inputs = ("call", Call().state), [EVENT, RESULT]
    relation = Relation(start, initial, [POSITION], inputs, PLACE_IN_BATCH, design=design)
    places = [relation.start]
    for place in places:
        relation.breaks[place] = {}
        for answer in (
            each for on in CALL_EVENTS for each in _answers(design, place[1], on, rules)
        ):
            if isinstance(answer, Refusal):
                relation.refusals.append(answer)
                continue
            relation.paths.append(answer)
            if answer.target not in places:
                places.append(answer.target)
    return relation


def _answers(
    design: Design, state: str, event: str, rules: Sequence[Rule]
) -> Iterator[Path | Refusal]:
    call, seen = unknown("call", Call, state=state), unknown("seen", CallHistory)
    known: Any = seen.known
    in_order = negate(known.term) if event == "call_tools" else known.term  # that one comes first
    valid = conjoin([("==", EVENT, constant(event)), in_order])
    if not design.call.listens(call, event):
        yield Refusal(("call", state), event, valid, None)
        return
    for decisions, s in ways_through(lambda: _fire(design, call, event)):
        when = conjoin([valid, condition(decisions)])
        if isinstance(s, Refused):
            yield Refusal(("call", state), event, when, s.transition)
            continue
        change, fired = CallChange.of(s, seen), fired_by(s.effects)
        history = merged_values("seen", lambda c=change: c.seen_after)
        updates = values_of("call", s.call, fired) | history
        yield Path(
            source=("call", state),
            event=event,
            condition=when,
            target=("call", s.call.state),
            fired=fired,
            updates={var: value for var, value in updates.items() if value != var},
            breaks=broken_by(rules, change, decisions),
        )


def _fire(design: Design, call: Call, event: str) -> CallStep | Refused:
    """Fires the call machine.

    It refuses what only the turn may do, as each is proved separately.
    """
    position, result, watch = symbol(POSITION), symbol(RESULT), WriteDetector(before=call)
    s = CallStep(call, call.copy(), event, position, result)
    try:
        design.call.fire(s, event)
    except Refused as refusal:
        return refusal
    culprit = f"an update of {' or '.join(fired_by(s.effects))}"
    if watch.changed(s) or not (s.event is event and s.position is position and s.result is result):
        raise DesignError(f"{culprit} changes what it was given; it may change only `s.call`")
    if type(s.call.state) is not str or s.call.state not in design.call.states:
        raise DesignError(f"{culprit} sets `call.state` to an unknown state; use dest=")
    if not all(map(_is_a_calls_own, s.effects)):
        raise DesignError(f"{culprit} has an effect other than running or showing its own call")
    for what in unstorable(s.call, s.effects, event, result):
        raise DesignError(f"{culprit} {what}")
    for frame in (each for each in s.effects if type(each) is Frame):
        if frame.text is not result and not (type(frame.text) is str and not frame.text):
            raise DesignError(f"{culprit} shows a call with a text other than `s.result`")
    return s


def _is_a_calls_own(effect: Effect) -> bool:
    if type(effect) is RunTool or (type(effect) is Frame and effect.kind == "call"):
        return bool(effect.position == symbol(POSITION))
    return type(effect) is Fired


def broken_by(rules: Iterable[Rule], subject: object, given: Decisions) -> dict[Rule, Term]:
    broken = {r: when_true(partial(_breaks, r, subject), given) for r in rules}
    return {rule: term for rule, term in broken.items() if term != FALSE}


def _breaks(rule: Rule, subject: object) -> bool:
    return not rule.is_true_of(subject)


def fired_by(effects: Iterable[Effect]) -> tuple[str, ...]:
    return tuple(effect.transition for effect in effects if type(effect) is Fired)
