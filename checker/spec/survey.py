"""Reads all the code that a Spec would run, ahead of running any."""

import traceback
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from types import SimpleNamespace
from typing import Any

from transitions import Machine

from ...model import DesignError
from ...vetting.bytecode import nested
from ...vetting.finding import Finding
from ...vetting.purity import impurities
from ...vetting.sets import set_orders
from ...vetting.symbols import escapes
from ...vetting.values import is_standard, shown
from ..machine.bindings import binding_of
from ..machine.calls import resolved
from ..machine.outline import Callback, Outline
from ..machine.triggers import hidden_triggers
from ..rules import Rule
from .declaration import Spec
from .instance import Instance, scratch_of
from .parts import parts_of
from .reading import DeepReading, is_library, located
from .skipping import hidden_by_skipping

CANNOT_FOLLOW = "which the check cannot follow"


class Survey:
    def __init__(
        self,
        spec: Spec,
        outline: Outline,
        callbacks: Sequence[Callback],
        one: Instance,
        other: Instance,
    ) -> None:
        self._spec, self._outline, self._callbacks = spec, outline, callbacks
        self._one, self._machines = one, (one.machine, other.machine)
        names = (vars(part).get("_name") for part in parts_of(one.machine, ()))
        self._given = [
            *(one.model, one.machine, one.state_attribute),
            *(name for name in names if isinstance(name, Enum)),
            *(arguments for each in spec.arguments.values() for arguments in each),
            *(part for part in parts_of(one.machine) if _is_extended(type(part))),
        ]
        self.of_steps = self._without(spec.skip)
        self._of_rules = {r: DeepReading([*self._given, r.holds, r.given]) for r in spec.rules}
        self.readings = [self.of_steps, *self._of_rules.values()]
        functions = (function for reading in self.readings for function in reading.functions)
        self.codes = {code for function in functions for code in nested(function.__code__)}
        self.differing = _differing(one, other)
        """The attributes that two fresh models do not agree on, such as an id."""
        caught = (value for _, value, _ in self.of_steps.uses if isinstance(value, type))
        self.errors = [
            *dict.fromkeys([Exception, *(c for c in caught if issubclass(c, Exception))])
        ]
        """One of each kind that the code could tell apart."""

    def against_steps(self) -> Iterator[str]:
        """Why no trigger is to be fired."""
        # Such a method may wrap the trigger or be its callback, so neither way to fire it is safe.
        for hidden in hidden_triggers(self._outline):
            if hidden.fires in ("maybe", "by its own method"):
                yield f"{hidden.words}; rename it and make it a callback"
        for name in self._spec.skip:
            if why := self._hidden_by(name, self.of_steps):
                yield f"{why}, so it cannot be skipped; move that into a callback of its own"
        for why in _told(self.of_steps, set_orders(self.of_steps)):
            yield f"{why}, {CANNOT_FOLLOW}"
        for why in self._impurities(self.of_steps):
            yield f"{why}, {CANNOT_FOLLOW}{self._advice()}"
        yield from self._against_the_factory()
        for name, value in self._one.own.items():
            if (binding := binding_of(value)) and binding.machine is not self._one.machine:
                yield f"the model has {name} from a second machine"
        for part in parts_of(self._one.machine, ()):
            if "runner" in vars(part) and vars(part).get("timeout"):
                yield f"the state {part.name} has a timeout, which needs a clock"

    def against(self, rule: Rule) -> Iterator[str]:
        return (f"{why}, {CANNOT_FOLLOW}" for why in self._impurities(self._of_rules[rule]))

    def against_proving(self, rule: Rule) -> Iterator[str]:
        """What could tell one of z3's unknown numbers from a real one. No search minds it."""
        for reading in filter(None, (self.of_steps, self._of_rules.get(rule))):
            for what, function, word in escapes(reading):
                yield f"z3 cannot follow {reading.where(word, function)}: it {what}"

    def blame(self, error: BaseException) -> str:
        """The user's innermost line on its way."""
        for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
            if frame.f_code in self.codes:
                return located(frame.f_code.co_name, frame.f_code.co_filename, line)
        return "the machine"

    def _against_the_factory(self) -> Iterator[str]:
        if self._one.is_random:
            yield "the factory draws random numbers"
        for name in sorted(self.differing):
            for reading in (reading for reading in self.readings if reading.mentions(name)):
                yield f"{reading.where(name)} uses {name}, which differs in each fresh model"
        building = DeepReading([self._spec.factory, "__init__", "__post_init__"])
        for why in _told(building, set_orders(building, only_named=True)):
            yield f"{why}, {CANNOT_FOLLOW}"

    def _impurities(self, reading: DeepReading) -> Iterator[str]:
        for name, value, user in reading.uses:
            if isinstance(value, Machine) and not any(value is ours for ours in self._machines):
                yield f"{reading.where(name, user)} uses {name}, which is of another machine"
        yield from _told(reading, impurities(reading, is_watched=True))

    def _without(self, skipped: Iterable[str]) -> DeepReading:
        running = (_imported(each.target) for each in self._callbacks if each.name not in skipped)
        return DeepReading([*self._given, *running])

    def _hidden_by(self, name: str, rest: DeepReading) -> str:
        targets = (_imported(each.target) for each in self._callbacks if each.name == name)
        own = DeepReading([self._one.model, *targets])
        others = [rest, *self._of_rules.values()]
        return next(hidden_by_skipping(name, own, others, self._outline), "")

    def _advice(self) -> str:
        """Only a `skip` that would hide nothing."""
        names = dict.fromkeys(c.name for c in self._callbacks if c.name not in self._spec.skip)
        culprits = [
            callback.name
            for callback in {c.name: c for c in self._callbacks if c.name in names}.values()
            if any(self._impurities(DeepReading([self._one.model, _imported(callback.target)])))
        ]
        rest = self._without([*self._spec.skip, *culprits])
        is_safe = not any(self._hidden_by(name, rest) for name in culprits)
        if culprits and is_safe and not any(self._impurities(rest)):
            return f"; skip={[*self._spec.skip, *culprits]} leaves it out"
        return "; move it into a callback that changes nothing, and `skip` that"


def check_skip(skip: Iterable[str], callbacks: Sequence[Callback], model: object) -> None:
    for name in skip:
        named = (resolved(each.target, model) for each in callbacks if each.name == name)
        if len({id(getattr(each, "__func__", each)) for each in named}) > 1:
            raise DesignError(f"`skip` names {name!r}, which fits several functions; rename one")


def _told(reading: DeepReading, findings: Iterable[Finding]) -> Iterator[str]:
    return (f"{reading.where(word, function)} {what}" for what, function, word in findings)


def _imported(callback: Any) -> Any:
    """A name with dots is that of a function in a module."""
    if not isinstance(callback, str) or "." not in callback:
        return callback
    try:
        event: Any = SimpleNamespace(model=None)
        return Machine.resolve_callable(callback, event)
    except AttributeError as error:
        raise DesignError(str(error)) from error


def _is_extended(cls: type) -> bool:
    return not all(is_library(each) or is_standard(each) for each in cls.__mro__)


def _differing(one: Instance, other: Instance) -> set[str]:
    names = {**one.own, **other.own}.keys() - scratch_of(one.model)
    data = (name for name in names if not callable(one.own.get(name)))
    return {name for name in data if shown(one.own.get(name)) != shown(other.own.get(name))}
