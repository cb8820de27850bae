"""Refuses a step whose effects or record a store could not hold, or give back."""

import json
import re
from collections.abc import Iterator
from dataclasses import fields
from typing import Any, get_args

from ...checker.smt.symbolic import Symbol
from ...model import Effect, Frame

EFFECTS = get_args(Effect)
COLUMNS = ("kind", "status", "reason", "duty")  # which are stored as text, and not as bytes
NO_TEXT = re.compile("[\0\ud800-\udfff]")
FROM_OUTSIDE = ("event.text", "result")
BROUGHT_BY = {"step": ("call_tools", "inherit"), "part": ("part",)}


def unstorable(record: Any, effects: list[Any], event: str, text: Any) -> Iterator[str]:
    """What an update has done wrong. `text` is what the event brought."""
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
            yield "adds a frame whose kind is no constant"
    for owner, name in ((each, name) for each in (record, *effects) for name in COLUMNS):
        value = getattr(owner, name, "")
        if type(value) is Symbol and value.term[1] in FROM_OUTSIDE:
            yield f"puts the event's text into a {name}, which cannot hold every text"
        elif type(value) is str and NO_TEXT.search(value):
            yield f"puts {value!r} into a {name}, which a database cannot hold"


def _is_a_part(text: object) -> bool:
    try:
        part = json.loads(text) if type(text) is str else None
    except ValueError:
        return False
    return isinstance(part, dict) and type(part.get("type")) is str and "data" in part
