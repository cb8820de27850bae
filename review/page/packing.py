"""An explored graph, as data for the page to walk.

A node is a run of numbers: a value for each part of its `Facts`, one for the tuple of its moves,
and each move's target. A value is stored once, and a tuple as the numbers of its parts, which is
what makes the graph fit. zlib would do better, but its output differs between builds, and
`turnproof draw --check` compares pages.
"""

import json
from collections.abc import Callable, Hashable, Mapping
from functools import cache
from string import ascii_lowercase
from typing import Any, NamedTuple

from .content import Facts

DATA_BYTES = 1_300_000  # which leaves room for the pictures in a page of 2 MB


class PackedMove(NamedTuple):
    event: str
    is_fault: bool
    sentence: str
    fired: tuple[str, ...]  # the keys of lines
    broken: tuple[str, ...] = ()


Node = tuple[Facts, list[tuple[PackedMove, Any]]]


class Numbering(dict[Any, int]):
    """Gives each new key the next number."""

    def __init__(self) -> None:
        self.order: list[Any] = []

    def __missing__(self, key: Hashable) -> int:
        self.order.append(key)
        return self.setdefault(key, len(self))


class Values(Numbering):
    def __missing__(self, key: Hashable) -> int:
        self.order.append([self[part] for part in key] if isinstance(key, tuple) else key)
        return self.setdefault(key, len(self))


@cache
def _letters(number: int) -> str:
    """Writes a number in base 26. Only its last letter is small, so it needs no separator."""
    rest, last = divmod(number, 26)
    return (_letters(rest).upper() if rest else "") + ascii_lowercase[last]


def packed(
    starts: Mapping[tuple[str, str], Any], node_at: Callable[[Any], Node | None], most_bytes: int
) -> dict[str, Any]:
    """Packs a graph for the page. Each start has a word for the URL, and a title.

    Past `most_bytes`, or a place without a node, those furthest from the start are left out.
    """
    values, places = Values(), Numbering()
    first = [(*words, places[place]) for words, place in starts.items()]
    nodes, size = [], 0
    for place in places.order:  # the list is also the queue
        if not (node := node_at(place)):
            break
        known = len(values)
        facts, moves = node
        numbers = [values[part] for part in (*facts, tuple(move for move, _ in moves))]
        row = "".join(map(_letters, numbers + [places[to] for _, to in moves]))
        size += sum(map(size_of, (row, *values.order[known:])))
        if size > most_bytes and len(nodes) >= len(first):
            del values.order[known:]
            break
        nodes.append(row)
    complete = len(nodes) == len(places)
    return {"complete": complete, "starts": first, "values": values.order, "nodes": nodes}


def size_of(value: object) -> int:
    return len(json.dumps(value, separators=(",", ":"))) + 1
