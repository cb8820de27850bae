"""Static analysis of all the code that a Spec would run, before any of it runs."""

import traceback
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from enum import Enum
from functools import cache, cached_property
from types import SimpleNamespace
from typing import Any

from transitions import Machine

from ...model import DesignError
from ...vetting.bytecode import LOADS, nested
from ...vetting.problem import CodeProblem
from ...vetting.purity import impurities
from ...vetting.reader import references
from ...vetting.sets import set_orders
from ...vetting.symbols import escapes
from ...vetting.values import is_readable, is_standard, items_of
from ...vetting.writes import SETS_ATTRIBUTE
from ..machine.calls import resolved
from ..machine.discovery import models_of
from ..machine.outline import Callback, Outline
from ..machine.triggers import hidden_triggers
from ..rules import Rule
from .allowlist import is_a_clock, is_followed, needs_a_database
from .declaration import check_names
from .instance import Factory, Instance
from .parts import callbacks_of, is_library
from .reading import DeepReading, located
from .skipping import hidden_by_skipping
from .timers import Timers
from .values import Code, is_atom

CANNOT_FOLLOW = "which the check cannot follow"
UNTRACED = {"__getattribute__", "__setattr__", "__delattr__", "__get__", "__set__"}
"""By these, code gets at an attribute without asking its object."""

Start = Mapping[tuple[int, str], Code]


class StaticAnalysis:
    def __init__(
        self, factory: Factory, outline: Outline, outlines: Sequence[Outline], one: Instance
    ) -> None:
        self._factory, self._outline, self._outlines, self._one = factory, outline, outlines, one
        spec, objects = factory.spec, one.objects
        models = (model for each in objects.machines for model in models_of(each))
        self._spec, self._models = spec, [each for each in models if id(each) in objects.private]
        self._callbacks = [each for machine in objects.machines for each in callbacks_of(machine)]
        check_names("skip", spec.skip, "callback", dict.fromkeys(c.name for c in self._callbacks))
        _check_skip(spec.skip, self._callbacks, one.models[0])
        names = (vars(part).get("_name") for part in objects.parts)
        self._given = [
            *(one.subject, *one.models, *self._models, *objects.machines),
            *(vars(machine)["model_attribute"] for machine in objects.machines),
            *(name for name in names if isinstance(name, Enum)),
            *(
                value
                for each in (*spec.arguments.values(), *spec.outcomes.values())
                for value in each
            ),
            *(part for part in objects.parts if _is_extended(type(part))),
        ]
        self.of_steps = self._without(spec.skip)
        self._of_rules = {r: DeepReading([*self._given, r.holds, r.given]) for r in spec.rules}
        self.readings = [self.of_steps, *self._of_rules.values()]
        self._building = DeepReading([spec.factory, "__init__", "__post_init__"])
        functions = (function for reading in self.readings for function in reading.functions)
        self.codes = {code for function in functions for code in nested(function.__code__)}
        caught = (value for _, value, _ in self.of_steps.uses if isinstance(value, type))
        self.errors = [
            *dict.fromkeys([Exception, *(c for c in caught if issubclass(c, Exception))])
        ]
        """One of each kind that the code could tell apart."""
        self.reads_the_clock = any(map(_reads_the_clock, self.readings))
        has_own = any(
            isinstance(value, Timers) for _, value, _ in (*self.of_steps.uses, *self._building.uses)
        )
        self.has_timers = one.has_timers or has_own
        self.needs_a_clock = (
            self.reads_the_clock or self.has_timers or _reads_the_clock(self._building)
        )
        self.can_be_traced = not any(UNTRACED & each.attributes for each in self.readings)
        self._order = cache(self._against_order)

    @property
    def surroundings(self) -> dict[int, Any]:
        """Returns the mutable objects that the code can reach and the factory has not made."""
        values = (value for reading in self.readings for _, value, _ in reading.uses)
        changing = (v for v in values if not is_atom(v) and not isinstance(v, tuple | frozenset))
        return {id(v): v for v in changing if id(v) not in self._one.objects.private}

    @cached_property
    def numbers(self) -> set[float]:
        """Returns the numbers that the code contains or can reach, with durations in seconds."""
        ops = (op for each in self.readings for _, block in each.operations() for op in block)
        values = [op.arg for op in ops if op.name == "LOAD_CONST"]
        for reading in self.readings:
            values += (value for _, value in reading.members)
            values += (value for each in reading.functions for _, value in references(each))
        for value in values:
            values += items_of(value)[:20] if type(value) in (tuple, frozenset) else ()
        seconds = (v.total_seconds() if type(v) is timedelta else v for v in values)
        return {abs(each) for each in seconds if type(each) in (int, float) and abs(each) < 1e12}

    def is_read(self, attribute: str) -> bool:
        return (
            not attribute or attribute in self._read or any(r.names_anything for r in self.readings)
        )

    def is_rebound(self, attribute: str) -> bool:
        """Returns whether a step may assign to the attribute."""
        return attribute in self._set or self.of_steps.names_anything

    @cached_property
    def _set(self) -> set[str]:
        ops = (op for _, block in self.of_steps.operations() for op in block)
        return {op.arg for op in ops if op.name in SETS_ATTRIBUTE} | self.of_steps.texts

    @cached_property
    def _read(self) -> set[str]:
        ops = (op for each in self.readings for _, block in each.operations() for op in block)
        paths = (op.arg for op in ops if op.name in LOADS)
        return {name for path in paths for name in path}.union(*(r.texts for r in self.readings))

    def why_uncheckable(self, start: Start, other: Start) -> Iterator[str]:
        """Yields the reasons why no trigger can be checked, given how two fresh models start."""
        # Such a method may wrap the trigger or be its callback, so neither way to fire it is safe.
        for hidden in (each for outline in self._outlines for each in hidden_triggers(outline)):
            if hidden.fires in ("maybe", "by its own method"):
                yield f"{hidden.words}; rename it and make it a callback"
        for name in self._spec.skip:
            if why := self._hidden_by(name, self._targets(name), self.of_steps):
                yield f"{why}, so it cannot be skipped; move that into a callback of its own"
        for name, stubs in self._factory.outsides.stubs.items():
            own = [each.real for each in stubs if is_the_users(each.real)]
            if why := self._hidden_by(name, own, self.of_steps):
                yield f"{why}, so it cannot be replaced; list only the outside call that it makes"
            reached = {id(value) for _, value, _ in self.of_steps.uses}
            if any(
                id(getattr(each.real, "__func__", each.real)) in reached
                for each in stubs
                if each.real
            ):
                yield f"the code also reaches {name} by a name that `outcomes` cannot replace"
        for why in _told(self.of_steps, set_orders(self.of_steps)):
            yield f"{why}, {CANNOT_FOLLOW}"
        for why in self._impurities(self.of_steps):
            yield f"{why}, {CANNOT_FOLLOW}{self._advice()}"
        if self._factory.is_random:
            yield "the factory draws random numbers"
        places = sorted(start.keys() | other.keys())
        for _, name in (place for place in places if start.get(place) != other.get(place)):
            for reading in (each for each in self.readings if not name or each.mentions(name)):
                what = name or "something"
                yield f"{reading.where(name)} uses {what}, which differs in each fresh model"
        for why in _told(self._building, set_orders(self._building, only_named=True)):
            yield f"{why}, {CANNOT_FOLLOW}"

    def against(self, rule: Rule) -> Iterator[str]:
        return (f"{why}, {CANNOT_FOLLOW}" for why in self._impurities(self._of_rules[rule]))

    def why_order_matters(self, sets: Collection[tuple[str, bool]]) -> str:
        """Returns a reason if the code depends on the order of a set in one of these attributes."""
        return self._order(frozenset(sets)) if sets else ""

    def _against_order(self, sets: Collection[tuple[str, bool]]) -> str:
        found = (why for each in self.readings for why in _told(each, set_orders(each, also=sets)))
        return next((f"{why}, {CANNOT_FOLLOW}" for why in found), "")

    def why_unprovable(self, rule: Rule) -> Iterator[str]:
        """Yields why z3 cannot be used: code that could tell a symbol from a real number."""
        if self.reads_the_clock or self.has_timers:
            yield "z3 does not follow the clock"
        for reading in filter(None, (self.of_steps, self._of_rules.get(rule))):
            for what, function, word in escapes(reading):
                yield f"z3 cannot follow {reading.where(word, function)}: it {what}"

    def blame(self, error: BaseException, otherwise: str = "the machine") -> str:
        """Returns the innermost line of the user's code in the error's traceback."""
        for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
            if frame.f_code in self.codes:
                return located(frame.f_code.co_name, frame.f_code.co_filename, line)
        return otherwise

    def _impurities(self, reading: DeepReading) -> Iterator[str]:
        for name, value, user in reading.uses:
            if isinstance(value, Machine) and id(value) not in self._one.objects.private:
                yield f"{reading.where(name, user)} uses {name}, which belongs to another machine"
            elif needs_a_database(name, value):
                yield f"{reading.where(name, user)} uses {name}"
        yield from _told(reading, impurities(reading, is_followed=is_followed))

    def _without(self, skipped: Iterable[str]) -> DeepReading:
        running = (_imported(each.target) for each in self._callbacks if each.name not in skipped)
        return DeepReading([*self._given, *running, self._spec.restart])

    def _targets(self, name: str) -> list[Any]:
        return [_imported(each.target) for each in self._callbacks if each.name == name]

    def _hidden_by(self, name: str, targets: Sequence[Any], rest: DeepReading) -> str:
        own, others = DeepReading([*self._models, *targets]), [rest, *self._of_rules.values()]
        return next(hidden_by_skipping(name, own, others, self._outline), "") if targets else ""

    def _advice(self) -> str:
        """Suggests a fix, and offers `skip` only where that would hide nothing."""
        names = dict.fromkeys(c.name for c in self._callbacks if c.name not in self._spec.skip)
        readings = {name: DeepReading([*self._models, *self._targets(name)]) for name in names}
        culprits = [name for name, reading in readings.items() if any(self._impurities(reading))]
        rest = self._without([*self._spec.skip, *culprits])
        is_safe = not any(self._hidden_by(name, self._targets(name), rest) for name in culprits)
        advice = "; give the call's `outcomes`"
        if culprits and is_safe and not any(self._impurities(rest)):
            return f"{advice}, or skip={[*self._spec.skip, *culprits]} leaves it out"
        return advice


def _check_skip(skip: Iterable[str], callbacks: Sequence[Callback], model: object) -> None:
    for name in skip:
        named = (resolved(each.target, model) for each in callbacks if each.name == name)
        if len({id(getattr(each, "__func__", each)) for each in named}) > 1:
            raise DesignError(f"`skip` names {name!r}, which fits several functions; rename one")


def is_the_users(function: Any) -> bool:
    bare = getattr(function, "__func__", function)
    return is_readable(bare) and "-packages" not in bare.__code__.co_filename


def _reads_the_clock(reading: DeepReading) -> bool:
    return any(is_a_clock(value, reading.names) for _, value, _ in reading.uses)


def _told(reading: DeepReading, findings: Iterable[CodeProblem]) -> Iterator[str]:
    return (f"{reading.where(word, function)} {what}" for what, function, word in findings)


def _imported(callback: Any) -> Any:
    """Resolves a callback's dotted name to the function in a module."""
    if not isinstance(callback, str) or "." not in callback:
        return callback
    try:
        event: Any = SimpleNamespace(model=None)
        return Machine.resolve_callable(callback, event)
    except AttributeError as error:
        raise DesignError(str(error)) from error


def _is_extended(cls: type) -> bool:
    return not all(is_library(each) or is_standard(each) for each in cls.__mro__)
