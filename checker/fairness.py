"""Fair cycles: the runs that go on for ever without putting off any due work.

A node owes whatever its outgoing edges discharge. A run is fair if it does not owe the same thing
for ever without discharging it, nor again and again if that is `strong`.
"""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from itertools import combinations, pairwise
from typing import Generic

import networkx as nx

from .components import components
from .edges import Edge
from .model import A
from .paths import Faults, faults_of


class Fairness(Generic[A]):
    def __init__(
        self,
        graph: Sequence[Sequence[Edge[A]]],
        strong: Collection[Hashable] = (),
        is_transient: Callable[[int], bool] = lambda _: False,
    ) -> None:
        """`is_transient` marks transient nodes, where no work is due and a fair run cannot stay."""
        self._graph, self._strong, self._is_transient = graph, strong, is_transient

    def owed(self, node: int) -> set[Hashable]:
        return {debt for action, _, _ in self._graph[node] if (debt := action.discharges)}

    def successors_within(self, nodes: set[int], barred: Faults) -> dict[int, list[int]]:
        graph = self._graph
        return {
            node: [
                to for action, to, _ in graph[node] if to in nodes and action.fault not in barred
            ]
            for node in nodes
        }

    def components(self, nodes: set[int], barred: Faults) -> Iterator[set[int]]:
        """Yields the components of `nodes` in which a fair run can stay without `barred` faults.

        A single node that owes nothing is one: there the run simply stops.
        """
        for part in (parts := [nodes]):
            for component in components(self.successors_within(part, barred)):
                if not (resting := self._resting(component)):
                    continue
                paid = {action.discharges for *_, action in self._edges_within(component, barred)}
                never = {*self._strong} - paid
                if starved := never and {node for node in resting if never & self.owed(node)}:
                    parts.append(component - starved)
                    continue
                unpaid = self.owed(resting[0]) - paid
                if not any(all(debt in self.owed(node) for node in resting) for debt in unpaid):
                    yield component

    def traps(self, nodes: set[int], barred: Faults) -> Iterator[tuple[set[int], Faults]]:
        """Yields each fair component, for each set of its faults that keeps a part of it fair."""
        for component in self.components(nodes, barred):
            inside = faults_of(*(action for *_, action in self._edges_within(component, barred)))
            for size in range(len(inside) + 1):
                for faults in map(Faults, combinations(sorted(inside), size)):
                    for part in self.components(component, barred | (inside - faults)):
                        yield part, faults

    def loop(self, component: set[int], faults: Faults, entry: int) -> list[A]:
        """Returns a fair cycle through `entry` with no faults but these.

        It is empty if nothing is owed.
        """
        within = self._edges_within(component, Faults())
        edges = [edge for edge in within if faults_of(edge[2]) <= faults]
        inside = nx.DiGraph()
        inside.add_node(entry)
        for source, target, action in reversed(edges):
            inside.add_edge(source, target, action=action)
        loop: list[A] = []
        resting = set(self._resting(component))

        def walk(here: int, goals: Collection[int]) -> int:
            paths = nx.single_source_shortest_path(inside, here)
            path = min((path for node, path in paths.items() if node in goals), key=len)
            loop.extend(inside.edges[edge]["action"] for edge in pairwise(path))
            return path[-1]

        here = walk(entry, resting)
        strong = {debt for node in resting for debt in self.owed(node) if debt in self._strong}
        for debt in sorted(self.owed(here) | strong, key=str):
            if any(action.discharges == debt for action in loop):
                continue
            paying = {u: (v, each) for u, v, each in reversed(edges) if each.discharges == debt}
            free = () if debt in strong else (n for n in resting if debt not in self.owed(n))
            if (here := walk(here, {*paying, *free})) in paying:
                here, action = paying[here]
                loop.append(action)
        walk(here, [entry])
        return loop

    def _resting(self, component: set[int]) -> list[int]:
        return [n for n in component if not self._is_transient(n) or not self._graph[n]]

    def _edges_within(self, nodes: set[int], barred: Faults) -> list[tuple[int, int, A]]:
        return [
            (source, target, action)
            for source in sorted(nodes)
            for action, target, _ in self._graph[source]
            if target in nodes and action.fault not in barred
        ]
