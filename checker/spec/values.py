"""A model's state: its attributes that hold an int, a bool, a str, an Enum or None."""

from collections.abc import Mapping
from enum import Enum
from functools import lru_cache
from typing import Any, NamedTuple

from ..smt.symbolic import Symbol

SCALARS = {int, bool, str, type(None), Symbol}


class Values(NamedTuple):
    names: tuple[str, ...]
    kinds: tuple[type, ...]
    """Python takes 1 for True, and an `IntEnum` for its number."""
    values: tuple[Any, ...]

    @classmethod
    def of(cls, attributes: Mapping[str, Any]) -> "Values":
        names = sorted(attributes)
        values = tuple(frozen(attributes[name]) for name in names)
        return cls(_shared((*names,)), _shared((*map(type, values),)), values)

    @property
    def attributes(self) -> dict[str, Any]:
        values = map(thawed, self.values) if tuple in self.kinds else self.values
        return dict(zip(self.names, values, strict=True))

    def get(self, name: str) -> Any:
        return self.values[self.names.index(name)] if name in self.names else None

    def describe(self, state_attribute: str, state: Any) -> str:
        data = {name: value for name, value in self.attributes.items() if name != state_attribute}
        shown = ", ".join(f"{name}={_shown(value)}" for name, value in data.items())
        return f"{spelt(state)} ({shown})" if shown else spelt(state)


def is_scalar(value: object) -> bool:
    return type(value) in SCALARS or issubclass(type(value), Enum)


@lru_cache(1_024)
def _shared(value: tuple[Any, ...]) -> tuple[Any, ...]:
    """One copy serves all the states of a search."""
    return value


def frozen(value: Any) -> Any:
    """Parallel states are a list."""
    return tuple(map(frozen, value)) if type(value) is list else value


def thawed(value: Any) -> Any:
    return list(map(thawed, value)) if type(value) is tuple else value


def spelt(state: Any) -> str:
    if isinstance(state, list):
        return " + ".join(map(spelt, state))
    return state.name if isinstance(state, Enum) else str(state)


def _shown(value: Any) -> str:
    return f"{type(value).__name__}.{value.name}" if isinstance(value, Enum) else repr(value)
