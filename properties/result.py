"""What a check found."""

from dataclasses import dataclass
from textwrap import fill, indent
from typing import Any, Literal

from .counterexample import Counterexample
from .explorer.world import ASSUMPTIONS
from .language import Property


@dataclass(frozen=True)
class Verdict:
    subject: Property
    exhaustive: Literal["holds", "violated", "unknown"]
    z3: Literal["proved", "refuted", "unknown"] | None
    counterexamples: tuple[Counterexample, ...]
    why_open: str = ""
    """If there is no verdict."""
    sees_calls: bool = False
    """It reads effects, of which z3 has the whole list only on a step without tool calls."""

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
        """How far the verdict reaches."""
        if self.outcome == "violated":
            ways = "; ".join(" + ".join(c.faults) or "no fault" for c in self.counterexamples)
            beyond = "" if self.exhaustive == "violated" else " (found by z3 alone)"
            return (f"VIOLATED through {ways}" if ways else "VIOLATED") + beyond
        if self.outcome == "unknown":
            return f"no verdict: {self.why_open or 'z3 gave up'}"
        if self.z3 is None:
            return "holds within the bounds"
        kinds = {rule.kind for rule in self.subject.rules}
        if kinds & {"batch", "conversation"}:
            return "proved for all values in one turn or call; the rest holds within the bounds"
        if self.sees_calls:
            return "proved for all values without tool calls; the rest holds within the bounds"
        if "eventually" in kinds:
            return "proved for all values, given what liveness assumes"
        return "proved for all values"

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
class Search:
    bounds: str
    states: int
    edges: int
    stopped_by: str

    def __str__(self) -> str:
        stopped = f", stopped by {self.stopped_by}" if self.stopped_by else ""
        return f"{self.bounds}: {self.states:,} states, {self.edges:,} edges{stopped}"


@dataclass(frozen=True)
class Result:
    design: str
    states: int
    """Of the two-message graph, which is what `explore` returns."""
    edges: int
    searches: tuple[Search, ...]
    properties: tuple[Verdict, ...]
    unhandled: tuple[Counterexample, ...]
    """Runs that end in an event which the design had to take and did not."""
    unreached: tuple[str, ...]
    """States, transitions and reasons that no run reaches. They fail only the default design."""
    beyond_search: tuple[str, ...] = ()
    """Those that no search reached and z3 could not rule out. Its proofs cover them."""
    handled: Verdict | None = None
    """On "every event that must be handled is taken by a transition"."""

    def __getitem__(self, name: str) -> Verdict:
        return {verdict.name: verdict for verdict in self.properties}[name]

    @property
    def verdicts(self) -> tuple[Verdict, ...]:
        return (*self.properties, self.handled) if self.handled else self.properties

    @property
    def outcome(self) -> Literal["holds", "violated", "unknown"]:
        outcomes = {verdict.outcome for verdict in self.verdicts}
        if (
            "violated" in outcomes
            or self.unhandled
            or (self.unreached and self.design == "default")
        ):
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
        """Each story once, under the first property that it breaks."""
        sections: list[str] = []
        told: dict[tuple[str, ...], str] = {}
        for verdict in (v for v in self.properties if v.outcome == "violated"):
            stories = []
            for story in verdict.counterexamples:
                first = told.setdefault(tuple(story.steps), verdict.name)
                again = (
                    f"{story.title}: the same run as for {first}.\n  This breaks: {story.breaks}"
                )
                stories.append(str(story) if first == verdict.name else again)
            told_here = "\n\n".join(stories)
            sections.append(f"{verdict.name}\n\n{indent(told_here, '  ')}")
        sections += [f"Unhandled event\n\n{indent(str(story), '  ')}" for story in self.unhandled]
        if self.unreached:
            sections.append(fill(f"Warning, never reached: {', '.join(self.unreached)}.", 100))
        if self.beyond_search:
            parts = ", ".join(self.beyond_search)
            sections.append(fill(f"Beyond the search's bounds, so left to z3: {parts}.", 100))
        return "\n\n".join(sections)

    def __str__(self) -> str:
        width = max(len(verdict.name) for verdict in self.verdicts)
        sections = [
            self.findings,
            "Bounds, with continue_partial off and on unless it is given:\n"
            + "\n".join(f"  {search}" for search in self.searches),
            "Liveness assumes:\n" + "\n".join(f"  {assumption}" for assumption in ASSUMPTIONS),
            "\n".join(f"{v.name:{width}}  {v.summary}" for v in self.verdicts),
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
            "assumptions": list(ASSUMPTIONS),
        }
