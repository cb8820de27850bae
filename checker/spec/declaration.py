"""What the user writes, and what can be wrong with it."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from difflib import get_close_matches
from typing import Any, Generic, TypeVar

from ...model import DesignError
from ..machine.finding import machines_in
from ..machine.firing import Arguments
from ..rules import Property, Rule, distinct

M = TypeVar("M")


@dataclass(frozen=True, slots=True)
class Step(Generic[M]):
    """What an `on_each_step` of a `Spec` is given."""

    before: M
    event: str
    """The trigger's name."""
    after: M


@dataclass(frozen=True, eq=False)
class Spec:
    """A `transitions` machine with its data, and what must hold of it."""

    factory: Callable[[], Any]
    """Gives a fresh model. Its int, bool, str and Enum attributes are the state."""
    properties: Sequence[Property] = ()
    _: KW_ONLY
    arguments: Mapping[str, Sequence[Arguments]] = field(default_factory=dict)
    """For a trigger, each tuple of arguments, or dict of keywords, that it may be fired with."""
    skip: Collection[str] = ()
    """Callbacks that must not run. Each may raise, and a condition goes either way."""

    def __post_init__(self) -> None:
        if not callable(self.factory) or machines_in(self.factory):
            kind = type(self.factory).__name__
            raise DesignError(f"a Spec needs a function that gives a fresh model, not a {kind}")
        _check_properties(self.properties)
        _check_arguments(self.arguments)
        if not _is_list(self.skip) or not all(isinstance(name, str) for name in self.skip):
            raise DesignError(f"`skip` must be a list of callbacks' names, not {self.skip!r}")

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
                raise DesignError(f"{subject.name} speaks of a turn's calls or faults")


def _check_arguments(arguments: Mapping[str, Sequence[Arguments]]) -> None:
    if not isinstance(arguments, Mapping):
        raise DesignError("`arguments` must be a dict, such as {'pay': [(5,), (10,)]}")
    for trigger, each in arguments.items():
        if not (_is_list(each) and each and all(map(_is_call, each))):
            raise DesignError(
                f"the arguments of {trigger!r} must be a list of one or more tuples or dicts,"
                f" such as [(5,), {{'amount': 10}}], not {each!r}"
            )


def _is_call(given: object) -> bool:
    if isinstance(given, dict):
        return all(isinstance(name, str) for name in given)
    return isinstance(given, tuple)


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple | set | frozenset)
