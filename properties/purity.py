"""Refuses guards and updates that depend on anything but their argument.

Neither engine would notice a guard that reads the wall clock or a feature flag: both would check
the design as it behaves at this moment. So this reads what each function refers to.
"""

import builtins
import dis
import sys
from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from enum import Enum
from itertools import pairwise
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

from ..model import Design, DesignError

OURS = __name__.partition(".")[0]
PURE_MODULES = {OURS, "builtins", "dataclasses", "functools", "itertools", "math", "_operator"}
IMPURE_BUILTINS = (eval, exec, globals, id, input, __import__)
ADVICE = "Use constants, `s.now_ms`, and values of the policy, the turn or the event."


def verify_pure(design: Design) -> None:
    for row in design.transitions:
        for role, functions in ("guard", (*row.when, *row.unless)), ("update", row.do):
            for function in functions:
                if fault := next(_Reader(role).faults(function.__name__, function), None):
                    raise DesignError(
                        f"{row.name}: the {role} {function.__name__}{_place(function)} is impure:"
                        f" it {fault}. {ADVICE}"
                    )


class _Reader:
    def __init__(self, role: str) -> None:
        self._role = role
        self._seen: set[int] = set()

    def faults(self, name: str, value: Any) -> Iterator[str]:
        """What is wrong with a function using `value`, which it knows as `name`."""
        if id(value) in self._seen or _is_constant(value):
            return
        self._seen.add(id(value))
        package = str(getattr(value, "__module__", "")).partition(".")[0]
        if isinstance(value, tuple | frozenset | MappingProxyType):
            for item in value.values() if isinstance(value, MappingProxyType) else value:
                yield from self.faults(name, item)
        elif not callable(value):
            yield f"uses {name}, a {type(value).__name__} that can change"
        elif isinstance(value, FunctionType) and package not in sys.stdlib_module_names:
            yield from self._in_function(value)
        elif value in IMPURE_BUILTINS or not (package in PURE_MODULES or _is_enum(value)):
            yield f"uses {name}"

    def _in_function(self, function: FunctionType) -> Iterator[str]:
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        closure = {name: cell.cell_contents for name, cell in cells}
        defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
        for value in defaults:
            yield from self.faults("a default argument", value)
        for name, value in closure.items():
            yield from self.faults(name, value)
        scope = vars(builtins) | function.__globals__
        for code in _nested(function.__code__):
            yield from self._in_code(code, scope, closure)

    def _in_code(
        self, code: CodeType, scope: dict[str, Any], closure: dict[str, Any]
    ) -> Iterator[str]:
        instructions = [i for i in dis.get_instructions(code) if i.opname != "EXTENDED_ARG"]
        for at, (this, following) in enumerate(pairwise(instructions)):
            op, name = this.opname, this.argval
            if op == "STORE_GLOBAL" or (op == "STORE_DEREF" and name in closure):
                yield f"changes the variable {name}"
            elif op == "IMPORT_NAME":
                yield f"imports {name}"
            elif op == "STORE_ATTR" and self._role == "guard":
                yield f"sets {name}, which only an update may do"
            elif (name, following.opname) == ("before", "STORE_ATTR"):
                yield "changes `s.before`, where it should change `s.turn`"
            elif op == "LOAD_GLOBAL" and name in scope:
                yield from self.faults(*_looked_up(name, scope[name], instructions[at + 1 :]))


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


def _is_constant(value: Any) -> bool:
    frozen = is_dataclass(value) and value.__dataclass_params__.frozen  # type: ignore[union-attr]
    return frozen or value is None or isinstance(value, int | float | str | bytes | range | Enum)


def _is_enum(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, Enum)


def _place(function: Callable[..., Any]) -> str:
    code = getattr(function, "__code__", None)
    return f" ({Path(code.co_filename).name}:{code.co_firstlineno})" if code else ""
