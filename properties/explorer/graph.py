"""Breadth-first search of a conversation, into lists of edges."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import networkx as nx

from ...model import Design
from ..engine.fairness import Edge, fair_components
from ..language import FAULTS, HANDLED, Rule, State
from . import world
from .abstraction import WasRead
from .bounds import Bounds
from .compiled import Compiled
from .turns import Outcome, Turns
from .world import CHANGE_POLICY, LEAP, NEW_MESSAGE, SUPERSEDING_MESSAGE, Action, Move

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Limits:
    """Past any of these the search stops, and what it has not refuted is unknown."""

    max_states: int = 1_000_000
    deadline: float = float("inf")  # on `time.monotonic`
    states_once_broken: float = float("inf")
    """A design without limits has a huge graph, and nobody wants to wait for its tenth fault."""


class Node(NamedTuple):
    continue_partial: bool
    turns: tuple[int, ...]
    followed: bool = False  # one-turn graphs only: a message outside the graph has arrived


class Spot(NamedTuple):
    """Where something went wrong: in a node, or on an action from it."""

    node: int
    action: Action | None = None


@dataclass
class Exploration:
    bounds: Bounds
    turns: Turns
    nodes: list[Node] = field(default_factory=list)
    edges: list[list[Edge[Action]]] = field(default_factory=list)
    """From each node that was visited. If the search was stopped, later ones were only found."""
    broken: dict[Rule, list[Spot]] = field(default_factory=lambda: defaultdict(list))
    stopped_by: str = ""

    @property
    def unhandled(self) -> list[Spot]:
        return self.broken.get(HANDLED, [])

    @property
    def edge_count(self) -> int:
        return sum(map(len, self.edges))

    @cached_property
    def lasting(self) -> set[int]:
        """The nodes among which a fair run can stay for ever.

        Handovers are finitely many: deploys by assumption, and the others by a safety rule.
        """
        faults = frozenset(FAULTS) - {"handover"}
        return set().union(*fair_components(self.edges, set(range(len(self.edges))), faults))

    @cached_property
    def graph(self) -> "nx.MultiDiGraph[int]":
        """For whoever draws or walks it. It takes ten times the memory, so no check builds it."""
        graph = nx.MultiDiGraph()
        for number, (node, edges) in enumerate(zip(self.nodes, self.edges, strict=False)):
            turns = tuple(s.turn for s in self.states(number))
            graph.add_node(number, continue_partial=node.continue_partial, turns=turns)
            for action, target, fired in edges:
                graph.add_edge(number, target, action=action, transitions=fired)
        return graph

    @property
    def starts(self) -> range:
        """One for each value of `continue_partial`."""
        return range(len(self.bounds.continue_partial))

    def states(self, number: int) -> list[State]:
        node = self.nodes[number]
        return [self.turns.state(turn, node.continue_partial) for turn in node.turns]


class Explorer:
    """Explores one design. Runs under the same policy share the steps that they work out."""

    def __init__(
        self,
        design: Design,
        rules: Sequence[Rule],
        limits: Limits | None = None,
        progress: Progress = lambda _: None,
        compiled: Compiled | None = None,
        is_borne_out: Callable[[Exploration], bool] = lambda _: True,
    ) -> None:
        """Without `compiled`, the real machines take every step."""
        self.design, self.rules, self.progress = design, rules, progress
        self.limits = limits or Limits()
        self._tracked = frozenset[str]()
        self.enough = False
        """The design has failed, and further searches stop at once."""
        self._is_borne_out, self._patience = is_borne_out, self.limits.states_once_broken
        self._turns = cache(lambda *arguments: Turns(design, rules, compiled, *arguments))
        self._across_turns = [rule for rule in rules if rule.kind == "conversation"]

    def explore(self, bounds: Bounds, *, stop_at_first: bool = False) -> Exploration:
        while True:
            try:
                setting = bounds.policy, self._tracked, bounds.continue_partial, bounds.batches
                run = Exploration(bounds, self._turns(*setting, bounds.extras))
                self._search(run, stop_at_first)
                return run
            except WasRead as read:
                self._tracked |= set(read.args)
                self._turns.cache_clear()

    def _search(self, run: Exploration, stop_at_first: bool) -> None:
        run.nodes += [Node(flag, (run.turns.new,)) for flag in run.bounds.continue_partial]
        numbers: dict[tuple[Any, ...], int] = {
            node: number for number, node in enumerate(run.nodes)
        }
        moves = cache(partial(_moves, run))
        for number, node in enumerate(run.nodes):  # the list is also the queue
            if number % 500 == 0:
                self.progress(f"exploring {run.bounds.messages} message(s): {number:,} states")
            run.stopped_by = self._limit_passed(run, stop_at_first)
            if run.stopped_by:
                return
            self._check_node(run, number, states := run.states(number))
            edges: list[Edge[Action]] = []
            for action, target, fired, broken in _successors(run, node, states, moves):
                if (to := numbers.get(target)) is None:
                    to = numbers[target] = len(run.nodes)
                    run.nodes.append(Node(*target))
                edges.append((action, to, fired))
                for rule in broken:
                    run.broken[rule].append(Spot(number, action))
            run.edges.append(edges)

    def _limit_passed(self, run: Exploration, stop_at_first: bool) -> str:
        if len(run.nodes) > self.limits.max_states:
            return f"the limit of {self.limits.max_states:,} states"
        if time.monotonic() > self.limits.deadline:
            return "the time limit"
        if run.broken and not self.enough and len(run.nodes) > self._patience:
            self.enough, self._patience = self._is_borne_out(run), 2 * len(run.nodes)
        return "a violation" if self.enough or (run.broken and stop_at_first) else ""

    def _check_node(self, run: Exploration, number: int, states: Sequence[State]) -> None:
        flag, turns, _ = run.nodes[number]
        broken = [rule for turn in turns for rule in run.turns.broken_in(turn, flag)]
        if run.bounds.messages > 1:
            broken += [rule for rule in self._across_turns if not rule.holds(states)]
        for rule in broken:
            run.broken[rule].append(Spot(number))


Fired = tuple[str, ...]
Broken = tuple[Rule, ...]
Successor = tuple[Action, tuple[bool, tuple[int, ...], bool], Fired, Broken]
Moves = list[tuple[Action, int, Fired, Broken]]


def _successors(
    run: Exploration, node: Node, states: Sequence[State], moves: Callable[..., Moves]
) -> Iterator[Successor]:
    (flag, turns, followed), blocked = node, False
    for at, s in enumerate(states):
        newer = run.turns.reads_newer_message and (followed or at < len(states) - 1)
        earlier, later = turns[:at], turns[at + 1 :]
        for action, target, fired, broken in moves(at, turns[at], flag, blocked, newer):
            yield action, (flag, (*earlier, target, *later), followed), fired, broken
        if not blocked and not s.turn.ended:
            blocked = True
            by = "2" if run.bounds.messages == 1 else world.queued_behind(states, at)
            if by and (o := run.turns.giving_way(turns[at], flag, by)):
                after = (*earlier, _kept(run, o), *later)
                yield _action(at, o.move), (flag, after, followed), o.fired, o.broken
    yield from _arrivals(run, node, states)
    if (aged := tuple(map(run.turns.after_leap, turns))) != turns:
        yield LEAP, (flag, aged, followed), (), ()
    if blocked and len(run.starts) > 1 and all(s.seen.call == "none" for s in states):
        yield CHANGE_POLICY, (not flag, turns, followed), (), ()


def _moves(run: Exploration, at: int, turn: int, flag: bool, blocked: bool, newer: bool) -> Moves:
    outcomes = run.turns.outcomes(turn, flag, blocked, newer)
    return [(_action(at, o.move), _kept(run, o), o.fired, o.broken) for o in outcomes]


def _arrivals(run: Exploration, node: Node, states: Sequence[State]) -> Iterator[Successor]:
    """A further message, which queues or supersedes. In a one-turn graph it stays outside."""
    turns, alone = run.turns, run.bounds.messages == 1
    unended = [at for at, s in enumerate(states) if not s.turn.ended]
    if not alone and len(states) == run.bounds.messages:
        return
    joining = () if alone else (turns.new,)
    if not alone:
        yield NEW_MESSAGE, node._replace(turns=(*node.turns, *joining)), (), ()
    elif turns.reads_newer_message and unended and not node.followed:
        yield NEW_MESSAGE, node._replace(followed=True), (), ()
    if unended:
        by, flag = str(len(states) + 1), node.continue_partial
        ends = {
            at: turns.outcome(node.turns[at], flag, False, True, world.SUPERSEDE, by)
            for at in unended
        }
        after = (_kept(run, ends[at]) if at in ends else n for at, n in enumerate(node.turns))
        fired = tuple(name for outcome in ends.values() for name in outcome.fired)
        broken = tuple(rule for outcome in ends.values() for rule in outcome.broken)
        yield SUPERSEDING_MESSAGE, node._replace(turns=(*after, *joining)), fired, broken


def _kept(run: Exploration, outcome: Outcome) -> int:
    """Larger graphs only fit with ended turns folded, once their last step is checked."""
    if run.bounds.messages == 1 and not run.bounds.batches:
        return outcome.target
    return run.turns.folded(outcome.target)


@cache
def _action(at: int, move: Move) -> Action:
    return Action(move.event, move.fault, at, move)
