"""The graph of objects that one call of a Spec's factory has made."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any

from transitions import Machine
from transitions.extensions import LockedMachine

from ..machine.bindings import binding_of
from ..machine.discovery import is_machine, models_of, own_attributes
from .locks import Lock, stand_in_for
from .parts import callbacks_of, library_attributes, parts_of
from .patches import StatefulStub, Stub, contents_of
from .values import (
    attributes_of,
    container_of,
    fill,
    has_data,
    is_atom,
    is_ordinary,
    items_of,
    put_attribute,
)

Held = tuple[str, Any, bool]
"""What an object holds: the way to it, itself, and whether it must stay the same object."""


class ObjectGraph:
    """The objects of one model. **Residents** are changed in place, and the rest rebuilt per state.

    They are those that something holds which cannot be rebuilt, such as a machine or a closure.
    """

    def __init__(self, roots: Iterable[Held], shared: Collection[int], has_races: bool) -> None:
        """A machine among the `roots` may be shared, and then its other models are left out."""
        self.private: dict[int, Any] = {}
        self.names: dict[int, str] = {}
        """Of the residents, in an order that every call of the factory gives alike."""
        self._has_races, self._locks = has_races, dict[int, tuple[Any, Lock]]()
        ways: dict[int, str] = {}
        queue = list(roots)
        common = {id(each) for _, each, _ in queue if is_machine(each) and id(each) in shared}
        for way, value, stays in queue:
            if id(value) in common:
                self.private[id(value)], self.names[id(value)] = value, ""
            if is_atom(value) or id(value) in shared:
                continue
            if issubclass(type(value), tuple | frozenset):
                queue += ((way + more, each, stays) for more, each, _ in held_by(value))
                continue
            if id(value) not in self.private:
                self.private[id(value)], ways[id(value)] = value, way
                self._replace_locks(value)
                queue += ((way + more, *rest) for more, *rest in held_by(value))  # type: ignore[misc]
            if stays or isinstance(value, Stub) or not is_ordinary(type(value)):
                self.names[id(value)] = ways[id(value)]
        self.machines: list[Machine] = [each for each in self.private.values() if is_machine(each)]
        self.parts = [part for machine in self.machines for part in parts_of(machine)]
        for part in self.parts:
            self.private.setdefault(id(part), part)
            self.names.setdefault(id(part), "")
        self.residents = [self.private[key] for key in self.names]

    def _replace_locks(self, owner: Any) -> None:
        if not has_data(owner) or isinstance(owner, Stub):
            return
        for name, value in attributes_of(owner).items():
            if (lock := self._lock_for(value)) is not value:
                put_attribute(owner, name, lock)
        if container_of(type(owner)) and any(map(stand_in_for, items := items_of(owner))):
            fill(owner, [*map(self._lock_for, items)])
        if isinstance(owner, LockedMachine) and self._has_races:
            for contexts in (owner.machine_context, *owner.model_context_map.values()):
                for holder in (contexts, *contexts):
                    self._replace_locks(holder)

    def _lock_for(self, value: object) -> object:
        if lock := stand_in_for(value):
            return self._locks.setdefault(id(value), (value, lock))[1]
        return value


def held_by(value: Any) -> Iterator[Held]:
    kind = type(value)
    if binding := binding_of(value):
        yield "", binding.machine, True
        yield from (("", each, True) for each in binding.arguments if not callable(each))
    elif is_machine(value):
        yield from _held_by_machine(value)
    elif kind is FunctionType:
        cells = zip(value.__code__.co_freevars, value.__closure__ or (), strict=True)
        yield from ((f"<{name}>", contents_of(cell), True) for name, cell in cells)
        yield "", (*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()), True
    elif kind is MethodType or kind is BuiltinMethodType:
        yield "", (value.__self__, getattr(value, "__func__", None)), True
    elif issubclass(kind, partial):
        yield "", (value.func, *value.args, *value.keywords.values()), True
    elif issubclass(kind, tuple | frozenset):
        yield from ((f"[{at}]", each, False) for at, each in enumerate(value))
    elif has_data(value) and (issubclass(kind, StatefulStub) or not issubclass(kind, Stub)):
        items, is_dict = items_of(value), isinstance(value, dict)
        for at, each in enumerate(items):
            key = items[at - at % 2] if is_dict else at
            yield f"[{key!r}]" if is_atom(key) else "", each, False
        yield from ((f".{name}", each, False) for name, each in attributes_of(value).items())


def _held_by_machine(machine: Any) -> Iterator[Held]:
    own, library = own_attributes(machine), library_attributes(machine)
    yield from ((f".{name}", each, False) for name, each in own.items() if name not in library)
    yield from (("", model, True) for model in models_of(machine))
    yield from (("", each.target, True) for each in callbacks_of(machine))
    yield from (("", vars(part).get("retry_counts"), True) for part in parts_of(machine, ()))
    contexts = (own.get("machine_context", ()), *own.get("model_context_map", {}).values())
    held = (part for each in contexts for c in each for part in (c, *attributes_of(c).values()))
    yield from (("", each, True) for each in held if isinstance(each, Lock))


def shared_by(one: Any, other: Any) -> dict[int, Any]:
    """Returns the objects that two calls of a factory share, which are no part of the state."""
    shared, seen = {}, set[int]()
    for a, b in (pairs := [(one, other)]):
        is_tuple = issubclass(type(a), tuple | frozenset)
        if is_atom(a) or type(a) is not type(b) or id(a) in seen:
            continue
        if a is b and not is_tuple:
            shared[id(a)] = a
            continue
        seen.add(id(a))
        pairs += ((x[1], y[1]) for x, y in zip(held_by(a), held_by(b), strict=False))
    return shared
