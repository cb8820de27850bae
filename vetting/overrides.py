"""Finds what a team's own `Turn` redefines, of all that the checker takes on trust."""

from collections.abc import Iterator
from dataclasses import fields
from types import MemberDescriptorType
from typing import Any

from ..model import Turn
from .values import is_generated

TRUSTED = ("ended", "status", "copy", "__eq__", "__getattribute__", "__setattr__")


def overrides(turn_type: type[Turn]) -> Iterator[str]:
    for name in TRUSTED:
        member = _member(turn_type, name)
        if member is not _member(Turn, name) and not is_generated(member):
            yield f"overrides `{name}`"
    for field in fields(turn_type):
        member = _member(turn_type, field.name)
        if hasattr(member, "__get__") and not isinstance(member, MemberDescriptorType):
            yield f"turns the field `{field.name}` into a property"


def _member(cls: type, name: str) -> Any:
    return next((vars(owner)[name] for owner in cls.__mro__ if name in vars(owner)), None)
