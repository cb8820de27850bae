"""Adapts a `Spec` to the checker."""

import gc
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...vetting.values import shown
from ..machine.structure import needs_no_run, structure_of
from ..machine.subject import Imports, MachineSubject, name_of
from ..model import UNFINISHED, Prover, RestartSearch, Subject
from ..result import Basis, Result
from ..rules import Property, distinct
from .declaration import Spec
from .formatting import data_in
from .harness import Harness
from .model import WithData
from .patches import Patches
from .proofs import SpecProver
from .rehearsal import Rehearsal
from .replay import LiveModel
from .typos import check_spelling


class SpecSubject(MachineSubject):
    runs_callbacks = True

    def __init__(self, spec: Spec, name: str, imports: Imports) -> None:
        self._patches = Patches()
        super().__init__(spec, name or name_of(spec.factory), imports)

    def _set_up(self, source: Spec) -> None:
        harness = Harness(source, self.name, self._patches)
        self._spec, self._model = source, WithData(harness)
        if self.name == "<lambda>":
            self.name = type(harness.now.models[0]).__name__
        check_spelling(harness)
        self.models = [self._model]
        structure = structure_of(harness.outline, can_crash=True, machines=harness.outlines)
        self.properties = distinct((*structure, *source.properties))

    @property
    def settings(self) -> dict[str, str]:
        spec = self._spec
        given = {f"arguments of {name}": repr(each) for name, each in spec.arguments.items()}
        given |= {f"outcomes of {name}": shown(each) for name, each in spec.outcomes.items()}
        given |= {"callers": str(self._model.harness.now.callers), "crashes": str(spec.crashes)}
        lists = {"skip": spec.skip, "strongly_fair": spec.strongly_fair}
        return given | {key: ", ".join(sorted(names)) or "none" for key, names in lists.items()}

    @property
    def code(self) -> list[Any]:
        return self._model.harness.analysis.of_steps.functions

    @contextmanager
    def rehearsing(self, name: str) -> Iterator[Rehearsal]:
        rules = {each.name: each.rules for each in self.properties}[name]
        with self.checking():
            if why := self._model.harness.refusal:
                raise AssertionError(f"no verdict: {why}")
            judge = self._model.judge
            while self._model.harness.now.callers > 1 and rules[0] not in judge.is_at_rest_only:
                with suppress(RestartSearch):  # it has learnt of a deadline
                    judge.applies_mid_trigger(rules[0])
            with LiveModel(self._model.harness) as playing:
                yield (rehearsal := Rehearsal(self._model, playing, name, rules))
                rehearsal.finish()

    @contextmanager
    def checking(self) -> Iterator[None]:
        """Applies the stubs and discards what callbacks print, which would spoil `--json`."""
        with (
            super().checking(),
            self._patches,
            Path(os.devnull).open("w", encoding="utf-8") as nowhere,
            redirect_stdout(nowhere),
        ):
            is_paused = not gc.isenabled()
            gc.enable()  # for each exception in a step leaves a cycle, with all its frames
            try:
                yield
            finally:
                if is_paused:
                    gc.disable()

    def prover(self, graphs: Sequence[Any], deadline: float, fail_fast: bool) -> Prover:
        self._model.deadlines.until = deadline
        return SpecProver(self._model, graphs[0], deadline)

    def extent(self, subject: Property, is_proved: bool, states: int) -> tuple[Basis, str]:
        rule = subject.rules[0]
        if needs_no_run(rule) or rule.name == "no_transition_is_shadowed":
            return "structure", "holds"
        if rule.name == "every_state_is_reachable":
            return "all_states", "holds: a run enters each"
        basis, words = Subject.extent(self, subject, is_proved, states)
        if extent := self._model.extent:
            words += f", with {' and '.join(extent)}"
        if self._model.judge.is_at_rest_only.get(rule):
            words += ", of triggers that run alone" if rule.kind == "step" else ", between triggers"
        return basis, words

    def annotate(self, result: Result[Any], graphs: Sequence[Any]) -> Result[Any]:
        if not self._model.doubt(None):
            check_spelling(self._model.harness, has_searched=True)
        result, growing = super().annotate(result, graphs), self._growing(graphs[0])
        verdicts = (
            replace(each, why_open=each.why_open + growing)
            if each.why_open.startswith(UNFINISHED.why)
            else each
            for each in result.properties
        )
        return replace(
            result,
            properties=(*verdicts,),
            assumptions=(*self._assumptions(),),
            warnings=(*result.warnings, *self._stuck(graphs[0])),
        )

    def _assumptions(self) -> Iterator[str]:
        spec, model = self._spec, self._model
        callers = model.harness.now.callers
        yield "every run starts as the factory's model does, and only its triggers change it" + (
            ", one at a time" if callers == 1 else ""
        )
        yield "a trigger is given no arguments but those listed"
        if callers > 1:
            yield (
                f"up to {callers} triggers overlap, and switch only around a callback or a"
                " condition, at a lock, in a sleep or in an outside call"
            )
        if skipped := ", ".join(sorted(spec.skip)):
            yield f"what is skipped returns or raises, and no more: {skipped}"
        if replaced := ", ".join(spec.outcomes):
            yield f"an outside call has one of its listed outcomes, and does no more: {replaced}"
        if spec.crashes:
            yield "the process dies only around a callback or a condition, or in an outside call"
        if model.deadlines.matter:
            yield (
                "time passes only in sleeps, and between triggers to just before, at and just after"
                f" {model.deadlines}"
            )
        if any(rule.kind == "eventually" for rule in spec.rules):
            yield (
                "for `eventually`: a trigger that stays possible is fired sooner or later, with any"
                " of its arguments, even those that it refuses"
            )
            if strong := ", ".join(sorted(spec.strongly_fair)):
                yield f"so is one of these that is possible again and again: {strong}"
            yield from ["there comes a time when no trigger is under way, again and again"] * (
                callers > 1
            )

    def _growing(self, graph: Any) -> str:
        """Describes the collection or text that has had the most values."""
        if not graph.stopped_by:
            return ""
        fields = data_in(self._model.harness, last := graph.states[-1]).items()
        masks = {name: each.mask for name, each in fields if each.number_in(last) is None}
        counts = {name: len(set(map(mask.__and__, graph.states))) for name, mask in masks.items()}
        if counts and counts[name := max(counts, key=counts.__getitem__)] ** 2 > len(graph.states):
            return f"; `{name}` has had {counts[name]:,} values, and may have no bound"
        return ""

    def _stuck(self, graph: Any) -> Iterator[str]:
        """Warns of dead ends. Without final states, nothing says whether they are intended."""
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
