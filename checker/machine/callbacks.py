"""Checks that each callback can be found, the way `Machine.resolve_callable` looks for it."""

import dis
import inspect
import sys
from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import partial
from importlib import import_module
from math import inf
from types import FunctionType, MethodType
from typing import Any, NamedTuple

from transitions import Machine
from transitions.extensions.asyncio import AsyncMachine

from ..model import Inconclusive
from .conditions import identity
from .discovery import MISSING, models_of, own_attributes, stored
from .outline import Callback, Outline, Path, TransitionRow
from .overrides import own_method, place_of
from .reachability import Reachability, ReachEdge, StructureFault, did_you_mean

WHEN_ASKED = ("conditions", "unless", "prepare")
RESOLVERS = ("resolve_callable", "callback", "callbacks")


class CallbackUse(NamedTuple):
    callback: Callback
    owner: str
    part: Path | TransitionRow
    edge: ReachEdge | None
    """The first on which it is called."""


def callbacks_exist(reach: Reachability) -> Iterator[StructureFault | Inconclusive]:
    """Every callback and condition is a function, or names something that the model has."""
    outline = reach.outline
    uses: dict[Hashable, list[CallbackUse]] = defaultdict(list)
    for use in _uses(reach):
        uses[identity(use.callback)].append(use)
    resolver = own_method(type(outline.machine), RESOLVERS)
    for same in uses.values():
        target, owner, _, edge = min(same, key=lambda use: use.edge.source if use.edge else inf)
        if not (found := _look_for(target, outline) or _never_awaited(target, outline)):
            continue
        if resolver:
            yield Inconclusive(f"only running {resolver} would tell what `{target.name}` is")
        elif isinstance(found, Inconclusive):
            yield found
        else:
            use = f"It is in `{target.slot}` of {owner}"
            use += f", and is used {len(same):,} times in all" if len(same) > 1 else ""
            use += f"; `{edge.firing.trigger}()` would call it here" if edge else ""
            at, about = edge.source if edge else None, tuple(each.part for each in same)
            yield found._replace(words=f"{found.words} {use}.", at=at, about=about)


def _uses(reach: Reachability) -> Iterator[CallbackUse]:
    outline = reach.outline
    first: dict[Hashable, ReachEdge] = {}
    for edge in reversed(reach.edges):
        firing = edge.firing
        first |= {("asked", row): edge for row in (*firing.refused, *firing.taken)}
        first |= {("taken", row): edge for row in firing.taken}
        first |= {("on_enter", path): edge for path in firing.entered}
        first |= {("on_exit", path): edge for path in firing.left}
        first |= dict.fromkeys(("prepare_event", "finalize_event"), edge)
        if firing.taken:
            first |= dict.fromkeys(("before_state_change", "after_state_change"), edge)
    for each in outline.callbacks:
        yield CallbackUse(each, "the machine", (), first.get(each.slot))
    for path, node in outline.states.items():
        for each in node.callbacks:
            owner = f"the state `{outline.spell(path)}`"
            yield CallbackUse(each, owner, path, first.get((each.slot, path)))
    for row in outline.rows:
        for each in (*row.conditions, *row.callbacks):
            edge = first.get(("asked" if each.slot in WHEN_ASKED else "taken", row))
            yield CallbackUse(each, f"`{outline.describe(row)}`", row, edge)


def _look_for(callback: Callback, outline: Outline) -> StructureFault | Inconclusive | None:
    name = callback.target
    if not callback.is_named:
        kind = type(name).__name__
        return (
            None if callable(name) else StructureFault(f"A value of type {kind} is not callable.")
        )
    lacking = [model for model in outline.models if stored(model, name, MISSING) is MISSING]
    if outline.models and not lacking:
        return None
    if "." in name:
        return _import(name)
    if not outline.models:
        return Inconclusive(f"the machine has no model in which to look for `{name}`; name a model")
    found = [_missing(name, model, outline) for model in lacking]
    return next((each for each in found if isinstance(each, StructureFault)), found[0])


def _never_awaited(callback: Callback, outline: Outline) -> StructureFault | None:
    if issubclass(type(outline.machine), AsyncMachine):
        return None
    functions = [callback.target]
    if callback.is_named:
        functions = [stored(model, callback.name) for model in outline.models]
        module, _, name = callback.name.rpartition(".")
        functions.append(stored(sys.modules.get(module), name))
    if any(map(_is_async, functions)):
        return StructureFault(
            f"`{callback.name}` is `async def`, which only an `AsyncMachine` awaits."
        )
    return None


def _is_async(function: Any) -> bool:
    """Detects an `async def`. Unlike `inspect`, it runs none of the object's own code."""
    kind = type(function)
    if issubclass(kind, partial):
        return _is_async(function.func)
    if kind in (MethodType, staticmethod, classmethod):
        return _is_async(function.__func__)
    if kind is property:
        return _is_async(function.fget)
    if kind is not FunctionType:
        function = stored(kind, "__call__")
    flags = function.__code__.co_flags if type(function) is FunctionType else 0
    return bool(flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR))


def _missing(name: str, model: object, outline: Outline) -> StructureFault | Inconclusive:
    kind = type(model)
    if method := own_method(kind, ("__getattr__", "__getattribute__")):
        return Inconclusive(f"only running {method} would tell whether there is a `{name}`")
    if method := _setter(kind, name):
        return Inconclusive(f"`{name}` is missing until {method} sets it")
    if not any(model is each for each in models_of(outline.machine)):
        return Inconclusive(
            f"{kind.__name__} has no `{name}`, but is not a model of the machine either"
        )
    own = (key for key, value in own_attributes(model).items() if type(value) is not partial)
    hint = partial(did_you_mean, name, {*own, *dir(kind)} - {*dir(Machine)})
    return StructureFault(f"{kind.__name__} has no `{name}`.", hint=hint)


def _setter(kind: type, name: str) -> str:
    """Finds the method that sets an attribute, since a condition may name a plain attribute."""
    for owner in kind.__mro__:
        for key, method in vars(owner).items():
            if type(method) is FunctionType and name in method.__code__.co_names:
                code = dis.get_instructions(method)
                if any(each.opname == "STORE_ATTR" and each.argval == name for each in code):
                    return place_of(owner, key)
    return ""


def _import(name: str) -> StructureFault | Inconclusive | None:
    module_name, _, function = name.rpartition(".")
    if module_name == "__main__":
        return Inconclusive(f"what `{name}` is depends on which script is run")
    try:
        module = import_module(module_name)
    except (Exception, SystemExit) as error:
        return StructureFault(f"`{name}` cannot be imported ({type(error).__name__}: {error}).")
    if function in vars(module):
        return None
    if "__getattr__" in vars(module):
        return Inconclusive(f"only running `{module_name}.__getattr__` would tell what `{name}` is")
    hint = partial(did_you_mean, function, vars(module))
    return StructureFault(f"The module {module_name} has no `{function}`.", hint=hint)
