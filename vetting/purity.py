"""Finds what a guard, an update or a property depends on besides its argument.

Neither engine would notice a guard that reads the wall clock or a feature flag: both would check
the design as it behaves at this moment.
"""

from collections.abc import Iterator
from enum import Enum
from types import MappingProxyType
from typing import Any

from .finding import Finding
from .reader import Reading
from .symbols import tells_symbols_apart
from .values import OURS, is_readable, makes_frozen, package_of, wrapped_by

PURE_MODULES = {OURS, "builtins", "dataclasses", "functools", "itertools", "math", "_operator"}
IMPURE_BUILTINS = (eval, exec, globals, id, input, __import__)
UNCHANGING = (Enum, tuple, frozenset, MappingProxyType, type(NotImplemented))


def impurities(reading: Reading) -> Iterator[Finding]:
    for function, block in reading.operations():
        for name, arg in block:
            nonlocal_ = name == "STORE_DEREF" and arg in function.__code__.co_freevars
            if nonlocal_ or name in ("STORE_GLOBAL", "DELETE_GLOBAL"):
                yield Finding(f"changes the variable {arg}", function)
            elif name == "IMPORT_NAME":
                yield Finding(f"imports {arg}", function)
    for name, value, user in reading.uses:
        if _is_judged_by_its_parts(value) or tells_symbols_apart(value):
            continue
        if not callable(value):
            yield Finding(f"uses {name}, a {type(value).__name__} that can change", user)
        elif value in IMPURE_BUILTINS or package_of(value) not in PURE_MODULES:
            yield Finding(f"uses {name}", user)


def _is_judged_by_its_parts(value: Any) -> bool:
    if isinstance(value, type):
        return issubclass(value, Enum) or makes_frozen(value)
    unchanging = isinstance(value, UNCHANGING) or makes_frozen(type(value))
    return unchanging or is_readable(value) or bool(wrapped_by(value))
