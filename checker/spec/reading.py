"""Finds all that some callbacks or a property can reach, without running them."""

import dataclasses
import dis
import operator
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from logging import Logger
from pathlib import Path
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType
from typing import Any

from ...vetting.bytecode import LOADS, Op, blocks, nested
from ...vetting.reader import NameUse, Reading, is_dunder
from ...vetting.values import Named, is_generated, is_readable, is_standard, members_of, package_of
from ..machine.discovery import stored
from .parts import is_library
from .patches import Stub
from .values import attributes_of

BUILDERS = ("__init__", "__post_init__", "__new__", "__init_subclass__", "__annotate_func__")
BOOKKEEPING = ("_abc_impl", "model_config", "__dict__", "__weakref__")
COPIERS = (
    "__getstate__",
    "__setstate__",
    "__reduce__",
    "__reduce_ex__",
    "__copy__",
    "__deepcopy__",
)
MANAGERS = ("__enter__", "__exit__", "__aenter__", "__aexit__")
WRITERS = ("__repr__", "__str__", "__format__")
BY_ANY_NAME = (operator.attrgetter, operator.methodcaller)
ALL_DATA = (vars, dataclasses.asdict, dataclasses.astuple)
BY_NAME = {Op("LOAD_GLOBAL", (name,)) for name in ("getattr", "hasattr", "setattr", "delattr")}


class DeepReading(Reading):
    """A reading that also looks into objects, and takes `transitions` and the like on trust.

    A text among the `roots` names an attribute.
    """

    def __init__(self, roots: Iterable[Any]) -> None:
        self.names_anything = self._calls_anything = False
        """It can get at any attribute, and at any method too."""
        self._methods: set[int] = set()
        self._unnamed = {*BUILDERS, *WRITERS, *COPIERS, *MANAGERS}
        """The special methods that nothing so far would call without naming them."""
        self.overrides: set[str] = set()
        """The members of `transitions` that a subclass replaces."""
        super().__init__(tuple(roots), with_ours=True)

    def mentions(self, name: str) -> bool:
        return self.names_anything or name in self.attributes or name in self.texts

    def where(self, word: str, function: FunctionType | None = None) -> str:
        """Returns the function and the line at which a name, or an instruction, is first found."""
        for each in [function] if function else self.functions:
            for code in nested(each.__code__):
                for step in dis.get_instructions(code):
                    if word in (step.argval, step.opname) and step.positions:
                        return located(each.__name__, code.co_filename, step.positions.lineno)
        if function is None:
            return "the machine"
        code = function.__code__
        return located(function.__name__, code.co_filename, code.co_firstlineno)

    def _behind(self, use: NameUse) -> Iterator[NameUse]:
        value = use.value
        if isinstance(value, ModuleType | Logger | Stub):
            return
        if isinstance(value, FunctionType | type) and is_library(value):
            return
        if package_of(type(value)) == "django" and not isinstance(value, type):
            return
        tested = _only_tested(value)
        yield from (each for each in super()._behind(use) if each.name not in tested)
        self._notice(value)
        if isinstance(value, type):
            self._reach(type(value))
            yield from (use._replace(value=each) for each in _run_by_pydantic(value))
            return
        own = attributes_of(value)
        self._within_reach += (*own.items(), *(own.get("__pydantic_extra__") or {}).items())
        self._within_reach += (own.get("__pydantic_private__") or {}).items()
        if stored(type(value), "model_config", {}).get("validate_assignment"):
            yield use._replace(value=type(value))
        if isinstance(value, deque):
            yield from (use._replace(value=item) for item in value)
        elif isinstance(value, BuiltinMethodType) and not isinstance(value.__self__, ModuleType):
            yield use._replace(value=value.__self__)
        elif isinstance(value, dict):
            yield use._replace(value=getattr(value, "default_factory", None))

    def _notice(self, value: Any) -> None:
        """Notes code that can reach a member without naming it."""
        self._calls_anything |= any(value is each for each in BY_ANY_NAME)
        self.names_anything |= any(value is each for each in ALL_DATA) or self._calls_anything
        self._call(WRITERS, any(value is each for each in (str, repr, format, print, ascii)))
        self._call(COPIERS, package_of(value) == "copy")
        self._call(MANAGERS, package_of(value) == "contextlib")
        if is_readable(value):
            for block in blocks(value.__code__):
                calls = (block[at + 1 :] for at, op in enumerate(block) if op in BY_NAME)
                self._calls_anything |= not all(map(_is_written_out, calls))
                self._calls_anything |= any(map(_opens_a_class, block, block[1:]))
                self.names_anything |= self._calls_anything or "__dict__" in self.attributes
                for name in BUILDERS:
                    self._call(
                        [name], any(op.name == "LOAD_LOCAL" and name in op.arg for op in block)
                    )
                self._call(WRITERS, any(op.name.startswith("FORMAT") for op in block))
                self._call(MANAGERS, any("WITH" in op.name for op in block))

    def _call(self, special: Iterable[str], is_called: bool) -> None:
        self._unnamed.difference_update(special if is_called else ())

    def _members_of(self, cls: type) -> Iterator[Named]:
        called = {name for owner in cls.__mro__ if is_library(owner) for name in vars(owner)}
        replaced: set[str] = set()
        for owner in cls.__mro__:
            if package_of(owner) == "django":
                members = (each for each in members_of(owner) if each[0] not in replaced)
                yield from (each for each in members if not is_dunder(each[0]))
            elif not is_standard(owner) and not is_library(owner):
                members = [each for each in members_of(owner) if each[0] not in replaced]
                replaced.update(name for name, value in members if isinstance(value, Stub))
                self.overrides.update(
                    name for name, _ in members if name in called and not is_dunder(name)
                )
                self._methods.update(id(each) for _, each in members if is_readable(each))
                yield from members

    def _take_named_members(self) -> list[Named]:
        self._call(WRITERS, "format" in self.attributes or any("%" in t for t in self.texts))
        members, self._within_reach, named = self._within_reach, [], []
        for member in members:
            (named if self._is_used(*member) else self._within_reach).append(member)
        return sorted(named, key=lambda member: member[0])

    def _is_used(self, name: str, value: Any) -> bool:
        if name in BOOKKEEPING or is_generated(stored(value, "__wrapped__")):
            return False
        if not is_dunder(name):
            is_any = self._calls_anything if id(value) in self._methods else self.names_anything
            return is_any or name in self.attributes or name in self.texts or name in self.overrides
        if not (is_readable(value) or isinstance(value, partial | MethodType)):
            return name in self.attributes and name not in dir(object)  # else Python's own
        return name not in self._unnamed or (name in self.attributes and name not in BUILDERS)


def _run_by_pydantic(cls: type) -> Iterator[Any]:
    for field in stored(cls, "__pydantic_fields__", {}).values():
        yield field.default_factory
        yield from (vars(each).get("func") for each in field.metadata if hasattr(each, "__dict__"))
    if decorators := stored(cls, "__pydantic_decorators__"):
        validators = (*decorators.field_validators.values(), *decorators.model_validators.values())
        yield from (each.func for each in validators)


def located(function: str, filename: str, line: int | None) -> str:
    return f"{function} ({Path(filename).name}:{line})"


def _only_tested(function: Any) -> set[str]:
    """Names the classes that a function only passes to `isinstance`, and so never instantiates."""
    ops = (
        [op for block in blocks(function.__code__) for op in block] if is_readable(function) else []
    )
    test, names = Op("LOAD_GLOBAL", ("isinstance",)), defaultdict[str, list[bool]](list)
    for at, op in enumerate(ops):
        if op.name == "LOAD_GLOBAL":
            is_second = at > 1 and ops[at - 2] == test and ops[at - 1].name == "LOAD_LOCAL"
            is_tested = is_second and ops[at + 1].name in ("PRECALL", "CALL")
            names[op.arg[0]].append(is_tested and ops[at + 1].arg == 2)
    kinds = {name: function.__globals__.get(name) for name, uses in names.items() if all(uses)}
    return {
        n
        for n, kind in kinds.items()
        if isinstance(kind, type) and BaseException not in kind.__mro__
    }


def _opens_a_class(op: Op, then: Op) -> bool:
    """Returns whether an instruction may read a class's namespace, by `vars` or `__dict__`."""
    if op == Op("LOAD_GLOBAL", ("vars",)):
        return then.name != "LOAD_LOCAL" or not {"cls", "__class__"}.isdisjoint(then.arg)
    is_local = op.name == "LOAD_LOCAL" and {"cls", "__class__"}.isdisjoint(op.arg)
    return op.name in LOADS and "__dict__" in op.arg and not is_local


def _is_written_out(call: Sequence[Op]) -> bool:
    """Detects a constant attribute name, as in `getattr(self, "coupon", None)`."""
    kinds = ["value" if op.name in (*LOADS, "LOAD_CONST") else op.name for op in call[:4]]
    is_simple = any(kinds[:n] == ["value"] * n and "CALL" in kinds[n] for n in (2, 3))
    return is_simple and call[1].name == "LOAD_CONST"
