"""Finds what would tell one of the prover's symbols from a real value, or get past one.

The prover runs the same functions on symbols. Code that behaves otherwise on those is proved as it
is not run. A symbol refuses most of that by itself; this is what it cannot see.
"""

import operator
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from types import FunctionType
from typing import Any

from .bytecode import Op
from .problem import CodeProblem
from .reader import Reading, attributes_in, is_dunder, looked_up

TELLTALES = (type, callable, vars, dir, locals, hash, operator.is_, operator.is_not, suppress)
HARMLESS_DUNDERS = ("__name__", "__post_init__")
DUNDERS_OF_VALUES = {*filter(is_dunder, dir(int) + dir(str)), "__dict__", "__slots__", "__module__"}
STATEMENTS = {
    "WITH_EXCEPT_START": "uses `with`",
    # Generators and comprehensions have handlers too, but only one that was written has this.
    "PUSH_EXC_INFO": "uses `try`",
    "LOAD_BUILD_CLASS": "defines a class",
}


def tells_symbols_apart(value: Any) -> bool:
    return any(value is telltale for telltale in TELLTALES)


def escapes(reading: Reading) -> Iterator[CodeProblem]:
    for function, block in reading.operations():
        present = {op.name for op in block}
        yield from (
            CodeProblem(what, function, op) for op, what in STATEMENTS.items() if op in present
        )
        for at, op in enumerate(block):
            if op.name == "IS_OP" and not _is_no_number(block[at - 1], function):
                yield CodeProblem("uses `is` in place of ==", function, op.name)
        for name in attributes_in(block):
            if is_dunder(name) and name not in HARMLESS_DUNDERS:
                yield CodeProblem(f"uses `{name}`", function, name)
    for _, value, user in reading.uses:
        if tells_symbols_apart(value):
            yield CodeProblem(f"uses `{value.__name__}`", user, value.__name__)
    for text in sorted(reading.texts & DUNDERS_OF_VALUES):
        yield CodeProblem(f"uses `{text}`", None, text)


def _is_no_number(op: Op, function: FunctionType) -> bool:
    if op.name == "LOAD_GLOBAL":
        return isinstance(looked_up(op.arg, function)[1], Enum)
    return op == Op("LOAD_CONST", None)
