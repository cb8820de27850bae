"""Finds what a callback does to the model, which to skip it would leave out of the check."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ...vetting.reader import attributes_in
from ...vetting.writes import SETS_ATTRIBUTE, SETS_ITEM
from ..machine.outline import Outline
from .reading import DeepReading

CHANGING = {"append", "appendleft", "extend", "extendleft", "insert", "add", "update", "setdefault"}
CHANGING |= {"pop", "popleft", "popitem", "remove", "discard", "clear", "sort", "reverse", "rotate"}


def hidden_by_skipping(
    name: str, own: DeepReading, others: Sequence[DeepReading], outline: Outline
) -> Iterator[str]:
    """Yields the writes of a skipped callback that any other code, or any property, could read."""
    if any(callback.name == name and callback.calls for callback in outline.all_callbacks):
        yield f"{name} moves the machine"
    for used, value, function in own.uses:
        if any(value is each for each in (setattr, delattr, vars)):
            yield f"{own.where(used, function)} may set any attribute"
    changes_items = False
    for function, block in own.operations():
        attributes = set(attributes_in(block))
        changes_items |= bool(attributes & CHANGING) or any(op.name in SETS_ITEM for op in block)
        for dunder in attributes & {"__dict__", "__setattr__"}:
            yield f"{own.where(dunder, function)} may set any attribute"
        for owner, op in pairwise(block):
            # A class or a module is no part of the model, so only code that names it could tell.
            is_outside = owner.name == "LOAD_GLOBAL" or owner.arg == ("cls",)
            readers = (op.arg in r.names if is_outside else r.mentions(op.arg) for r in others)
            if op.name in SETS_ATTRIBUTE and any(readers):
                yield f"{own.where(op.arg, function)} sets {op.arg}"
    shared = {id(value) for reading in others for _, value, _ in reading.uses}
    for used, value, function in own.uses if changes_items else ():
        if isinstance(value, list | dict | set | deque) and id(value) in shared:
            yield f"{own.where(used, function)} may change {used}"
