"""One call of a Spec's factory, set up so that it can be put into any state."""

import random
from types import FunctionType
from typing import Any

from transitions.extensions.asyncio import AsyncMachine

from ...model import DesignError
from ...vetting.values import members_of
from ..machine.discovery import call_factory, own_attributes
from .clock import SpecClock, stand_in_for_time
from .declaration import Spec
from .heap import Heap, Layout
from .hooks import Hooks
from .members import members_in
from .object_graph import ObjectGraph, shared_by
from .outside_calls import OutsideCalls
from .patches import Patches, own_classes
from .reading import DeepReading
from .timers import stand_in_for_timers, take_over
from .values import frozen


class Factory:
    """Calls a Spec's factory. It must be used within `with patches`."""

    def __init__(self, spec: Spec, patches: Patches) -> None:
        self.spec, self.clock = spec, SpecClock()
        self.name = getattr(spec.factory, "__name__", "the factory")
        self.is_random = False
        rules = (each for rule in spec.rules for each in (rule.holds, rule.given))
        reading = DeepReading([spec.factory, spec.restart, *rules, "__init__", "__post_init__"])
        classes = list(own_classes(value for _, value, _ in reading.uses))
        methods = (m for cls in classes for _, m in members_of(cls) if type(m) is FunctionType)
        functions = list(dict.fromkeys([*reading.functions, *methods]))
        self.outsides = OutsideCalls(spec.outcomes, patches)
        self.outsides.replace_in_code(functions, classes)
        stand_in_for_time(patches, functions)
        stand_in_for_timers(patches, functions)
        self.layout, self.shared = Layout(), dict[int, Any]()
        if any("." in name for name in spec.outcomes):
            subject, members = members_in(self._call()[0], self.name)
            self.outsides.replace_methods([subject, *(each.model for each in members)], classes)

    def first_two(self) -> tuple["Instance", "Instance"]:
        """Makes two instances. The objects that they share are no part of the state of either."""
        self.layout, one, other = Layout(), self._call(), self._call()
        machines = (
            [m.machine for m in members_in(given, self.name)[1]] for given, _ in (one, other)
        )
        self.shared = shared_by(one[0], other[0]) | shared_by(*map(tuple, machines))
        pair = Instance(self, *one), Instance(self, *other)
        if any(id(member.model) in self.shared for member in pair[0].members):
            raise DesignError("a Spec's factory must give a fresh model each time it is called")
        self.outsides.check_names()
        return pair

    def fresh(self) -> "Instance":
        self.clock.ms = 0
        (instance := Instance(self, *self._call())).heap.begin(self.shared)
        return instance

    def _call(self) -> tuple[Any, Hooks]:
        dice, hooks = random.getstate(), Hooks(self.spec, self.clock)
        with hooks:
            given = call_factory(self.spec.factory, self.name)
        self.is_random |= random.getstate() != dice
        return given, hooks


class Instance:
    def __init__(self, factory: Factory, given: Any, hooks: Hooks) -> None:
        spec, self.hooks, self.world = factory.spec, hooks, hooks.world
        self.subject, self.members = members_in(given, factory.name)
        """The first is what a property is given."""
        factory.outsides.replace_in([self.subject, *self.models], factory.shared)
        machines = (each.machine for each in self.members)
        is_racy = any(isinstance(m, AsyncMachine) and not vars(m)["_queued"] for m in machines)
        self.callers = spec.callers or 1 + is_racy
        has_one_model = len({*map(id, self.models)}) == 1
        roots = [("" if has_one_model else m.name, m.model, True) for m in self.members]
        roots += [("", each, True) for each in (self.subject, *(m.machine for m in self.members))]
        self.objects = ObjectGraph(
            [("", self.world, True), *roots], factory.shared, self.callers > 1
        )
        self.heap = Heap(self.objects, factory.layout, factory.clock)
        self.hooks.models.append(self.subject)
        self.hooks.attach(self.objects.machines, self.members, self.callers)
        with self.hooks:
            self.has_timers = take_over(self.objects.parts, self.world)

    @property
    def models(self) -> list[Any]:
        return [each.model for each in self.members]

    @property
    def machine_states(self) -> tuple[Any, ...]:
        return tuple(
            frozen(getattr(model, own_attributes(machine)["model_attribute"]))
            for _, model, machine in self.members
        )
