"""Finds what code depends on besides its argument, for a design and a `Spec` alike.

Neither the search nor z3 would notice a guard that reads the wall clock or a feature flag: both
would check it as it behaves at this moment. No hook of Python's reports a look at the clock, so
this reads the code.
"""

import datetime
import logging
from abc import ABC
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import partial
from re import Pattern
from types import (
    BuiltinMethodType,
    FunctionType,
    MappingProxyType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, Generic
from uuid import UUID

from .problem import CodeProblem
from .reader import Reading
from .sets import set_orders
from .symbols import tells_symbols_apart
from .values import OURS, is_readable, is_standard, makes_frozen, name_of, package_of, wrapped_by

PURE_MODULES = {OURS, "builtins", "collections", "dataclasses", "decimal", "enum", "fractions"}
PURE_MODULES |= {"functools", "itertools", "math", "operator", "_operator", "re", "typing"}
IMPURE_BUILTINS = (eval, exec, globals, hash, id, input, __import__)
LOGS = (logging.debug, logging.info, logging.warning, logging.error, logging.exception)
LOGS += (logging.critical, logging.getLogger)
UNCHANGING = (Enum, Decimal, Fraction, Pattern, UUID, datetime.date, datetime.timedelta)
FROZEN = (tuple, frozenset, MappingProxyType, type(NotImplemented))
# All that an instance of these holds is in its items and attributes.
TRANSPARENT = {*FROZEN, object, int, str, ABC, Generic, SimpleNamespace, partial}
TRANSPARENT |= {list, dict, set, deque, bytearray, Counter, OrderedDict, defaultdict}
MADE_IN_PYTHON, IMMUTABLE = 1 << 9, 1 << 8  # flags of a type
CLOCKS = {"now", "today", "utcnow"}


def impurities(
    reading: Reading, *, is_followed: Callable[[Any], bool] | None = None
) -> Iterator[CodeProblem]:
    """Yields what makes the code impure.

    `is_followed` is given where mutations are tracked as they happen, and then the code may use
    mutable objects and whatever else it accepts.
    """
    is_watched = is_followed is not None
    for function, block in reading.operations():
        for name, arg in block:
            nonlocal_ = name == "STORE_DEREF" and arg in function.__code__.co_freevars
            if nonlocal_ or name in ("STORE_GLOBAL", "DELETE_GLOBAL"):
                yield CodeProblem(f"changes the variable {arg}", function, name)
            elif name == "IMPORT_NAME":
                yield CodeProblem(f"imports {arg}", function, name)
    for name, value, user in reading.uses:
        what, word = name_of(value) if name == "itself" else name, name.partition(".")[0]
        if is_followed and is_followed(value):
            continue
        if isinstance(value, datetime.date) and CLOCKS & reading.names:
            yield CodeProblem(f"uses {what}, which can tell the time", user, word)
        elif _is_constant(value) or (is_watched and _can_be_watched(value)):
            continue
        elif is_watched or not (wrapped_by(value) or tells_symbols_apart(value)):
            kind = "" if callable(value) else f", a {type(value).__name__} that can change"
            yield CodeProblem(f"uses {what}{kind}", user, word)
    yield from set_orders(reading)


def _is_constant(value: Any) -> bool:
    """Returns whether a value depends only on its arguments, or is checked through its parts."""
    if isinstance(value, type):
        is_pure = package_of(value) in PURE_MODULES
        return is_pure or issubclass(value, Enum) or makes_frozen(value)
    if isinstance(value, FunctionType):
        return is_readable(value) or package_of(value) in PURE_MODULES or value in LOGS
    if isinstance(value, BuiltinMethodType) and isinstance(value.__self__, ModuleType):
        return package_of(value) in PURE_MODULES and value not in IMPURE_BUILTINS
    if isinstance(value, MethodDescriptorType):
        return _is_constant(value.__objclass__)
    by_their_parts = (*UNCHANGING, *FROZEN, partial, MethodType)
    return isinstance(value, by_their_parts) or makes_frozen(type(value))


def _can_be_watched(value: Any) -> bool:
    if isinstance(value, BuiltinMethodType):
        return not isinstance(value.__self__, ModuleType)
    if isinstance(value, type):
        return all(is_transparent(c) or package_of(c) in PURE_MODULES for c in value.__mro__)
    return isinstance(value, logging.Logger) or all(map(is_transparent, type(value).__mro__))


def is_transparent(cls: type) -> bool:
    is_plain = cls.__flags__ & (MADE_IN_PYTHON | IMMUTABLE) == MADE_IN_PYTHON
    return cls in TRANSPARENT or (is_plain and not is_standard(cls))
