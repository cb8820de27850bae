"""Reads all the code that a Spec would run, ahead of running any."""

import traceback
from collections.abc import Iterable, Iterator
from enum import Enum
from functools import partial
from types import SimpleNamespace
from typing import Any

from transitions import Machine

from ....model import DesignError
from ....vetting.bytecode import nested
from ....vetting.values import is_standard, shown
from ...language import Rule
from ..outline import Callback, Outline
from ..overrides import kept_methods
from .declaration import Spec
from .instance import SCRATCH, Instance
from .objections import beyond_symbols, beyond_the_state
from .parts import parts_of
from .reach import Reach, is_library, located


class Survey:
    def __init__(
        self,
        spec: Spec,
        outline: Outline,
        callbacks: Iterable[Callback],
        one: Instance,
        other: Instance,
    ) -> None:
        self._one, self._machines = one, (one.machine, other.machine)
        self._kept = list(kept_methods(outline))
        names = (vars(part).get("_name") for part in parts_of(one.machine, ()))
        given = [
            *(one.model, one.machine, one.state_attribute),
            *(name for name in names if isinstance(name, Enum)),
            *(arguments for each in spec.arguments.values() for arguments in each),
        ]
        running = (_imported(each.target) for each in callbacks if each.name not in spec.skip)
        extended = (part for part in parts_of(one.machine) if _is_extended(type(part)))
        self.of_steps = Reach([*given, *running, *extended])
        self._of_rules = {rule: Reach([*given, rule.holds, rule.given]) for rule in spec.rules}
        self.reaches = [self.of_steps, *self._of_rules.values()]
        functions = (function for reach in self.reaches for function in reach.functions)
        self.codes = {code for function in functions for code in nested(function.__code__)}
        self.differing = _differing(one.own, other.own)
        """The attributes that two fresh models do not agree on, such as an id."""

    def against_steps(self) -> Iterator[str]:
        """Why no trigger is to be fired."""
        # Such a method may wrap the trigger or be its callback, so neither way to fire it is safe.
        for kept in self._kept:
            yield f"{kept}; rename it and make it a callback"
        for why in beyond_the_state(self.of_steps, self._machines):
            yield f"{why}, which the check cannot follow; `skip` leaves a callback out"
        if self._one.is_random:
            yield "the factory draws random numbers"
        for name in sorted(self.differing):
            for reach in (reach for reach in self.reaches if reach.mentions(name)):
                yield f"{reach.where(name)} uses {name}, which differs in each fresh model"
        for name, value in self._one.own.items():
            owner = getattr(value.func, "__self__", None) if type(value) is partial else None
            if isinstance(owner, Machine) and owner is not self._one.machine:
                yield f"the model has {name} from a second machine"
        for part in parts_of(self._one.machine, ()):
            if "runner" in vars(part) and vars(part).get("timeout"):
                yield f"the state {part.name} has a timeout, which needs a clock"

    def against(self, rule: Rule) -> Iterator[str]:
        yield from self.against_steps()
        for why in beyond_the_state(self._of_rules[rule], self._machines):
            yield f"{why}, which the check cannot follow"

    def against_proving(self, rule: Rule) -> Iterator[str]:
        yield from beyond_symbols(self.of_steps)
        yield from beyond_symbols(self._of_rules[rule])

    def blame(self, error: BaseException) -> str:
        """The user's innermost line on its way."""
        for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
            if frame.f_code in self.codes:
                return located(frame.f_code.co_name, frame.f_code.co_filename, line)
        return "the machine"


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


def _differing(one: dict[str, Any], other: dict[str, Any]) -> set[str]:
    data = (name for name in {**one, **other}.keys() - SCRATCH if not callable(one.get(name)))
    return {name for name in data if shown(one.get(name)) != shown(other.get(name))}
