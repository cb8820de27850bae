"""A design is the two tables. Every edit returns a new design, checked for misspellings."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

from .events import EVENTS
from .policy import Policy
from .record import Turn
from .table import DesignError, Table, Transition


@dataclass(frozen=True, repr=False)
class Design:
    name: str
    incident: Table
    turn: Table
    turn_type: type[Turn] = Turn
    policy_type: type[Policy] = Policy

    def __post_init__(self) -> None:
        for name, count in Counter(row.name for row in self.transitions).items():
            if count > 1:
                raise DesignError(f"two transitions are named {name!r}")
        for table in self.tables:
            for row in table.transitions:
                _validate(row, table)

    def __repr__(self) -> str:
        return f"<Design {self.name}>"

    @property
    def tables(self) -> tuple[Table, ...]:
        """In the order in which they hear an event."""
        return (self.incident, self.turn)

    @property
    def transitions(self) -> tuple[Transition, ...]:
        return tuple(row for table in self.tables for row in table.transitions)

    def transition(self, name: str) -> Transition:
        rows = {row.name: row for row in self.transitions}
        _expect(name, rows, f"{self.name} has no transition")
        return rows[name]

    def named(self, name: str) -> "Design":
        return replace(self, name=name)

    def add(self, transition: Transition, *, before: str | None = None) -> "Design":
        """Add a row. It goes ahead of the rows that it competes with, but behind refusals."""
        if before is not None:
            rival = self.transition(before)
            return self._swap(rival, transition, rival)
        states = {*transition.source, transition.dest}
        table = max(self.tables, key=lambda table: len(states.intersection(table.states)))
        rows = list(table.transitions)
        rivals = (i for i, row in enumerate(rows) if _compete(row, transition) and not row.refuses)
        rows.insert(next(rivals, len(rows)), transition)
        return self._with_rows(table, rows)

    def replace(self, name: str, /, **columns: Any) -> "Design":
        """Change some columns of a row, as in `replace("complete", when=my_guard)`."""
        row = self.transition(name)
        for column in columns:
            _expect(column, vars(row), "a transition has no column")
        return self._swap(row, row.but(**columns))

    def remove(self, name: str) -> "Design":
        return self._swap(self.transition(name))

    def _swap(self, old: Transition, *new: Transition) -> "Design":
        table = next(table for table in self.tables if old in table.transitions)
        at = table.transitions.index(old)
        return self._with_rows(table, (*table.transitions[:at], *new, *table.transitions[at + 1 :]))

    def _with_rows(self, table: Table, rows: Iterable[Transition]) -> "Design":
        return replace(self, **{table.name: replace(table, transitions=tuple(rows))})


def _compete(one: Transition, other: Transition) -> bool:
    return bool({*one.on} & {*other.on} and {*one.source} & {*other.source})


def _validate(row: Transition, table: Table) -> None:
    if not row.on or not row.source:
        raise DesignError(f"{row.name}: a transition needs an event and a source")
    for event in row.on:
        _expect(event, EVENTS, f"{row.name}: there is no event")
    for state in (*row.source, row.dest or row.source[0]):
        _expect(state, table.states, f"{row.name}: the {table.name} machine has no state")
    for function in (*row.when, *row.unless, *row.do):
        if not callable(function) or getattr(function, "__name__", "<lambda>") == "<lambda>":
            raise DesignError(
                f"{row.name}: guards and updates must be named functions, since diagrams and"
                f" reports show their names; got {function!r}"
            )


def _expect(name: str, known: Collection[str], complaint: str) -> None:
    if name not in known:
        close = get_close_matches(str(name), known, n=1)
        hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"
        raise DesignError(f"{complaint} {name!r}; {hint}")
