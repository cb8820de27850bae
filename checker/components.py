"""Strongly connected components of a graph that is given as lists of numbers.

networkx has the same algorithm, but building its graph takes longer than this whole search, and
more memory than `--deep` can spare. A test holds the two against each other.
"""

from collections.abc import Iterator, Mapping, Sequence

DONE = float("inf")


def components(successors: Mapping[int, Sequence[int]]) -> Iterator[set[int]]:
    """Yields the strongly connected components, by Tarjan's algorithm without recursion."""
    lowest: dict[int, float] = {}  # the earliest place on the stack that a node leads back to
    stack: list[int] = []
    for root in successors:
        if root in lowest:
            continue
        lowest[root] = 0
        stack.append(root)
        path = [(root, 0, iter(successors[root]))]
        while path:
            node, place, onward = path[-1]
            for target in onward:
                if target not in lowest:
                    lowest[target] = len(stack)
                    path.append((target, len(stack), iter(successors[target])))
                    stack.append(target)
                    break
                if lowest[target] < lowest[node]:
                    lowest[node] = lowest[target]
            else:
                path.pop()
                if lowest[node] == place:
                    yield set(members := stack[place:])
                    lowest.update(dict.fromkeys(members, DONE))
                    del stack[place:]
                elif lowest[node] < lowest[parent := path[-1][0]]:
                    lowest[parent] = lowest[node]
