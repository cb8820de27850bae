"""The relation of one tool call, of any kind, whatever its batch and its turn do meanwhile."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...model import Call, Design, Refused
from ...model.events import CALL_EVENTS
from ...model.machines import fire_call
from ...model.table import CallStep
from ..history import CallHistory
from ..language import CallChange, Rule
from .records import merged_values, symbol, unknown, values_of, variables_of
from .relation import ACCEPTED, EVENT, Path, Relation, broken_by, fired_by
from .symbolic import condition, ways_through
from .terms import conjoin, constant, negate, variable

POSITION = variable("position", int)
RESULT = variable("result", str)


def extract_call(design: Design, rules: Sequence[Rule]) -> Relation:
    kind = variables_of("call", Call)
    free = {var: var for var in (kind["idempotent"], kind["needs_approval"], ACCEPTED)}
    initial = values_of("call", Call()) | values_of("seen", CallHistory()) | free
    relation = Relation(design, ("call", Call().state), initial, [], [EVENT, POSITION, RESULT])
    places = [relation.start]
    for place in places:
        relation.breaks[place] = {}
        for event in CALL_EVENTS:
            for path in _paths(design, place[1], event, rules):
                relation.paths.append(path)
                if path.target not in places:
                    places.append(path.target)
    return relation


def _paths(design: Design, state: str, event: str, rules: Sequence[Rule]) -> Iterator[Path]:
    call, seen = unknown("call", Call, state=state), unknown("seen", CallHistory)
    known: Any = seen.known
    in_order = negate(known.term) if event == "call_tools" else known.term  # that one comes first
    named = ("==", EVENT, constant(event))

    def fire() -> CallStep | None:
        try:
            return fire_call(call, event, symbol(POSITION), symbol(RESULT), design)
        except Refused:
            return None

    for decisions, s in ways_through(fire):
        if s is None:
            continue
        change, fired = CallChange.of(s, seen), fired_by(s.effects)
        history = merged_values("seen", lambda c=change: c.seen_after, decisions)
        updates = values_of("call", s.call, fired) | history
        yield Path(
            source=("call", state),
            event=event,
            condition=conjoin([named, in_order, condition(decisions)]),
            target=("call", s.call.state),
            fired=fired,
            updates={var: value for var, value in updates.items() if value != var},
            breaks=broken_by(rules, change, decisions),
        )
