"""Finds all that a function leads to: its helpers, its constants, and the methods that it names."""

import builtins
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import Enum
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from ..model import Policy, Turn
from .bytecode import CODES_KEPT, LOADS, Op, blocks
from .values import (
    CONSTANTS,
    OURS,
    Named,
    fields_of,
    is_readable,
    is_standard,
    items_of,
    members_of,
    package_of,
    wrapped_by,
)

OPERATORS = "add sub mul floordiv truediv mod and or"
PROTOCOLS = "call getattr getattribute getitem contains iter len bool eq ne lt le gt ge neg abs"
CALLED_UNNAMED = {f"__{name}__" for name in PROTOCOLS.split()} | {
    f"__{side}{name}__" for name in OPERATORS.split() for side in ("", "r")
}
CONSTRUCTORS = ("__init__", "__post_init__")


class NameUse(NamedTuple):
    name: str
    value: Any
    user: FunctionType | None = None
    """The function that knows it by that name. A member of a class has none."""


class Reading:
    """All that a function leads to, in an order that is the same in every process and Python.

    The members of `argument_types` count as within reach. Those of Turnproof's own classes are
    left out, as code that the checker trusts, unless `with_ours`.
    """

    def __init__(
        self, function: Any, argument_types: Iterable[type] = (), *, with_ours: bool = False
    ) -> None:
        self.start = function
        self.functions: list[FunctionType] = []
        self.uses: list[NameUse] = []
        self.members: list[Named] = []
        self.attributes: set[str] = set()
        self.texts: set[str] = set()
        """Each could be an attribute's name too, by way of `getattr`."""
        self._with_ours = with_ours
        self._seen: dict[int, Any] = {}  # the values are kept, so that no id is used again
        self._classes: set[type] = set()
        self._within_reach: list[Named] = []
        for cls in argument_types:
            self._reach(cls)
        self._follow([NameUse(getattr(function, "__name__", "itself"), function)])
        while named := self._take_named_members():
            self.members += named
            self._follow(NameUse(name, value) for name, value in named)

    @property
    def names(self) -> set[str]:
        return self.attributes | self.texts

    def operations(self) -> Iterator[tuple[FunctionType, tuple[Op, ...]]]:
        for function in self.functions:
            yield from ((function, block) for block in blocks(function.__code__))

    def _follow(self, uses: Iterable[NameUse]) -> None:
        queue = deque(uses)
        while queue:
            use = queue.popleft()
            if isinstance(use.value, CONSTANTS) and not isinstance(use.value, Enum):
                self.texts.update(_texts_in(use.value))
            elif id(use.value) not in self._seen:
                self._seen[id(use.value)] = use.value
                self.uses.append(use)
                queue += self._behind(use)

    def _behind(self, use: NameUse) -> Iterator[NameUse]:
        value = use.value
        if is_readable(value):
            self.functions.append(value)
            attributes, texts, _ = _mentions(value.__code__)
            self.attributes |= attributes
            self.texts |= texts
            yield from (NameUse(name, inner, value) for name, inner in references(value))
            return
        self._reach(value if isinstance(value, type) else type(value))
        self._within_reach += fields_of(value)
        for part in (*items_of(value), *wrapped_by(value), *self._constructors(value)):
            yield use._replace(value=part)

    def _constructors(self, value: Any) -> Iterator[FunctionType]:
        """Yields a class's constructors, except a record's and a policy's, which only validate."""
        if isinstance(value, type) and not issubclass(value, Turn | Policy):
            members = self._members_of(value)
            yield from (f for name, f in members if name in CONSTRUCTORS and is_readable(f))

    def _reach(self, cls: type) -> None:
        if cls not in self._classes:
            self._classes.add(cls)
            self._within_reach += self._members_of(cls)

    def _members_of(self, cls: type) -> Iterator[Named]:
        for owner in cls.__mro__:
            if not is_standard(owner) and (self._with_ours or package_of(owner) != OURS):
                yield from members_of(owner)

    def _take_named_members(self) -> list[Named]:
        """Adds every member whose name is mentioned, since the object before a dot is unknown."""
        names, members, self._within_reach, named = self.names, self._within_reach, [], []
        for name, value in members:
            if is_dunder(name):  # the rest of these are Python's own bookkeeping
                used = name in CALLED_UNNAMED and is_readable(value)
            else:
                used = name in names
            (named if used else self._within_reach).append((name, value))
        return sorted(named, key=lambda member: member[0])


def references(function: FunctionType) -> list[Named]:
    """Returns the defaults, the closure and the globals that one function uses, by name."""
    found = dict(_defaults(function))
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # a variable that was never set
            found[name] = cell.cell_contents
    found.pop("__class__", None)  # that is how `super()` works
    found.update(looked_up(path, function) for path in _mentions(function.__code__).globals)
    return sorted(found.items())


def looked_up(path: tuple[str, ...], function: FunctionType) -> Named:
    """Resolves a global and its dotted attributes, as in `os.environ` or `Settings.strict`."""
    name, *dots = path
    value = function.__globals__.get(name, vars(builtins).get(name))
    for dot in dots:
        if not isinstance(value, ModuleType | type):
            break
        name, value = f"{name}.{dot}", getattr(value, dot, None)
    return name, value


def attributes_in(block: Iterable[Op]) -> Iterator[str]:
    for name, arg in block:
        if name in LOADS:
            yield from arg if name == "LOAD_ATTR" else arg[1:]
        elif name in ("STORE_ATTR", "DELETE_ATTR"):
            yield arg


def is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


class _Mentions(NamedTuple):
    attributes: frozenset[str]
    texts: frozenset[str]
    globals: frozenset[tuple[str, ...]]


@lru_cache(CODES_KEPT)
def _mentions(code: CodeType) -> _Mentions:
    """Returns the names that code mentions. Only they are cached, as their values can change."""
    ops = [op for block in blocks(code) for op in block]
    return _Mentions(
        frozenset(attributes_in(ops)),
        frozenset(_texts_in(tuple(op.arg for op in ops if op.name == "LOAD_CONST"))),
        frozenset(op.arg for op in ops if op.name == "LOAD_GLOBAL"),
    )


def _texts_in(constant: Any) -> Iterator[str]:
    if isinstance(constant, str):
        yield from {constant, *constant.split(".")}  # `attrgetter` takes dots
    elif isinstance(constant, tuple | frozenset):
        yield from (text for item in constant for text in _texts_in(item))


def _defaults(function: FunctionType) -> Iterator[Named]:
    code = function.__code__
    positional = reversed(code.co_varnames[: code.co_argcount])
    defaults = dict(zip(positional, reversed(function.__defaults__ or ()), strict=False))
    for name, value in (defaults | (function.__kwdefaults__ or {})).items():
        yield f"a default argument ({name})", value
