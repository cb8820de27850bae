"""Notices a callback that reads an argument which the Spec never gives."""

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ...vetting.bytecode import LOADS, Op, blocks
from ...vetting.reader import Reading
from ...vetting.values import is_readable, name_of
from ..machine.bindings import binding_of
from ..machine.firing import Arguments
from .values import is_atom

ANY_POSITIONAL, ANY_KEYWORD = "its positional arguments", "its keyword arguments"
PASSING_ON = ("CALL_FUNCTION_EX", "DICT_MERGE", "LIST_EXTEND", "BUILD_MAP")


class ArgumentWatch:
    def __init__(self, listed: Mapping[str, Sequence[Arguments]]) -> None:
        self._listed = listed
        self._seen: set[tuple[str, Any]] = set()
        self._is_given: dict[tuple[Any, str], bool] = {}
        self._readers: dict[Any, tuple[str, str]] = {}

    def note(self, trigger: str, functions: Iterable[Any], sends_event: bool) -> None:
        for function in functions:
            code = getattr(getattr(function, "func", function), "__code__", None)
            if code and (trigger, code) not in self._seen and not binding_of(function):
                self._seen.add((trigger, code))
                self._readers.setdefault(code, (name_of(function), trigger))
                # Listing only a call with no arguments says that there is no other.
                calls = self._listed.get(trigger)
                for read, is_given in self._reads(function, calls or [()], sends_event):
                    known = self._is_given.get((code, read), False)
                    self._is_given[code, read] = (
                        known
                        or is_given
                        or list(calls or ()) == [()]
                        or (bool(calls) and read in (ANY_POSITIONAL, ANY_KEYWORD))
                    )

    @property
    def doubt(self) -> str:
        for code, read in (key for key, is_given in self._is_given.items() if not is_given):
            name, trigger = self._readers[code]
            return (
                f"{name} reads {read}, which the Spec never gives; list the calls as"
                f" arguments={{{trigger!r}: [...]}}, or as [()] if it gets none"
            )
        return ""

    def _reads(
        self, function: Any, calls: Sequence[Arguments], sends_event: bool
    ) -> Iterator[tuple[str, bool]]:
        keywords = {name for call in calls if isinstance(call, dict) for name in call}
        count = max((len(call) for call in calls if isinstance(call, tuple)), default=0)
        if sends_event:
            for _, block in Reading(function).operations():
                yield from _starred(block, ("args",), ("kwargs",), count > 0, keywords)
            return
        inner = inspect.unwrap(getattr(function, "func", function))
        if not is_readable(getattr(inner, "__func__", inner)):
            return
        parameters = list(inspect.signature(function).parameters.values())
        ops = [op for block in blocks(inner.__code__) for op in block]
        used = {op.arg[0] for op in ops if op.name == "LOAD_LOCAL"}
        own = getattr(function, "keywords", {})
        for at, each in enumerate(parameters):
            if each.kind is each.VAR_POSITIONAL:
                yield from _starred(ops, (each.name,), (), count > at, keywords, is_local=True)
            elif each.kind is each.VAR_KEYWORD:
                yield from _starred(ops, (), (each.name,), False, keywords, is_local=True)
            elif each.name in used and each.name not in own and _is_a_value(each.default):
                by_position = at < count and each.kind is not each.KEYWORD_ONLY
                yield f"`{each.name}`", by_position or each.name in keywords


def _is_a_value(default: object) -> bool:
    """Returns whether a default is plain data. Any other default only binds an object."""
    return is_atom(default) or type(default) is tuple


def _starred(
    ops: Sequence[Op],
    args: Sequence[str],
    kwargs: Sequence[str],
    has_positional: bool,
    keywords: set[str],
    is_local: bool = False,
) -> Iterator[tuple[str, bool]]:
    """Yields reads of `*args` and `**kwargs`, or of an event's."""
    for at, op in enumerate(ops[:-1]):
        if op.name not in LOADS or ops[at + 1].name in PASSING_ON or "error" in op.arg:
            continue
        first = op.arg[0] if is_local else (*op.arg, "")[1]
        if first in args:
            yield ANY_POSITIONAL, has_positional
        elif first in kwargs:
            beside = ops[at - 1] if ops[at + 1].name == "CONTAINS_OP" else ops[at + 1]
            if beside.name == "LOAD_CONST" and type(beside.arg) is str:
                yield f"`{beside.arg}`", beside.arg in keywords
            else:
                yield ANY_KEYWORD, bool(keywords)
