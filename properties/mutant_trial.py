"""Finds a property that a mutant breaks, at a fraction of the cost of a whole check."""

import time
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from ..model import Design, DesignError, Refused, step
from .checking import MAX_STATES, TIMEOUT_MS, collector_paused, properties_of, rules_of
from .explorer.abstraction import WasRead
from .explorer.bounds import Bounds, searches
from .explorer.graph import Exploration, Explorer, Limits
from .explorer.turns import Sample
from .explorer.violations import unhandled, violations
from .mutants import Mutant
from .prover.proofs import Prover


class Finding(NamedTuple):
    outcome: Literal["violated", "unhandled", "raised", "survived", "unknown"]
    by: str = ""
    """The property that it breaks, the exception, or what kept the engines from a verdict."""


class Judge:
    """Tries mutants of a design whose own check holds."""

    @collector_paused()
    def __init__(self, design: Design) -> None:
        self.design, self._rules = design, rules_of(design)
        self._names = {rule: p.name for p in properties_of(design) for rule in p.rules}
        explorer = Explorer(design, self._rules, Limits(MAX_STATES))
        # The steps of each search. One that follows another in the same world inherits its steps.
        self._steps = {b: list(explorer.explore(b).turns.samples) for b in searches(design)}

    @collector_paused()
    def trial(self, mutant: Mutant) -> Finding:
        design, deadline = mutant.of(self.design), time.monotonic() + TIMEOUT_MS / 1000
        doubt = None
        for finding in self._findings(mutant, design, deadline):
            if finding.outcome != "unknown":
                return finding
            doubt = doubt or finding
        return doubt or Finding("survived")

    def _findings(self, mutant: Mutant, design: Design, deadline: float) -> Iterator[Finding]:
        explorer = Explorer(design, self._rules, Limits(MAX_STATES, deadline, MAX_STATES // 10))
        for bounds in self._worth_searching(mutant, design):
            try:
                run = explorer.explore(bounds, stop_at_first=True)
                yield from self._in(run)
                if run.stopped_by == "a violation":  # an unhandled event, or one not borne out
                    yield from self._in(run := explorer.explore(bounds))
                if any(unhandled(run)):
                    yield Finding("unhandled")
            except Exception as error:
                yield Finding("raised", f"{type(error).__name__}: {error}")
        try:
            yield from self._proofs(mutant, design, deadline)
        except DesignError as error:
            yield Finding("unknown", str(error))

    def _worth_searching(self, mutant: Mutant, design: Design) -> Iterator[Bounds]:
        """If a mutant takes every step of a search as the design does, it has the same graph."""
        return (
            bounds
            for bounds in sorted(self._steps, key=lambda bounds: bounds.messages)
            if any(_differs(design, sample) for sample in self._heard(mutant, self._steps[bounds]))
        )

    def _heard(self, mutant: Mutant, samples: Sequence[Sample]) -> Iterator[Sample]:
        if mutant.row in self.design.call.transitions:
            return (s for s in samples if s.source.turn.calls or s.event.calls)
        return (s for s in samples if s.event.name in mutant.row.on)

    def _in(self, run: Exploration) -> Iterator[Finding]:
        # An unhandled event repeats for ever, so liveness would take the credit for each one.
        rules = (rule for rule in self._rules if rule.kind != "eventually" or not run.unhandled)
        for rule in sorted(rules, key=lambda rule: rule.kind == "eventually"):
            for story in violations(run, rule):
                name = self._names[rule]
                yield Finding("violated", name) if story else Finding("unknown", f"{name} in doubt")
        if run.stopped_by not in ("", "a violation"):
            yield Finding("unknown", f"the search was stopped by {run.stopped_by}")

    def _proofs(self, mutant: Mutant, design: Design, deadline: float) -> Iterator[Finding]:
        of_a_call = mutant.row in self.design.call.transitions
        # The relations of a turn and of a call do not depend on each other's tables.
        rules = [r for r in self._rules if r.provable and (r.kind == "call") == of_a_call]
        prover = Prover(design, rules, deadline)
        for rule in rules:
            if (proof := prover.prove(rule)) == "refuted":
                yield Finding("violated", self._names[rule])
            elif proof == "unknown":
                yield Finding("unknown", f"z3 gave up on {self._names[rule]}")


def _differs(design: Design, sample: Sample) -> bool:
    before, change = sample.source, sample.change
    expected: Any = change and (change.after, change.effects)
    try:
        return step(before.turn, sample.event, sample.now_ms, before.policy, design) != expected
    except Refused:
        return change is not None
    except (Exception, WasRead):
        return True
