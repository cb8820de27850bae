"""A design is the three tables. Every edit returns a new design, checked for misspellings."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from typing import Any, Literal

from .declaring import with_event, with_state, with_vocabulary
from .events import CALL_EVENTS, EVENTS
from .policy import Policy
from .record import Turn
from .table import ANY, DesignError, Table, Transition
from .vocabulary import OwnEvent, OwnState, Role, Vocabulary

PHASES = ("prepare", "transitions", "finalize")
UNNAMED = "default-edited"  # so that no journal credits the default with what an edit of it did


@dataclass(frozen=True, repr=False)
class Design:
    name: str
    incident: Table
    turn: Table
    call: Table
    turn_type: type[Turn] = Turn
    policy_type: type[Policy] = Policy
    properties: tuple[Any, ...] = ()
    """Its own, which the checker takes after the built-in ones."""
    harmless: tuple[tuple[str, str], ...] = ()
    """Edits that `turnproof mutate` may list as survivors, each with its reason."""
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    """Its own states and events."""

    def __post_init__(self) -> None:
        _validate_extension(self.turn_type, Turn)
        _validate_extension(self.policy_type, Policy)
        vars(self)["turn_type"] = with_vocabulary(self.turn_type, self.vocabulary)
        for name, count in Counter(row.name for row in self.transitions).items():
            if count > 1:
                raise DesignError(f"two transitions are named {name!r}")
        for table in self.tables:
            for row in table.rows:
                _validate(row, table, CALL_EVENTS if table is self.call else self.events)

    def __repr__(self) -> str:
        return f"<Design {self.name}>"

    @property
    def tables(self) -> tuple[Table, ...]:
        return (self.incident, self.turn, self.call)

    @property
    def transitions(self) -> tuple[Transition, ...]:
        return tuple(row for table in self.tables for row in table.rows)

    @property
    def events(self) -> tuple[str, ...]:
        return (*EVENTS, *(event.name for event in self.vocabulary.events))

    def transition(self, name: str) -> Transition:
        rows = {row.name: row for row in self.transitions}
        _expect(name, rows, f"{self.name} has no transition")
        return rows[name]

    def named(self, name: str) -> "Design":
        return replace(self, name=name)

    def using(
        self, *, turn: type[Turn] | None = None, policy: type[Policy] | None = None
    ) -> "Design":
        """Add fields to the record or values to the policy, as dataclasses that extend them."""
        return self._edit(turn_type=turn or self.turn_type, policy_type=policy or self.policy_type)

    def state(self, name: str, *, role: Role, duty: str = "") -> "Design":
        """Add a state of the turn: `held` by a worker, on a `timer`, waiting on the `outside`, or
        an `ending`. It joins the rows that all states of its role need, such as `cancel`."""
        state = OwnState(name, role, duty)
        vocabulary = replace(self.vocabulary, states=(*self.vocabulary.states, state))
        return self._edit(turn=with_state(self.turn, state), vocabulary=vocabulary)

    def event(
        self,
        name: str,
        *,
        sender: Literal["worker", "service"],
        fenced: bool | None = None,
        assumed: bool = False,
        during: str | Iterable[str] = (),
    ) -> "Design":
        """Add an event. The service's must be taken `during` those states, and may be `assumed` to
        come there. A `fenced` one carries a lease, as a worker's does."""
        states = (during,) if isinstance(during, str) else tuple(during)
        fenced = sender == "worker" if fenced is None else fenced
        event = OwnEvent(name, sender, fenced, assumed, states)
        vocabulary = replace(self.vocabulary, events=(*self.vocabulary.events, event))
        return self._edit(turn=with_event(self.turn, event, self.vocabulary), vocabulary=vocabulary)

    def require(self, *properties: Any) -> "Design":
        """Add properties, made with `always`, `on_each_step` or `eventually`."""
        return self._edit(properties=(*self.properties, *properties))

    def accept(self, edit: str, *, because: str) -> "Design":
        """Say why an edit that no property notices is harmless. `turnproof mutate` names them."""
        if not (isinstance(edit, str) and isinstance(because, str) and because.strip()):
            raise DesignError(f"accepting {edit!r} takes the edit's name and a reason, as text")
        return self._edit(harmless=(*self.harmless, (edit, because)))

    def add(self, transition: Transition, *, before: str | None = None) -> "Design":
        """Add a row. It goes ahead of the rows that it competes with, but behind refusals."""
        if before is not None:
            rival = self.transition(before)
            return self._swap(rival, transition, rival)
        states = {*transition.source, transition.dest}
        fits = [table for table in self.tables if states - {None} <= {*table.states}]
        if len(fits) > 1:
            raise DesignError(
                f"{transition.name} fits the {' and the '.join(table.name for table in fits)}"
                " machine; say where it goes with before="
            )
        table = max(self.tables, key=lambda table: len(states.intersection(table.states)))
        rows = list(table.transitions)
        rivals = (i for i, row in enumerate(rows) if _compete(row, transition) and not row.refuses)
        rows.insert(next(rivals, len(rows)), transition)
        return self._with_rows(table, rows, "transitions")

    def replace(self, name: str, /, **columns: Any) -> "Design":
        """Change some columns of a row, as in `replace("complete", when=my_guard)`."""
        row = self.transition(name)
        for column in columns:
            _expect(column, vars(row), "a transition has no column")
        return self._swap(row, row.but(**columns))

    def remove(self, name: str) -> "Design":
        return self._swap(self.transition(name))

    def _swap(self, old: Transition, *new: Transition) -> "Design":
        table = next(table for table in self.tables if old in table.rows)
        phase = next(each for each in PHASES if old in getattr(table, each))
        at = (rows := getattr(table, phase)).index(old)
        return self._with_rows(table, (*rows[:at], *new, *rows[at + 1 :]), phase)

    def _with_rows(self, table: Table, rows: Iterable[Transition], phase: str) -> "Design":
        return self._edit(**{table.name: replace(table, **{phase: tuple(rows)})})

    def _edit(self, **changes: Any) -> "Design":
        return replace(self, name=UNNAMED if self.name == "default" else self.name, **changes)


def _compete(one: Transition, other: Transition) -> bool:
    return bool({*one.on} & {*other.on} and {*one.source} & {*other.source})


def _validate(row: Transition, table: Table, events: Collection[str]) -> None:
    if not row.on or not row.source:
        raise DesignError(f"{row.name}: a transition needs an event and a source")
    wildcard = [ANY] if row in (*table.prepare, *table.finalize) else []
    if wildcard and (row.dest or row.reason or row.refuses):
        raise DesignError(f"{row.name}: a standing row has no dest or reason, and refuses nothing")
    for event in row.on:
        _expect(event, [*events, *wildcard], f"{row.name}: there is no event")
    for state in (*row.source, row.dest or row.source[0]):
        _expect(
            state, [*table.states, *wildcard], f"{row.name}: the {table.name} machine has no state"
        )
    for function in (*row.when, *row.unless, *row.do):
        if not callable(function) or getattr(function, "__name__", "<lambda>") == "<lambda>":
            raise DesignError(
                f"{row.name}: guards and updates must be named functions, since diagrams and"
                f" reports show their names; got {function!r}"
            )


def _validate_extension(cls: Any, base: type) -> None:
    if not (isinstance(cls, type) and issubclass(cls, base)):
        raise DesignError(f"expected a subclass of {base.__name__}, not {cls!r}")
    if "__dataclass_fields__" not in vars(cls):
        raise DesignError(f"{cls.__name__} needs @dataclass, or its fields are ignored")
    for own in fields(cls)[len(fields(base)) :]:
        if type(own.default) not in (bool, int, str):
            raise DesignError(f"{cls.__name__}.{own.name} needs an int, bool or str as default")
    try:
        cls()
    except ValueError as error:
        raise DesignError(f"{cls.__name__} refuses its own defaults: {error}") from error


def _expect(name: str, known: Collection[str], complaint: str) -> None:
    if name not in known:
        raise DesignError(f"{complaint} {name!r}; {suggestion(name, known)}")


def suggestion(name: str, known: Collection[str]) -> str:
    close = get_close_matches(str(name), known, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"
