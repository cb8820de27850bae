"""Holds the relation against the steps that the explorer really took.

A symbol cannot intercept `is` or `isinstance`, nor notice a guard that consults the outside
world. Either would make the relation describe some other machine, and a proof of it worthless.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import fields
from functools import cache
from typing import Any

from ...model import DesignError, Fired
from ..explorer.abstraction import Unread
from ..explorer.turns import Sample
from .relation import Path, Relation
from .terms import evaluator


def verify(relation: Relation, samples: Iterable[Sample]) -> int:
    """Return how many steps agree with the relation, or raise on the first that does not."""
    paths: dict[tuple[str, str, str], list[Path]] = defaultdict(list)
    for path in relation.paths:
        paths[*path.source, path.event].append(path)
    conditions = {key: evaluator(*(p.condition for p in group)) for key, group in paths.items()}
    updates = {id(path): evaluator(*path.updates.values()) for path in relation.paths}

    count = 0
    source, before, policy = None, {}, {}
    for count, sample in enumerate(samples, 1):  # noqa: B007
        if sample.source is not source:
            source = sample.source
            before = _named("turn", source.turn) | _named("seen", source.seen)
            policy = _named("policy", source.policy)
        values = before | policy | _named("event", sample.event) | {"now_ms": sample.now_ms}
        key = (sample.source.turn.state, sample.source.turn.incident, sample.event.name)
        held = conditions[key](values) if key in conditions else ()
        taken = [path for path, holds in zip(paths[key], held, strict=True) if holds]

        predicted = []
        for path in taken:
            changes = zip(path.updates, updates[id(path)](values), strict=True)
            after = before | {var[1]: value for var, value in changes}
            after["turn.state"], after["turn.incident"] = path.target
            predicted.append((path.fired, after))
        if predicted != _observed(sample):
            raise _disagreement(relation, sample, taken)
    return count


def _observed(sample: Sample) -> list[tuple[tuple[str, ...], dict[str, Any]]]:
    if (change := sample.change) is None:
        return []
    fired = tuple(effect.transition for effect in change.effects if isinstance(effect, Fired))
    return [(fired, _named("turn", change.after) | _named("seen", sample.seen_after))]


def _disagreement(relation: Relation, sample: Sample, taken: list[Path]) -> DesignError:
    real = {name for fired, _ in _observed(sample) for name in fired}
    modelled = {name for path in taken for name in path.fired}
    rows = [relation.design.transition(name) for name in sorted(real ^ modelled or real)]
    suspects = [f for r in rows for f in (r.do if real == modelled else (*r.when, *r.unless))]
    return DesignError(
        f"z3 and Python disagree on {sample.event.name} in state {sample.source.turn.state},"
        f" at {', '.join(row.name for row in rows)}."
        f" Look in {', '.join(f.__name__ for f in suspects) or 'the refusals ahead of it'}"
        " for `is`, `isinstance`, a clock, randomness or a variable that changes."
    )


def _named(prefix: str, record: Any) -> dict[str, Any]:
    # No rule read an untracked value on this step, so any value will do in its place.
    return {
        key: 0 if type(value := getattr(record, name)) is Unread else value
        for key, name in _keys(prefix, type(record))
    }


@cache
def _keys(prefix: str, cls: Any) -> list[tuple[str, str]]:
    return [(f"{prefix}.{field.name}", field.name) for field in fields(cls)]
