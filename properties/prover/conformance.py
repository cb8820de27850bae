"""Holds the relations against the steps that the explorer really took.

A symbol cannot intercept `is` or `isinstance`. Either would make a relation describe some other
machine, and a proof of it worthless.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ...model import DesignError
from ..explorer.abstraction import Unread
from ..explorer.turns import Sample
from ..language import CallChange
from .records import variables_of
from .relation import Path, Place, Relation, fired_by
from .terms import evaluator

Values = dict[str, Any]
Taken = tuple[tuple[str, ...], Place, Values]  # the transitions, and the state that they leave


def verify(relation: Relation, samples: Iterable[Sample]) -> int:
    """Return how many steps agree with the turn's relation, or raise on the first that does not."""
    predictor = _Predictor(relation)
    of_calls = {row.name for row in relation.design.call.transitions}
    count = 0
    source, before, policy = None, {}, {}
    for sample in samples:
        if sample.refused_by_call:
            continue
        if sample.source is not source:
            source = sample.source
            before = _named("turn", source.turn) | _named("seen", source.seen)
            policy = _named("policy", source.policy)
        observed = []
        if change := sample.change:
            fired = tuple(name for name in fired_by(change.effects) if name not in of_calls)
            after = _named("turn", change.after) | _named("seen", sample.seen_after)
            observed.append((fired, (change.after.state, change.after.incident), after))
        inputs = policy | _named("event", sample.event) | {"now_ms": sample.now_ms}
        place = (sample.source.turn.state, sample.source.turn.incident)
        predictor.expect(observed, place, sample.event.name, before, inputs)
        count += 1
    return count


def verify_calls(relation: Relation, changes: Iterable[CallChange]) -> None:
    predictor = _Predictor(relation)
    for c in changes:
        before = _named("call", c.before) | _named("seen", c.seen)
        after = _named("call", c.after) | _named("seen", c.seen_after)
        observed = [(fired_by(c.effects), ("call", c.after.state), after)]
        inputs = {"event.name": c.event, "position": c.position, "result": c.result}
        predictor.expect(observed, ("call", c.before.state), c.event, before, inputs)


class _Predictor:
    def __init__(self, relation: Relation) -> None:
        self._design = relation.design
        self._paths: dict[tuple[Place, str], list[Path]] = defaultdict(list)
        for path in relation.paths:
            self._paths[path.source, path.event].append(path)
        groups = self._paths.items()
        self._conditions = {key: evaluator(*(p.condition for p in group)) for key, group in groups}
        self._updates = {id(path): evaluator(*path.updates.values()) for path in relation.paths}

    def expect(
        self, observed: list[Taken], place: Place, event: str, before: Values, inputs: Values
    ) -> None:
        key, values, predicted = (place, event), before | inputs, []
        held = self._conditions[key](values) if key in self._conditions else ()
        for path in (path for path, holds in zip(self._paths[key], held, strict=True) if holds):
            changes = zip(path.updates, self._updates[id(path)](values), strict=True)
            predicted.append((path.fired, path.target, before | {v[1]: new for v, new in changes}))
        if predicted != observed:
            raise self._disagreement(f"{event} in {'/'.join(place)}", observed, predicted)

    def _disagreement(self, where: str, observed: list[Taken], predicted: list[Taken]) -> Exception:
        real, modelled = (
            {n for fired, *_ in each for n in fired} for each in (observed, predicted)
        )
        rows = [self._design.transition(name) for name in sorted(real ^ modelled or real)]
        suspects = [f for r in rows for f in (r.do if real == modelled else (*r.when, *r.unless))]
        return DesignError(
            f"z3 and Python disagree on {where}, at {', '.join(row.name for row in rows)}."
            f" Look in {', '.join(f.__name__ for f in suspects) or 'the refusals ahead of it'}"
            " for `is`, `isinstance`, or a look at `calls`."
        )


def _named(prefix: str, record: Any) -> Values:
    # No rule read an untracked value on this step, so any value will do in its place.
    values = {
        var[1]: 0 if type(value := getattr(record, name)) is Unread else value
        for name, var in variables_of(prefix, type(record)).items()
    }
    return values | {"event.name": record.name} if prefix == "event" else values
