"""Everything that `turnproof draw` says about a design, before Graphviz lays any of it out."""

from collections.abc import Mapping

from ..model import DEFAULT
from ..properties.checking import Check
from ..properties.explorer.world import ASSUMPTIONS
from .cases import cases_in, reported_cases
from .diagrams.machines import machine
from .diagrams.reachable import reachable
from .diagrams.stories import comparison
from .page.templates import render


class Drawing:
    def __init__(self, check: Check) -> None:
        self.check, design = check, check.design
        self.cases = cases_in(check.result, design)
        if design == DEFAULT:
            self.cases += reported_cases()
        graphs = {table.name: machine(table) for table in design.tables}
        graphs["reachable"] = reachable(design, [r for r in check.runs if r.bounds.messages == 1])
        for case in self.cases:
            graphs[case.name] = comparison(case.title, case.design.name, case.story)
        self.diagrams = {name: graph.source for name, graph in graphs.items()}
        """DOT, by the name of the picture."""

    def documents(self, pictures: Mapping[str, str]) -> dict[str, str]:
        """Their text by file name, given the SVG of each diagram."""
        design = self.check.design
        values = {
            "result": self.check.result,
            "assumptions": ASSUMPTIONS,
            "tables": sorted(design.tables, key=lambda table: table is not design.turn),
            "cases": self.cases,
        }
        return {"README.md": render("README.md.jinja", **values)}
