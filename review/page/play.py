"""An explored graph of one message, as data for the page to walk.

A node is a list of numbers: one for each part of its `Facts`, then a move and a target for each
edge. What the numbers stand for is stored once, which is what makes the graph fit.
"""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

from ...properties.counterexample import Moment
from ...properties.explorer.abstraction import NOW_MS
from ...properties.explorer.graph import Action, Exploration, Spot
from ...properties.explorer.violations import UNHANDLED
from ...properties.language import Change, State
from .facts import facts


def playable(run: Exploration, most_bytes: int) -> dict[str, Any]:
    """Past `most_bytes`, the nodes furthest from the start are left out."""
    values: dict[Hashable, int] = {}
    nodes, size = [], 0
    breaks = _breaks(run)

    def number(value: Hashable) -> int:
        nonlocal size
        size += 0 if value in values else _size(value)
        return values.setdefault(value, len(values))

    for node in range(len(run.graph)):
        if not run.graph.nodes[node]:  # the search was stopped before it got here
            break
        row = [number(part) for part in facts(run.turns.design, run.states(node)[0])]
        for move, target in _moves(run, node, breaks):
            row += [number(move), target]
        if (size := size + _size(row)) > most_bytes:
            break
        nodes.append(row)
    return {
        "bounds": str(run.bounds),
        "complete": len(nodes) == len(run.nodes),
        "starts": run.starts,
        "values": list(values),
        "nodes": nodes,
    }


def _size(value: object) -> int:
    return len(json.dumps(value, separators=(",", ":"))) + 1


def _breaks(run: Exploration) -> dict[Spot, list[str]]:
    breaks = defaultdict(list, {spot: [UNHANDLED] for spot in run.unhandled})
    for rule, spots in run.broken.items():
        for spot in spots:
            breaks[spot].append(rule.statement)
    return dict(breaks)


def _moves(
    run: Exploration, node: int, breaks: dict[Spot, list[str]]
) -> Iterator[tuple[Hashable, int]]:
    for _, target, edge in run.graph.out_edges(node, data=True):
        action = edge["action"]
        sentence = _sentence(action, run.states(node)[0], run.states(target)[0])
        broken = (*breaks.get(Spot(node, action), ()), *breaks.get(Spot(target), ()))
        yield (action.name, action.fault, sentence, edge["transitions"], broken), target


def _sentence(action: Action, before: State, after: State) -> str:
    if action.move is None:
        return Moment(action.name, action.fault, before.policy, NOW_MS).sentence
    event = action.move.to_event(before.turn, blocked=False, newer_message=False, by="2")
    change = Change(before.turn, event, after.turn, (), before.seen, before.policy, NOW_MS)
    return Moment(action.name, action.fault, before.policy, NOW_MS, 0, event, change).sentence
