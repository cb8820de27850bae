"""Everything that `turnproof draw` says about a design, before Graphviz lays any of it out."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from ..model import DEFAULT, Design
from ..properties.checking import Check
from ..properties.explorer.world import assumptions
from .cases import cases_in, reported_cases
from .diagrams.machines import guards, machine
from .diagrams.reachable import reachable
from .diagrams.stories import comparison
from .page import sequence
from .page.play import playable
from .page.templates import render

DATA_BYTES = 1_600_000  # which leaves room for the pictures in a page of 2 MB


class Drawing:
    def __init__(self, check: Check) -> None:
        self.design, self.result = check.design, check.result
        self.cases = cases_in(self.result, self.design)
        self.diagrams: dict[str, str] = {}
        """DOT, by the name of the picture."""
        self._machines: dict[str, dict[str, str]] = {}  # a design's pictures, by table
        self._add_machines(self.design, "")
        if self.design == DEFAULT:
            self.cases += reported_cases()
            self._add_machines(self.cases[-1].design, "think-")
        self._runs = check.one_turn, check.with_tools
        self._with_extras = check.with_extras
        self.diagrams["reachable"] = reachable(self.design, *self._runs).source
        for case in self.cases:
            self.diagrams[case.name] = comparison(case.title, case.design.name, case.story).source

    def documents(self, pictures: Mapping[str, str]) -> dict[str, str]:
        """Their text by file name, given the SVG of each diagram."""
        values = {
            "design": self.design,
            "result": self.result,
            "assumptions": assumptions(self.design.vocabulary),
            "tables": sorted(self.design.tables, key=lambda table: table is not self.design.turn),
            "cases": self.cases,
        }
        page = {
            "pictures": pictures,
            "machines": self._machines,
            "data": self._data,
            "lanes": sequence.LANES,
            "messages": sequence.messages,
            "guards": guards,
        }
        return {
            "README.md": render("README.md.jinja", **values),
            "review.html": render("review.html", **values, **page),
        }

    def _add_machines(self, design: Design, prefix: str) -> None:
        """A machine that looks like one drawn already shares its picture."""
        names = self._machines[design.name] = {}
        for table in design.tables:
            dot = machine(table).source
            names[table.name] = (
                "" if self.diagrams.get(table.name) == dot else prefix
            ) + table.name
            self.diagrams[names[table.name]] = dot

    @cached_property
    def _data(self) -> dict[str, Any]:
        stories = {
            c.name: {"design": c.design.name, "positions": sequence.positions(c.design, c.story)}
            for c in self.cases
        }
        room = DATA_BYTES - 2 * len(json.dumps(stories))  # a story is markup too
        plain, with_tools = (playable(run, room * 2 // 5) for run in self._runs)
        with_extras = playable(self._with_extras, room // 5)
        games = {"play": plain, "play-tools": with_tools, "play-parts": with_extras}
        return {"design": self.design.name, "stories": stories, "games": games}
