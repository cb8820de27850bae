"""The SDK's tools and callbacks talk to each other by changing the run's context.

Each step and call makes a new context, so the changes are stored as JSON and made again.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import lru_cache
from typing import Any, get_type_hints

from pydantic import TypeAdapter

from ..logs import counted_log

Changes = dict[str, Any]
"""The new JSON value of each field that has changed."""

ABSENT = {"turnproof": "absent"}  # the value of a field that was deleted
UNKEPT = "a change to %r of an agent's context is not kept: give that field a type with a JSON form"


class TrackedContext:
    def __init__(self, value: Any) -> None:
        self.value = value
        self._start = dict(self._as_json())

    def changes(self) -> Changes:
        """Returns what has changed since the tracking began."""
        now, changes = dict.fromkeys(self._start, ABSENT) | dict(self._as_json()), {}
        for name, dumped in now.items():
            if dumped != self._start.get(name, ABSENT):
                if self._comes_back(name, dumped):
                    changes[name] = dumped
                else:
                    counted_log.warning(UNKEPT, name)
        return changes

    def apply(self, *side_by_side: Changes) -> None:
        """Makes the changes of calls that have each begun from the present value."""
        base, merged = dict(self._as_json()), {}
        for changes in side_by_side:
            for name, theirs in changes.items():
                old = base.get(name, ABSENT)
                merged[name] = _merged(old, merged.get(name, old), theirs)
        for name, dumped in merged.items():
            self._set(name, dumped)

    def _set(self, name: str, dumped: Any) -> None:
        if dumped == ABSENT:
            self._fields().pop(name, None)
        elif isinstance(self.value, dict):
            self.value[name] = self._loaded(name, dumped)
        else:  # even a frozen object's list may have been appended to
            object.__setattr__(self.value, name, self._loaded(name, dumped))

    def _fields(self) -> dict[str, Any]:
        if isinstance(value := self.value, dict):
            return value
        if is_dataclass(value) and not hasattr(value, "__dict__"):
            return {each.name: getattr(value, each.name) for each in fields(value)}
        return getattr(value, "__dict__", {})

    def _as_json(self) -> Iterator[tuple[str, Any]]:
        """Leaves out what has no JSON form, such as a connection."""
        for name, value in self._fields().items():
            # To dump an iterator would use it up.
            if isinstance(name, str) and not isinstance(value, Iterator):
                with suppress(Exception):
                    dumped = _adapter(type(self.value), name).dump_json(value, warnings=False)
                    yield name, json.loads(dumped)

    def _loaded(self, name: str, dumped: Any) -> Any:
        return _adapter(type(self.value), name).validate_json(json.dumps(dumped))

    def _comes_back(self, name: str, dumped: Any) -> bool:
        with suppress(Exception):
            if name not in self._fields():
                return True
            return dumped != ABSENT and bool(self._loaded(name, dumped) == self._fields()[name])
        return False


@lru_cache(maxsize=1_024)
def _adapter(kind: type, name: str) -> TypeAdapter[Any]:
    with suppress(Exception):
        return TypeAdapter(get_type_hints(kind)[name])
    return TypeAdapter(Any)


def _merged(base: Any, ours: Any, theirs: Any) -> Any:
    """Keeps what both have added to a list or a dict. Of two other values, theirs wins."""
    if base in (ours, theirs):
        return theirs if ours == base else ours
    if all(isinstance(each, list) and each[: len(base)] == base for each in (base, ours, theirs)):
        return ours + theirs[len(base) :]
    if all(isinstance(each, dict) and each != ABSENT for each in (base, ours, theirs)):
        sides = base, ours, theirs
        merged = {key: _merged(*(s.get(key, ABSENT) for s in sides)) for key in ours | theirs}
        return {key: value for key, value in merged.items() if value != ABSENT}
    return theirs
