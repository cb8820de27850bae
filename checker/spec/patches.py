"""Replaces the user's functions with stubs for as long as a check runs."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from contextvars import ContextVar
from functools import partial
from types import CellType, FunctionType
from typing import Any, Self

from ...vetting.values import is_standard
from ..machine.discovery import MISSING
from .parts import is_library

running: ContextVar[Any] = ContextVar("running", default=None)
"""The `Hooks` of the step that is being taken. Other threads have none."""


class Stub:
    """Marks the checker's own code, which is not analysed as the user's is."""


class StatefulStub(Stub):
    """A stub whose attributes are part of the state."""


class Patches:
    """A set of patches that apply within `with`. One that is added there applies at once."""

    def __init__(self) -> None:
        self._all: list[tuple[Any, str, Any]] = []
        self._undoing: list[ExitStack] = []

    def __enter__(self) -> Self:
        self._undoing.append(ExitStack())
        for patch in self._all if len(self._undoing) == 1 else ():
            self._apply(*patch)
        return self

    def __exit__(self, *_: object) -> None:
        self._undoing.pop().close()

    def add(self, owner: Any, name: str, value: Any) -> None:
        """Adds a patch to a class, a dict of globals, or any object with that attribute."""
        self._apply(owner, name, value)
        self._all.append((owner, name, value))

    def rebind(self, functions: Iterable[FunctionType], swap: Callable[[Any], Any]) -> None:
        """Replaces each value that these functions refer to by name with `swap(value)`."""
        functions = list(functions)
        spaces = {id(f.__globals__): f.__globals__ for f in functions}
        for space in (*spaces.values(), *(f.__kwdefaults__ or {} for f in functions)):
            for name, value in list(space.items()):
                if swap(value) is not value:
                    self.add(space, name, swap(value))
        for function in functions:
            if any(swap(value) is not value for value in function.__defaults__ or ()):
                self.add(function, "__defaults__", tuple(map(swap, function.__defaults__ or ())))
            for cell in function.__closure__ or ():
                if swap(value := contents_of(cell)) is not value:
                    self.add(cell, "cell_contents", swap(value))

    def _apply(self, owner: Any, name: str, value: Any) -> None:
        if isinstance(owner, dict):
            was, put, remove = owner.get(name, MISSING), owner.__setitem__, owner.__delitem__
        elif isinstance(owner, type):  # whose metaclass may have its own idea of that
            was = vars(owner).get(name, MISSING)
            put, remove = partial(type.__setattr__, owner), partial(type.__delattr__, owner)
        else:
            was, put, remove = (
                getattr(owner, name),
                partial(setattr, owner),
                partial(delattr, owner),
            )
        put(name, value)
        self._undoing[0].callback(
            partial(remove, name) if was is MISSING else partial(put, name, was)
        )


def contents_of(cell: CellType) -> Any:
    with suppress(ValueError):  # a variable that was never set
        return cell.cell_contents
    return None


def own_classes(values: Iterable[Any]) -> Iterator[type]:
    """Yields the user's own classes among these values and their types."""
    kinds = (value if issubclass(type(value), type) else type(value) for value in values)
    classes = dict.fromkeys(cls for kind in kinds for cls in kind.__mro__)
    return (cls for cls in classes if not is_library(cls) and not is_standard(cls))
