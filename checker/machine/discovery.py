"""Finds the `Machine` in what the user names, running none of its code but a factory."""

import inspect
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from types import MemberDescriptorType
from typing import Any, TypeGuard
from weakref import ProxyTypes

from transitions import Machine

from ...model import DesignError
from .bindings import binding_of

HOLDERS = (list, tuple)
MISSING = object()
"""A default for `stored` that no attribute holds."""
EXTRA = "__pydantic_extra__"


def find_machine(subject: object, name: str) -> tuple[Machine, list[Any]]:
    """Returns the machine and the models to check it with, given a machine, model or factory."""
    machines = machines_in(subject)
    if not machines and callable(subject):
        subject, name = call_factory(subject, name), f"what {name}() returns"
        machines = machines_in(subject)
    if not machines:
        kind = type(subject).__name__
        raise DesignError(f"{name} is of type {kind}, not a Machine or a model with one")
    if len(machines) > 1:
        raise DesignError(f"{name} holds several machines; name one: {', '.join(machines)}")
    (machine,) = machines.values()
    models = list(models_of(machine))
    # Whatever only holds a machine is not thereby its model: callbacks are not looked up on it.
    is_model = any(model is subject for model in models) or not models
    return machine, [subject] if is_model and subject is not machine else models


def models_of(machine: Machine) -> Iterator[Any]:
    for model in stored(machine, "models"):
        with suppress(ReferenceError):
            yield model.__repr__.__self__ if type(model) in ProxyTypes else model


def machines_in(subject: object) -> dict[str, Machine]:
    if is_machine(subject):
        return {"": subject}
    if issubclass(type(subject), type):
        return {}
    held = {id(value): (key, value) for key, value in _attributes(subject) if is_machine(value)}
    # `Machine(model=it)` leaves no attribute but the methods that it adds.
    for binding in filter(
        None, map(binding_of, (own_attributes(subject) | _extra(subject)).values())
    ):
        machine = binding.machine
        if id(machine) not in held and any(model is subject for model in models_of(machine)):
            unnamed = (
                f"the one for `{stored(machine, 'model_attribute')}`, once an attribute holds it"
            )
            held[id(machine)] = unnamed, machine
    return dict(held.values())


def other_machines(machine: Machine, models: Iterable[object]) -> list[str]:
    """Lists the attributes through which the models hold other machines, directly or not."""
    names = {}
    for name, value in (each for model in models for each in own_attributes(model).items()):
        items = value.values() if type(value) is dict else value if type(value) in HOLDERS else ()
        binding = binding_of(value)
        found = (m for each in (value, *items) for m in machines_in(each).values())
        for other in [binding.machine] if binding else found:
            names.setdefault(id(other), name)
    return [name for key, name in names.items() if key != id(machine)]


def stored(owner: object, name: str, default: Any = None) -> Any:
    """Works like `getattr`, but returns a property without running it, and skips `__getattr__`."""
    if name in (own := own_attributes(owner)):
        return own[name]
    value = inspect.getattr_static(owner, name, default)
    if value is default and name != EXTRA:
        return _extra(owner).get(name, default)
    if type(value) is not MemberDescriptorType or issubclass(type(owner), type):
        return value
    try:
        return value.__get__(owner)
    except AttributeError:  # an empty slot
        return default


def own_attributes(owner: object) -> dict[str, Any]:
    try:
        return object.__getattribute__(owner, "__dict__")
    except AttributeError:
        return {}


def _extra(owner: object) -> dict[str, Any]:
    """Returns the attributes of a pydantic model that are not among its fields."""
    extra = stored(owner, EXTRA)
    return extra if type(extra) is dict else {}


def _attributes(owner: object) -> Iterator[tuple[str, Any]]:
    names = [*own_attributes(owner), *(name for cls in type(owner).__mro__ for name in vars(cls))]
    return ((name, stored(owner, name)) for name in names)


def is_machine(value: object) -> TypeGuard[Machine]:
    """Detects an initialised `Machine`. Some models only inherit from it, and hold the real one."""
    is_kind = issubclass(type(value), Machine)  # `isinstance` would wake a lazy proxy
    return is_kind and "models" in own_attributes(value)


def call_factory(factory: Callable[..., object], name: str) -> object:
    if inspect.iscoroutinefunction(factory):
        raise DesignError(f"{name} is async: give a plain function that returns the machine")
    try:
        return factory()
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        if not frames and isinstance(error, TypeError):
            raise DesignError(f"{name} must be callable without arguments: {error}") from error
        where = f"{frames[0].filename}:{frames[0].lineno}: " if frames else ""
        raise DesignError(f"{where}{name}() raised {type(error).__name__}: {error}") from error
