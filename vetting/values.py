"""The kinds of value that a function can refer to, and a text for each."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import MISSING, fields, is_dataclass
from enum import Enum
from functools import cached_property, partial
from types import FunctionType, MappingProxyType, MemberDescriptorType, MethodType
from typing import Any, TypeGuard

Named = tuple[str, Any]

OURS = __name__.partition(".")[0]
CONSTANTS = (int, float, complex, str, bytes, range, slice, type(None), type(...))
MAPPINGS = (dict, MappingProxyType)
TOLD_BY_REPR = {"datetime", "decimal", "fractions", "operator", "re"}  # none shows an address


def package_of(value: Any) -> str:
    return str(getattr(value, "__module__", "")).partition(".")[0]


def is_standard(value: Any) -> bool:
    return package_of(value) in sys.stdlib_module_names


def is_generated(value: Any) -> bool:
    """Returns whether a value is a method that `dataclass` made."""
    return isinstance(value, FunctionType) and "__create_fn__." in value.__code__.co_qualname


def is_readable(value: Any) -> TypeGuard[FunctionType]:
    """Returns whether a value is a Python function that is neither standard nor generated."""
    return isinstance(value, FunctionType) and not is_standard(value) and not is_generated(value)


def makes_frozen(cls: Any) -> bool:
    return is_dataclass(cls) and cls.__dataclass_params__.frozen  # type: ignore[union-attr]


def wrapped_by(value: Any) -> tuple[Any, ...]:
    """Returns what a partial, a bound method or a cache calls, and with what."""
    if isinstance(value, partial):
        return (value.func, *value.args, *value.keywords.values())
    if isinstance(value, MethodType):
        return (value.__func__, value.__self__)
    if isinstance(value, FunctionType) or not callable(value):
        return ()
    function = getattr(value, "__wrapped__", None)
    return (function,) if isinstance(function, FunctionType) else ()


def items_of(value: Any) -> tuple[Any, ...]:
    if isinstance(value, MAPPINGS):
        return (*value.keys(), *value.values())
    if isinstance(value, set | frozenset):
        return tuple(sorted(value, key=shown))
    return tuple(value) if isinstance(value, tuple | list) else ()


def fields_of(value: Any) -> Iterator[Named]:
    """Yields the values of a dataclass's instance, or the defaults of the class."""
    for field in fields(value) if is_dataclass(value) else ():
        if not isinstance(value, type):
            yield field.name, getattr(value, field.name, None)
        else:
            given = (field.default, field.default_factory)
            yield from ((field.name, default) for default in given if default is not MISSING)


def members_of(owner: type) -> Iterator[Named]:
    """Yields the methods and class variables that this very class defines, without its fields."""
    own = vars(owner)
    data = {name for name, _ in fields_of(owner)}
    data.update(own.get("_fields", ()), own.get("_member_names_", ()))  # a named tuple, an enum
    for name, value in own.items():
        if isinstance(value, property):
            yield from ((name, function) for function in (value.fget, value.fset) if function)
        elif isinstance(value, cached_property):
            yield name, value.func
        elif isinstance(value, classmethod | staticmethod):
            yield name, value.__func__
        elif not isinstance(value, MemberDescriptorType) and name not in data:
            yield name, value


def name_of(value: Any) -> str:
    name = getattr(value, "__name__", None)
    return name if isinstance(name, str) else f"<{type(value).__name__}>"


def shown(value: Any, label: Callable[[Any], str] = name_of, within: tuple[int, ...] = ()) -> str:
    """Works like `repr`, but is the same in every process: no addresses, and sets in order."""
    if id(value) in within:
        return "..."
    if isinstance(value, FunctionType):
        return label(value)
    show = partial(shown, label=label, within=(*within, id(value)))
    if isinstance(value, Enum):
        return f"{type(value).__name__}.{value.name}({show(value.value)})"
    if isinstance(value, type) and issubclass(value, Enum):
        return show(tuple(value))
    if isinstance(value, CONSTANTS) or package_of(type(value)) in TOLD_BY_REPR:
        return ascii(value)  # what `repr` escapes depends on Python's version of Unicode
    if isinstance(value, MAPPINGS):
        return "{" + ", ".join(f"{show(key)}: {show(item)}" for key, item in value.items()) + "}"
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(map(show, items_of(value))) + "}"
    if isinstance(value, tuple) and (names := getattr(value, "_fields", None)):
        return show(dict(zip(names, value, strict=False)))
    if isinstance(value, tuple | list):
        return "(" + ", ".join(map(show, value)) + ")"
    if isinstance(value, partial):
        return f"partial{show((value.func, *value.args, value.keywords))}"
    if is_dataclass(value) and not isinstance(value, type):
        return type(value).__name__ + show(dict(fields_of(value)))
    return show(parts) if (parts := wrapped_by(value)) else label(value)
