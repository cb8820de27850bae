"""From an explored graph to counterexamples, each of them replayed through `step`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from math import inf

from ..counterexample import Counterexample
from ..engine.fairness import fair_loop, successors_within, traps
from ..engine.search import Faults, faults_of, shortest_by_faults
from ..language import HANDLED, Rule
from ..prover.laps import never_arrives
from .graph import Exploration, Spot
from .replay import Replay
from .world import Action


def violations(
    run: Exploration, rule: Rule, deadline: float = inf
) -> Iterator[Counterexample | None]:
    """None stands for a violation that real clocks and counters did not bear out."""
    if rule.kind != "eventually":
        for replay in _replays(run, run.broken.get(rule, ())):
            yield replay.counterexample(rule.statement) if replay.breaks(rule) else None
    elif run.stopped_by in ("", "a violation"):  # in a part of the graph, a loop is still a loop
        for at in range(run.bounds.messages):
            yield from _never(run, rule, at, deadline)


def unhandled(run: Exploration) -> Iterator[Counterexample]:
    return filter(None, violations(run, HANDLED))


def _replay(run: Exploration, start: int, path: Sequence[Action]) -> Replay:
    policy = run.turns.policies[run.nodes[start].continue_partial]
    return Replay(run.turns.design, policy, alone=run.bounds.messages == 1).play(path)


def _steps(run: Exploration, node: int) -> Iterator[tuple[Action, int]]:
    return ((action, to) for action, to, _ in (run.edges[node] if node < len(run.edges) else ()))


def _replays(run: Exploration, spots: Sequence[Spot]) -> Iterator[Replay]:
    if not spots:
        return
    goals: dict[int, list[tuple[Faults, list[Action]]]] = defaultdict(list)
    for node, action in spots:
        goals[node].append((faults_of(action), [action] if action else []))
    ways = shortest_by_faults(
        run.starts, lambda node: _steps(run, node), lambda n: goals.get(n, ())
    )
    for start, path, last in ways:
        yield _replay(run, start, path + last)


def _waiting(run: Exploration, rule: Rule, at: int) -> tuple[set[int], set[int]]:
    """The nodes in which the promise is made and not kept, and all in which it is still open."""
    is_kept = cache(lambda turn, flag: rule.is_true_of(run.turns.state(turn, flag)))
    is_made = cache(lambda turn, flag: rule.is_promised_in(run.turns.state(turn, flag)))
    visited = enumerate(run.nodes[: len(run.edges)])
    turns = {number: (turns[at], flag) for number, (flag, turns, _) in visited if at < len(turns)}
    waiting = {node for node, turn in turns.items() if not is_kept(*turn)}
    promised = {node for node in waiting if is_made(*turns[node])}
    if promised == waiting or waiting.isdisjoint(run.lasting):
        return promised, waiting
    onward, reached, layer = (
        successors_within(run.edges, waiting, rule.despite),
        {*promised},
        promised,
    )
    while layer := {to for node in layer for to in onward[node]} - reached:
        reached |= layer
    return promised, reached


def _never(
    run: Exploration, rule: Rule, at: int, deadline: float
) -> Iterator[Counterexample | None]:
    """Runs on which the turn at index `at` is promised the rule's goal and never gets there."""
    graph, (promised, waiting) = run.edges, _waiting(run, rule, at)
    stuck: dict[int, list[tuple[Faults, tuple[set[int], Faults, int]]]] = defaultdict(list)
    for trap, faults in traps(graph, waiting & run.lasting, rule.despite - {"handover"}):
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
        story = replay.counterexample(rule.statement, repeats=len(loop))
        yield story if never_arrives(replay, loop, rule, at, deadline) else None
