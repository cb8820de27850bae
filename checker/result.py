"""What a check found, of a design or of any machine."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import fill, indent
from typing import Any, Generic, Literal, TypeVar

from .counterexample import Counterexample
from .rules import Property

C = TypeVar("C", bound=Counterexample, covariant=True)
Basis = Literal["proof", "all_states", "progress", "structure", "bounds"]
"""z3's proof, a search of every state, either of those given that work goes on, a plain machine
with none of its code run, or a search of small cases for at least a part."""


@dataclass(frozen=True)
class Verdict(Generic[C]):
    subject: Property
    exhaustive: Literal["holds", "violated", "unknown"]
    z3: Literal["proved", "refuted", "unknown"] | None
    counterexamples: tuple[C, ...]
    why_open: str = ""
    """If there is no verdict."""
    reach: str = "holds"
    """The summary if it holds."""
    basis: Basis = "bounds"
    """What it rests on if it holds."""

    @property
    def name(self) -> str:
        return self.subject.name

    @property
    def outcome(self) -> Literal["holds", "violated", "unknown"]:
        if self.exhaustive == "violated" or self.z3 == "refuted":
            return "violated"
        return "unknown" if "unknown" in (self.exhaustive, self.z3) else "holds"

    @property
    def summary(self) -> str:
        """Says in one line how far the verdict reaches."""
        if self.outcome == "violated":
            ways = "; ".join(c.way for c in self.counterexamples if c.way)
            beyond = "" if self.exhaustive == "violated" else " (found by z3 alone)"
            return (f"VIOLATED through {ways}" if ways else "VIOLATED") + beyond
        if self.outcome == "unknown":
            return f"no verdict: {self.why_open or 'z3 gave up'}"
        return self.reach

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "statement": self.subject.statement,
            "exhaustive": self.exhaustive,
            "z3": self.z3,
            "summary": self.summary,
            "counterexamples": [c.to_dict() for c in self.counterexamples],
        }


@dataclass(frozen=True)
class SearchSummary:
    bounds: str
    states: int
    edges: int
    stopped_by: str

    def __str__(self) -> str:
        stopped = f", stopped by {self.stopped_by}" if self.stopped_by else ""
        return f"{self.bounds}: {self.states:,} states, {self.edges:,} edges{stopped}"


@dataclass(frozen=True)
class Result(Generic[C]):
    design: str
    states: int
    """Of the graph that `explore` returns."""
    edges: int
    searches: tuple[SearchSummary, ...]
    properties: tuple[Verdict[C], ...]
    unhandled: tuple[C, ...] = ()
    """Runs that end in an event which the design had to take and did not."""
    unreached: tuple[str, ...] = ()
    """States, transitions and reasons that no run reaches."""
    must_reach_all: bool = False
    beyond_search: tuple[str, ...] = ()
    """Those that no search reached and z3 could not rule out. Its proofs cover them."""
    handled: Verdict[C] | None = None
    """On "every event that must be handled is taken by a transition"."""
    searched: str = "Searched"
    """The heading over `searches`."""
    assuming: str = "Assumed"
    """The heading over `assumptions`."""
    assumptions: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    """They fail nothing."""
    notes: tuple[str, ...] = ()
    """What was left out of the check."""

    def __getitem__(self, name: str) -> Verdict[C]:
        return {verdict.name: verdict for verdict in self.properties}[name]

    @property
    def verdicts(self) -> tuple[Verdict[C], ...]:
        return (*self.properties, self.handled) if self.handled else self.properties

    @property
    def outcome(self) -> Literal["holds", "violated", "unknown"]:
        outcomes = {verdict.outcome for verdict in self.verdicts}
        if "violated" in outcomes or self.unhandled or (self.unreached and self.must_reach_all):
            return "violated"
        return "unknown" if "unknown" in outcomes else "holds"

    @property
    def headline(self) -> str:
        total = len(self.properties)
        if self.outcome == "holds":
            return f"{self.design}: all {total} properties hold."
        if self.outcome == "unknown":
            if any(search.stopped_by for search in self.searches):
                return f"{self.design}: no verdict. Raise --timeout-ms or --max-states."
            open_ = ", ".join(v.name for v in self.verdicts if v.outcome == "unknown")
            return f"{self.design}: no verdict on {open_}."
        if broken := sum(verdict.outcome == "violated" for verdict in self.properties):
            return f"{self.design}: {broken} of {total} properties violated."
        fault = "an event goes unhandled" if self.unhandled else "parts of it are never reached"
        return f"{self.design}: {fault}."

    @property
    def findings(self) -> str:
        """Formats each counterexample once, under the first property that it breaks."""
        sections: list[str] = []
        told: dict[tuple[str, ...], str] = {}
        for verdict in (v for v in self.properties if v.outcome == "violated"):
            stories = []
            for story in verdict.counterexamples:
                first = told.setdefault(tuple(story.steps), verdict.name)
                again = (
                    f"{story.title}: the same run as for {first}.\n  This breaks: {story.breaks}"
                )
                stories.append(again if first != verdict.name and story.way else str(story))
            told_here = "\n\n".join(stories)
            sections.append(f"{verdict.name}\n\n{indent(told_here, '  ')}")
        sections += [f"Unhandled event\n\n{indent(str(story), '  ')}" for story in self.unhandled]
        if self.unreached:
            sections.append(fill(f"Warning, never reached: {', '.join(self.unreached)}.", 100))
        if self.beyond_search:
            parts = ", ".join(self.beyond_search)
            sections.append(fill(f"Beyond the search's bounds, so left to z3: {parts}.", 100))
        if self.warnings:
            sections.append("\n".join(f"Warning: {warning}" for warning in self.warnings))
        return "\n\n".join(sections)

    def __str__(self) -> str:
        width = max(len(verdict.name) for verdict in self.verdicts)
        first_with = {verdict.summary: verdict.name for verdict in reversed(self.verdicts)}

        def summary(verdict: Verdict[C]) -> str:
            is_again = verdict.outcome == "unknown" and first_with[verdict.summary] != verdict.name
            return (
                f"no verdict, as for {first_with[verdict.summary]}" if is_again else verdict.summary
            )

        sections = [
            self.findings,
            listed(self.searched, self.searches),
            listed(self.assuming, self.assumptions),
            "\n".join(self.notes),
            "\n".join(f"{v.name:{width}}  {summary(v)}" for v in self.verdicts),
            self.headline,
        ]
        return "\n\n".join(filter(None, sections))

    def to_dict(self) -> dict[str, Any]:
        return {
            "design": self.design,
            "outcome": self.outcome,
            "states": self.states,
            "edges": self.edges,
            "properties": [verdict.to_dict() for verdict in self.properties],
            "unhandled": [story.to_dict() for story in self.unhandled],
            "handled": self.handled and self.handled.to_dict(),
            "unreached": list(self.unreached),
            "beyond_search": list(self.beyond_search),
            "searches": [vars(search) for search in self.searches],
            "assumptions": list(self.assumptions),
            "warnings": list(self.warnings),
            "notes": list(self.notes),
        }


def listed(heading: str, lines: Sequence[object]) -> str:
    return "\n".join([f"{heading}:", *(f"  {line}" for line in lines)]) if lines else ""
