"""The code behind a guard or an update, in a form that two designs can be compared by."""

import sys
from collections.abc import Iterable
from dataclasses import fields
from difflib import unified_diff
from types import FunctionType
from typing import Any

from ...vetting.reader import Reading, references
from ...vetting.source import readable
from ...vetting.values import members_of, name_of, shown

Definitions = dict[str, str]


def definitions(functions: Iterable[Any]) -> Definitions:
    """Returns the source of each function and all that it calls, with the constants that it reads.

    Comments, docstrings, annotations and layout are left out, since they change no behaviour.
    """
    reading = Reading(tuple(functions))
    found: dict[str, list[str]] = {}
    for function in reading.functions:
        found.setdefault(function.__name__, []).append(_definition(function))
    return {name: "\n".join(texts) for name, texts in found.items()}


def members(cls: type, base: type) -> Definitions:
    """Returns a record's or a policy's fields and defaults, and the methods added to `base`."""
    added = (
        each for owner in cls.__mro__ if owner not in base.__mro__ for each in members_of(owner)
    )
    found = {field.name: f"{field.name} = {field.default!r}" for field in fields(cls)}
    found |= definitions(member for name, member in added if not name.startswith("__"))
    return {f"{base.__name__}.{name}": text for name, text in found.items()}


def patches(old: Definitions, new: Definitions) -> Definitions:
    """Returns a line-by-line difference for each name that both define, but not alike."""
    return {
        name: _patch(old[name], new[name]) for name in new if old.get(name, new[name]) != new[name]
    }


def _patch(old: str, new: str) -> str:
    lines = unified_diff(old.splitlines(), new.splitlines(), n=sys.maxsize // 4, lineterm="")
    return "\n".join(list(lines)[3:])  # without the file names and line numbers


def _definition(function: FunctionType) -> str:
    """Returns a function's source, and what its names stand for unless that is obvious."""
    used = ((n, v) for n, v in references(function) if name_of(v) != n.rpartition(".")[2])
    where = (f"# where {name} = {shown(value)}" for name, value in used)
    return "\n".join([readable(function.__code__), *where])
