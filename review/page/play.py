"""An explored graph of one message, as data for the page to walk.

A node is a list of numbers: one for each part of its `Facts`, then a move and a target for each
edge. What the numbers stand for is stored once, which is what makes the graph fit.
"""

import json
from collections import defaultdict
from collections.abc import Hashable
from typing import Any

from ...properties.counterexample import Moment
from ...properties.explorer.abstraction import NOW_MS
from ...properties.explorer.bounds import Bounds
from ...properties.explorer.graph import Exploration, Spot
from ...properties.language import Change, State
from ..unfolding import Edge, edges_from
from .facts import Facts, facts


class Numbering(dict[Any, int]):
    """Gives each new key the next number."""

    def __init__(self) -> None:
        self.order: list[Any] = []

    def __missing__(self, key: Hashable) -> int:
        self.order.append(key)
        return self.setdefault(key, len(self))


def playable(run: Exploration, most_bytes: int) -> dict[str, Any]:
    """Past `most_bytes`, the nodes furthest from the start are left out."""
    design, breaks = run.turns.design, _breaks(run)
    values, places = Numbering(), Numbering()  # a place is a node, or the facts of a folded ending
    starts = [places[start] for start in run.starts]
    nodes, size = [], 0
    for place in places.order:  # the list is also the queue
        known = len(values)
        if isinstance(place, Facts):
            row = [values[part] for part in place]
        elif place < len(run.edges):
            [before] = run.states(place)
            row = [values[part] for part in facts(design, before)]
            for edge in edges_from(run, place):
                spots = Spot(place, edge.action), Spot(edge.target)
                broken = tuple(statement for spot in spots for statement in breaks.get(spot, ()))
                move = edge.action.name, edge.action.fault, _sentence(before, edge), edge.fired
                target = facts(design, edge.after) if edge.folded else edge.target
                row += [values[*move, broken], places[target]]
        else:  # the search was stopped before it got here
            break
        size += sum(map(_size, (row, *values.order[known:])))
        if size > most_bytes:
            del values.order[known:]
            break
        nodes.append(row)
    return {
        "title": _title(run.bounds),
        "bounds": str(run.bounds),
        "complete": len(nodes) == len(places),
        "starts": starts,
        "values": values.order,
        "nodes": nodes,
    }


def _title(bounds: Bounds) -> str:
    if bounds.extras:
        return "Play with parts and inherited steps"
    return "Play with tools" if bounds.batches else "Play without tools"


def _size(value: object) -> int:
    return len(json.dumps(value, separators=(",", ":"))) + 1


def _breaks(run: Exploration) -> dict[Spot, list[str]]:
    breaks = defaultdict(list)
    for rule, spots in run.broken.items():
        for spot in spots:
            breaks[spot].append(rule.statement)
    return breaks


def _sentence(before: State, edge: Edge) -> str:
    action, event, change = edge.action, None, None
    if action.move:
        event = action.move.to_event(before.turn, blocked=False, newer_message=False, by="2")
        change = Change(before.turn, event, edge.after.turn, (), before.seen, before.policy, NOW_MS)
    return Moment(action.name, action.fault, before.policy, NOW_MS, 0, event, change).sentence
