"""When the explorer's world offers each event, found by running it on unknown values."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...model import Design
from ...properties.explorer import world
from ...properties.history import History
from ...properties.language import State
from ...properties.prover.records import unknown, values_of
from ...properties.prover.relation import EVENT, NOW, Place
from ...properties.prover.symbolic import Symbol, condition, ways_through
from ...properties.prover.terms import TRUE, Term, constant, disjoin, variable

Inputs = tuple[tuple[Term, Term], ...]


@dataclass(frozen=True)
class Offer:
    event: str
    inputs: dict[Term, Term]  # the event's fields and the clock
    when: Term
    required: Term  # when the design may not refuse it


class _Text(Symbol):
    """A text that moves are made from. They are cached, and must hold real booleans."""

    def __init__(self, name: str) -> None:
        super().__init__(variable(name, str), "str")

    def __eq__(self, other: object) -> Any:
        return bool(super().__eq__(other))

    def __ne__(self, other: object) -> Any:
        return not self == other

    def __hash__(self) -> Any:
        return id(self)


DUTY: Any = _Text("turn.duty")
CALL: Any = _Text("seen.call")


def offers(design: Design, place: Place, now_ms: int, followed: Term) -> Iterator[Offer]:
    turn = unknown("turn", design.turn_type, state=place[0], incident=place[1], duty=DUTY)
    seen = unknown("seen", History, call=CALL)
    s = State(turn, seen, unknown("policy", design.policy_type))

    def inputs(move: world.Move, newer_message: Any, by: str) -> Inputs:
        event = move.to_event(turn, blocked=False, newer_message=newer_message, by=by)
        known = {EVENT: constant(move.event), NOW: constant(now_ms - move.early)}
        return tuple((values_of("event", event) | known).items())

    def moves() -> list[world.Move]:
        return list(world.moves(s, blocked=False, timer_just_set=turn.due_at_ms == now_ms))

    decided: dict[world.Move, list[Term]] = defaultdict(list)
    for decisions, offered in ways_through(moves):
        when = condition(decisions)
        for move in offered:
            decided[move].append(when)
    ways: dict[Inputs, list[tuple[Term, bool]]] = defaultdict(list)
    for move, whens in decided.items():
        ways[inputs(move, Symbol(followed, "bool"), "0")].append((disjoin(whens), move.required))
    if not turn.ended:  # a second message, which itself stays outside the model
        ways[inputs(world.SUPERSEDE, True, "2")].append((TRUE, world.SUPERSEDE.required))
    for key, conditions in ways.items():
        yield Offer(
            event=dict(key)[EVENT][1],
            inputs=dict(key),
            when=disjoin(when for when, _ in conditions),
            required=disjoin(when for when, required in conditions if required),
        )
