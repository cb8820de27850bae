"""Refuses a step whose effects or record a store could not hold, or give back."""

import json
import re
from collections.abc import Iterator
from dataclasses import fields
from typing import Any, get_args

from ...checker.smt.symbolic import Symbol
from ...model import DesignError, Effect, Fired, Frame, Step

EFFECTS = get_args(Effect)
COLUMNS = ("kind", "status", "reason", "duty")  # which are stored as text, and not as bytes
NO_TEXT = re.compile("[\0\ud800-\udfff]")
FROM_OUTSIDE = ("event.text", "result")
BROUGHT_BY = {"step": ("call_tools", "inherit"), "part": ("part",)}


def unstorable(record: Any, effects: list[Any], event: str, text: Any) -> Iterator[str]:
    """Yields what a step would store that a database cannot hold. `text` came with the event."""
    effects = [effect for effect in effects if type(effect) in EFFECTS]
    for effect in effects:
        for field in fields(effect):
            value, needed = getattr(effect, field.name), getattr(field.type, "__name__", "")
            if (sort := value.sort if type(value) is Symbol else type(value).__name__) != needed:
                yield f"gives a {type(effect).__name__} a {field.name} of type {sort}, not {needed}"
        is_data = type(effect) is Frame and type(effect.kind) is str and effect.kind in BROUGHT_BY
        if is_data and not (effect.text is text and event in BROUGHT_BY[effect.kind]):
            if effect.kind == "step" or not _is_a_part(effect.text):
                yield f"adds a {effect.kind} frame whose text is not the JSON of a {effect.kind}"
        elif type(effect) is Frame and type(effect.kind) is Symbol:
            yield "adds a frame whose kind is not a constant"
        elif type(effect) is Fired and not _is_a_word(effect.transition):
            yield "has a name that is not one word, which the journal needs"
    for name, value in _columns_of(record, effects):
        if type(value) is Symbol and value.term[1] in FROM_OUTSIDE:
            yield f"puts the event's text into a {name}, which cannot hold every text"
        elif type(value) is str and NO_TEXT.search(value):
            yield f"puts {value!r} into a {name}, which a database cannot hold"


class TextFlow:
    """Follows the event's text from step to step, through the record's fields."""

    def __init__(self) -> None:
        self._copies: set[tuple[str, str]] = set()
        self._columns: dict[str, str] = {}  # by the field that is put into it

    def note(self, s: Step[Any, Any]) -> None:
        """Records a step, and raises once some order of steps can bring the text to a column."""
        known = len(self._copies), len(self._columns)
        for field in fields(s.turn):
            if type(field.default) is str and type(value := getattr(s.turn, field.name)) is Symbol:
                self._copies.add((value.term[1], f"turn.{field.name}"))
        for name, value in _columns_of(s.turn, s.effects):
            if type(value) is Symbol:
                self._columns.setdefault(value.term[1], name)
        if known != (len(self._copies), len(self._columns)):
            self._follow()

    def join(self, other: "TextFlow") -> None:
        self._copies |= other._copies
        self._columns = other._columns | self._columns
        self._follow()

    def _follow(self) -> None:
        for holder in (holders := list(FROM_OUTSIDE)):
            if column := self._columns.get(holder):
                raise DesignError(
                    f"`{holder}` can hold the event's text, and an update puts it into a {column},"
                    " which cannot hold every text"
                )
            holders += sorted({to for of, to in self._copies if of == holder}.difference(holders))


def _columns_of(record: Any, effects: list[Any]) -> Iterator[tuple[str, Any]]:
    for owner in (record, *(effect for effect in effects if type(effect) in EFFECTS)):
        names = (field.name for field in fields(owner) if field.name in COLUMNS)
        yield from ((name, getattr(owner, name)) for name in names)


def _is_a_word(name: object) -> bool:
    return type(name) is str and name.split() == [name] and not NO_TEXT.search(name)


def _is_a_part(text: object) -> bool:
    try:
        part = json.loads(text) if type(text) is str else None
    except ValueError:
        return False
    return isinstance(part, dict) and type(part.get("type")) is str and "data" in part
