"""Notices a change to anything that is not part of the state, and undoes it.

If no step from any reachable state changes a global, a class or the machine itself, then those are
constants, and leaving them out of the state loses nothing.
"""

import sys
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain
from operator import is_
from types import CodeType, FrameType
from typing import Any

from ...vetting.values import CONSTANTS, is_standard
from ..machine.discovery import MISSING, own_attributes
from .values import attributes_of, slots_of


class Cell:
    """A snapshot of one object, one level deep. `views` always show its current contents."""

    def __init__(self, name: str, *views: Collection[Any]) -> None:
        self.name, self.views = name, views
        self.saved = [list(view) for view in views]

    def change(self) -> str | None:
        """Names what has changed since the snapshot, or returns None."""
        for view, saved in zip(self.views, self.saved, strict=True):
            if len(view) != len(saved) or not all(map(_is_same, view, saved)):
                return self.name
        return None

    def restore(self) -> None:
        held: Any = self.views[0]
        held.clear()
        (held.update if isinstance(held, set) else held.extend)(self.saved[0])


class Entries(Cell):
    def __init__(self, name: str, entries: dict[Any, Any]) -> None:
        super().__init__(name, entries.keys(), entries.values())
        self._entries = entries

    def restore(self) -> None:
        self._entries.clear()
        for key, value in zip(*self.saved, strict=True):
            self._entries[key] = value


class Attributes(Cell):
    """A snapshot of an instance's or a class's attributes. `read` gives those that are watched."""

    def __init__(self, name: str, owner: object, read: Callable[[], Any] | None = None) -> None:
        own = own_attributes(owner) if not isinstance(owner, type) else vars(owner)
        self._owner, self._read = owner, read or (lambda: own)
        super().__init__(name, *([_Live(read)] if read else [own.keys(), own.values()]))
        self._before = dict(self._read())

    def change(self) -> str | None:
        return next((f"{self.name}.{key}" for key in self._changed()), None)

    def restore(self) -> None:
        base: Any = type if isinstance(self._owner, type) else object
        for key in list(self._changed()):
            if key in self._before:
                base.__setattr__(self._owner, key, self._before[key])
            else:
                base.__delattr__(self._owner, key)

    def _changed(self) -> Iterator[str]:
        now, before = self._read(), self._before
        keys = {**before, **now}
        keys.pop("__slotnames__", None)  # which `copy` leaves on a class
        return (k for k in keys if not _is_same(now.get(k, MISSING), before.get(k, MISSING)))


class _Live:
    def __init__(self, read: Callable[[], Any]) -> None:
        self._read = read

    def __iter__(self) -> Iterator[Any]:
        now = self._read()
        return chain(now, now.values())

    def __len__(self) -> int:
        return 2 * len(self._read())

    def __contains__(self, item: object) -> bool:
        return any(item is each for each in self)


class SideEffectWatch:
    def __init__(self, cells: Iterable[Cell]) -> None:
        self._cells = list(cells)
        views = [view for cell in self._cells for view in cell.views]
        # Python goes through its own containers without a call, and this runs at every step.
        self._quick = [view for view in views if not isinstance(view, _Live)]
        self._slow = [view for view in views if isinstance(view, _Live)]
        self._sizes, self._items = self._look()

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self.restore()

    def changed(self) -> list[Cell]:
        sizes, items = self._look()
        if sizes == self._sizes and all(map(is_, items, self._items)):
            return []
        return [cell for cell in self._cells if cell.change()]

    def restore(self) -> None:
        for cell in self.changed():
            cell.restore()

    def _look(self) -> tuple[list[int], list[Any]]:
        views = [*self._quick, *(list(iter(view)) for view in self._slow)]
        return [*map(len, views)], [*chain.from_iterable(filter(None, views))]


def cells_of(name: str, value: Any, read: Callable[[], Any] | None = None) -> Iterator[Cell]:
    """Yields the snapshots of a value. `read` gives the attributes to watch, if not all."""
    if isinstance(value, dict):
        yield Entries(name, value)
    elif isinstance(value, list | set | deque):
        yield Cell(name, value)
    if isinstance(value, type):
        yield from () if is_standard(value) else [Attributes(value.__name__, value)]
    elif type(value).__dictoffset__:
        yield Attributes(name, value, read)
    if slots_of(type(value)):
        yield Attributes(name, value, lambda: attributes_of(value))


def changing_frame(
    run: Callable[[], object], has_changed: Callable[[], object], codes: Collection[CodeType]
) -> tuple[CodeType, int] | None:
    """Traces `run` line by line, to find the line of `codes` after which something has changed."""
    last = found = None

    def trace(frame: FrameType, event: str, _: object) -> Any:
        nonlocal last, found
        if frame.f_code not in codes or found:
            return None
        if last and has_changed():
            found = last
        at = frame.f_back if event == "return" else frame
        last = (at.f_code, at.f_lineno) if at and at.f_code in codes else None
        return trace

    tracer = sys.gettrace()
    sys.settrace(trace)
    try:
        run()
    finally:
        sys.settrace(tracer)
    return found


def _is_same(one: Any, other: Any) -> bool:
    return one is other or (type(one) is type(other) and type(one) in CONSTANTS and one == other)
