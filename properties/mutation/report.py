"""The report on a design's mutants."""

from collections import Counter
from dataclasses import dataclass
from textwrap import fill
from typing import Any, Literal

from ...model import DEFAULT, Design
from ..spec.harmless import HARMLESS
from .mutants import mutants
from .trial import MutantResult


@dataclass(frozen=True)
class Mutation:
    design: Design
    findings: dict[str, MutantResult]
    """By edit, for the mutants that were tried."""

    def edits(self, *outcomes: str) -> list[str]:
        return [edit for edit, finding in self.findings.items() if finding.outcome in outcomes]

    @property
    def survivors(self) -> dict[str, str | None]:
        """Maps each surviving mutant to the reason for accepting it, or to None."""
        reasons = _inherited(self.design) | _own(self.design)
        accepted = {edit: reasons.get(edit) for edit in self.edits("survived")}
        return {edit: accepted.get(edit) for edit in self.edits("survived", "unknown")}

    @property
    def unexplained(self) -> list[str]:
        survivors = self.survivors
        return [edit for edit in self.edits("survived") if survivors[edit] is None]

    @property
    def stale_reasons(self) -> list[str]:
        """Lists edits that are accepted, but are caught or do not exist."""
        untried = {mutant.edit for mutant in mutants(self.design)} - self.findings.keys()
        possible = untried | self.survivors.keys()
        return [edit for edit in _own(self.design) if edit not in possible]

    @property
    def outcome(self) -> Literal["holds", "violated", "unknown"]:
        if self.unexplained or self.stale_reasons:
            return "violated"
        return "unknown" if self.edits("unknown") else "holds"

    def to_dict(self) -> dict[str, Any]:
        caught = self.edits("violated", "unhandled", "raised")
        return {
            "design": self.design.name,
            "mutants": len(self.findings),
            "survivors": [
                {"edit": edit, "accepted_because": why} for edit, why in self.survivors.items()
            ],
            "no_verdict": [
                {"edit": edit, "why": self.findings[edit].by} for edit in self.edits("unknown")
            ],
            "stale_reasons": self.stale_reasons,
            "caught": [{"edit": edit, **self.findings[edit]._asdict()} for edit in caught],
        }

    def __str__(self) -> str:
        by = {edit: finding.by for edit, finding in self.findings.items()}
        catches = Counter(by[edit] for edit in self.edits("violated")).most_common()
        sections = {
            "Caught, by the first property that fails": [f"{n:4}  {name}" for name, n in catches],
            "Caught by no property, only by leaving an event unhandled": self.edits("unhandled"),
            "Caught by no property, only by raising": [
                _entry(edit, by[edit]) for edit in self.edits("raised")
            ],
            "Survived, and accepted": [_entry(e, why) for e, why in self.survivors.items() if why],
            "No verdict, so not caught": [_entry(edit, by[edit]) for edit in self.edits("unknown")],
            "Accepted, but no such survivor exists; remove the reason": self.stale_reasons,
            "Survived; add a property that catches it, or design.accept(EDIT, because=...)": (
                self.unexplained
            ),
        }
        lists = ("\n  ".join([f"{title}:", *lines]) for title, lines in sections.items() if lines)
        return "\n\n".join([*lists, self._headline])

    @property
    def _headline(self) -> str:
        count = Counter(finding.outcome for finding in self.findings.values())
        parts = {
            "break a property": count["violated"],
            "only leave an event unhandled": count["unhandled"],
            "only raise": count["raised"],
            "have no verdict": count["unknown"],
        }
        told = "".join(f"{number} {what}, " for what, number in parts.items() if number)
        return (
            f"{self.design.name}: of {len(self.findings)} mutants, {told}"
            f"{count['survived']} survive ({len(self.unexplained)} unexplained)."
        )


def _own(design: Design) -> dict[str, str]:
    return HARMLESS if design == DEFAULT else dict(design.harmless)


def _inherited(design: Design) -> dict[str, str]:
    """Returns the default design's reasons for accepting mutants, for unchanged rows."""
    return {
        mutant.edit: f"As in the default design: {HARMLESS[mutant.edit]}"
        for mutant in mutants(design)
        if mutant.edit in HARMLESS and mutant.row in DEFAULT.transitions
    }


def _entry(edit: str, text: str) -> str:
    return f"{edit}\n{fill(text, 100, initial_indent=' ' * 6, subsequent_indent=' ' * 6)}"
