"""Prepares searched graphs for stepping through by hand on the page."""

from collections import defaultdict
from typing import Any

from ...checker.checking import Check
from ...checker.result import Result
from ...checker.search import Graph, ViolationSite
from ..view import View
from .content import Facts
from .packing import Node, packed, size_of


def games(view: View, check: Check, most_bytes: int) -> dict[str, dict[str, Any]]:
    """Packs the graphs smallest first, so that the larger get the bytes that are left over."""
    offered = view.games(check)
    found = {name: {"title": title} for name, (title, _) in offered.items()}
    for done, name in enumerate(sorted(offered, key=lambda name: offered[name][1].edge_count)):
        share = most_bytes // (len(offered) - done)
        found[name] |= playable(view, offered[name][1], share, check.result)
        most_bytes -= size_of(found[name])
    return found


def playable(
    view: View, graph: Graph[Any, Any], most_bytes: int, result: Result[Any] | None = None
) -> dict[str, Any]:
    breaks: dict[Any, list[str]] = defaultdict(list)
    # What else the search suspects came of its coarse values, and no real run bears it out.
    for verdict in (v for v in (result.verdicts if result else ()) if v.outcome == "violated"):
        for rule in verdict.subject.rules:
            for spot in graph.broken.get(rule, ()):
                breaks[spot].append(f"`{verdict.name}`: {rule.statement}")

    def node_at(place: int | Facts) -> Node | None:
        """Returns the page's node for a graph node, or for an ending that has none."""
        if isinstance(place, Facts):
            return place, []
        if place >= len(graph.edges):  # the search was stopped before it got here
            return (view.facts(graph, place), []) if place in graph.starts else None
        moves = []
        for action, target, move, after in view.moves(graph, place):
            broken = (
                each
                for spot in (ViolationSite(place, action), ViolationSite(target))
                for each in breaks.get(spot, ())
            )
            moves.append((move._replace(broken=tuple(broken)), after or target))
        return view.facts(graph, place), moves

    game = packed({view.start(graph, node): node for node in graph.starts}, node_at, most_bytes)
    complete = game["complete"] and graph.is_complete
    return game | {"bounds": str(graph.model.bounds), "complete": complete}
