"""Which parts of a design no search has reached, and whether any run can."""

from collections.abc import Iterator, Sequence

from ..model import Design
from .engine.lemmas import Lemmas
from .engine.solving import OutOfTime
from .engine.system import Path
from .explorer.graph import Exploration
from .prover.lemmas import find_lemmas
from .prover.proofs import Prover
from .prover.relation import Relation

Part = tuple[str, str]  # such as ("transition", "start")


def coverage(
    design: Design, runs: Sequence[Exploration], prover: Prover
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Those that z3 shows no run to reach, and the others."""
    if any(run.stopped_by for run in runs):
        return (), ()
    reached = set().union(*(run.turns.steps.reached for run in runs))
    missed = [part for part in _parts(design) if part not in reached]
    try:
        possible = _possible(prover, set(missed)) if missed else set()
    except OutOfTime:
        possible = set(missed)
    return (
        tuple(" ".join(part) for part in missed if part not in possible),
        tuple(" ".join(part) for part in missed if part in possible),
    )


def _parts(design: Design) -> Iterator[Part]:
    for table in design.tables:
        yield from ((f"{table.name} state", name) for name in table.states)
    yield from (("transition", row.name) for row in design.transitions)
    yield from (("reason", name) for name in sorted({r.reason for r in design.transitions} - {""}))


def _possible(prover: Prover, parts: set[Part]) -> set[Part]:
    possible = _allowed(prover.relation, prover.lemmas, parts)
    paths = (path for path in prover.relation.paths if path.event == "call_tools")
    if any(prover.lemmas.allow(path.source, path.condition) for path in paths):
        calls = prover.call_relation
        possible |= _allowed(calls, find_lemmas(calls, calls.state, prover.deadline), parts)
    return possible


def _allowed(relation: Relation, lemmas: Lemmas, parts: set[Part]) -> set[Part]:
    possible: set[Part] = set()
    for way in (*relation.paths, *relation.refusals):
        shown = (
            _shown_by(way, relation.design) if isinstance(way, Path) else {("transition", way.by)}
        )
        if (new := (parts - possible) & shown) and lemmas.allow(way.source, way.condition):
            possible |= new
    return possible


def _shown_by(path: Path, design: Design) -> set[Part]:
    first, second = path.target
    states = (
        {("call state", second)}
        if first == "call"
        else {("turn state", first), ("incident state", second)}
    )
    reasons = {("reason", design.transition(name).reason) for name in path.fired}
    return states | reasons | {("transition", name) for name in path.fired}
