"""Turns a searched graph into counterexamples, each of them replayed on the real code."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import inf
from typing import Any

from .fairness import Fairness
from .model import UNCONFIRMED, UNFINISHED, A, Finding, ModelRun, S
from .paths import Faults, faults_of, shortest_by_faults
from .rules import Rule
from .search import Graph


def findings(
    graph: Graph[Any, Any], rules: Sequence[Rule], deadline: float = inf
) -> dict[Rule, list[Finding]]:
    """Returns the graph's violations of each rule. A loop counts even in an incomplete graph."""
    model, liveness = graph.model, _Liveness(graph)
    inspected = model.inspect([rule for rule in rules if rule.kind == "graph"], graph)

    def against(rule: Rule) -> Iterator[Finding]:
        runs = liveness.runs(rule) if rule.kind == "eventually" else _unsafe_runs(graph, rule)
        yield from (model.replay(rule, run, deadline) or UNCONFIRMED for run in runs)
        if not graph.is_complete:
            yield UNFINISHED

    return {rule: list(inspected[rule] if rule in inspected else against(rule)) for rule in rules}


def is_ever_promised(graph: Graph[Any, Any], rule: Rule) -> bool:
    model, given = graph.model, rule.given
    cases = ((state, actor) for state in graph.states for actor in range(model.actors))
    return given is None or any(model.ask(rule, given, *case) for case in cases)


def _unsafe_runs(graph: Graph[S, A], rule: Rule) -> Iterator[ModelRun[S, A]]:
    goals: dict[int, list[tuple[Faults, list[A]]]] = defaultdict(list)
    for node, action in graph.broken.get(rule, ()):
        goals[node].append((faults_of(action), [action] if action else []))
    if goals:
        ways = shortest_by_faults(graph.starts, graph.steps, lambda node: goals.get(node, ()))
        yield from (ModelRun(graph.states[start], path + last) for start, path, last in ways)


class _Liveness:
    def __init__(self, graph: Graph[Any, Any]) -> None:
        self._graph, self._model = graph, graph.model
        self._lasting: set[int] | None = None

    @cached_property
    def _fairness(self) -> Fairness[Any]:
        graph, model = self._graph, self._model
        return Fairness(
            [*graph.edges], model.strongly_fair, lambda node: model.is_transient(graph.states[node])
        )

    def runs(self, rule: Rule) -> Iterator[ModelRun[Any, Any]]:
        """Yields the fair runs on which an actor never gets to the goal that it is promised."""
        if self._lasting is None:  # where a fair run can stay at all, which is mostly at an end
            visited, barred = set(range(len(self._graph.edges))), self._model.finite_faults
            self._lasting = set().union(*self._fairness.components(visited, barred))
        for actor in range(self._model.actors):
            yield from self._runs_of(actor, rule, self._lasting)

    def _runs_of(self, actor: int, rule: Rule, lasting: set[int]) -> Iterator[ModelRun[Any, Any]]:
        graph, ask, states = self._graph, self._model.ask, self._graph.states

        def waiting_among(nodes: Any) -> set[int]:
            return {n for n in nodes if ask(rule, rule.holds, states[n], actor) is False}

        if not waiting_among(lasting):
            return
        promised = waiting = waiting_among(range(len(graph.edges)))
        if given := rule.given:
            promised = {node for node in waiting if ask(rule, given, states[node], actor)}
            waiting = _onward(promised, self._fairness.successors_within(waiting, rule.excused_by))
        stuck: dict[int, list[tuple[Faults, tuple[set[int], Faults, int]]]] = defaultdict(list)
        barred = rule.excused_by | self._model.finite_faults
        for trap, faults in self._fairness.traps(waiting & lasting, barred):
            for node in trap:
                if not any(fewer <= faults for fewer, _ in stuck[node]):
                    stuck[node].append((faults, (trap, faults, node)))

        def successors(place: tuple[int, bool]) -> Iterator[tuple[Any, tuple[int, bool]]]:
            node, is_promised = place
            if not is_promised and node in promised:
                yield None, (node, True)
            for action, target in graph.steps(node):
                if not is_promised or (target in waiting and action.fault not in rule.excused_by):
                    yield action, (target, is_promised)

        starts = [(start, False) for start in graph.starts if stuck]
        ways = shortest_by_faults(starts, successors, lambda p: stuck.get(p[0], ()) if p[1] else ())
        for (start, _), stem, trap in ways:
            yield ModelRun(states[start], stem, self._fairness.loop(*trap), actor)


def _onward(nodes: set[int], successors: dict[int, list[int]]) -> set[int]:
    reached, layer = set(nodes), nodes
    while layer := {target for node in layer for target in successors[node]} - reached:
        reached |= layer
    return reached
