"""Reads a machine's states and transitions. None of its callbacks or conditions run."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from enum import Enum
from typing import Any

from transitions import Machine, State
from transitions.core import listify
from transitions.extensions.nesting import HierarchicalMachine

from ...model import DesignError
from .auto_transitions import without_automatic
from .calls import calls_of
from .conditions import identity
from .discovery import stored
from .outline import Callback, Configuration, NestedTrigger, Outline, Path, StateNode, TransitionRow

MACHINE_SLOTS = (
    "prepare_event",
    "before_state_change",
    "after_state_change",
    "finalize_event",
    "on_exception",
    "on_final",
)
STATE_SLOTS = ("on_enter", "on_exit", "on_final", "on_timeout", "on_failure")
TRANSITION_SLOTS = ("prepare", "before", "after")

Maker = Callable[[str, Any], Callback]


def read(machine: Machine, models: Sequence[Any], name: str) -> Outline:
    nested = issubclass(type(machine), HierarchicalMachine)
    separator = stored(machine, "state_cls").separator if nested else None
    scopes = dict(_scopes(machine, (), nested))
    known: dict[Hashable, tuple[NestedTrigger, ...]] = {}

    def callback(slot: str, target: Any) -> Callback:
        if (key := identity(Callback(slot, target))) not in known:
            known[key] = calls_of(target, machine, models)
        return Callback(slot, target, known[key])

    states = {path: _node(path, state, callback) for path, state in scopes.items() if path}
    rows = [r for path, scope in scopes.items() for r in _rows(path, scope, separator, callback)]
    callbacks = _callbacks(machine, MACHINE_SLOTS, callback)
    called = {call.trigger for calls in known.values() for call in calls}
    rows, left_out = without_automatic(machine, states, rows, called, separator)

    starts = _starts(machine, models, states, separator)
    # A machine that is given no initial state makes one up, though its models may start elsewhere.
    made_up = ("initial",)
    is_used = any(made_up in (row.origin, row.dest) for row in rows)
    if len(starts) > 1 and starts[0] == (made_up,) and not is_used:
        del starts[0], states[made_up]
    if not starts:
        raise DesignError(f"{name} has no initial state, and no model that is in a state")
    return Outline(
        name, separator, states, (*rows,), (*starts,), callbacks, left_out, machine, (*models,)
    )


def configuration_of(state: object, outline: Outline) -> Configuration:
    """Converts a model's state to a configuration, which is empty if there is no such state."""
    paths = _paths(state, outline.states, outline.separator)
    return paths if set(paths) <= outline.states.keys() else ()


def _scopes(scope: Any, path: Path, nested: bool) -> Iterator[tuple[Path, Any]]:
    yield path, scope
    if nested or not path:
        for name, state in stored(scope, "states").items():
            yield from _scopes(state, (*path, str(name)), nested)


def _node(path: Path, state: State, callback: Maker) -> StateNode:
    value = stored(state, "_name")
    return StateNode(
        path,
        value if isinstance(value, Enum) else path[-1],
        final=bool(stored(state, "final")),
        initial=tuple(map(_name, listify(stored(state, "initial") or None))),
        callbacks=_callbacks(state, STATE_SLOTS, callback),
        state=state,
    )


def _rows(
    path: Path, scope: Any, separator: str | None, callback: Maker
) -> Iterator[TransitionRow]:
    if path and separator is None:
        return
    for trigger, event in stored(scope, "events").items():
        for source, transitions in event.transitions.items():
            for each in transitions:
                yield TransitionRow(
                    path,
                    str(trigger),
                    _split(source, separator),
                    _split(each.dest, separator) if each.dest else None,
                    tuple(
                        callback("conditions" if condition.target else "unless", condition.func)
                        for condition in each.conditions
                    ),
                    _callbacks(each, TRANSITION_SLOTS, callback),
                    each,
                )


def _callbacks(owner: object, slots: Sequence[str], callback: Maker) -> tuple[Callback, ...]:
    """Reads the callbacks in these slots.

    Some slots are properties, which keep their list under a leading underscore.
    """
    own = vars(owner)
    lists = ((slot, own.get(f"_{slot}") or own.get(slot)) for slot in slots)
    return tuple(callback(slot, each) for slot, held in lists for each in listify(held))


def _starts(
    machine: Machine, models: Sequence[Any], states: Mapping[Path, StateNode], separator: str | None
) -> list[Configuration]:
    """Lists the initial state, and the state that each model is in now."""
    initial = stored(machine, "_initial")
    paths = _paths(initial, states, separator)
    # `transitions` enters the substates of one initial state, but not those of a list.
    starts = [paths if isinstance(initial, list) or not paths else _entered(paths[0], states)]
    attribute = stored(machine, "model_attribute")
    starts += (_paths(stored(model, attribute), states, separator) for model in models)
    return [start for start in dict.fromkeys(starts) if start and set(start) <= states.keys()]


def _paths(value: object, states: Mapping[Path, StateNode], separator: str | None) -> Configuration:
    """Converts a state's value to paths. A property gives none, since it is the user's code."""
    if isinstance(value, list | tuple):
        return tuple(path for each in value for path in _paths(each, states, separator))
    if isinstance(value, Enum):
        return (_place_of(value, states),)
    return (_split(value, separator),) if isinstance(value, str | int) else ()


def _entered(path: Path, states: Mapping[Path, StateNode]) -> Configuration:
    children = [(*path, name) for name in states[path].initial] if path in states else []
    leaves = [leaf for child in children if child in states for leaf in _entered(child, states)]
    value = states[path].value if path in states else None
    return tuple(leaves) or (_place_of(value, states) if isinstance(value, Enum) else path,)


def _place_of(member: Enum, states: Mapping[Path, StateNode]) -> Path:
    """Finds the state of an Enum member. If two states share the member, the first is meant."""
    places = ((*parent, member.name) for parent in ((), *states))
    found = (path for path in places if path in states and states[path].value == member)
    return next(found, (member.name,))


def _split(name: object, separator: str | None) -> Path:
    return tuple(_name(name).split(separator)) if separator else (_name(name),)


def _name(state: object) -> str:
    return str(state.name if isinstance(state, Enum | State) else state)
