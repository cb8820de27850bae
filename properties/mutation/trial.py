"""Finds a property that a mutant breaks, at a fraction of the cost of a whole check."""

from typing import Literal, NamedTuple

from ...checker.checking import TIMEOUT_MS, Check
from ...model import Design, DesignError
from ...model.events import CALL_EVENTS, TOOL_EVENTS
from ..explorer.bounds import Bounds, searches
from ..subject import DesignSubject
from .mutants import Mutant


class MutantResult(NamedTuple):
    outcome: Literal["violated", "unhandled", "raised", "survived", "unknown"]
    by: str = ""
    """The property that it breaks, the exception, or what kept the engines from a verdict."""


class MutantChecker:
    """Tries mutants of a design whose own check holds."""

    def __init__(self, design: Design) -> None:
        self.design, self._original = design, DesignSubject(design).extraction

    def trial(self, mutant: Mutant) -> MutantResult:
        try:
            design = mutant.of(self.design)
            subject = DesignSubject(
                design, _likeliest_first(mutant, searches(design)), self._original
            )
            # Each core has a mutant of its own.
            result = Check(subject, timeout_ms=TIMEOUT_MS, fail_fast=True, keep_graphs=True).result
        except DesignError as error:
            if cause := error.__cause__:
                return MutantResult("raised", f"{type(cause).__name__}: {cause}")
            return MutantResult("unknown", str(error))
        # An unhandled event repeats for ever, so liveness would take the credit for each one.
        for verdict in (each for each in result.properties if each.outcome == "violated"):
            if not result.unhandled or verdict.subject.rules[0].kind != "eventually":
                return MutantResult("violated", verdict.name)
        if result.unhandled:
            return MutantResult("unhandled")
        doubts = (f"{v.name}: {v.why_open}" for v in result.verdicts if v.outcome == "unknown")
        return (
            MutantResult("unknown", why) if (why := next(doubts, "")) else MutantResult("survived")
        )


def _likeliest_first(mutant: Mutant, bounds: list[Bounds]) -> list[Bounds]:
    about_tools = {*mutant.row.on} <= {*CALL_EVENTS, *TOOL_EVENTS}
    return sorted(bounds, key=lambda each: (each.messages, bool(each.batches) != about_tools))
