"""All that some callbacks or a property can get at, found without running them."""

import dataclasses
import dis
import operator
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from logging import Logger
from pathlib import Path
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType
from typing import Any

from ...vetting.bytecode import LOADS, Op, blocks, nested
from ...vetting.reader import Reading, Use, is_dunder
from ...vetting.values import Named, is_readable, is_standard, members_of, package_of
from ..machine.finding import own_attributes
from .watch import slots_of

BUILDERS = ("__init__", "__post_init__", "__new__", "__init_subclass__", "__annotate_func__")
WRITERS = ("__repr__", "__str__", "__format__")
BY_ANY_NAME = (vars, operator.attrgetter, operator.methodcaller, dataclasses.astuple)
BY_NAME = {Op("LOAD_GLOBAL", (name,)) for name in ("getattr", "hasattr", "setattr", "delattr")}


def is_library(value: Any) -> bool:
    return package_of(value) == "transitions"


class DeepReading(Reading):
    """A reading that also looks into objects, and takes `transitions` itself on trust.

    A text among the `roots` names an attribute.
    """

    def __init__(self, roots: Iterable[Any]) -> None:
        self._names_anything = self._writes_text = False
        self.overrides: set[str] = set()
        """The members of `transitions` that a subclass replaces."""
        super().__init__(tuple(roots), with_ours=True)

    def mentions(self, name: str) -> bool:
        return self._names_anything or name in self.attributes or name in self.texts

    def where(self, word: str, function: FunctionType | None = None) -> str:
        """The function and the line at which a name, or an instruction, is first found."""
        for each in [function] if function else self.functions:
            for code in nested(each.__code__):
                for step in dis.get_instructions(code):
                    if word in (step.argval, step.opname) and step.positions:
                        return located(each.__name__, code.co_filename, step.positions.lineno)
        if function is None:
            return "the machine"
        code = function.__code__
        return located(function.__name__, code.co_filename, code.co_firstlineno)

    def _behind(self, use: Use) -> Iterator[Use]:
        value = use.value
        if isinstance(value, ModuleType | Logger):
            return
        if isinstance(value, FunctionType | type) and is_library(value):
            return
        yield from super()._behind(use)
        self._notice(value)
        if isinstance(value, type):
            self._reach(type(value))
            return
        self._within_reach += (*own_attributes(value).items(), *slots_of(value).items())
        if isinstance(value, deque):
            yield from (use._replace(value=item) for item in value)
        elif isinstance(value, BuiltinMethodType) and not isinstance(value.__self__, ModuleType):
            yield use._replace(value=value.__self__)
        elif isinstance(value, dict):
            yield use._replace(value=getattr(value, "default_factory", None))

    def _notice(self, value: Any) -> None:
        """Code can get at a member without naming it."""
        self._names_anything |= any(value is each for each in BY_ANY_NAME)
        self._names_anything |= value is dataclasses.asdict or "__dict__" in self.attributes
        self._writes_text |= any(value is each for each in (str, repr, format, print, ascii))
        if is_readable(value):
            for block in blocks(value.__code__):
                calls = (block[at + 1 :] for at, op in enumerate(block) if op in BY_NAME)
                self._names_anything |= not all(map(_is_written_out, calls))
                self._writes_text |= any(op.name.startswith("FORMAT") for op in block)

    def _members_of(self, cls: type) -> Iterator[Named]:
        called = {name for owner in cls.__mro__ if is_library(owner) for name in vars(owner)}
        for owner in cls.__mro__:
            if not is_standard(owner) and not is_library(owner):
                members = list(members_of(owner))
                self.overrides.update(
                    name for name, _ in members if name in called and not is_dunder(name)
                )
                yield from members

    def _take_named_members(self) -> list[Named]:
        self._writes_text |= "format" in self.attributes or any("%" in t for t in self.texts)
        members, self._within_reach, named = self._within_reach, [], []
        for member in members:
            (named if self._is_used(*member) else self._within_reach).append(member)
        return sorted(named, key=lambda member: member[0])

    def _is_used(self, name: str, value: Any) -> bool:
        if not is_dunder(name):
            return self.mentions(name) or name in self.overrides
        if not (is_readable(value) or isinstance(value, partial | MethodType)):
            return name in self.attributes and name not in dir(object)  # else Python's own
        if name in BUILDERS or (name in WRITERS and not self._writes_text):
            return name in self.attributes
        return True


def located(function: str, filename: str, line: int | None) -> str:
    return f"{function} ({Path(filename).name}:{line})"


def _is_written_out(call: Sequence[Op]) -> bool:
    """As in `getattr(self, "coupon", None)`."""
    kinds = ["value" if op.name in (*LOADS, "LOAD_CONST") else op.name for op in call[:4]]
    is_simple = any(kinds[:n] == ["value"] * n and "CALL" in kinds[n] for n in (2, 3))
    return is_simple and call[1].name == "LOAD_CONST"
