"""Formats a state for the user."""

from collections.abc import Iterator
from enum import Enum
from typing import Any

from .clock import spelt_duration
from .harness import Harness
from .heap import ITEMS, Field, State
from .patches import Stub
from .values import ABSENT, Code, container_of

LONGEST = 120  # characters of one value


def data_in(harness: Harness, state: State) -> dict[str, Field]:
    """Returns the data fields by name, without the machines' own states."""
    heap, members = harness.heap, harness.now.members
    states = {(id(model), machine.model_attribute) for _, model, machine in members}
    return {
        heap.name_of(field): field
        for field in sorted(harness.layout.fields.values())
        if not isinstance(owner := heap.residents[field.owner], Stub)
        and (id(owner), field.name) not in states
        and not field.name.startswith("__")
        and heap.name_of(field)
        and (field.name == ITEMS or _is_data(field.code_in(state)))
    }


def described(harness: Harness, state: State, machines: str, before: State | None = None) -> str:
    """Formats a state or, with `before`, only what has changed since."""
    fields = data_in(harness, state) | ({} if before is None else data_in(harness, before))
    data = ", ".join(
        f"{name}={shown(harness, field, state)}"
        for name, field in sorted(fields.items())
        if before is None or (state ^ before) & field.mask
    )
    return f"{machines} ({data})" if data else machines


def shown(harness: Harness, field: Field, state: State) -> str:
    code, heap = field.code_in(state), harness.heap
    if field.name == ITEMS:
        code = ("object", type(heap.residents[field.owner]), code, (), None)
    text = _spelt(code, harness)
    return text if len(text) <= LONGEST else f"{text[: LONGEST - 1]}…"


def _is_data(code: Code) -> bool:
    return type(code) is not tuple or code[0] not in ("resident", "same", "absent")


def _spelt(code: Code, harness: Harness) -> str:
    def each(codes: Any) -> list[str]:
        texts = [_spelt(part, harness) for part in codes]
        return sorted(texts) if type(codes) is frozenset else texts

    match code:
        case ("object" | "tuple", kind, items, *rest):
            attributes = (a for a in (rest[0] if rest else ()) if not a[0].startswith("__"))
            named = [f"{name}={_spelt(part, harness)}" for name, part in attributes]
            return _bracketed(kind, each(items), named)
        case ("atom", kind, _, value):
            return f"{kind.__name__}.{value.name}" if isinstance(value, Enum) else repr(value)
        case ("instant", instant):
            sign = "+" if instant.ms > 0 else "-"
            return "now" + f" {sign} {spelt_duration(abs(instant.ms))}" * bool(instant.ms)
        case ("resident", number):
            return harness.heap.names[number].strip(".<>") or "self"
        case ("again", place, _):
            return f"(shared with {harness.heap.name_of(harness.layout.fields[place])})"
        case ("same", same):
            return getattr(same.value, "__name__", f"<{type(same.value).__name__}>")
        case ("bound", _, (function, *_)):
            return _spelt(function, harness)
    return "(unset)" if code == ABSENT else repr(code)


def _bracketed(kind: type, items: list[str], named: list[str]) -> str:
    if issubclass(kind, dict):
        return "{" + ", ".join(_pairs(items)) + "}"
    if issubclass(kind, set | frozenset):
        return "{" + ", ".join(items) + "}" if items else "set()"
    if container_of(kind):
        return "[" + ", ".join(items) + "]"
    return f"{'' if kind is tuple else kind.__name__}({', '.join([*items, *named])})"


def _pairs(items: list[str]) -> Iterator[str]:
    return (f"{key}: {value}" for key, value in zip(items[::2], items[1::2], strict=True))
