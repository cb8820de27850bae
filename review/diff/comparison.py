"""Two designs or machines side by side: what was edited, and which verdicts changed."""

from dataclasses import asdict, replace
from textwrap import indent
from typing import Any, Literal

from graphviz import Digraph

from ...checker.result import Result, Verdict
from ..diagrams.style import GREEN, GREY, INK, RED, cell, text
from ..view import View
from .edits import MARKS


class Diff:
    def __init__(self, old: View, new: View, before: Result, after: Result) -> None:
        self._old, self._new, self.before, self._after = old, new, before, after
        self.edits = new.edits(old)
        self._was = {verdict.name: verdict.outcome for verdict in before.verdicts}
        self.verdicts = [v for v in after.properties if v.outcome != self._was.get(v.name)]
        self.verdicts += [v for v in [after.handled] if v and v.outcome == "unknown"]
        self.broken = [v.name for v in self.verdicts if self._went(v, "holds", "violated")]
        self._unhandled = () if before.unhandled else after.unhandled
        self._undecided = any(
            v.outcome == "unknown" or self._went(v, "unknown", "violated") for v in after.verdicts
        )

    def _went(self, verdict: Verdict, was: str, now: str) -> bool:
        return (self._was.get(verdict.name), verdict.outcome) == (was, now)

    @property
    def outcome(self) -> Literal["holds", "violated", "unknown"]:
        """Says whether all that held still does.

        That every event is handled counts as a property.
        """
        if self.broken or self._unhandled:
            return "violated"
        return "unknown" if self._undecided else "holds"

    @property
    def headline(self) -> str:
        if len(self.broken) > 1:
            finding = f"{len(self.broken)} properties that held no longer do"
        elif self.broken:
            finding = "1 property that held no longer does"
        elif self._unhandled:
            finding = "an event now goes unhandled"
        else:
            finding = "no verdict" if self._undecided else "no property that held is violated"
        return f"{self.before.design} -> {self._after.design}: {finding}."

    def change_of(self, verdict: Verdict) -> str:
        return f"{verdict.name}: {self._was.get(verdict.name, 'new')} -> {verdict.summary}"

    def picture(self) -> Digraph:
        key = text(",  ".join(f"{mark} {kind}" for kind, mark in MARKS.items()), GREY)
        colours = {"holds": GREEN, "violated": RED, "unknown": GREY}
        verdicts = (text(self.change_of(v), colours[v.outcome], width=110) for v in self.verdicts)
        headline = text(self.headline, INK, size=18, tag="B", width=80)
        heading = [cell(line, colspan="4") for line in (headline, *verdicts, key)]
        return self._new.changes(self._old, heading)

    def __str__(self) -> str:
        lists = {**self.edits, "Verdicts": list(map(self.change_of, self.verdicts))}
        sections = [
            f"{title}\n" + indent("\n".join(map(str, items)), "  ")
            for title, items in lists.items()
            if items
        ]
        news = replace(
            self._after,
            properties=tuple(self.verdicts),
            unhandled=self._unhandled,
            unreached=(),
            beyond_search=(),
            warnings=tuple(w for w in self._after.warnings if w not in self.before.warnings),
        )
        told = [
            *(sections or [f"The {self._new.noun}s do not differ."]),
            news.findings,
            self.headline,
        ]
        return "\n\n".join(filter(None, told))

    def to_dict(self) -> dict[str, Any]:
        return {
            "old": self.before.design,
            "new": self._after.design,
            "outcome": self.outcome,
            **{_key(title): list(map(asdict, edits)) for title, edits in self.edits.items()},
            "verdicts": [
                {"old": self._was.get(v.name), "new": v.outcome, **v.to_dict()}
                for v in self.verdicts
            ],
            "unhandled": [story.to_dict() for story in self._unhandled],
        }


def _key(title: str) -> str:
    return "declarations" if title == "States and events" else title.lower()
