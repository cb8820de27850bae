"""The relation under one policy, for questions about what its values allow."""

import time
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import networkx as nx

from ...checker.smt import horn
from ...checker.smt.lemmas import Lemmas
from ...checker.smt.solving import OutOfTime, Solver
from ...checker.smt.system import Path
from ...checker.smt.terms import TRUE, conjoin, constant, primed, substitution, variable
from ...model import Policy
from ...model.events import TOOL_EVENTS
from ..language import Change
from ..prover.lemmas import find_lemmas
from ..prover.records import values_of
from ..prover.relation import EVENT, NOW, Relation

CALLS = variable("seen.calls_after_faults", int)


class CallBound:
    def __init__(self, relation: Relation, policy: Policy, tools: bool, deadline: float) -> None:
        pinned = substitution(values_of("policy", policy))
        paths = [
            replace(
                path,
                condition=pinned(path.condition),
                updates={var: pinned(term) for var, term in path.updates.items()},
            )
            for path in relation.paths
            if tools or path.event not in TOOL_EVENTS
        ]
        paths = _leading_to_calls(paths)
        self._relation = replace(relation, paths=paths, limits=[], valid_limits=TRUE)
        self._state = self._relation.relevant([CALLS])
        self._deadline = deadline

    def bounds_calls(self, most: int, patience_s: float = float("inf")) -> bool:
        """Returns whether z3 proves that faults cause at most so many model calls, in any run."""
        bad = dict.fromkeys(self._relation.breaks, ("<", constant(most), CALLS))
        try:
            lemmas = self._lemmas
        except OutOfTime:
            return False
        deadline = min(self._deadline, time.monotonic() + patience_s)
        return horn.reaches(self._relation, bad, lemmas, deadline) is False

    def admits(self, run: Iterable[Change]) -> bool:
        """Returns whether z3 finds each step of a run in the relation, as a check of that."""
        formulas = self._relation.formulas(self._state)
        for c in run:
            now = values_of("turn", c.before) | values_of("seen", c.seen)
            now |= values_of("event", c.event) | {EVENT: constant(c.event.name)}
            then = values_of("turn", c.after) | values_of("seen", c.seen_after)
            values = now | {NOW: constant(c.now_ms)} | {primed(v): then[v] for v in self._state}
            edge = (c.before.state, c.before.incident), (c.after.state, c.after.incident)
            solver = Solver(self._deadline, conjoin(("==", *pair) for pair in values.items()))
            try:
                if edge not in formulas or not solver.allows(formulas[edge]):
                    return False
            except OutOfTime:
                return False
        return True

    @cached_property
    def _lemmas(self) -> Lemmas:
        return find_lemmas(self._relation, self._state, self._deadline)


def _leading_to_calls(paths: list[Path]) -> list[Path]:
    """Keeps the paths after which a model call can come. The other half cannot affect the count."""
    places = nx.DiGraph((path.source, path.target) for path in paths)
    calling = {path.source for path in paths if CALLS in path.updates}
    useful = calling.union(*(nx.ancestors(places, place) for place in calling))
    return [path for path in paths if path.target in useful or CALLS in path.updates]
