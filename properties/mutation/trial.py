"""Finds a property that a mutant breaks, at a fraction of the cost of a whole check."""

import time
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ...model import Design, DesignError
from ...model.events import CALL_EVENTS, TOOL_EVENTS
from ..checking import MAX_STATES, TIMEOUT_MS, collector_paused, properties_of, rules_of
from ..explorer.bounds import Bounds, searches
from ..explorer.compiled import Compiled
from ..explorer.graph import Exploration, Explorer, Limits
from ..explorer.violations import unhandled, violations
from ..language import HANDLED
from ..prover.extraction import Extraction
from ..prover.proofs import Prover
from .mutants import Mutant


class Finding(NamedTuple):
    outcome: Literal["violated", "unhandled", "raised", "survived", "unknown"]
    by: str = ""
    """The property that it breaks, the exception, or what kept the engines from a verdict."""


class Judge:
    """Tries mutants of a design whose own check holds."""

    def __init__(self, design: Design) -> None:
        self.design, self._rules = design, rules_of(design)
        self._names = {rule: p.name for p in properties_of(design) for rule in p.rules}
        self._original = Extraction(design, self._rules)

    @collector_paused()
    def trial(self, mutant: Mutant) -> Finding:
        doubt = None
        try:
            for finding in self._findings(mutant, time.monotonic() + TIMEOUT_MS / 1000):
                if finding.outcome != "unknown":
                    return finding
                doubt = doubt or finding
        except DesignError as error:
            if cause := error.__cause__:
                return Finding("raised", f"{type(cause).__name__}: {cause}")
            return Finding("unknown", str(error))
        return doubt or Finding("survived")

    def _findings(self, mutant: Mutant, deadline: float) -> Iterator[Finding]:
        design = mutant.of(self.design)
        extraction = Extraction(design, self._rules, like=self._original)
        limits = Limits(MAX_STATES, deadline, MAX_STATES // 10)
        compiled = Compiled(extraction)
        explorer = Explorer(design, self._rules, limits, compiled=compiled)
        for bounds in _likeliest_first(mutant, searches(design)):
            run = explorer.explore(bounds, stop_at_first=True)
            yield from self._in(run)
            if run.stopped_by == "a violation":  # an unhandled event, or one not borne out
                yield from self._in(run := explorer.explore(bounds))
            if any(unhandled(run)):
                yield Finding("unhandled")
        for rule, proof in (
            Prover(extraction, deadline, True).decide([*self._rules, HANDLED]).items()
        ):
            if proof.status == "refuted":
                yield (
                    Finding("violated", self._names[rule])
                    if rule in self._names
                    else Finding("unhandled")
                )
            elif proof.status == "unknown":
                yield Finding("unknown", f"{self._names.get(rule, rule.name)}: {proof.why}")

    def _in(self, run: Exploration) -> Iterator[Finding]:
        # An unhandled event repeats for ever, so liveness would take the credit for each one.
        rules = (r for r in self._rules if r.kind != "eventually" or not run.unhandled)
        for rule in sorted(rules, key=lambda rule: rule.kind == "eventually"):
            stories, name = list(violations(run, rule)), self._names[rule]
            if any(stories):
                yield Finding("violated", name)
            elif stories and (
                rule.kind in ("batch", "conversation") or rule in self._original.seeing_calls
            ):
                yield Finding("unknown", f"{name} in doubt")  # z3 has the last word on the others
        if run.stopped_by not in ("", "a violation"):
            yield Finding("unknown", f"the search was stopped by {run.stopped_by}")


def _likeliest_first(mutant: Mutant, bounds: list[Bounds]) -> list[Bounds]:
    about_tools = {*mutant.row.on} <= {*CALL_EVENTS, *TOOL_EVENTS}
    return sorted(bounds, key=lambda each: (each.messages, bool(each.batches) != about_tools))
