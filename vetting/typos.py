"""Finds comparisons that can never be true, such as with a state that does not exist.

`s.turn.state != "canceled"` is true of every turn, and z3 would gladly prove it.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import fields
from enum import Enum
from itertools import pairwise
from types import FunctionType
from typing import Any, NamedTuple

from ..model import Design
from ..model.declaring import BUILT_IN_DUTIES
from ..model.design import suggestion
from ..model.effects import ATTEMPT_KINDS, FRAME_KINDS
from ..model.events import CALL_EVENTS, DESIGN_ERROR
from .bytecode import LOADS, Op
from .problem import CodeProblem
from .reader import Reading, looked_up, references
from .values import OURS, package_of
from .writes import paths_in

RECORDS = ("turn", "before", "after", "call")
COMPARING = ("COMPARE_OP", "IS_OP", "CONTAINS_OP")
BETWEEN_CASES = ("COPY", "POP_JUMP", "JUMP", "RETURN_VALUE", "LOAD_CONST")

Words = Mapping[tuple[str, ...], Collection[str]]
"""All that an attribute can hold, by the last one or two names of its path."""


class Comparison(NamedTuple):
    path: tuple[str, ...]
    word: Any
    """A text or an Enum's member."""
    function: Any
    is_prefix: bool = False


def never(comparison: Comparison, known: Collection[Any]) -> str:
    """Returns the error for a comparison that none of the `known` values can match."""
    path, word, _, is_prefix = comparison
    if word in known or (is_prefix and any(str(each).startswith(word) for each in known)):
        return ""
    names = [str(each) for each in known if each != ""]
    enums = {type(each).__name__ for each in known if isinstance(each, Enum)}
    hint = f"it holds a member of {min(enums)}" if enums else suggestion(str(word), names)
    shown = word if isinstance(word, Enum) else repr(word)
    return f"compares {'.'.join(path[-2:])} with {shown}, which it never is; {hint}"


def misspellings(reading: Reading, words: Words) -> Iterator[CodeProblem]:
    for each in comparisons_in(reading, {key[-1] for key in words}):
        known = words.get(each.path[-2:]) or words.get(each.path[-1:])
        if known and (what := never(each, known)):
            yield CodeProblem(what, each.function)


def words_of(design: Design) -> Words:
    own = {update for row in design.transitions for update in row.do if package_of(update) != OURS}
    readings = [Reading(update, (design.turn_type, design.policy_type)) for update in own]

    def texts_beside(*names: str) -> list[str]:
        """Lists the texts in a design's own updates, any of which a field may be set to."""
        setting = (r for r in readings if {*names} & {*r.attributes, *(u.name for u in r.uses)})
        return sorted({text for reading in setting for text in reading.texts})

    states = (*design.turn.states, *design.call.states)
    reasons = (row.reason for row in design.transitions)
    duties = (state.duty for state in design.vocabulary.states)
    kinds = (*FRAME_KINDS, *ATTEMPT_KINDS, *texts_beside("Frame"))
    words: dict[tuple[str, ...], Collection[str]] = {
        ("event", "name"): design.events,
        ("event", "outlook"): ("busy", "undecided", "settled"),
        ("reason",): ("", DESIGN_ERROR, *filter(None, reasons), *texts_beside("reason", "Frame")),
        ("duty",): (*BUILT_IN_DUTIES, *filter(None, duties)),
        ("kind",): kinds,
        ("status",): ("", "running", "on_hold", *states, *texts_beside("Frame")),
        ("transition",): [row.name for row in design.transitions],
        ("event",): CALL_EVENTS,
        ("seen", "call"): ("none", "made", "open", "writing", "tools"),
        ("seen", "end_frame"): ("", *design.turn.endings),
    }
    for record in RECORDS:
        words[record, "state"], words[record, "incident"] = states, design.incident.states
        words[record, "kind"] = ATTEMPT_KINDS
    # A value of the policy's may have any name, and hold anything.
    free = {field.name for field in fields(design.policy_type)}
    return {key: each for key, each in words.items() if key[-1] not in free}


def comparisons_in(reading: Reading, gathered: Collection[str] = ()) -> Iterator[Comparison]:
    """Yields the comparisons of a path with a constant, even by `in`, `match` or `startswith`.

    A word may also be looked for among one of the `gathered` attributes of several things.
    """
    for function in reading.functions:
        known = dict(references(function))
        blocks = [block for each, block in reading.operations() if each is function]
        for block in blocks:
            paths = dict(paths_in(block))
            paths |= {at: ("", *op.arg) for at, op in enumerate(block) if op.name == "LOAD_ATTR"}
            for at, path in paths.items():
                for operand, is_prefix in _operands(block, at, path):
                    subject = path[:-1] if is_prefix else path
                    for word in _words_in(operand, function, known) if len(subject) > 1 else ():
                        yield Comparison(subject, word, function, is_prefix)
        yield from _among(blocks, function, gathered)


def _operands(block: Sequence[Op], at: int, path: tuple[str, ...]) -> Iterator[tuple[Op, bool]]:
    names = [op.name for op in block[at + 1 : at + 3]]
    if path[-1] == "startswith":
        yield block[at + 1], True
    elif names[1:] and names[1] in COMPARING and names[0] != "COPY":
        if names[1] != "CONTAINS_OP" or type(block[at + 1].arg) is not str:
            yield block[at + 1], False
    elif names[:1] and names[0] in COMPARING[:2] and block[at - 1].name in (*LOADS, "LOAD_CONST"):
        yield block[at - 1], False
    elif names == ["COPY", "LOAD_CONST"]:  # the subject of a `match` stays on the stack
        for before, word, then in zip(
            block[at + 1 :], block[at + 2 :], block[at + 3 :], strict=False
        ):
            if before.name in LOADS and word.name == "COPY":
                return
            is_a_case = before.name.startswith(BETWEEN_CASES) and then.name == "COMPARE_OP"
            yield from [(word, False)] * (is_a_case and word.name == "LOAD_CONST")


def _words_in(op: Op, function: FunctionType, known: Mapping[str, Any]) -> list[Any]:
    value = op.arg if op.name == "LOAD_CONST" else None
    if op.name == "LOAD_GLOBAL":
        name, value = looked_up(op.arg, function)
        value = value if name.count(".") + 1 == len(op.arg) else None
    elif op.name == "LOAD_LOCAL" and op.arg[0] in function.__code__.co_freevars:
        value = known.get(op.arg[0])
        for name in op.arg[1:]:
            value = getattr(value, name, None) if isinstance(value, type) else None
    words = value if isinstance(value, tuple | list | set | frozenset) else [value]
    return [word for word in words if isinstance(word, str | Enum)]


def _among(
    blocks: Sequence[Sequence[Op]], function: FunctionType, gathered: Collection[str]
) -> Iterator[Comparison]:
    """Yields tests of membership, such as `"text" in [frame.kind for frame in c.frames]`."""
    ops = [op for block in blocks for op in block]
    taken = {"LIST_APPEND", "SET_ADD", "YIELD_VALUE"}
    items = [a.arg for a, b in pairwise(ops) if a.name in LOADS and b.name in taken]
    if len(items) == 1 and items[0][-1] in gathered and any(op.name == "CONTAINS_OP" for op in ops):
        for word, then in pairwise(ops):
            is_sought = then.name not in (*COMPARING, "PRECALL", "CALL", "RETURN_VALUE")
            if word.name == "LOAD_CONST" and type(word.arg) is str and is_sought:
                yield Comparison(items[0], word.arg, function)
