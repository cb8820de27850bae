"""The relations that are exported, with the safeguards that `check` puts on them."""

from collections.abc import Sequence

from ...model import Design, DesignError
from ...properties.checking import MAX_STATES, collector_paused, rules_of
from ...properties.explorer.bounds import Bounds
from ...properties.explorer.compiled import Compiled
from ...properties.explorer.graph import Exploration, Explorer, Limits
from ...properties.lint import vet
from ...properties.prover.extraction import Extraction


@collector_paused()
def faithful(design: Design, searches: Sequence[Bounds]) -> tuple[Extraction, list[Exploration]]:
    """The relations, once these searches have held them against the real machines."""
    vet(design)
    extraction = Extraction(design, rules := rules_of(design))
    compiled = Compiled(extraction)
    explorer = Explorer(design, rules, Limits(MAX_STATES), compiled=compiled)
    runs = [explorer.explore(bounds) for bounds in searches]
    for run in runs:
        if run.stopped_by:
            raise DesignError(f"exploring {design.name} was stopped by {run.stopped_by}")
    return extraction, runs
