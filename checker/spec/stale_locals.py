"""Keeps an object that a paused callback holds in a local from going stale.

To load a state builds its objects anew, and the callback would then write to the old ones.
"""

import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

from .heap import Field, Heap, State
from .values import (
    ABSENT,
    attributes_of,
    container_of,
    fill,
    is_atom,
    is_ordinary,
    items_of,
    put_attribute,
)


def load_while_running(heap: Heap, state: State, is_rebound: Callable[[str], bool]) -> Field | None:
    """Loads the state under running code, or else gives the field that is in the way.

    An attribute that no code ever sets is still the same object, and is changed in place. Of any
    other object, the state does not tell what has become of it.
    """
    linked, kept = heap.layout.linked, []
    changed = {each for each in heap.layout.moving if (state ^ heap.loaded) & each.mask}
    stale = sorted(heap.held & (changed if linked.isdisjoint(changed) else changed | linked))
    holders = _holders(heap, stale) if stale else set[int]()
    for each in stale if holders else ():
        top = attributes_of(heap.residents[each.owner]).get(each.name)
        if id(top) in holders and each not in linked and not is_rebound(each.name):
            holders.remove(id(top))
            kept.append((heap.residents[each.owner], each.name, top))
    if holders:
        return stale[0]
    heap.load(state, is_saved=True)
    for owner, name, old in kept:
        _copy(attributes_of(owner)[name], into=old)
        put_attribute(owner, name, old)
    return None


def _holders(heap: Heap, fields: list[Field]) -> set[int]:
    """Returns the ids of the fields' objects with more references than the model accounts for."""
    counts, found = _references(heap, fields)
    changing = (key for key in found if not isinstance(found[key], tuple | frozenset))
    return {key for key in changing if sys.getrefcount(found[key]) > counts[key] + 2}


def _references(heap: Heap, fields: list[Field]) -> tuple[Counter[int], dict[int, Any]]:
    counts, found, queue = Counter[int](), dict[int, Any](), []
    for each in fields:
        owner = heap.residents[each.owner]
        queue += [attributes_of(owner).get(each.name)] if each.name else items_of(owner)
    for value in queue:
        is_tuple = isinstance(value, tuple | frozenset)
        if is_atom(value) or heap.knows(value) or not (is_tuple or is_ordinary(type(value))):
            continue
        counts[id(value)] += 1
        if id(value) not in found:
            found[id(value)] = value
            queue += value if is_tuple else (*items_of(value), *attributes_of(value).values())
    return counts, found


def _copy(new: object, into: object) -> None:
    if container_of(type(into)):
        fill(into, items_of(new))
    for name, value in (dict.fromkeys(attributes_of(into), ABSENT) | attributes_of(new)).items():
        put_attribute(into, name, value)
