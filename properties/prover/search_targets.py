"""Tries to prove rules from lemmas. What it cannot rule out tells a search where to look."""

from bisect import bisect
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

from ...checker.rules import Rule
from ...checker.smt import horn
from ...checker.smt.lemmas import Lemmas
from ...checker.smt.solving import OutOfTime
from ...checker.smt.system import Place
from ...checker.smt.terms import (
    TRUE,
    Term,
    comparisons,
    conjoin,
    constant,
    disjoin,
    largest_number,
    negate,
    parts_of,
    variables,
)
from ...model import Call
from ..explorer.bounds import TIMED
from ..explorer.world import Batch
from ..language import HANDLED
from .calls import KINDS, POSITION
from .enabled_events import unhandled
from .relation import Relation
from .termination import PendingEdge, Termination, loops

LARGEST_BATCH = 256  # in a counterexample


@dataclass(frozen=True)
class SearchTarget:
    places: Mapping[Place, Term]
    """Where a violation is not ruled out, and under what condition."""
    examples: Sequence[tuple[Place, Term]]
    """Some of the ways to meet those conditions, each without alternatives, to steer by."""
    doubt: str = "z3 cannot prove it, and found no run that breaks it"
    loops: Sequence[Sequence[PendingEdge]] = ()
    batches: Sequence[Batch] = ()


def safety_targets(
    relation: Relation, lemmas: Lemmas, rules: Sequence[Rule]
) -> dict[Rule, SearchTarget]:
    # Asking about all rules at once first makes the usual case, where all hold, one question.
    suspect, targets = lemmas.leave_open(_violations(relation, rules)), {}
    for rule in rules if suspect else ():
        bad = {
            place: term for place, term in _violations(relation, [rule]).items() if place in suspect
        }
        if bad := lemmas.leave_open(bad):
            targets[rule] = SearchTarget(bad, [*lemmas.examples(bad)])
    return targets


def call_targets(
    calls: Relation, rules: Sequence[Rule], deadline: float
) -> dict[Rule, SearchTarget]:
    """Finds targets for the rules of a call, whose small relation needs no lemmas."""

    def is_reached(bad: Mapping[Place, Term], *narrowed: Term) -> bool:
        bad = {place: conjoin([term, *narrowed]) for place, term in bad.items()}
        if (answer := horn.reaches(calls, bad, {}, deadline)) is None:
            raise OutOfTime
        return answer

    def batches(bad: Mapping[Place, Term]) -> Iterator[Batch]:
        """Yields, for each kind of call, the shortest batch whose last call can get there."""
        flags, repeats = (False, True), ("", "unknown", "same_result", "pending")
        for values in product(flags, flags, (0, TIMED.approval_timeout_ms), repeats, ("", "key")):
            kind = [("==", var, constant(v)) for var, v in zip(KINDS.values(), values, strict=True)]

            def suffices(size: int, kind: list[Term] = kind) -> bool:
                return is_reached(bad, *kind, ("<", POSITION, constant(size)))

            if suffices(LARGEST_BATCH):
                size = 1 if suffices(1) else bisect(range(LARGEST_BATCH), False, key=suffices)
                yield (replace(Call(), **dict(zip(KINDS, values, strict=True))),) * size

    if not is_reached(_violations(calls, rules)):
        return {}
    places = {(state, "none"): TRUE for state in ("acting", "waiting")}
    bad = {rule: _violations(calls, [rule]) for rule in rules}
    return {
        r: SearchTarget(places, [*places.items()], batches=[*batches(bad[r])])
        for r in rules
        if is_reached(bad[r])
    }


def thresholds(relation: Relation, lemmas: Lemmas) -> list[tuple[Place, Term]]:
    """Finds steps that differ once a count is high. A violation often comes some way after one."""
    found: dict[Term, list[tuple[Place, Term]]] = {}
    for path in relation.paths:
        parts = (part for new in path.updates.values() for part in parts_of(new))
        tests = dict.fromkeys(part[1] for part in parts if part[0] == "if")
        for test in filter(_has_a_threshold, tests):
            for side in (side for side in (test, negate(test)) if not found.get(side)):
                found[side] = [*lemmas.examples({path.source: conjoin([path.condition, side])}, 1)]
    return [example for examples in found.values() for example in examples]


def _has_a_threshold(test: Term) -> bool:
    counts = (c for c in comparisons(test) if not any(v[1].endswith("_ms") for v in variables(c)))
    return any(largest_number(comparison) > 1 for comparison in counts)


def liveness_target(relation: Relation, lemmas: Lemmas, rule: Rule) -> SearchTarget | None:
    if not (edges := Termination(relation, lemmas, rule).obstacles()):
        return None
    sources = dict.fromkeys(edge.source for edge in edges)
    places = {p: disjoin(edge.condition for edge in edges if edge.source == p) for p in sources}
    if rows := dict.fromkeys(name for edge in edges for name in edge.fired):
        doubt = f"z3 cannot show that a loop through {', '.join(rows)} ends, or that it does not"
    else:
        doubt = f"z3 cannot show whether a turn can stop in {'/'.join(edges[0].source)}"
    return SearchTarget(places, [*lemmas.examples(places)], doubt, [*loops(edges)])


def _violations(relation: Relation, rules: Collection[Rule]) -> dict[Place, Term]:
    bad = relation.violations(rules)
    for place, term in unhandled(relation).items() if HANDLED in rules else ():
        bad[place] = disjoin([term, bad[place]]) if place in bad else term
    return bad
