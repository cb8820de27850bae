"""Looks for a fair run on which an `eventually` never comes true."""

from collections.abc import Iterator

from ...engine.fairness import fair_components, fair_loop
from ...engine.search import Faults, shortest_by_faults
from ...language import Rule
from .graph import Graph
from .steps import Action

FAIRNESS = (
    "for `eventually`: a trigger that stays possible is fired sooner or later, with any arguments"
    " that it accepts"
)
NO_FAULTS = Faults()


def never(graph: Graph, rule: Rule) -> tuple[list[Action], list[Action]] | None:
    """The way into such a run, and its loop. In a part of the graph, a loop is still a loop."""
    visited = list(enumerate(graph.nodes[: len(graph.edges)]))
    waiting = {node for node, state in visited if graph.holds(rule, rule.holds, state) is False}
    given = rule.given
    promised = {n for n in waiting if not given or graph.holds(rule, given, graph.nodes[n])}
    traps = {n: trap for trap in fair_components(graph.edges, waiting, NO_FAULTS) for n in trap}

    def successors(place: tuple[int, bool]) -> Iterator[tuple[Action | None, tuple[int, bool]]]:
        node, is_promised = place
        if not is_promised and node in promised:
            yield None, (node, True)
        for action, target in graph.steps(node):
            if not is_promised or target in waiting:
                yield action, (target, is_promised)

    def goals(place: tuple[int, bool]) -> list[tuple[Faults, int]]:
        return [(NO_FAULTS, place[0])] if place[1] and place[0] in traps else []

    for _, stem, entry in shortest_by_faults([(0, False)], successors, goals) if traps else ():
        return stem, fair_loop(graph.edges, traps[entry], NO_FAULTS, entry)
    return None
