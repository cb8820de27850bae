"""From an explored graph to counterexamples, each of them replayed through `step`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import networkx as nx

from ..counterexample import Counterexample
from ..language import Rule
from .fairness import edges_within, fair_loop, traps
from .graph import Action, Exploration, Spot
from .replay import Replay
from .search import Faults, faults_of, shortest_by_faults

LOOPS_REPLAYED = 100
UNHANDLED = "Every event that must be handled is taken by a transition."


def violations(run: Exploration, rule: Rule) -> Iterator[Counterexample | None]:
    """None stands for a violation that real clocks and counters did not bear out."""
    if rule.kind != "eventually":
        for replay in _replays(run, run.broken.get(rule, ())):
            yield replay.counterexample(rule.statement) if replay.breaks(rule) else None
    elif run.stopped_by in ("", "a violation"):  # in a part of the graph, a loop is still a loop
        for at in range(run.bounds.messages):
            yield from _never(run, rule, at)


def unhandled(run: Exploration) -> Iterator[Counterexample]:
    for replay in _replays(run, run.unhandled):
        yield replay.counterexample(UNHANDLED)


def _replay(run: Exploration, start: int, path: Sequence[Action]) -> Replay:
    policy = run.turns.policies[run.nodes[start].continue_partial]
    return Replay(run.turns.design, policy, alone=run.bounds.messages == 1).play(path)


def _steps(run: Exploration, node: int) -> Iterator[tuple[Action, int]]:
    for target, parallel in run.graph.succ[node].items():
        for data in parallel.values():
            yield data["action"], target


def _replays(run: Exploration, spots: Sequence[Spot]) -> Iterator[Replay]:
    if not spots:
        return
    goals: dict[int, list[tuple[Faults, list[Action]]]] = defaultdict(list)
    for node, action in spots:
        goals[node].append((faults_of(action), [action] if action else []))
    starts = [start for start in run.starts if start in run.graph]
    ways = shortest_by_faults(starts, lambda node: _steps(run, node), lambda n: goals.get(n, ()))
    for start, path, last in ways:
        yield _replay(run, start, path + last)


def _never(run: Exploration, rule: Rule, at: int) -> Iterator[Counterexample | None]:
    """Runs on which the turn at index `at` is promised the rule's goal and never gets there."""
    graph = run.graph
    visited = (n for n in range(run.visited) if at < len(run.nodes[n].turns))
    states = {
        n: run.turns.state(run.nodes[n].turns[at], run.nodes[n].continue_partial) for n in visited
    }
    waiting = {node for node, s in states.items() if not rule.is_true_of(s)}
    promised = {node for node in waiting if rule.is_promised_in(states[node])}
    if promised != waiting:
        onward = nx.DiGraph(edge[:2] for edge in edges_within(graph, waiting, rule.despite))
        onward.add_nodes_from(promised)
        waiting = {node for layer in nx.bfs_layers(onward, list(promised)) for node in layer}

    stuck: dict[int, list[tuple[Faults, tuple[set[int], Faults, int]]]] = defaultdict(list)
    for trap, faults in traps(graph, waiting, rule.despite - {"handover"}):
        for node in trap:
            if not any(fewer <= faults for fewer, _ in stuck[node]):
                stuck[node].append((faults, (trap, faults, node)))
    if not stuck:
        return

    def successors(place: tuple[int, bool]) -> Iterator[tuple[Action | None, tuple[int, bool]]]:
        node, promise_made = place
        if not promise_made and node in promised:
            yield None, (node, True)
        for action, target in _steps(run, node):
            if not promise_made or (target in waiting and faults_of(action) <= rule.despite):
                yield action, (target, promise_made)

    starts = [(start, False) for start in run.starts]
    ways = shortest_by_faults(starts, successors, lambda p: stuck.get(p[0], ()) if p[1] else ())
    for (start, _), stem, trap in ways:
        loop = fair_loop(graph, *trap)
        replay = _replay(run, start, stem + loop)
        # Counters stop in the graph, so a loop there may really end at a large constant.
        if rule.holds(_replay(run, start, stem + loop * LOOPS_REPLAYED).states[at]):
            yield None
        else:
            yield replay.counterexample(rule.statement, repeats=len(loop))
