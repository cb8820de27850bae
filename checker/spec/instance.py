"""One model from the factory, which can be put into any state."""

import random
from typing import Any

from transitions import Machine
from transitions.extensions.markup import MarkupMachine
from transitions.extensions.nesting import HierarchicalMachine, NestedState

from ...model import DesignError
from ..machine.finding import find_machine, own_attributes
from .declaration import Spec
from .hooks import Hooks
from .values import Values, is_scalar

# What `transitions` keeps on a machine, which may be its own model.
SETTINGS = {"_queued", "_initial", "send_event", "auto_transitions", "ignore_invalid_triggers"}
SETTINGS |= {"name", "model_attribute", "model_override", "title", "auto_transitions_markup"}
SETTINGS |= {"show_conditions", "show_state_attributes"}
# These change as each kind works, and no later step depends on how.
SCRATCH = {
    Machine: ("resolve_callable", "callbacks"),
    HierarchicalMachine: ("_next_scope", "_stack"),
    NestedState: ("_scope",),
    MarkupMachine: ("_needs_update", "_markup", "model_graphs"),
}


def scratch_of(part: object) -> set[str]:
    return {name for kind, names in SCRATCH.items() if isinstance(part, kind) for name in names}


class Instance:
    def __init__(self, spec: Spec) -> None:
        name = getattr(spec.factory, "__name__", "the factory")
        dice = random.getstate()
        self.machine, models = find_machine(spec.factory, name)
        self.is_random = random.getstate() != dice
        if len(models) != 1:
            raise DesignError(f"{name}() must give one model, but its machine has {len(models)}")
        self.model: Any = models[0]
        self.hooks = Hooks(self.machine, self.model, frozenset(spec.skip))
        self.state_attribute: str = self.machine.model_attribute
        self.own = own_attributes(self.model)
        is_machine = self.model is self.machine
        self._scratch = scratch_of(self.model)
        self.fixed = {name for name, value in self.own.items() if not self._is_state(name, value)}
        """The attributes that are no part of the state, and so must never change."""
        self.fixed |= (SETTINGS | self._scratch) if is_machine else set()

    @property
    def machine_state(self) -> Any:
        return getattr(self.model, self.state_attribute)

    def load(self, state: Values) -> None:
        for name in self.own.keys() - self.fixed:
            del self.own[name]
        self.own.update(state.attributes)

    def save(self) -> Values:
        own = self.own
        loose = ((name, own[name]) for name in own.keys() - self.fixed)
        return Values.of({name: value for name, value in loose if self._is_state(name, value)})

    def rest(self) -> dict[str, Any]:
        """All its other attributes."""
        return {
            name: value
            for name, value in self.own.items()
            if (
                name not in self._scratch if name in self.fixed else not self._is_state(name, value)
            )
        }

    def _is_state(self, name: str, value: object) -> bool:
        return is_scalar(value) or (name == self.state_attribute and type(value) is list)
