"""A digest of what a design's guards and updates do."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import fields
from functools import cache
from typing import Any

from ..model import DEFAULT, Design, Policy, Turn
from .errors import row_functions
from .reader import Reading, references
from .source import canonical
from .values import Named, fields_of, name_of, shown


def code_digest(design: Design) -> str:
    """Hashes a design's function bodies, helpers, methods and constants, and its own fields."""
    return _default_digest() if design is DEFAULT else _design_digest(design)


@cache
def _default_digest() -> str:
    """Caches the default design's digest.

    Only a user's design can refer to something that changes.
    """
    return _design_digest(DEFAULT)


def _design_digest(design: Design) -> str:
    functions = tuple(function for _, _, function in row_functions(design))
    behaviour = function_digest(functions, (design.turn_type, design.policy_type))
    own = (*design.vocabulary.states, *design.vocabulary.events)
    return _digest([behaviour, _own_fields(design), *map(repr, own)])


def function_digest(function: Any, argument_types: Iterable[type] = ()) -> str:
    """Hashes one function, or a tuple of them."""
    reading = Reading(function, argument_types, with_ours=True)
    places = {id(each): f"#{at}" for at, each in enumerate(reading.functions)}

    def label(value: Any) -> str:
        """Labels a function by its position in the reading, since closures share their names."""
        return places.get(id(value)) or name_of(value)

    def told(values: Iterable[Named]) -> list[str]:
        return [f"{name} = {shown(value, label)}" for name, value in values]

    bodies = [(canonical(each.__code__), told(references(each))) for each in reading.functions]
    return _digest([shown(function, label), bodies, told(reading.members)])


def _own_fields(design: Design) -> list[str]:
    """Lists a design's own fields.

    A journal holds the policy's values, but not a turn's defaults.
    """
    built_in = dict(fields_of(Turn))
    starts = (each for each in fields_of(design.turn_type) if each not in built_in.items())
    values = fields(design.policy_type)[len(fields(Policy)) :]
    return sorted([*map(shown, starts), *(field.name for field in values)])


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]
