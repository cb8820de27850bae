"""A step, as a property sees it and as the engines do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...engine.symbolic import Symbol
from ...engine.terms import Term, variable
from .values import Values


@dataclass(frozen=True, slots=True)
class Step:
    """What `on_each_step` is given."""

    before: Any
    event: str
    after: Any


class Action(NamedTuple):
    """All that it takes to repeat a step."""

    number: int
    """Of its call."""
    trigger: str
    answers: tuple[tuple[str, bool], ...]

    @property
    def fault(self) -> str:
        return ""

    @property
    def discharges(self) -> str:
        return self.trigger


class Outcome(NamedTuple):
    action: Action
    after: Values
    is_step: bool
    """A trigger that is refused and changes nothing is none."""
    doubt: str = ""
    """Why nothing can pass, if this can happen."""
    is_whole: bool = True
    """`after` has all that the step changed."""
    trail: Sequence[Any] = ()


def either_way(number: int) -> bool:
    """The answer of a step's nth skipped condition, within `ways_through`."""
    return bool(Symbol(variable(f"answer {number}", bool), "bool"))


def is_answer(term: Term) -> bool:
    return term[0] == "var" and term[1].startswith("answer ")
