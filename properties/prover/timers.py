"""Shows that no wait grows with the calendar.

A policy's durations may be years, so z3 can hold no wait against a fixed limit. What is wrong under
every policy is a sum of two clock readings, which lies decades ahead.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from ...checker.model import PROVED, Proof
from ...checker.smt.terms import Term, comparisons, variable
from ...model.policy import LARGEST_VALUE
from .relation import NOW, Relation

TIMER = variable("turn.due_at_ms", int)


def prove_timers(relation: Relation) -> Proof:
    readings: dict[Term, float] = defaultdict(float)
    readings |= {var: 1 for var in (NOW, *relation.state) if var[1].endswith(("_at_ms", "now_ms"))}
    updates = {update for path in relation.paths for update in path.updates.items()}
    updates = [(var, new) for var, new in updates if var[2] == "int" and var[1].startswith("turn.")]
    for _ in range(len(dict(updates))):  # a reading may pass through each field in turn
        before = dict(readings)
        for var, new in updates:
            readings[var] = max(readings[var], *_readings_in(new, defaultdict(float, before)))
        if readings == before:
            break
    for path in relation.paths:
        sides = [side for comparison in comparisons(path.condition) for side in comparison[1:]]
        terms = [path.updates[TIMER]] if TIMER in path.updates else []
        if any(max(_readings_in(term, readings)) > 1 for term in (*terms, *sides)):
            return Proof("unknown", why=f"{' or '.join(path.fired)} adds up two clock readings")
    return PROVED


def _readings_in(term: Term, readings: Mapping[Term, float]) -> Iterator[float]:
    """How many times the clock counts in a number, for each way that its choices go."""
    match term:
        case ("var", *_):
            yield readings[term]
        case ("int", value):
            yield value > LARGEST_VALUE
        case ("if", _, *sides):
            yield from {each for side in sides for each in _readings_in(side, readings)}
        case ("*" | "//" as op, number, ("int", factor)):
            scale = factor if op == "*" else 1 / factor
            yield from (each * scale for each in _readings_in(number, readings))
        case ("+" | "-" as op, one, other):
            sign, others = 1 if op == "+" else -1, [*_readings_in(other, readings)]
            yield from {a + sign * b for a in _readings_in(one, readings) for b in others}
        case _:
            yield 0
