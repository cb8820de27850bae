"""Methods of the user's that stand in for those of `transitions`. What they do is not known."""

from collections.abc import Collection, Iterator
from functools import partial
from types import MethodType
from typing import Any

from transitions import Event, Machine
from transitions.extensions.nesting import FunctionWrapper

from .finding import own_attributes, stored
from .outline import Outline

MACHINE = {"set_state", "get_state", "get_model_state", "trigger_event", "_trigger_event_nested"}
EVENT = {"trigger", "_trigger", "_process", "trigger_nested"}
TRANSITION = {"execute", "_eval_conditions", "_change_state", "_resolve_transition"}


def steering(outline: Outline) -> str:
    """One that may choose another transition or destination than `transitions` would."""
    kinds = {type(outline.machine): MACHINE, **dict(_parts(outline.machine))}
    return next(filter(None, (own_method(kind, names) for kind, names in kinds.items())), "")


def _parts(scope: object) -> Iterator[tuple[type, set[str]]]:
    for event in stored(scope, "events", {}).values():
        yield type(event), EVENT
        for transition in (each for tried in event.transitions.values() for each in tried):
            yield type(transition), TRANSITION
            yield from ((type(condition), {"check"}) for condition in transition.conditions)
    for state in stored(scope, "states", {}).values():
        yield from _parts(state)


def kept_methods(outline: Outline) -> Iterator[str]:
    """`transitions` adds no method for a trigger if the model has one of that name."""
    triggers = dict.fromkeys(row.trigger for row in outline.rows if not row.automatic)
    places = (
        (trigger, _place_on(model, trigger))
        for model in outline.models
        for trigger in triggers
        if _is_own_code(stored(model, trigger))
    )
    for trigger, place in dict.fromkeys(places):
        yield f"`{trigger}()` calls the model's own {place} in place of the trigger"


def _is_own_code(value: Any) -> bool:
    inner: Any = value
    while type(inner) is partial:
        inner = inner.func
    owner = inner.__self__ if type(inner) is MethodType else None
    if inner is not value and issubclass(type(owner), Event | Machine):
        return False  # what `transitions` adds
    is_code = callable(value) or hasattr(type(value), "__get__")
    return is_code and type(value) is not FunctionWrapper


def _place_on(model: object, name: str) -> str:
    owner = next((cls for cls in type(model).__mro__ if name in vars(cls)), None)
    if owner is None or name in own_attributes(model):
        return f"`{type(model).__name__}.{name}`"
    return place_of(owner, name)


def own_method(kind: type, names: Collection[str]) -> str:
    """The first that the user's classes define, with its place."""
    for owner in kind.__mro__:
        if owner.__module__.partition(".")[0] not in ("transitions", "builtins"):
            for name in sorted(vars(owner).keys() & names):
                return place_of(owner, name)
    return ""


def place_of(owner: type, name: str) -> str:
    method = vars(owner)[name]
    code = getattr(getattr(method, "__func__", method), "__code__", None)
    where = f" ({code.co_filename}:{code.co_firstlineno})" if code else ""
    return f"`{owner.__name__}.{name}`{where}"
