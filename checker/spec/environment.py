"""Finds what to watch for side effects: the machines, and all that the model's code can reach."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial
from logging import Logger
from types import ModuleType
from typing import Any

from transitions import Machine
from transitions.extensions.markup import MarkupMachine
from transitions.extensions.nesting import HierarchicalMachine, NestedState
from transitions.extensions.states import Retry  # type: ignore[attr-defined]

from ..machine.discovery import is_machine
from .instance import Instance
from .parts import HOOKED, is_library, library_attributes, parts_of
from .patches import Stub, own_classes
from .side_effects import SideEffectWatch, cells_of
from .static_analysis import StaticAnalysis
from .values import has_data

# These change as each kind works, and either no later step depends on how, or they are state.
SCRATCH = {
    Machine: HOOKED,
    HierarchicalMachine: ("_next_scope", "_stack"),
    NestedState: ("_scope",),
    MarkupMachine: ("_needs_update", "_markup", "model_graphs"),
    Retry: ("retry_counts",),
}


def watch_over(
    instance: Instance, triggers: Collection[str], analysis: StaticAnalysis
) -> SideEffectWatch:
    objects, names = instance.objects, {*triggers, *analysis.of_steps.names}
    parts = [part for machine in objects.machines for part in parts_of(machine, names)]
    uses = [(name, value) for reading in analysis.readings for name, value, _ in reading.uses]
    uses = [(f"a {type(v).__name__}" if name == "itself" else name, v) for name, v in uses]
    is_state = {key for key, each in objects.private.items() if has_data(each)}
    is_state |= {id(part) for part in objects.parts}
    named = [*_within(parts)] if _can_reach(parts, analysis) else []
    named += ((name, value) for name, value in uses if id(value) not in is_state)
    named += (("", cls) for cls in own_classes(value for _, value in (*named, *uses)))
    once = {id(value): (name, value) for name, value in reversed(named)}
    cells = []
    for name, value in reversed(once.values()):
        if not isinstance(value, ModuleType | Logger | Stub):
            cells += cells_of(name, value, partial(_watched, value) if _scratch_of(value) else None)
    return SideEffectWatch(cells)


def _can_reach(parts: Iterable[Any], analysis: StaticAnalysis) -> bool:
    """Returns whether the code names any part of a machine.

    Watching one is slower than firing it.
    """
    names: set[str] = set()
    for part in parts:
        own = library_attributes(part) if is_machine(part) else vars(part)
        names.update(own, *(vars(cls) for cls in type(part).__mro__ if is_library(cls)))
        if not (is_machine(part) or is_library(type(part))) or vars(part).get("send_event"):
            return True
    return any(each.mentions(name) for each in analysis.readings for name in names)


def _within(parts: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    for part in parts:
        name = type(part).__name__
        yield name, part
        for key, value in _watched(part).items():
            rows = value.values() if key == "transitions" and isinstance(value, dict) else ()
            held = (each for each in (value, *rows) if isinstance(each, list | dict | set))
            yield from ((f"{name}.{key}", each) for each in held)


def _scratch_of(part: object) -> set[str]:
    return {name for kind, names in SCRATCH.items() if isinstance(part, kind) for name in names}


def _watched(part: object) -> dict[str, Any]:
    """Returns the attributes that `transitions` owns.

    The others are the user's, and so are state.
    """
    names = library_attributes(part) if is_machine(part) else vars(part).keys()
    return {
        name: vars(part)[name] for name in sorted(names - _scratch_of(part)) if name in vars(part)
    }
