"""Finds what would tell one of the prover's symbols from a real value, or get past one.

The prover runs the same functions on symbols. Code that behaves otherwise on those is proved as it
is not run. A symbol refuses most of that by itself; this is what it cannot see.
"""

import operator
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from .bytecode import Op
from .finding import Finding
from .reader import Reading, attributes_in, is_dunder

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


def escapes(reading: Reading) -> Iterator[Finding]:
    for function, block in reading.operations():
        yield from (Finding(what, function) for what in _escapes_in(block))
    for _, value, user in reading.uses:
        if tells_symbols_apart(value):
            yield Finding(f"uses `{value.__name__}`", user)
    for text in sorted(reading.texts & DUNDERS_OF_VALUES):
        yield Finding(f"uses `{text}`", None)


def identity_tests(reading: Reading) -> Iterator[Finding]:
    for function, block in reading.operations():
        for at, op in enumerate(block):
            if op.name == "IS_OP" and block[at - 1] != Op("LOAD_CONST", None):
                yield Finding("uses `is`", function)


def _escapes_in(block: Sequence[Op]) -> Iterator[str]:
    present = {op.name for op in block}
    yield from (what for name, what in STATEMENTS.items() if name in present)
    for name in attributes_in(block):
        if is_dunder(name) and name not in HARMLESS_DUNDERS:
            yield f"uses `{name}`"
