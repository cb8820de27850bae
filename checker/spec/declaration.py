"""The `Spec` that the user writes, and its validation."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from difflib import get_close_matches
from typing import Any, Generic, TypeVar

from ...model import DesignError
from ..machine.discovery import machines_in
from ..machine.firing import Arguments
from ..rules import Property, Rule, distinct

M = TypeVar("M")


@dataclass(frozen=True, slots=True)
class Step(Generic[M]):
    """The argument of a `Spec`'s `on_each_step` rule."""

    before: M
    event: str
    """The trigger's name."""
    after: M


@dataclass(frozen=True, eq=False)
class Spec:
    """A `transitions` machine with its data, and what must hold of it."""

    factory: Callable[[], Any]
    """Gives a fresh model, or several. All that they hold is the state."""
    properties: Sequence[Property] = ()
    _: KW_ONLY
    arguments: Mapping[str, Sequence[Arguments]] = field(default_factory=dict)
    """For a trigger, each tuple of arguments, or dict of keywords, that it may be fired with."""
    skip: Collection[str] = ()
    """Callbacks that must not run. Each may raise, and a condition goes either way."""
    outcomes: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """For a function that must not run, each result that it may give or exception it may raise."""
    callers: int | None = None
    """How many triggers may overlap. It is 2 for an `AsyncMachine` with no queue, and else 1."""
    crashes: int = 0
    """How often the process may die."""
    restart: Callable[[Any], object] | None = None
    """It is given the model as the process left it, and puts back what was saved."""
    strongly_fair: Collection[str] = ()
    """Triggers that are fired sooner or later even if they are possible only now and then."""

    def __post_init__(self) -> None:
        if not callable(self.factory) or machines_in(self.factory):
            kind = type(self.factory).__name__
            raise DesignError(f"a Spec needs a function that gives a fresh model, not a {kind}")
        _check_properties(self.properties)
        _check_arguments(self.arguments)
        _check_outcomes(self.outcomes)
        for where, kind in ("skip", "callbacks"), ("strongly_fair", "triggers"):
            names = getattr(self, where)
            if not _is_list(names) or not all(isinstance(name, str) for name in names):
                raise DesignError(f"`{where}` must be a list of names of {kind}, not {names!r}")
        callers = 1 if self.callers is None else self.callers
        for where, number, least in ("callers", callers, 1), ("crashes", self.crashes, 0):
            if type(number) is not int or number < least:
                raise DesignError(f"`{where}` must be a whole number from {least}, not {number!r}")
        if bool(self.crashes) != callable(self.restart) and (self.crashes or self.restart):
            raise DesignError(
                "`crashes` and `restart` go together: crashes=1, and a function that is given the"
                " model and puts back what was saved"
            )

    @property
    def rules(self) -> list[Rule]:
        return [rule for subject in distinct(self.properties) for rule in subject.rules]


def check_names(where: str, given: Iterable[str], kind: str, known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            near = get_close_matches(str(name), known, 1)
            hint = f"did you mean {near[0]!r}?" if near else f"it has {', '.join(known) or 'none'}"
            raise DesignError(
                f"`{where}` names {name!r}, which is no {kind} of the machine; {hint}"
            )


def _check_properties(properties: Sequence[Property]) -> None:
    if not _is_list(properties):
        raise DesignError("`properties` must be a list")
    for subject in distinct(properties):
        for rule in subject.rules:
            if rule.kind not in ("state", "step", "eventually") or rule.excused_by:
                raise DesignError(
                    f"{subject.name} refers to a turn's calls or faults, which a Spec"
                    " does not have; use @always, @on_each_step, or @eventually without `despite`"
                )


def _check_arguments(arguments: Mapping[str, Sequence[Arguments]]) -> None:
    if not isinstance(arguments, Mapping):
        raise DesignError("`arguments` must be a dict, such as {'pay': [(5,), (10,)]}")
    for trigger, each in arguments.items():
        if not (_is_list(each) and each and all(map(_is_call, each))):
            raise DesignError(
                f"the arguments of {trigger!r} must be a list of one or more tuples or dicts,"
                f" such as [(5,), {{'amount': 10}}], not {each!r}"
            )


def _check_outcomes(outcomes: Mapping[str, Sequence[Any]]) -> None:
    if not isinstance(outcomes, Mapping):
        raise DesignError("`outcomes` must be a dict, such as {'call_bank': [None, Declined]}")
    for name, each in outcomes.items():
        if not (isinstance(name, str) and isinstance(each, list | tuple) and each):
            raise DesignError(
                f"the outcomes of {name!r} must be a list of one or more results or exceptions,"
                f" such as [None, TimeoutError], not {each!r}"
            )


def _is_call(given: object) -> bool:
    if isinstance(given, dict):
        return all(isinstance(name, str) for name in given)
    return isinstance(given, tuple)


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple | set | frozenset)
