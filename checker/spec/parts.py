"""The objects that a machine is made of, and the callbacks that they hold."""

from collections.abc import Collection, Iterator
from functools import cache
from itertools import pairwise
from types import FunctionType
from typing import Any

from transitions.core import listify

from ...vetting.bytecode import blocks
from ...vetting.values import members_of, package_of
from ..machine.discovery import is_machine
from ..machine.outline import Callback
from ..machine.reader import MACHINE_SLOTS, STATE_SLOTS, TRANSITION_SLOTS

SLOTS = dict.fromkeys((*MACHINE_SLOTS, *STATE_SLOTS, *TRANSITION_SLOTS, "func"))
LIBRARIES = {"transitions", "pydantic", "pydantic_core", "attr", "attrs", "django"}
HOOKED = ("resolve_callable", "callbacks", "await_all", "_process", "_process_async")
"""The methods of a machine that the checker replaces during a step."""


def parts_of(scope: Any, triggers: Collection[str] | None = None) -> Iterator[Any]:
    """Yields the machine, its states, and these triggers' events, transitions and conditions."""
    yield scope
    for name, event in vars(scope).get("events", {}).items():
        if triggers is None or name in triggers:
            yield event
            for transitions in event.transitions.values():
                for transition in transitions:
                    yield from (transition, *transition.conditions)
    for state in vars(scope).get("states", {}).values():
        yield from parts_of(state, triggers)


def callbacks_of(machine: Any) -> list[Callback]:
    """Lists a machine's callbacks, even those of `to_<state>()`, which a callback may fire."""
    found = []
    for part in parts_of(machine):
        own = vars(part)
        for slot in (*SLOTS, *getattr(type(part), "dynamic_methods", ())):
            held = own.get(f"_{slot}") or own.get(slot)
            found += (Callback(slot, f) for f in listify(held) if isinstance(f, str) or callable(f))
    return found


def is_library(value: Any) -> bool:
    """Returns whether a value belongs to a trusted library, whose code is not read."""
    return package_of(value) in LIBRARIES


def library_attributes(owner: object) -> frozenset[str]:
    """Names the attributes that `transitions` keeps on a machine, as opposed to the user's data."""
    return _set_by_library(type(owner)) if is_machine(owner) else frozenset()


@cache
def _set_by_library(kind: type) -> frozenset[str]:
    members = (m for cls in kind.__mro__ if is_library(cls) for _, m in members_of(cls))
    ops = (op for m in members if type(m) is FunctionType for b in blocks(m.__code__) for op in b)
    own = (b.arg for a, b in pairwise(ops) if b.name == "STORE_ATTR" and a.arg == ("self",))
    return frozenset({*own, *HOOKED})
