"""Checks that each trigger is bound to the model.

`transitions` binds none if the model has anything of its name, and with `model_override` it binds
only those.
"""

from collections.abc import Iterator
from types import FunctionType
from typing import Any, Literal, NamedTuple

from ...vetting.reader import Reading
from ..model import Inconclusive
from .bindings import binding_of
from .discovery import MISSING, models_of, own_attributes, stored
from .outline import Outline
from .overrides import place_of
from .reachability import Reachability, StructureFault

FIRES = {"trigger", "dispatch", "events", "trigger_event"}


class HiddenTrigger(NamedTuple):
    trigger: str
    words: str
    fires: Literal["no", "maybe", "by its own method", "by name"]


def triggers_are_bound(reach: Reachability) -> Iterator[StructureFault | Inconclusive]:
    """Calling a trigger on a model fires it."""
    outline = reach.outline
    for trigger, words, fires in hidden_triggers(outline):
        if fires == "no":
            yield StructureFault(
                f"{words}.", about=tuple(r for r in outline.rows if r.trigger == trigger)
            )
        elif fires == "maybe":
            yield Inconclusive(f"{words}; rename that")


def callable_triggers(outline: Outline) -> list[str]:
    """Lists the triggers that some model can fire."""
    models = _members(outline)
    hidden = (
        [_hidden(outline, model, trigger) for model in models] for trigger in outline.triggers
    )
    lost = {each[0].trigger for each in hidden if each and each[0] and all(map(_is_lost, each))}
    return [trigger for trigger in outline.triggers if trigger not in lost]


def hidden_triggers(outline: Outline) -> list[HiddenTrigger]:
    found = (
        _hidden(outline, m, trigger) for m in _members(outline) for trigger in outline.triggers
    )
    return list(dict.fromkeys(filter(None, found)))


def _is_lost(hidden: HiddenTrigger | None) -> bool:
    return hidden is not None and hidden.fires == "no"


def _members(outline: Outline) -> list[Any]:
    own = {id(model) for model in models_of(outline.machine)}
    return [model for model in outline.models if id(model) in own]


def _hidden(outline: Outline, model: object, trigger: str) -> HiddenTrigger | None:
    def fired_by(value: Any) -> str | None:
        binding = binding_of(value)
        return binding.trigger if binding and binding.machine is outline.machine else None

    value, kind = stored(model, trigger, MISSING), type(model).__name__
    # With a separator of its own, `to_a.b` is reached through the dots.
    if fired_by(value) == trigger or (trigger.startswith("to_") and not trigger.isidentifier()):
        return None
    if value is MISSING or value is None:
        words = f"{kind} has no `{trigger}()`, since `model_override` binds only what it declares"
        if not stored(outline.machine, "model_override"):
            words = f"`{trigger}` is not bound to {kind}"
        by_name = value is MISSING and fired_by(stored(model, "trigger")) == ""
        return HiddenTrigger(trigger, words, "by name" if by_name else "no")
    if binding_of(value):
        return HiddenTrigger(trigger, f"`{trigger}()` of {kind} belongs to another machine", "no")
    if not callable(value) and not hasattr(type(value), "__get__"):
        return HiddenTrigger(trigger, f"The attribute `{kind}.{trigger}` hides the trigger", "no")
    owner = next((cls for cls in type(model).__mro__ if trigger in vars(cls)), None)
    if owner is None or trigger in own_attributes(model):
        return HiddenTrigger(
            trigger, f"`{trigger}()` calls the model's own `{kind}.{trigger}`", "maybe"
        )
    words = (
        f"`{trigger}()` calls the model's own {place_of(owner, trigger)} in place of the trigger"
    )
    reading = Reading(value)
    # The special methods of a class are always in reach, and those of a `Machine` fire triggers.
    reading = Reading(value, [type(model)]) if reading.names else reading
    if owner.__module__.startswith("transitions.") or type(value) is property:
        return HiddenTrigger(trigger, words, "no")
    if FIRES & reading.attributes:
        return HiddenTrigger(
            trigger, words, "by its own method" if trigger in reading.texts else "maybe"
        )
    # Whoever makes it a callback of its own trigger fires that in another way.
    is_callback = any(each.name == trigger for each in outline.all_callbacks)
    return HiddenTrigger(
        trigger, words, "maybe" if is_callback or type(value) is not FunctionType else "no"
    )
