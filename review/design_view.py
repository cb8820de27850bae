"""A design, as a review shows it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from graphviz import Digraph

from ..checker.checking import Check
from ..checker.search import Graph
from ..model import DEFAULT
from ..properties.counterexample import Moment
from ..properties.explorer.abstraction import NOW_MS
from ..properties.language import Change, State
from ..properties.subject import DesignSubject
from .cases import cases_in, reported_cases
from .diagrams.changes import changes
from .diagrams.machines import machine
from .diagrams.reachable import reachable
from .diagrams.stories import comparison
from .diff.edits import Edit, all_edits
from .export.promela import promela
from .export.smt2 import smt2
from .grades import ASSUMED_OF_A_DESIGN
from .page import walkthroughs
from .page.content import Content, Facts, Figure, PageSubject
from .page.facts import facts
from .page.glossary import meanings
from .page.packing import PackedMove
from .unfolding import UnfoldedEdge, edges_from, states_in
from .variant import Variant
from .view import View

GAMES = {  # by the search's place among the design's
    "play": ("Without tools", 0),
    "play-tools": ("With tools", 2),
    "play-outage": ("An outage", 5),
    "play-timeouts": ("Approvals time out", 6),
    "play-parts": ("Parts and inherited steps", 4),
}
# Ended turns that differ in nothing else share a node, so their other fields would mislead.
OF_EVERY_TURN = ("state", "duty")
OF_AN_UNENDED_TURN = (*OF_EVERY_TURN, "incident", "kind", "has_text", "attempt", "recoveries")


class DesignView(View):
    noun = "design"

    def __init__(self, subject: DesignSubject) -> None:
        self.subject, self.design = subject, subject.design

    def edits(self, old: Any) -> dict[str, list[Edit]]:
        return all_edits(old.design, self.design)

    def changes(self, old: Any, heading: Sequence[str]) -> Digraph:
        return changes(old.design, self.design, heading)

    def content(self, check: Check, base: Any, is_diff: bool) -> Content:
        design, origin = self.design, base.design if base else DEFAULT
        variant, diagrams = Variant(design, None if design == origin else origin), dict[str, str]()
        cases, subjects = cases_in(check.result, variant), [_drawn(variant, "", diagrams)]
        if design == origin == DEFAULT and not is_diff:
            cases += reported_cases()
            subjects.append(_drawn(cases[-1].variant, "think-", diagrams))
        alone = (graph for graph in check.graphs if graph.model.actors == 1)
        diagrams["reachable"] = reachable(design, *alone).source
        diagrams |= {case.name: comparison(case).source for case in cases}
        figures = [Figure(f"The {each.name} machine", each.name) for each in subjects[0].machines]
        figures.append(Figure("What is reachable", "reachable"))
        for case in cases:
            caption = f"In {case.variant.design.name}, this run breaks {', '.join(case.breaks)}."
            figures.append(Figure(case.title, case.name, caption))
        return Content(
            check.result,
            subjects=subjects,
            walks=[walkthroughs.walk(case, subjects[case.is_foreign]) for case in cases],
            diagrams=diagrams,
            figures=figures,
            assumed=ASSUMED_OF_A_DESIGN,
            assumed_of_progress=check.result.assumptions,
            meanings=meanings(design),
            fields="What is stored of the turn.",
            is_design=True,
        )

    def games(self, check: Check) -> Mapping[str, tuple[str, Graph[Any, Any]]]:
        return {name: (title, check.graphs[at]) for name, (title, at) in GAMES.items()}

    def start(self, graph: Graph[Any, Any], node: int) -> tuple[str, str]:
        flag = "on" if graph.states[node][0] else "off"
        return flag, f"continue_partial {flag}"

    def facts(self, graph: Graph[Any, Any], node: int) -> Facts:
        return facts(self.design, states_in(graph, node)[0])

    def moves(
        self, graph: Graph[Any, Any], node: int
    ) -> Iterator[tuple[Any, int, PackedMove, Facts | None]]:
        [before] = states_in(graph, node)
        for edge in edges_from(graph, node):
            action, after = edge.action, facts(self.design, edge.after) if edge.folded else None
            move = PackedMove(action.name, bool(action.fault), _told(before, edge), edge.fired)
            yield action, edge.target, move, after

    def graphml_node(self, data: Mapping[str, Any]) -> dict[str, Any]:
        columns = {
            f"turn{number}_{field}": getattr(turn, field)
            for number, turn in enumerate(data["turns"], 1)
            for field in (OF_EVERY_TURN if turn.ended else OF_AN_UNENDED_TURN)
        }
        label = ", ".join(turn.state for turn in data["turns"])
        return {"label": label, "continue_partial": data["continue_partial"], **columns}

    def graphml_edge(self, data: Mapping[str, Any]) -> dict[str, Any]:
        action, fired = data["action"], " ".join(data["transitions"])
        turn = 0 if action.turn is None else action.turn + 1
        return {"label": action.name, "fault": action.fault, "turn": turn, "transitions": fired}

    def smt2(self) -> str:
        return smt2(self.design)

    def promela(self) -> str:
        return promela(self.design)


def _drawn(variant: Variant, prefix: str, diagrams: dict[str, str]) -> PageSubject:
    """Draws a design's machines, sharing the picture of any that looks like one already drawn."""
    names = {}
    for table in variant.design.tables:
        dot = machine(table, variant.row_edits, variant.base_name).source
        names[table.name] = prefix * (diagrams.get(table.name) != dot) + table.name
        diagrams[names[table.name]] = dot
    return walkthroughs.subject(variant, names)


def _told(before: State, edge: UnfoldedEdge) -> str:
    action, event, change = edge.action, None, None
    if action.move:
        event = action.move.to_event(before.turn, blocked=False, newer_message=False, by="2")
        change = Change(before.turn, event, edge.after.turn, (), before.seen, before.policy, NOW_MS)
    return Moment(action.name, action.fault, before.policy, NOW_MS, 0, event, change).sentence
