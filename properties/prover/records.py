"""Dataclasses whose fields are symbols, and the terms that they hold afterwards."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import cache
from typing import Any, TypeVar

from ...model import DesignError
from .symbolic import Decisions, Hidden, Symbol, condition, lift, ways_through
from .terms import Term, negate, variable

T = TypeVar("T")

FIXED = ("state", "incident", "name")  # known on every path, so they need no variable
LEFT_OUT = "calls"  # the turn machine sees only their outlook; one call has a relation of its own


@cache
def variables_of(prefix: str, cls: Any) -> dict[str, Term]:
    flat = (field for field in fields(cls) if field.name not in (*FIXED, LEFT_OUT))
    return {f.name: variable(f"{prefix}.{f.name}", type(f.default)) for f in flat}


def symbol(var: Term) -> Any:
    return Symbol(var, var[2])


def unknown(prefix: str, cls: type[T], **known: str) -> T:
    """An instance whose fields are symbols. It skips validation, which wants real values."""
    instance = object.__new__(cls)
    values: dict[str, Any] = {name: symbol(var) for name, var in variables_of(prefix, cls).items()}
    if hasattr(cls, LEFT_OUT):
        values[LEFT_OUT] = Hidden() if prefix == "turn" else ()
    for name, value in (values | known).items():
        object.__setattr__(instance, name, value)
    return instance


def values_of(prefix: str, record: object, fired: Sequence[str] = ()) -> dict[Term, Term]:
    values = {}
    for name, var in variables_of(prefix, type(record)).items():
        value = getattr(record, name)
        sort = value.sort if isinstance(value, Symbol) else type(value).__name__
        if sort != var[2]:
            raise DesignError(f"{' or '.join(fired)} sets {name} to a {sort}; it must be {var[2]}")
        values[var] = lift(value).term
    return values


def merged_values(prefix: str, make: Callable[[], object], given: Decisions) -> dict[Term, Term]:
    """The record that `make` returns, as one term for each variable whichever way it branches."""
    (_, merged), *others = ways_through(lambda: values_of(prefix, make()), given)
    for decisions, values in others:
        for var, value in values.items():
            if value != merged[var]:
                merged[var] = ("if", negate(condition(decisions)), merged[var], value)
    return merged
