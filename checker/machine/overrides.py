"""Finds the user's overrides of `transitions` methods, whose behaviour the check cannot know."""

from collections.abc import Collection, Iterator
from enum import Enum

from transitions.extensions.asyncio import AsyncMachine, AsyncTimeout
from transitions.extensions.diagrams import GraphMachine
from transitions.extensions.states import Timeout

from ...vetting.values import OURS, package_of
from .discovery import stored
from .outline import Outline

MACHINE = {"set_state", "get_state", "get_model_state", "trigger_event", "_trigger_event_nested"}
EVENT = {"trigger", "_trigger", "_process", "trigger_nested"}
TRANSITION = {"execute", "_eval_conditions", "_change_state", "_resolve_transition"}


def why_unpredictable(outline: Outline) -> str:
    """Returns why a trigger's destination cannot be known without running it, or ""."""
    kinds = {type(outline.machine): MACHINE, **dict(_parts(outline.machine))}
    if method := next(filter(None, (own_method(kind, names) for kind, names in kinds.items())), ""):
        return f"{method} may change where a trigger leads"
    for each in outline.all_callbacks:
        if each.slot in ("conditions", "unless") and any(call.is_certain for call in each.calls):
            return f"the condition `{each.name}` fires a trigger"
    is_async = issubclass(type(outline.machine), AsyncMachine)
    for node in outline.states.values():
        if isinstance(node.state, Timeout if is_async else AsyncTimeout):
            return "an `AsyncMachine` needs `AsyncTimeout`, and any other machine `Timeout`"
    if not is_async and _may_lose_an_enum(outline):
        return "a graph machine may raise on Enum states in a state's own `transitions`"
    return ""


def _may_lose_an_enum(outline: Outline) -> bool:
    """Detects nested Enum states on which a graph machine may raise while it colours its graph."""
    nodes = outline.states.values()
    return (
        issubclass(type(outline.machine), GraphMachine)
        and any(isinstance(node.value, Enum) for node in nodes)
        and any(row.scope and row.dest for row in outline.rows)
        and (any(len(n.initial) > 1 for n in nodes) or any(c.calls for c in outline.all_callbacks))
    )


def _parts(scope: object) -> Iterator[tuple[type, set[str]]]:
    for event in stored(scope, "events", {}).values():
        yield type(event), EVENT
        for transition in (each for tried in event.transitions.values() for each in tried):
            yield type(transition), TRANSITION
            yield from ((type(condition), {"check"}) for condition in transition.conditions)
    for state in stored(scope, "states", {}).values():
        yield from _parts(state)


def own_method(kind: type, names: Collection[str]) -> str:
    """Returns the first of these methods that the user's classes define, with its location."""
    for owner in kind.__mro__:
        if owner.__module__.partition(".")[0] not in ("transitions", "builtins"):
            for name in sorted(vars(owner).keys() & names):
                if package_of(vars(owner)[name]) == OURS:  # it only notes what the real one does
                    continue
                return place_of(owner, name)
    return ""


def place_of(owner: type, name: str) -> str:
    method = vars(owner)[name]
    code = getattr(getattr(method, "__func__", method), "__code__", None)
    where = f" ({code.co_filename}:{code.co_firstlineno})" if code else ""
    return f"`{owner.__name__}.{name}`{where}"
