"""Finds when the explorer's world offers each event, by running it on symbolic values."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...checker.smt.merging import when_listed
from ...checker.smt.symbolic import Symbol
from ...checker.smt.system import Place
from ...checker.smt.terms import TRUE, Term, constant, disjoin
from ...model import Design
from ...properties.explorer import world
from ...properties.prover.records import unknown_state, values_of
from ...properties.prover.relation import EVENT, NOW

Inputs = tuple[tuple[Term, Term], ...]


@dataclass(frozen=True)
class GuardedMove:
    event: str
    inputs: dict[Term, Term]  # the event's fields and the clock
    when: Term
    required: Term  # when the design may not refuse it


def offers(design: Design, place: Place, now_ms: int, followed: Term) -> Iterator[GuardedMove]:
    s = unknown_state(design, place)
    turn, s.seen.calls, s.seen.earlier_text = s.turn, (), False  # it asks for no tools

    def inputs(move: world.TurnMove, newer_message: Any, by: str) -> Inputs:
        event = move.to_event(turn, blocked=False, newer_message=newer_message, by=by)
        known = {EVENT: constant(move.event), NOW: constant(now_ms - move.early)}
        return tuple((values_of("event", event) | known).items())

    ways: dict[Inputs, list[tuple[Term, bool]]] = defaultdict(list)
    sources = world.searched(s, blocked=False, timer_just_set=turn.due_at_ms == now_ms, batches=())
    for source in (*sources, partial(world.extra_moves, s)):
        for move, when in when_listed(source).items():
            ways[inputs(move, Symbol(followed, "bool"), "0")].append((when, move.required))
    if not turn.ended:  # a second message, which itself stays outside the model
        ways[inputs(world.SUPERSEDE, True, "2")].append((TRUE, world.SUPERSEDE.required))
        for move, when in when_listed(lambda: [world.yield_to_queued(s)]).items():
            ways[inputs(move, True, "2")].append((when, move.required))
    for key, conditions in ways.items():
        yield GuardedMove(
            event=dict(key)[EVENT][1],
            inputs=dict(key),
            when=disjoin(when for when, _ in conditions),
            required=disjoin(when for when, required in conditions if required),
        )
