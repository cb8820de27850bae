"""The relations that are exported, with the safeguards that `check` puts on them."""

from collections.abc import Sequence
from math import inf

from ...model import Design, DesignError
from ...properties.checking import MAX_STATES, collector_paused, rules_of
from ...properties.explorer.bounds import Bounds
from ...properties.explorer.graph import Exploration, Explorer, Limits
from ...properties.prover.conformance import verify, verify_calls
from ...properties.prover.proofs import Prover
from ...properties.vetting import vet


@collector_paused()
def faithful(design: Design, searches: Sequence[Bounds]) -> tuple[Prover, list[Exploration]]:
    """The prover, once its relations agree with every step of these searches."""
    vet(design)
    rules = rules_of(design)
    prover, explorer = Prover(design, rules, inf), Explorer(design, rules, Limits(MAX_STATES))
    runs = [explorer.explore(bounds) for bounds in searches]
    for run in runs:
        if run.stopped_by:
            raise DesignError(f"exploring {design.name} was stopped by {run.stopped_by}")
        verify(prover.relation, run.turns.samples)
        verify_calls(prover.call_relation, run.turns.call_changes.values())
    return prover, runs
