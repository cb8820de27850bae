"""Searches a Spec's states, nearest first, by firing the real machine."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any

from ....model import DesignError
from ...engine.fairness import Edge
from ...engine.search import Faults, shortest_by_faults
from ...engine.symbolic import Unfollowable, ways_through
from ...language import Rule
from .rig import Rig, Unjudged
from .steps import Action, Outcome

SHORT_SEARCH = 2_000  # states
REPORT_EVERY = 5_000  # states


class Graph:
    def __init__(self, rig: Rig, rules: Sequence[Rule]) -> None:
        self._rig, self._safety = rig, [rule for rule in rules if rule.kind != "eventually"]
        self.nodes, self._numbers = [rig.start], {rig.start: 0}
        self.edges: list[list[Edge[Action]]] = []
        """Of the nodes that have been visited, which are the first."""
        self.broken: dict[Rule, tuple[int, list[Action]]] = {}
        """The first node at which each is, and the step from there if it takes one."""
        self.unjudged: dict[Rule, str] = {}
        self.doubt = ""
        """The first step that could not be followed."""
        self.is_whole = True
        """No step has changed more than the state."""
        self.is_hopeless = False
        """It is known by other means that the check cannot pass."""

    @property
    def is_complete(self) -> bool:
        return len(self.edges) == len(self.nodes)

    def grow(
        self,
        most: int,
        deadline: float,
        progress: Callable[[str], None] = lambda _: None,
        until_broken: Collection[Rule] = (),
    ) -> str:
        """Returns the limit that stopped it, if one did."""
        fewer = min(most, max(most // 10, SHORT_SEARCH))
        while not self.is_complete:
            if until_broken and all(rule in self.broken for rule in until_broken):
                break
            # Nobody wants to wait long for a check that can no longer pass.
            is_lost = self.is_hopeless or self.broken or self.doubt
            if len(self.edges) >= (limit := fewer if is_lost else most):
                return f"the limit of {limit:,} states"
            if time.monotonic() > deadline:
                return "the time limit"
            self._visit(len(self.edges))
            if len(self.edges) % REPORT_EVERY == 0:
                progress(f"{len(self.edges):,} states")
        return ""

    def steps(self, node: int) -> Iterator[tuple[Action, int]]:
        edges = self.edges[node] if node < len(self.edges) else ()
        return ((action, to) for action, to, _ in edges)

    def way_to(self, goal: int) -> list[Action]:
        ((_, path, _),) = shortest_by_faults(
            [0], self.steps, lambda node: [(Faults(), node)] if node == goal else []
        )
        return path

    def _visit(self, node: int) -> None:
        state, edges = self.nodes[node], []
        self._judge("state", node, [], state)
        for number in range(len(self._rig.calls)):
            outcomes = self._outcomes(node, number)
            # A skipped condition may say no for ever, so a refusal by one is an edge too.
            for outcome in outcomes if any(each.is_step for each in outcomes) else ():
                action, after = outcome.action, outcome.after
                self.doubt = self.doubt or outcome.doubt
                if self.is_whole:
                    self._rig.witness(action.trigger, outcome.trail)
                self.is_whole &= outcome.is_whole
                if outcome.is_step and self.is_whole:
                    self._judge("step", node, [action], after, state, action.trigger)
                if (target := self._numbers.setdefault(after, len(self.nodes))) == len(self.nodes):
                    self.nodes.append(after)
                edges.append((action, target, ()))
        self.edges.append(edges)

    def _outcomes(self, node: int, number: int) -> list[Outcome]:
        fire = partial(self._rig.fire, self.nodes[node], number)
        try:
            return [outcome for _, outcome in ways_through(fire)]
        except Unfollowable:
            trigger = self._rig.calls[number].trigger
            self.doubt = self.doubt or f"{trigger} asks skipped conditions too often in one step"
            self.is_whole = False
            return []

    def _judge(self, kind: str, node: int, last: list[Action], *subject: object) -> None:
        for rule in self._safety:
            is_open = rule.kind == kind and rule not in self.broken and rule not in self.unjudged
            if is_open and self.holds(rule, rule.holds, *subject) is False:
                self.broken[rule] = node, last

    def holds(self, rule: Rule, test: Callable[[Any], bool], *subject: Any) -> bool | None:
        """None if that cannot be told, for a reason that is then in `unjudged`."""
        try:
            return self._rig.holds(test, *subject)
        except Unjudged as why:
            self.unjudged.setdefault(rule, str(why))
        except DesignError:
            if self.is_whole:
                raise
            # With a part of it put back, this may be a state that no run has.
            self.unjudged.setdefault(rule, self.doubt)
        return None
