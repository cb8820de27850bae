"""All that a function's code does, as text. It differs from one Python to the next."""

import dis
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from inspect import CO_VARARGS, CO_VARKEYWORDS
from types import CodeType

from .bytecode import CODES_KEPT, nested, split
from .values import shown

LAYOUT = ("EXTENDED_ARG", "NOP", "NOT_TAKEN")
JUMPS = {*dis.hasjrel, *dis.hasjabs}


@lru_cache(CODES_KEPT)
def listing(code: CodeType) -> str:
    return "\n".join(line for each in nested(code) for line in _lines(each))


def _lines(code: CodeType) -> Iterator[str]:
    starred = code.co_flags & (CO_VARARGS | CO_VARKEYWORDS)
    count = code.co_argcount + code.co_kwonlyargcount + starred.bit_count()
    yield f"{code.co_name}({', '.join(code.co_varnames[:count])}) {code.co_argcount} {starred}"
    steps = [step for step in dis.get_instructions(code) if step.opname not in LAYOUT]
    offsets = [step.offset for step in steps for _ in split(step)]
    for step in steps:
        if step.opcode in JUMPS:
            yield f"{step.opname} {bisect_left(offsets, step.argval)}"
        elif step.opcode in dis.hasconst:  # 3.11 leaves the `argval` of KW_NAMES out
            yield f"{step.opname} {shown(code.co_consts[step.arg or 0])}"
        else:
            yield from (f"{name} {shown(arg)}" for name, arg in split(step))
