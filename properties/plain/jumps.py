"""Moves that a Spec's callbacks made past the transitions, as by `to_<state>()` or `set_state`."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from .outline import Configuration, Row, active
from .reach import Reach
from .reader import configuration_of
from .standin import Firing


def jumps_among(
    moves: Iterable[tuple[Any, str, Any]], reach: Reach
) -> dict[Configuration, list[Firing]]:
    """Those that `reach` has no edge for, by where they start."""
    known = {(reach.nodes[edge.source], edge.firing.after) for edge in reach.edges}
    jumps: dict[Configuration, list[Firing]] = defaultdict(list)
    for source, trigger, target in moves:
        before, after = (configuration_of(state, reach.outline) for state in (source, target))
        left = [path for path in active(before) if path not in active(after)]
        entered = [path for path in active(after) if path not in active(before)]
        if before and after and (left or entered) and (before, after) not in known:
            known.add((before, after))
            row = Row((), trigger, (left or before)[-1], (entered or after)[-1], (), ())
            jump = Firing(trigger, after, [row], left=left, entered=entered, is_jump=True)
            jumps[before].append(jump)
    return jumps
