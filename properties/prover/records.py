"""Dataclasses whose fields are symbols, and the terms that they hold afterwards."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import cache, cached_property
from inspect import getattr_static
from operator import attrgetter, is_
from typing import Any, TypeVar

from ...checker.smt.merging import Merger
from ...checker.smt.symbolic import Symbol, ways_through
from ...checker.smt.system import Place
from ...checker.smt.terms import Term, variable
from ...model import Design, DesignError
from ..history import TurnHistory
from ..language import State
from .opaque import OpaqueCalls

T = TypeVar("T")

# States and the event's name are known on every path. Of the calls, the turn machine sees only the
# outlook; one call has a relation of its own.
NO_VARIABLE = {
    "turn": ("state", "incident", "calls"),
    "event": ("name", "calls"),
    "seen": ("calls",),
    "call": ("state",),
}


@cache
def variables_of(prefix: str, cls: Any) -> dict[str, Term]:
    flat = (f for f in fields(cls) if f.name not in NO_VARIABLE.get(prefix, ()))
    return {f.name: variable(f"{prefix}.{f.name}", type(f.default)) for f in flat}


def symbol(term: Term, sort: str = "") -> Any:
    return Symbol(term, sort or term[2])


def unknown(prefix: str, cls: type[T], **known: Any) -> T:
    """Returns an instance whose fields are symbols.

    It skips validation, which wants real values.
    """
    instance = object.__new__(_without_caching(cls))
    values: dict[str, Any] = {name: symbol(var) for name, var in variables_of(prefix, cls).items()}
    if hasattr(cls, "calls"):
        values.setdefault("calls", OpaqueCalls())
    for name, value in (values | known).items():
        object.__setattr__(instance, name, value)
    return instance


@cache
def _without_caching(cls: Any) -> Any:
    """Returns a subclass without caching, or a `cached_property` would leak between paths."""
    members = ((name, getattr_static(cls, name)) for name in dir(cls))
    plain = {
        n: property(member.func) for n, member in members if isinstance(member, cached_property)
    }
    return type(cls.__name__, (cls,), plain) if plain else cls


def holding(prefix: str, cls: type[T], values: dict[Term, Term], **known: Any) -> T:
    terms = {name: values[var] for name, var in variables_of(prefix, cls).items()}
    sorts = variables_of(prefix, cls)
    held = {n: t[1] if t[0] == sorts[n][2] else symbol(t, sorts[n][2]) for n, t in terms.items()}
    return unknown(prefix, cls, **held, **known)


def unknown_state(design: Design, place: Place) -> State:
    """Returns a symbolic turn at a place, which is its own state and its incident's."""
    return State(
        unknown("turn", design.turn_type, state=place[0], incident=place[1]),
        unknown("seen", TurnHistory),
        unknown("policy", design.policy_type),
    )


def values_of(prefix: str, record: object, fired: Sequence[str] = ()) -> dict[Term, Term]:
    values = {}
    for name, var in variables_of(prefix, type(record)).items():
        value = getattr(record, name)
        term, sort = (value.term, value.sort) if type(value) is Symbol else _constant(value)
        if sort != var[2]:
            raise DesignError(f"{' or '.join(fired)} sets {name} to a {sort}; it must be {var[2]}")
        values[var] = term
    return values


def _constant(value: object) -> tuple[Term, str]:
    return (type(value).__name__, value), type(value).__name__


def merged_values(prefix: str, make: Callable[[], object]) -> dict[Term, Term]:
    """Returns the record from `make`, as one term for each variable however it branches."""
    ways, records = zip(*ways_through(lambda: values_of(prefix, make())), strict=True)
    return Merger(ways).record(records)


class WriteDetector:
    """Notices a write to a record that is only to be read, however it is spelt."""

    def __init__(self, **records: Any) -> None:
        self._watched = [
            (name, record, read, read(record))
            for name, record in records.items()
            for read in [attrgetter(*(field.name for field in fields(record)))]
        ]

    def changed(self, step: object) -> str | None:
        """Names a record that is no longer in `step` as it was, or returns None."""
        for name, record, read, values in self._watched:
            if getattr(step, name) is not record or not all(map(is_, read(record), values)):
                return name
        return None
