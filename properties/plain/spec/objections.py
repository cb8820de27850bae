"""Why a verdict on some code would mean nothing, as far as reading it can tell.

What the code changes is left to `watch.py`, which sees it happen.
"""

import datetime
import logging
from abc import ABC
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Collection, Iterator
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

from transitions import Machine

from ....vetting.bytecode import Op
from ....vetting.purity import IMPURE_BUILTINS, PURE_MODULES
from ....vetting.reader import looked_up
from ....vetting.symbols import escapes
from ....vetting.values import is_readable, is_standard, name_of, package_of
from .reach import Reach, is_library

PURE = PURE_MODULES | {"collections", "decimal", "enum", "fractions", "operator", "re", "typing"}
WATCHED = {object, ABC, Generic, SimpleNamespace, list, dict, set, deque}
WATCHED |= {Counter, OrderedDict, defaultdict, partial, MappingProxyType}
UNCHANGING = {tuple, frozenset, int, str, type(NotImplemented), datetime.timedelta}
UNCHANGING_VALUES = (Decimal, Fraction, Pattern, UUID, datetime.date)
CLOCKS = ("now", "today", "utcnow")
LOGS = (logging.debug, logging.info, logging.warning, logging.error, logging.exception)
LOGS += (logging.critical, logging.getLogger)
MADE_IN_PYTHON, IMMUTABLE = 1 << 9, 1 << 8  # flags of a type


def beyond_the_state(reach: Reach, machines: Collection[Machine]) -> Iterator[str]:
    """What would make a step depend on more than the model's state."""
    for function, block in reach.operations():
        for name, arg in block:
            nonlocal_ = name == "STORE_DEREF" and arg in function.__code__.co_freevars
            if nonlocal_ or name in ("STORE_GLOBAL", "DELETE_GLOBAL"):
                yield f"{reach.where(name, function)} changes the variable {arg}"
            elif name == "IMPORT_NAME":
                yield f"{reach.where(name, function)} imports {arg}"
    for name, value, user in reach.uses:
        if isinstance(value, Machine) and not any(value is ours for ours in machines):
            what = f"{name}, which is of another machine"
        elif isinstance(value, datetime.date) and any(map(reach.mentions, CLOCKS)):
            what = f"{name}, which can tell the time"
        elif not _is_followed(value):
            what = name_of(value) if name == "itself" else name
        else:
            continue
        yield f"{reach.where(name.partition('.')[0], user)} uses {what}"


def beyond_symbols(reach: Reach) -> Iterator[str]:
    """What could tell one of z3's unknown numbers from a real one. The search does not mind."""
    for what, function in escapes(reach):
        word = what.partition("`")[2].rstrip("`")
        yield f"z3 cannot follow {reach.where(word, function)}: it {what}"
    for function, block in reach.operations():
        for at, op in enumerate(block):
            if op.name == "IS_OP" and not _is_no_number(block[at - 1], function):
                yield f"z3 cannot follow {reach.where('IS_OP', function)}: it uses `is`, not =="


def _is_no_number(op: Op, function: FunctionType) -> bool:
    if op.name == "LOAD_GLOBAL":
        return isinstance(looked_up(op.arg, function)[1], Enum)
    return op == Op("LOAD_CONST", None)


def _is_followed(value: Any) -> bool:
    """A function of its arguments, or an object all of whose changes can be seen."""
    if isinstance(value, type):
        return all(_is_plain(cls) or package_of(cls) in PURE for cls in value.__mro__)
    if isinstance(value, FunctionType):
        return is_readable(value) or package_of(value) in PURE or value in LOGS
    if isinstance(value, BuiltinMethodType) and isinstance(value.__self__, ModuleType):
        return package_of(value) in PURE and value not in (*IMPURE_BUILTINS, hash)
    if isinstance(value, MethodDescriptorType):
        return _is_followed(value.__objclass__)
    by_their_parts = (BuiltinMethodType, MethodType, Enum, logging.Logger, *UNCHANGING_VALUES)
    return isinstance(value, by_their_parts) or all(map(_is_plain, type(value).__mro__))


def _is_plain(cls: type) -> bool:
    if cls in WATCHED or cls in UNCHANGING or is_library(cls):
        return True
    return not is_standard(cls) and cls.__flags__ & (MADE_IN_PYTHON | IMMUTABLE) == MADE_IN_PYTHON
