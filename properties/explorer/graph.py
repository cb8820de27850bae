"""Breadth-first search of a conversation, into a networkx graph."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import networkx as nx

from ...model import Design
from ..language import Rule, State
from . import world
from .abstraction import WasRead
from .bounds import Bounds
from .turns import Outcome, Turns
from .world import Move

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


class Action(NamedTuple):
    """An edge: a move of one turn, or something that happens to the whole conversation."""

    name: str  # an event, or leap, new_message, supersede or change_policy
    fault: str = ""
    turn: int | None = None
    move: Move | None = None

    @property
    def discharges(self) -> tuple[int | None, str] | None:
        return (self.turn, self.move.discharges) if self.move and self.move.discharges else None


LEAP = Action("leap")
NEW_MESSAGE = Action("new_message", "new_message")
SUPERSEDE = Action("supersede", "supersede")
CHANGE_POLICY = Action("change_policy", "handover")


class Spot(NamedTuple):
    """Where something went wrong: in a node, or on an action from it."""

    node: int
    action: Action | None = None


@dataclass
class Exploration:
    bounds: Bounds
    turns: Turns
    graph: "nx.MultiDiGraph[int]" = field(default_factory=nx.MultiDiGraph)
    nodes: list[Node] = field(default_factory=list)
    broken: dict[Rule, list[Spot]] = field(default_factory=lambda: defaultdict(list))
    unhandled: list[Spot] = field(default_factory=list)
    stopped_by: str = ""
    visited: int = 0
    """The nodes below this number have all their edges."""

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
    ) -> None:
        self.design, self.rules, self.progress = design, rules, progress
        self.limits = limits or Limits()
        self._tracked = frozenset[str]()
        self._enough = False
        self._turns = cache(lambda *arguments: Turns(design, rules, *arguments))

    def explore(self, bounds: Bounds, *, stop_at_first: bool = False) -> Exploration:
        while True:
            try:
                run = Exploration(bounds, self._turns(bounds.policy, self._tracked, bounds.batches))
                self._search(run, stop_at_first)
                return run
            except WasRead as read:
                self._tracked |= set(read.args)
                self._turns.cache_clear()

    def _search(self, run: Exploration, stop_at_first: bool) -> None:
        run.nodes += [Node(flag, (run.turns.new,)) for flag in run.bounds.continue_partial]
        numbers = {node: number for number, node in enumerate(run.nodes)}
        for number, node in enumerate(run.nodes):  # the list is also the queue
            if number % 500 == 0:
                self.progress(f"exploring {run.bounds.messages} message(s): {number:,} states")
            run.stopped_by = self._limit_passed(run, stop_at_first)
            if run.stopped_by:
                return
            self._check_node(run, number)
            run.visited += 1
            for action, target, outcomes in _successors(run, node):
                if (to := numbers.setdefault(target, len(run.nodes))) == len(run.nodes):
                    run.nodes.append(target)
                fired = outcomes[0].fired if len(outcomes) == 1 else _all_fired(outcomes)
                run.graph.add_edge(number, to, action=action, transitions=fired)
                for outcome in outcomes:
                    if outcome.refused:
                        run.unhandled.append(Spot(number, action))
                    for rule in outcome.broken:
                        run.broken[rule].append(Spot(number, action))

    def _limit_passed(self, run: Exploration, stop_at_first: bool) -> str:
        if len(run.nodes) > self.limits.max_states:
            return f"the limit of {self.limits.max_states:,} states"
        if time.monotonic() > self.limits.deadline:
            return "the time limit"
        broken = bool(run.broken or run.unhandled)
        self._enough = self._enough or (broken and len(run.nodes) > self.limits.states_once_broken)
        return "a violation" if self._enough or (broken and stop_at_first) else ""

    def _check_node(self, run: Exploration, number: int) -> None:
        node, states = run.nodes[number], run.states(number)
        turns = tuple(s.turn for s in states)
        run.graph.add_node(number, continue_partial=node.continue_partial, turns=turns)
        broken = [
            r for turn in node.turns for r in run.turns.broken_in(turn, node.continue_partial)
        ]
        if run.bounds.messages > 1:
            broken += [r for r in self.rules if r.kind == "conversation" and not r.holds(states)]
        for rule in broken:
            run.broken[rule].append(Spot(number))


Successor = tuple[Action, Node, Sequence[Outcome]]


def _successors(run: Exploration, node: Node) -> Iterator[Successor]:
    turns, flag = run.turns, node.continue_partial
    states = [turns.state(turn, flag) for turn in node.turns]
    blocked = False
    for at, s in enumerate(states):
        newer = turns.reads_newer_message and (node.followed or at < len(states) - 1)
        for outcome in turns.outcomes(node.turns[at], flag, blocked, newer):
            after = (*node.turns[:at], _kept(run, outcome), *node.turns[at + 1 :])
            yield _action(at, outcome.move), Node(flag, after, node.followed), (outcome,)
        blocked = blocked or not s.turn.ended
    yield from _arrivals(run, node, states)
    if (aged := tuple(map(turns.after_leap, node.turns))) != node.turns:
        yield LEAP, node._replace(turns=aged), ()
    if blocked and len(run.starts) > 1 and all(s.seen.call == "none" for s in states):
        yield CHANGE_POLICY, node._replace(continue_partial=not flag), ()


def _arrivals(run: Exploration, node: Node, states: Sequence[State]) -> Iterator[Successor]:
    """A further message, which queues or supersedes. In a one-turn graph it stays outside."""
    turns, alone = run.turns, run.bounds.messages == 1
    unended = [at for at, s in enumerate(states) if not s.turn.ended]
    if not alone and len(states) == run.bounds.messages:
        return
    joining = () if alone else (turns.new,)
    if not alone:
        yield NEW_MESSAGE, node._replace(turns=(*node.turns, *joining)), ()
    elif turns.reads_newer_message and unended and not node.followed:
        yield NEW_MESSAGE, node._replace(followed=True), ()
    if unended:
        by, flag = str(len(states) + 1), node.continue_partial
        ends = {
            at: turns.outcome(node.turns[at], flag, False, True, world.SUPERSEDE, by)
            for at in unended
        }
        after = (_kept(run, ends[at]) if at in ends else n for at, n in enumerate(node.turns))
        yield SUPERSEDE, node._replace(turns=(*after, *joining)), tuple(ends.values())


def _kept(run: Exploration, outcome: Outcome) -> int:
    """Larger graphs only fit with ended turns folded, once their last step is checked."""
    if run.bounds.messages == 1 and not run.bounds.batches:
        return outcome.target
    return run.turns.folded(outcome.target)


def _all_fired(outcomes: Sequence[Outcome]) -> tuple[str, ...]:
    return tuple(name for outcome in outcomes for name in outcome.fired)


@cache
def _action(at: int, move: Move) -> Action:
    return Action(move.event, move.fault, at, move)
