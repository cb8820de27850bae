"""Finds comparisons with a state or an event that does not exist.

`s.turn.state != "canceled"` is true of every turn, and z3 would gladly prove it.
"""

import dis
from collections.abc import Iterable, Iterator, Sequence
from types import FunctionType
from typing import Any

from ..model import Design
from ..model.design import suggestion
from ..model.events import EVENTS
from .purity import instructions_of

RECORDS = ("turn", "before", "after", "call")


def misspellings(functions: Iterable[FunctionType], design: Design) -> Iterator[str]:
    states = (*design.turn.states, *design.call.states)
    words: dict[tuple[str, str], Sequence[str]] = {("event", "name"): EVENTS}
    for record in RECORDS:
        words[record, "state"] = states
        words[record, "status"] = ("running", *states)
        words[record, "incident"] = design.incident.states
    for function in functions:
        for code in instructions_of(function):
            for path, word in _comparisons(code, function.__globals__):
                if path in words and word not in words[path]:
                    hint = suggestion(word, words[path])
                    yield f"compares {'.'.join(path)} with {word!r}, which it never is; {hint}"


def _comparisons(
    code: Sequence[dis.Instruction], scope: dict[str, Any]
) -> Iterator[tuple[tuple[Any, Any], str]]:
    """From each `a.b == WORD` and `a.b in WORDS`: (a, b) and the word."""
    for holder, field, operand, operator in zip(code, code[1:], code[2:], code[3:], strict=False):
        if field.opname == "LOAD_ATTR" and operator.opname in ("COMPARE_OP", "CONTAINS_OP"):
            known = {"LOAD_CONST": operand.argval, "LOAD_GLOBAL": scope.get(str(operand.argval))}
            value = known.get(operand.opname)
            words = value if isinstance(value, tuple | frozenset) else [value]
            yield from (((holder.argval, field.argval), w) for w in words if isinstance(w, str))
