"""Finds what a guard, an update or a property depends on besides its argument.

Neither engine would notice a guard that reads the wall clock or a feature flag: both would check
the design as it behaves at this moment. So this reads what each function refers to.
"""

import builtins
import dis
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cached_property, partial
from itertools import pairwise
from types import CodeType, FunctionType, MappingProxyType, MemberDescriptorType, ModuleType
from typing import Any

OURS = __name__.partition(".")[0]
PURE_MODULES = {OURS, "builtins", "dataclasses", "functools", "itertools", "math", "_operator"}
IMPURE_BUILTINS = (eval, exec, globals, id, input, __import__)


class Reader:
    """Follows one function into its helpers, and into the methods of objects that it can reach."""

    def __init__(self, role: str, argument_types: Iterable[type]) -> None:
        self.functions: list[FunctionType] = []
        self.compares_identity = False
        self._role = role
        self._seen: dict[int, Any] = {}  # the values are kept, so that no id is used again
        self._names = {"__call__"}
        self._members = [member for cls in argument_types for member in _members(cls)]

    def all_faults(self, function: Callable[..., Any]) -> Iterator[str]:
        yield from self._faults(function.__name__, function)
        # Which object a dot follows is not known, so every member of that name counts.
        while named := [member for member in self._members if member[0] in self._names]:
            self._members = [member for member in self._members if member[0] not in self._names]
            for name, value in named:
                yield from self._faults(name, value)

    def _faults(self, name: str, value: Any) -> Iterator[str]:
        """What is wrong with a function using `value`, which it knows as `name`."""
        if id(value) in self._seen or name == "__class__":  # that is how `super()` works
            return
        self._seen[id(value)] = value
        package = _package(value)
        if isinstance(value, Enum):
            self._members += _members(type(value))
        elif value is None or isinstance(value, int | float | str | bytes | range):
            return
        elif isinstance(value, tuple | frozenset | MappingProxyType):
            self._members += _members(type(value))
            for item in value.values() if isinstance(value, MappingProxyType) else value:
                yield from self._faults(name, item)
        elif _is_frozen(value):
            self._members += _members(type(value))
            self._members += [(field.name, getattr(value, field.name)) for field in fields(value)]
        elif isinstance(value, partial):
            yield from self._faults(name, (value.func, *value.args, *value.keywords.values()))
        elif not callable(value):
            yield f"uses {name}, a {type(value).__name__} that can change"
        elif isinstance(function := getattr(value, "__wrapped__", None), FunctionType) and (
            not isinstance(value, FunctionType)  # such as a cache
        ):
            yield from self._faults(name, function)
        elif isinstance(value, FunctionType) and package not in sys.stdlib_module_names:
            yield from self._in_function(value)
        elif isinstance(value, type) and (issubclass(value, Enum) or _makes_frozen(value)):
            self._members += _members(value)
        elif value in IMPURE_BUILTINS or package not in PURE_MODULES:
            yield f"uses {name}"

    def _in_function(self, function: FunctionType) -> Iterator[str]:
        self.functions.append(function)
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        closure = {name: cell.cell_contents for name, cell in cells}
        defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
        for value in defaults:
            yield from self._faults("a default argument", value)
        for name, value in closure.items():
            yield from self._faults(name, value)
        scope = vars(builtins) | function.__globals__
        for code in instructions_of(function):
            yield from self._in_code(code, scope, closure)

    def _in_code(
        self, code: list[dis.Instruction], scope: dict[str, Any], closure: dict[str, Any]
    ) -> Iterator[str]:
        for at, (this, following) in enumerate(pairwise(code)):
            op, name = this.opname, this.argval
            if op in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_CONST") and isinstance(name, str):
                self._names.add(name)
            if following.opname == "IS_OP" and (op, name) != ("LOAD_CONST", None):
                self.compares_identity = True
            if op == "STORE_GLOBAL" or (op == "STORE_DEREF" and name in closure):
                yield f"changes the variable {name}"
            elif op == "IMPORT_NAME":
                yield f"imports {name}"
            elif op == "STORE_ATTR" and self._role != "update":
                yield f"sets {name}, which only an update may do"
            elif (name, following.opname) == ("before", "STORE_ATTR"):
                yield "changes `s.before`, where it should change `s.turn`"
            elif op == "LOAD_GLOBAL" and name in scope:
                yield from self._faults(*_looked_up(name, scope[name], code[at + 1 :]))


def instructions_of(function: FunctionType) -> Iterator[list[dis.Instruction]]:
    """Those of its own code, then of each function and comprehension inside it."""
    for code in _nested(function.__code__):
        yield [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]


def _members(cls: type) -> Iterator[tuple[str, Any]]:
    """The methods and class variables that somebody other than Python or Turnproof wrote."""
    for owner in cls.__mro__:
        if _package(owner) == OURS or _package(owner) in sys.stdlib_module_names:
            continue
        for name, value in vars(owner).items():
            if isinstance(value, property):
                yield name, value.fget
            elif isinstance(value, cached_property):
                yield name, value.func
            elif isinstance(value, classmethod | staticmethod):
                yield name, value.__func__
            elif not isinstance(value, MemberDescriptorType) and name not in _fields_of(owner):
                yield name, value


def _fields_of(cls: type) -> tuple[str, ...]:
    return getattr(cls, "_fields", ())  # a named tuple's, which are read as its items


def _package(value: Any) -> str:
    return str(getattr(value, "__module__", "")).partition(".")[0]


def _is_frozen(value: Any) -> bool:
    return not isinstance(value, type) and _makes_frozen(type(value))


def _makes_frozen(cls: Any) -> bool:
    return is_dataclass(cls) and cls.__dataclass_params__.frozen  # type: ignore[union-attr]


def _looked_up(name: str, value: Any, rest: list[dis.Instruction]) -> tuple[str, Any]:
    """Follows the dots in `os.environ` or `Settings.strict`."""
    for instruction in rest:
        is_dot = instruction.opname in ("LOAD_ATTR", "LOAD_METHOD")
        if not (is_dot and isinstance(value, ModuleType | type)):
            break
        name, value = f"{name}.{instruction.argval}", getattr(value, instruction.argval, None)
    return name, value


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
