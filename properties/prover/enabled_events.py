"""Finds when each event is enabled, by running the explorer's world on symbolic values."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from ...checker.smt.merging import when_listed, when_true
from ...checker.smt.system import Place
from ...checker.smt.terms import (
    FALSE,
    TRUE,
    Term,
    conjoin,
    constant,
    disjoin,
    negate,
    substitution,
    variable,
)
from ...model import DEFAULT, Call, Turn
from ...model.declaring import with_vocabulary
from ...model.events import DECISIONS, FENCED, RESULTS, SIGNALS
from ...model.vocabulary import ENDINGS, UNENDED, Vocabulary
from ..explorer import world
from ..explorer.world import TurnMove
from ..history import CallHistory, TurnHistory
from ..language import State
from .extraction import BATCH_OPEN, OUTLOOK
from .records import symbol, unknown, values_of
from .relation import NOW, Relation

BLOCKED = variable("event.blocked", bool)
DUE = variable("turn.due_at_ms", int)
UNDECIDED = variable("seen.undecided", bool)
RUNS_TOOLS = ("==", variable("seen.call", str), constant("tools"))
# One call in each condition that the world tells apart stands for a batch of any size.
ANY_BATCH = (
    CallHistory(known=True),
    CallHistory(known=True, awaiting=True),
    CallHistory(known=True, running=True, has_run=True),
)


class EnabledEvent(NamedTuple):
    move: TurnMove
    state: Term
    """When the world makes it."""
    event: Term
    """What its event and the clock may then be."""

    @property
    def when(self) -> Term:
        return conjoin([self.state, self.event])


def offers(words: Vocabulary, place: Place, event: str) -> list[EnabledEvent]:
    return [offer for offer in _offers(words, _like(place)) if offer.move.event == event]


@cache
def due_work(words: Vocabulary, place: Place) -> dict[str, Term]:
    """Maps the work that a fair run may not put off for ever to the condition that it is due."""
    owed: dict[str, list[Term]] = {}
    for move, state, _ in _offers(words, _like(place)):
        if move.discharges:
            sure = UNDECIDED if move.event in DECISIONS else TRUE  # that a call really awaits one
            owed.setdefault(move.discharges, []).append(conjoin([state, sure]))
    unblocked = substitution({BLOCKED: FALSE})
    return {debt: unblocked(disjoin(whens)) for debt, whens in owed.items()}


def unhandled(relation: Relation) -> dict[Place, Term]:
    """Maps each place to the condition that the design refuses an event which it must take."""
    ways: dict[Place, list[Term]] = {}
    for refusal in relation.refusals:
        if refusal.source[0] == "call":
            listens = relation.design.call.listens(Call(state=refusal.source[1]), refusal.event)
            required = _required_of_a_call(refusal.event, listens)
        else:
            required = _required(relation.design.vocabulary, _like(refusal.source), refusal.event)
        if required != FALSE:
            ways.setdefault(refusal.source, []).append(conjoin([refusal.condition, required]))
    return {place: bad for place, terms in ways.items() if (bad := disjoin(terms)) != FALSE}


def _like(place: Place) -> str:
    """Returns a representative state in which the same events are enabled."""
    state = place[0]
    return ENDINGS[0] if state in ENDINGS else UNENDED[0] if state in UNENDED else state


@cache
def _required(words: Vocabulary, state: str, event: str) -> Term:
    offered = _offers(words, state)
    return disjoin(o.when for o in offered if o.move.required and o.move.event == event)


@cache
def _required_of_a_call(event: str, listens: bool) -> Term:
    """Returns when a call must take an event, as its refusal would refuse the turn's whole step."""
    seen = unknown("seen", CallHistory)

    def required() -> bool:
        if event in SIGNALS:
            meant = {"start": lambda: seen.ready, "interrupt": lambda: seen.running}
            return listens or bool(meant.get(event, lambda: not seen.settled)())
        return event == "call_tools" or bool(seen.running if event in RESULTS else seen.awaiting)

    return when_true(required)


@cache
def _offers(words: Vocabulary, state: str) -> list[EnabledEvent]:
    turn, ended = unknown("turn", with_vocabulary(Turn, words), state=state), state in words.endings
    seen, policy = unknown("seen", TurnHistory), unknown("policy", DEFAULT.policy_type)

    def moves(source: Callable[[], Iterator[TurnMove]]) -> Iterator[TurnMove]:
        seen.calls = ANY_BATCH if symbol(BATCH_OPEN) else ()
        for move in source():
            yield move._replace(position=0, discharges=move.discharges.partition(" ")[0])

    sources = world.sources(State(turn, seen, policy), symbol(BLOCKED), [(Call(),)])
    listed = [pair for source in sources for pair in when_listed(partial(moves, source)).items()]
    listed += [] if ended else [(world.SUPERSEDE, TRUE)]
    return [EnabledEvent(move, when, _event(move, turn)) for move, when in listed]


def _event(move: TurnMove, turn: Any) -> Term:
    usual = move.to_event(turn, blocked=False, newer_message=False, by="2")
    free = {*move.open_fields, "outlook", "timeout_ms", "position"}
    free |= {"blocked"} if move.event == "wake" else {"by"} if move.event == "supersede" else set()
    own = turn.vocabulary.event(move.event)
    free |= set() if move.event in FENCED or (own and own.fenced) else {"lease"}
    stale = {"lease": move.old_lease, "batch": move.old_batch}
    current = {"lease": turn.lease.term, "batch": turn.batches.term}
    facts = [("<", constant(0), NOW)]
    for var, value in values_of("event", usual).items():
        if (name := var[1].removeprefix("event.")) not in free:
            facts.append(negate(("==", var, current[name])) if stale.get(name) else _is(var, value))
    if move.early or (move.discharges and move.waits_for_timer):
        facts.append(("<", NOW, DUE) if move.early else negate(("<", NOW, DUE)))
    # Until a result comes, a worker has a call running. That is one of `liveness.PREMISES`.
    if move.event not in RESULTS:
        facts.append(disjoin([negate(RUNS_TOOLS), ("==", OUTLOOK, constant("busy"))]))
    return conjoin(facts)


def _is(var: Term, value: Term) -> Term:
    return (var if value[1] else negate(var)) if value[0] == "bool" else ("==", var, value)
