"""The relation that is exported, with the safeguards that `check` puts on it."""

from ...model import Design, DesignError
from ...properties.checking import MAX_STATES, collector_paused, rules_of
from ...properties.explorer.graph import Bounds, Exploration, Explorer, Limits, small_policy
from ...properties.prover.conformance import verify
from ...properties.prover.relation import Relation, extract
from ...properties.purity import verify_pure


@collector_paused()
def faithful_relation(design: Design) -> tuple[Relation, Exploration]:
    """The relation, and the one-turn search whose every step it agrees with."""
    verify_pure(design)
    rules = rules_of(design)
    relation = extract(design, [rule for rule in rules if rule.provable])
    run = Explorer(design, rules, Limits(MAX_STATES)).explore(Bounds(1, small_policy(design)))
    if run.stopped_by:
        raise DesignError(f"exploring {design.name} was stopped by {run.stopped_by}")
    verify(relation, run.turns.samples)
    return relation, run
