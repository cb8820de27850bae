"""Fair cycles: the runs that go on for ever without putting off any due work.

A node owes whatever its outgoing edges discharge. A run is fair if it does not owe the same thing
for ever without discharging it.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import combinations, pairwise
from typing import TypeVar

import networkx as nx

from .components import components
from .model import A, Action, Part
from .paths import Faults, faults_of

E = TypeVar("E")
Edge = tuple[E, int, tuple[Part, ...]]  # with its target, and the transitions that fire
Edges = Sequence[Sequence[Edge[E]]]  # those from each node


def owed(graph: Edges[Action], node: int) -> set[Hashable]:
    return set(_debts(graph[node]))


def edges_within(graph: Edges[A], nodes: set[int], barred: Faults) -> list[tuple[int, int, A]]:
    return [
        (source, target, action)
        for source in sorted(nodes)
        for action, target, _ in graph[source]
        if target in nodes and action.fault not in barred
    ]


def successors_within(
    graph: Edges[Action], nodes: set[int], barred: Faults
) -> dict[int, list[int]]:
    return {
        node: [to for action, to, _ in graph[node] if to in nodes and action.fault not in barred]
        for node in nodes
    }


def fair_components(graph: Edges[Action], nodes: set[int], barred: Faults) -> Iterator[set[int]]:
    """The components of `nodes` in which a fair run can stay, without the `barred` faults.

    A single node that owes nothing is one: there the run simply stops.
    """
    for component in components(successors_within(graph, nodes, barred)):
        paid = {
            action.discharges
            for node in component
            for action, to, _ in graph[node]
            if to in component and action.fault not in barred
        }
        unpaid = (debt for debt in _debts(graph[min(component)]) if debt not in paid)
        if not any(all(debt in _debts(graph[node]) for node in component) for debt in unpaid):
            yield component


def _debts(edges: Sequence[Edge[Action]]) -> Iterator[Hashable]:
    return filter(None, (action.discharges for action, _, _ in edges))


def traps(
    graph: Edges[Action], nodes: set[int], barred: Faults
) -> Iterator[tuple[set[int], Faults]]:
    """Each fair component, for each set of the faults inside it that keeps a part of it fair."""
    for component in fair_components(graph, nodes, barred):
        inside = faults_of(*(action for *_, action in edges_within(graph, component, barred)))
        for size in range(len(inside) + 1):
            for faults in map(Faults, combinations(sorted(inside), size)):
                for part in fair_components(graph, component, barred | (inside - faults)):
                    yield part, faults


def fair_loop(graph: Edges[A], component: set[int], faults: Faults, entry: int) -> list[A]:
    """A fair cycle through `entry` with no faults but these. It is empty if nothing is owed."""
    within = edges_within(graph, component, Faults())
    edges = [edge for edge in within if faults_of(edge[2]) <= faults]
    inside = nx.DiGraph()
    inside.add_node(entry)
    for source, target, action in reversed(edges):
        inside.add_edge(source, target, action=action)
    loop: list[A] = []
    here = entry

    def walk_to(wanted: Callable[[int], bool]) -> int:
        paths = nx.single_source_shortest_path(inside, here)
        path = min((path for node, path in paths.items() if wanted(node)), key=len)
        loop.extend(inside.edges[edge]["action"] for edge in pairwise(path))
        return path[-1]

    for debt in sorted(owed(graph, entry), key=str):
        if any(action.discharges == debt for action in loop):
            continue
        paying = {u: (v, action) for u, v, action in reversed(edges) if action.discharges == debt}
        here = walk_to(
            lambda n, debt=debt, paying=paying: n in paying or debt not in owed(graph, n)
        )
        if here in paying:
            here, action = paying[here]
            loop.append(action)
    walk_to(lambda node: node == entry)
    return loop
