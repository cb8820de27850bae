"""Shows that no wait grows with the calendar, or is scaled up to years.

A policy's durations may be years, so z3 can hold no wait against a fixed limit. What is wrong under
every policy is a sum of two clock readings, which lies decades ahead. Beyond that, each timer is
worked out with the default policy and ordinary values, whichever guards lead to it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from ...checker.model import PROVED, Proof
from ...checker.smt.system import Path
from ...checker.smt.terms import Term, comparisons, variable
from ...model import Policy
from ...model.policy import LARGEST_VALUE, LONGEST_BACKOFF_MS
from .relation import NOW, Relation

TIMER = variable("turn.due_at_ms", int)


def prove_timers(relation: Relation) -> Proof:
    readings: dict[Term, float] = defaultdict(float)
    readings |= {var: 1 for var in (NOW, *relation.state) if var[1].endswith(("_at_ms", "now_ms"))}
    updates = {update for path in relation.paths for update in path.updates.items()}
    updates = [(var, new) for var, new in updates if var[2] == "int" and var[1].startswith("turn.")]
    for _ in range(len(dict(updates)) + 1):  # a reading may pass through each field in turn
        # Looking at each stage names the row that makes the sum, and not one that later reads it.
        if path := next((path for path in relation.paths if _adds_up(path, readings)), None):
            return Proof("unknown", why=f"{' or '.join(path.fired)} adds up two clock readings")
        before = dict(readings)
        for var, new in updates:
            readings[var] = max(readings[var], *_readings_in(new, defaultdict(float, before)))
        if readings == before:
            break
    policy = relation.design.policy_type()
    for path in (path for path in relation.paths if TIMER in path.updates):
        waits_ms = _values(path.updates[TIMER], partial(_ordinary, policy, readings))
        if max(waits_ms) > LARGEST_VALUE:
            why = f"{' or '.join(path.fired)} may set a timer more than ten years ahead"
            return Proof("unknown", why=why)
    return PROVED


def _adds_up(path: Path, readings: Mapping[Term, float]) -> bool:
    sides = [side for comparison in comparisons(path.condition) for side in comparison[1:]]
    terms = [path.updates[TIMER]] if TIMER in path.updates else []
    return any(max(_readings_in(term, readings)) > 1 for term in (*terms, *sides))


def _readings_in(term: Term, readings: Mapping[Term, float]) -> Iterator[float]:
    """Yields the coefficients of the clock in a term."""
    return _values(term, lambda t: readings[t] if t[0] == "var" else t[1] > LARGEST_VALUE)


def _ordinary(policy: Policy, readings: Mapping[Term, float], term: Term) -> float:
    """Returns a constant's or a variable's value, at a time when the clock reads 0."""
    if term[0] == "int":
        return term[1]
    owner, _, name = term[1].rpartition(".")
    if owner == "policy":
        return getattr(policy, name)
    if readings[term]:
        return 0
    return LONGEST_BACKOFF_MS if name.endswith("_ms") else policy.max_recoveries


def _values(term: Term, value_of: Callable[[Term], float]) -> Iterator[float]:
    """Yields a term's value for each way that its choices go."""
    match term:
        case ("var" | "int", *_):
            yield value_of(term)
        case ("if", _, *sides):
            yield from {each for side in sides for each in _values(side, value_of)}
        case ("*" | "//" as op, number, ("int", factor)):
            scale = factor if op == "*" else 1 / factor
            yield from (each * scale for each in _values(number, value_of))
        case ("+" | "-" as op, one, other):
            sign, others = 1 if op == "+" else -1, [*_values(other, value_of)]
            yield from {a + sign * b for a in _values(one, value_of) for b in others}
        case _:
            yield 0
