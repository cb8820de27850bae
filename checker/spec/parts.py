"""The objects that a machine is made of, and the callbacks that they hold."""

from collections.abc import Collection, Iterator
from typing import Any

from transitions.core import listify

from ..machine.outline import Callback
from ..machine.reader import MACHINE_SLOTS, STATE_SLOTS, TRANSITION_SLOTS

SLOTS = dict.fromkeys((*MACHINE_SLOTS, *STATE_SLOTS, *TRANSITION_SLOTS, "func"))


def parts_of(scope: Any, triggers: Collection[str] | None = None) -> Iterator[Any]:
    """The machine, its states, and the events, transitions and conditions of these triggers."""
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
    """Also those of `to_<state>()`, which a callback may fire."""
    found = []
    for part in parts_of(machine):
        own = vars(part)
        for slot in (*SLOTS, *getattr(type(part), "dynamic_methods", ())):
            held = own.get(f"_{slot}") or own.get(slot)
            found += (Callback(slot, f) for f in listify(held) if isinstance(f, str) or callable(f))
    return found
