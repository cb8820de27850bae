"""Methods of the user's that stand in for those of `transitions`. What they do is not known."""

from collections.abc import Collection, Iterator
from enum import Enum

from transitions.extensions.asyncio import AsyncMachine, AsyncTimeout
from transitions.extensions.diagrams import GraphMachine
from transitions.extensions.states import Timeout

from ...vetting.values import OURS, package_of
from .finding import stored
from .outline import Outline

MACHINE = {"set_state", "get_state", "get_model_state", "trigger_event", "_trigger_event_nested"}
EVENT = {"trigger", "_trigger", "_process", "trigger_nested"}
TRANSITION = {"execute", "_eval_conditions", "_change_state", "_resolve_transition"}


def steering(outline: Outline) -> str:
    """Why only running the machine would tell where a trigger leads."""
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
    """To colour its graph, it looks for all the active states inside the transition's scope."""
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
    """The first that the user's classes define, with its place."""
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
