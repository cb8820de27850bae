"""What `transitions` has bound to a model, such as a trigger or `is_<state>`."""

from functools import partial
from types import MethodType
from typing import Any, NamedTuple

from transitions import Event, Machine
from transitions.extensions.nesting import FunctionWrapper, HierarchicalMachine

FIRING = ("trigger_event", "_get_trigger", "dispatch")  # methods that take a trigger's name


class Binding(NamedTuple):
    machine: Machine
    method: str
    arguments: tuple[Any, ...]

    @property
    def trigger(self) -> str | None:
        """Returns the trigger that this method fires, or "" for the generic `model.trigger`."""
        if self.method not in FIRING:
            return None
        return next((each for each in self.arguments if type(each) is str), "")


def binding_of(value: Any) -> Binding | None:
    arguments: tuple[Any, ...] = ()
    while True:
        if type(value) is FunctionWrapper:
            value = vars(value)["_func"]
        elif type(value) is partial:
            value, arguments = value.func, (*value.args, *arguments)
        elif type(value) is not MethodType:
            return None
        elif (method := getattr(value.__func__, "__name__", "")) == "_locked_method" and arguments:
            value, arguments = arguments[0], arguments[1:]
        else:
            owner: Any = value.__self__
            if issubclass(type(owner), Event) and method == "trigger":
                return Binding(owner.machine, "trigger_event", (*arguments[:1], owner.name))
            is_ours = issubclass(type(owner), Machine) and hasattr(HierarchicalMachine, method)
            return Binding(owner, method, arguments) if is_ours else None
