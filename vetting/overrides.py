"""Finds where a user's `Turn` subclass overrides what the checker relies on."""

from collections.abc import Callable, Iterator
from dataclasses import fields
from functools import cached_property
from types import MemberDescriptorType
from typing import Any

from ..model import Turn
from .values import is_generated

TRUSTED = (
    "ended",
    "status",
    "copy",
    "__eq__",
    "__getattribute__",
    "__setattr__",
    "__new__",
    "__init__",
    "to_json",
    "from_json",
)


def overrides(turn_type: type[Turn], fault: Callable[[Any], object]) -> Iterator[str]:
    """Yields an error for each such override. `fault` is true of a function that is not pure."""
    for name in TRUSTED:
        member = _member(turn_type, name)
        if member is not _member(Turn, name) and not is_generated(member):
            yield f"overrides `{name}`"
    for field in fields(turn_type):
        member = _member(turn_type, field.name)
        if hasattr(member, "__get__") and not isinstance(member, MemberDescriptorType):
            yield f"turns the field `{field.name}` into a property"
    for name in dir(turn_type):
        if isinstance(_member(turn_type, name), cached_property):
            yield f"caches `{name}`, which an update could make stale"
    for field in fields(turn_type):
        if field.name == "version" or not field.init:
            yield f"has a field `{field.name}` that a stored record cannot give back"
    # It runs again whenever a stored turn is read, which is no step that an engine could see.
    if (hook := _member(turn_type, "__post_init__")) and fault(hook):
        yield "has a `__post_init__` that does more than check its fields"


def _member(cls: type, name: str) -> Any:
    return next((vars(owner)[name] for owner in cls.__mro__ if name in vars(owner)), None)
