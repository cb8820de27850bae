"""What the machines are written in, and how `transitions` fires them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

import transitions
from transitions import Machine

from .effects import Effect, Fired
from .events import Event
from .policy import Policy
from .record import Call, Turn

ANY = "*"  # as the event or the source of a standing row

T = TypeVar("T")
if TYPE_CHECKING:  # defaults for type variables arrive in Python 3.13
    import typing_extensions

    TurnT = typing_extensions.TypeVar("TurnT", bound=Turn, default=Turn)
    PolicyT = typing_extensions.TypeVar("PolicyT", bound=Policy, default=Policy)
else:
    TurnT, PolicyT = TypeVar("TurnT"), TypeVar("PolicyT")


class DesignError(ValueError):
    """The design itself is at fault. The message names the transition, guard or field."""


class Refused(Exception):
    """The event is not allowed now, and nothing has changed."""

    def __init__(self, message: str, transition: str | None = None) -> None:
        super().__init__(message)
        self.transition = transition
        """The transition that refused it, or None if no transition took it at all."""


@dataclass(slots=True)
class CallStep:
    """The one argument of the call machine's guards and updates."""

    before: Call
    call: Call
    event: str
    position: int
    result: str
    effects: list[Effect] = field(default_factory=list)

    @property
    def record(self) -> Call:
        return self.call


@dataclass(slots=True)
class Step(Generic[TurnT, PolicyT]):
    """The one argument of every guard and update. Updates change `turn` and add to `effects`."""

    before: TurnT
    turn: TurnT
    event: Event
    policy: PolicyT
    now_ms: int
    effects: list[Effect] = field(default_factory=list)
    signals: list[str] = field(default_factory=list)
    call_steps: list[CallStep] = field(default_factory=list)
    seen_as: TurnT | None = None
    """What the machines' rows get as `before`, if a row of `prepare` has said so."""

    @property
    def record(self) -> TurnT:
        return self.turn


Guard = Callable[[Any], bool]
Update = Callable[[Any], None]


@dataclass(frozen=True, init=False)
class Transition:
    """A row of a table. It fires if every `when` guard is true and every `unless` guard is false.

    Firing moves to `dest` (or stays, without one), sets `reason` if there is one, then runs `do`.
    """

    name: str
    on: tuple[str, ...]
    source: tuple[str, ...]
    dest: str | None
    when: tuple[Guard, ...]
    unless: tuple[Guard, ...]
    reason: str
    do: tuple[Update, ...]

    def __init__(
        self,
        name: str,
        *,
        on: str | Iterable[str],
        source: str | Iterable[str],
        dest: str | None = None,
        when: Guard | Iterable[Guard] = (),
        unless: Guard | Iterable[Guard] = (),
        reason: str = "",
        do: Update | Iterable[Update] = (),
    ) -> None:
        vars(self).update(name=name, on=_many(on), source=_many(source), dest=dest, reason=reason)
        vars(self).update(when=_many(when), unless=_many(unless), do=_many(do))

    def but(self, **changes: Any) -> "Transition":
        """Returns a copy with some columns changed."""
        return Transition(**{f.name: getattr(self, f.name) for f in fields(self)} | changes)

    def allows(self, s: Any) -> bool:
        for guard in self.when:
            if not truth_of(guard, s, "guard"):
                return False
        for guard in self.unless:  # noqa: SIM110  # a generator would slow every token
            if truth_of(guard, s, "guard"):
                return False
        return True

    @property
    def refuses(self) -> bool:
        return refuse in self.do


def refuse(s: Step) -> None:
    name = next(e.transition for e in reversed(s.effects) if isinstance(e, Fired))
    raise Refused(f"{s.event.name} is refused in state {s.before.state} by {name}", name)


@dataclass(frozen=True)
class Table:
    """One machine. Of the rows for a state and an event, the first whose guards pass is taken."""

    name: str
    attribute: str  # the field of the record that holds this machine's state
    states: tuple[str, ...]  # the first is the initial one
    endings: tuple[str, ...]
    main_path: tuple[str, ...]  # what diagrams draw straight and bold
    transitions: tuple[Transition, ...]
    captions: tuple[tuple[str, str], ...] = ()  # what diagrams say of a design's own states
    prepare: tuple[Transition, ...] = ()
    finalize: tuple[Transition, ...] = ()
    """Standing rows, for before and after whichever transition is taken, so that they hold for a
    design's own too. Each that applies is run. None moves the machine, or is journalled."""

    @property
    def rows(self) -> tuple[Transition, ...]:
        return (*self.prepare, *self.transitions, *self.finalize)

    def run_standing(self, phase: str, s: Step[Any, Any]) -> None:
        key = phase, getattr(s.turn, self.attribute), s.event.name
        if (rows := self._standing.get(key)) is None:
            rows = self._standing[key] = [
                row
                for row in getattr(self, phase)
                if {key[1], ANY} & {*row.source} and {key[2], ANY} & {*row.on}
            ]
        for row in rows:
            if row.allows(s):
                for update in row.do:
                    update(s)

    def listens(self, record: Turn | Call, event: str) -> bool:
        return (getattr(record, self.attribute), event) in self._heard

    def fire(self, s: Step[Any, Any] | CallStep, event: str) -> None:
        # `transitions` returns False when every guard fails, which is how messages get lost.
        if not self._machine.events[event].trigger(s.record, s):
            state = getattr(s.record, self.attribute)
            raise Refused(f"no guard lets the {self.name} take {event} in state {state}")

    @cached_property
    def _standing(self) -> dict[tuple[str, str, str], list[Transition]]:
        return {}

    @cached_property
    def _heard(self) -> set[tuple[str, str]]:
        return {(state, on) for row in self.transitions for state in row.source for on in row.on}

    @cached_property
    def _machine(self) -> Machine:
        # One machine without a model serves every record: `trigger` takes the record to fire on.
        machine = _Machine(
            model=None,
            states=list(self.states),
            initial=self.states[0],
            auto_transitions=False,
            model_attribute=self.attribute,
        )
        for row in self.transitions:
            for event in row.on:
                machine.add_transition(event, list(row.source), row.dest, row=row)
        return machine


class _Row(transitions.Transition):
    """Without the stock one's six lists of callbacks, and its log lines, several for each token."""

    def __init__(self, *arguments: Any, row: Transition) -> None:
        super().__init__(*arguments)
        self._row, self._fired = row, Fired(row.name)

    def fires(self, record: Turn | Call, attribute: str, s: Step | CallStep) -> bool:
        row = self._row
        if not row.allows(s):
            return False
        if row.dest:
            setattr(record, attribute, row.dest)
        s.effects.append(self._fired)
        if row.reason:
            record.reason = row.reason
        for update in row.do:
            update(s)
        return True


class _Trigger(transitions.Event):
    """Likewise. The stock one's queue and callbacks were a third of the cost of a step."""

    def trigger(self, model: Any, *args: Any, **_: Any) -> bool:
        attribute = self.machine.model_attribute
        for row in cast("list[_Row]", self.transitions[getattr(model, attribute)]):
            if row.fires(model, attribute, *args):
                return True
        return False


class _Machine(Machine):
    transition_cls, event_cls = _Row, _Trigger


def truth_of(condition: Callable[[Any], Any], subject: Any, role: str) -> bool:
    """Refuses the answers that come by mistake, and would always pass or always fail."""
    answer = condition(subject)
    if type(answer) is not bool and (answer is None or _always_true(answer)):
        kind = "None" if answer is None else f"a {type(answer).__name__}"
        raise DesignError(
            f"the {role} {condition.__name__} returned {kind}; it must return True or False"
        )
    return bool(answer)


def _always_true(answer: Any) -> bool:
    """Detects `return ok, "why"`, a forgotten `all`, or a function that was not called."""
    return not hasattr(answer, "__bool__") and not isinstance(answer, str) and bool(answer)


def _many(items: T | Iterable[T]) -> tuple[Any, ...]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        return (items,)
    return tuple(items)
