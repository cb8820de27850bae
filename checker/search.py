"""Breadth-first search of a model, into lists of edges."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from math import inf
from typing import Any, Generic, NamedTuple

import networkx as nx

from .edges import Edges
from .model import A, Model, ModelRun, Part, RestartSearch, S
from .rules import Rule

Progress = Callable[[str], None]

REPORT_EVERY = 2_000  # states


class ViolationSite(NamedTuple):
    """Where a rule is broken: in a node, or on an action from it."""

    node: int
    action: Any = None


class Graph(Generic[S, A]):
    """A state graph, whose nodes index `states` in breadth-first order."""

    def __init__(self, model: Model[S, A]) -> None:
        self.model = model
        self.states: list[S] = []
        self.edges = Edges[A]()
        """From each node that was visited. The later ones have only been found."""
        self.broken: dict[Rule, list[ViolationSite]] = defaultdict(list)
        self.starts = range(0)
        self.stopped_by = ""
        self._numbers: dict[S, int] = {}
        self._parents: list[int] = []
        self._parent_actions: list[A] = []

    @property
    def is_complete(self) -> bool:
        return 0 < len(self.edges) == len(self.states)

    @property
    def edge_count(self) -> int:
        return len(self.edges.targets)

    def grow(
        self, most_states: float = inf, deadline: float = inf, progress: Progress = lambda _: None
    ) -> "Graph[S, A]":
        """Searches on until the graph is complete, or until `stopped_by` names a limit."""
        while True:
            try:
                self.stopped_by = self._search(most_states, deadline, progress)
                return self
            except RestartSearch as restart:
                self.model.refine(restart)
                self.__init__(self.model)

    def _search(self, most_states: float, deadline: float, progress: Progress) -> str:
        model, states, numbers, parents = self.model, self.states, self._numbers, self._parents
        if not states:
            states += dict.fromkeys(model.initial_states())
            self.starts = range(len(states))
            numbers.update(zip(states, self.starts, strict=True))
            parents += self.starts
        actions, targets, all_fired = self.edges.actions, self.edges.targets, self.edges.fired
        ends, ways_in = self.edges.ends, self._parent_actions
        while (node := len(ends) - 1) < len(states):
            if time.monotonic() > deadline:
                return "the time limit"
            if len(states) > most_states:
                return f"the limit of {most_states:,} states"
            if node % REPORT_EVERY == 0:
                progress(f"searching: {node:,} states")
            for rule in model.broken_in(states[node]):
                self.broken[rule].append(ViolationSite(node))
            for action, state, fired, broken in model.successors(states[node]):
                if (target := numbers.get(state)) is None:
                    target = numbers[state] = len(states)
                    states.append(state)
                    parents.append(node)
                    ways_in.append(action)
                actions.append(action)
                targets.append(target)
                all_fired.append(fired)
                for rule in broken:
                    self.broken[rule].append(ViolationSite(node, action))
            ends.append(len(targets))
        return ""

    def parent_actions(self) -> list[A]:
        """Returns the action by which each node was first reached, except for the start nodes."""
        return self._parent_actions

    def steps(self, node: int) -> Iterator[tuple[A, int]]:
        edges = self.edges[node] if node < len(self.edges) else ()
        return ((action, target) for action, target, _ in edges)

    def run_to(self, node: int, *then: A) -> ModelRun[S, A]:
        """Returns a shortest run to the node."""
        actions = [*reversed(then)]
        while node not in self.starts:
            actions.append(self._parent_actions[node - len(self.starts)])
            node = self._parents[node]
        return ModelRun(self.states[node], actions[::-1])

    def leading_to(self, goals: Iterable[int]) -> set[int]:
        """Returns the goals, and the nodes from which one of them can be reached."""
        sources: list[list[int]] = [[] for _ in self.states]
        nodes = self.edges.for_each([*range(len(self.edges))])
        for source, target in zip(nodes, self.edges.targets, strict=True):
            sources[target].append(source)
        found = layer = set(goals)
        while layer := {source for node in layer for source in sources[node]} - found:
            found |= layer
        return found

    def reached(self) -> set[Part]:
        fired = dict(zip(map(id, self.edges.fired), self.edges.fired, strict=True))
        return set(self.model.reached()).union(*fired.values())

    def to_networkx(self, **attributes: Any) -> "nx.MultiDiGraph[int]":
        """Converts the graph for networkx. That takes ten times the memory, so no check does it."""
        graph: nx.MultiDiGraph[int] = nx.MultiDiGraph(**attributes)
        for node, state in enumerate(self.states):
            graph.add_node(node, start=node in self.starts, **self.model.node_data(state))
        for node, edges in enumerate(self.edges):
            for action, target, fired in edges:
                if data := self.model.edge_data(action, fired):
                    graph.add_edge(node, target, **data)
        return graph
