"""Tells what a sub-agent was given from what another was, in a way that outlasts the process."""

import hashlib
from dataclasses import is_dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from itertools import count
from pathlib import PurePath
from typing import Any, NamedTuple
from uuid import UUID

PLAIN = str, bytes, int, float, Enum, UUID, Decimal, date, time, timedelta, PurePath, type
DEPTH, PARTS = 32, 100_000


class Fingerprint(NamedTuple):
    digest: str
    is_opaque: bool
    """Some part is known only by its type, so that different values may have this digest."""


def fingerprint(given: Any) -> Fingerprint:
    opaque, seen = list[type](), count()

    def spelt(value: Any, within: tuple[int, ...]) -> str:
        if value is None or isinstance(value, PLAIN):
            return ascii(value)
        is_too_much = id(value) in within or len(within) > DEPTH or next(seen) > PARTS
        if is_too_much or (parts := _parts_of(value)) is None:
            opaque.append(type(value))
            return type(value).__name__
        inner = [spelt(part, (*within, id(value))) for part in parts]
        in_order = sorted(inner) if isinstance(value, set | frozenset | dict) else inner
        return f"{type(value).__name__}({','.join(in_order)})"

    return Fingerprint(hashlib.sha256(spelt(given, ()).encode()).hexdigest()[:16], bool(opaque))


def _parts_of(value: Any) -> list[Any] | None:
    if isinstance(value, list | tuple | set | frozenset):
        return list(value)
    if isinstance(value, dict):
        return list(value.items())
    if hasattr(type(value), "model_fields"):
        return list(value)
    # An agent or a model is a data class too, but one with the state of a process in it.
    if is_dataclass(value) and not type(value).__module__.startswith(("pydantic_ai.", "agents.")):
        return [getattr(value, name, None) for name in value.__dataclass_fields__]
    return None
