"""Adapts a design to the checker."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..checker.model import Subject
from ..checker.result import Basis, Result
from ..checker.rules import Property, Rule, distinct
from ..model import Design, DesignError
from ..vetting import design_errors, function_error
from .explorer.bounds import Bounds, searches
from .explorer.compiled import Compiled
from .explorer.conversation import Conversation
from .explorer.world import assumptions
from .language import HANDLED
from .prover.coverage import parts_of
from .prover.extraction import TurnExtraction
from .prover.proofs import TurnProver
from .spec import PROPERTIES


def properties_of(design: Design) -> tuple[Property, ...]:
    return distinct((*PROPERTIES, *design.properties))


def rules_of(design: Design) -> list[Rule]:
    return [rule for subject in properties_of(design) for rule in subject.rules]


def vet(design: Design) -> None:
    """Refuses a design whose code would get a verdict that means nothing."""
    for fault in design_errors(design):
        raise DesignError(fault)
    for rule in (rule for own in distinct(design.properties) for rule in own.rules):
        for function in filter(None, (rule.holds, rule.given)):
            if fault := function_error(function, "property", design):
                raise DesignError(f"{design.name}: {fault}")


class DesignSubject(Subject[Conversation]):
    is_exact = False
    main = 1  # that of two messages

    def __init__(
        self,
        design: Design,
        bounds: Sequence[Bounds] = (),
        like: TurnExtraction | None = None,
    ) -> None:
        """`like` is of the design that this is a mutant of, which has been vetted in its place."""
        if not like:
            vet(design)
        self.design, self.name, self.parts = design, design.name, parts_of(design)
        self.properties = (*properties_of(design), Property.of(HANDLED))
        rules = [*rules_of(design), HANDLED]
        self.extraction = TurnExtraction(design, rules, like)
        compiled, (smallest, *larger) = Compiled(self.extraction), bounds or searches(design)
        first = Conversation(design, rules, smallest, compiled)
        self.models = [first, *(Conversation(design, rules, b, compiled, first) for b in larger)]

    def prover(self, graphs: Sequence[Any], deadline: float, fail_fast: bool) -> TurnProver:
        return TurnProver(self.extraction, deadline, fail_fast)

    def extent(self, subject: Property, is_proved: bool, states: int) -> tuple[Basis, str]:
        """Words a verdict's basis. z3 sees all of a step's effects only if it has no tool calls."""
        kinds = {rule.kind for rule in subject.rules}
        if not is_proved:
            return "bounds", "holds within the bounds"
        is_wide = kinds & {"batch", "conversation"}
        if is_wide or self.extraction.seeing_calls.intersection(subject.rules):
            part = "in one turn or call" if is_wide else "without tool calls"
            return "bounds", f"proved for all values {part}; the rest holds within the bounds"
        if "eventually" in kinds:
            return "progress", "proved for all values, given what liveness assumes"
        return "proof", "proved for all values"

    def annotate(self, result: Result[Any], graphs: Sequence[Any]) -> Result[Any]:
        *properties, handled = result.properties
        return replace(
            result,
            properties=(*properties,),
            handled=handled,
            unhandled=handled.counterexamples,
            must_reach_all=self.name == "default",
            searched="Bounds, with continue_partial off and on unless it is given",
            assuming="Liveness assumes",
            assumptions=assumptions(self.design.vocabulary),
        )
