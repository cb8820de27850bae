"""A `Spec`, as the checker takes it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..machine.structure import needs_no_run, structure_of
from ..machine.subject import Imports, MachineSubject, name_of
from ..model import Prover, Subject
from ..result import Basis, Result
from ..rules import Property, distinct
from .declaration import Spec
from .harness import Harness
from .model import WithData
from .proofs import SpecProver
from .spelling import check_spelling

FAIRNESS = (
    "for `eventually`: a trigger that stays possible is fired sooner or later, with any of its"
    " arguments, even those that it refuses"
)


class SpecSubject(MachineSubject):
    def __init__(self, spec: Spec, name: str, imports: Imports) -> None:
        super().__init__(spec, name or name_of(spec.factory), imports)

    def _set_up(self, source: Spec) -> None:
        self._spec, self._model = source, WithData(harness := Harness(source, self.name))
        check_spelling(harness)
        self.models = [self._model]
        structure = structure_of(harness.outline, can_crash=True)
        self.properties = distinct((*structure, *source.properties))
        self.assumptions = [
            "every run starts as the factory's model does, and only its triggers change it, one at"
            " a time",
            "a trigger is given no arguments but those listed",
        ]
        if skipped := ", ".join(sorted(source.skip)):
            self.assumptions.append(f"what is skipped returns or raises, and no more: {skipped}")
        if any(rule.kind == "eventually" for rule in source.rules):
            self.assumptions.append(FAIRNESS)

    @property
    def settings(self) -> dict[str, str]:
        given = {f"arguments of {name}": repr(each) for name, each in self._spec.arguments.items()}
        return given | {"skip": ", ".join(sorted(self._spec.skip)) or "none"}

    @contextmanager
    def checking(self) -> Iterator[None]:
        """Callbacks run thousands of times, and what they print would spoil `--json`."""
        with (
            super().checking(),
            Path(os.devnull).open("w", encoding="utf-8") as nowhere,
            redirect_stdout(nowhere),
        ):
            yield

    def prover(self, graphs: Sequence[Any], deadline: float, fail_fast: bool) -> Prover:
        return SpecProver(self._model, graphs[0], deadline)

    def extent(self, subject: Property, is_proved: bool, states: int) -> tuple[Basis, str]:
        rule = subject.rules[0]
        if needs_no_run(rule) or rule.name == "no_transition_is_shadowed":
            return "structure", "holds"
        if rule.name == "every_state_is_reachable":
            return "all_states", "holds: a run enters each"
        return Subject.extent(self, subject, is_proved, states)

    def annotate(self, result: Result[Any], graphs: Sequence[Any]) -> Result[Any]:
        if not self._model.doubt(None):
            check_spelling(self._model.harness, graphs[0].states)
        result = super().annotate(result, graphs)
        return replace(result, warnings=(*result.warnings, *self._stuck(graphs[0])))

    def _stuck(self, graph: Any) -> Iterator[str]:
        """Without final states, nothing says whether the machine is meant to stop there."""
        outline, model = self.outline, self._model
        if model.doubt(None) or any(node.final for node in outline.states.values()):
            return
        left = {row.origin for row in outline.rows if not row.automatic}
        stops = (graph.states[node] for node, edges in enumerate(graph.edges) if not edges)
        for state in (s for s in stops if left.intersection(model.configuration(s))):
            yield (
                f"No trigger is possible in {model.described(state)}, though that state has"
                " transitions. Mark the endings `final=True`, and any other dead end fails."
            )
            return
