"""Abstracts an unbounded record to one of finitely many, even under a broken design.

Time passes only in leaps longer than any limit, so a clock reading is either now or long ago, and
the policy keeps its real durations. A lease is current or stale. Counters stop just past their
limits. The prover makes none of these simplifications.
"""

from dataclasses import Field, fields
from functools import partial
from typing import Any, NoReturn

from ...checker.model import RestartSearch
from ...checker.smt.terms import function
from ...model import Turn
from ...model.policy import LARGEST_VALUE
from ..history import TurnHistory

LEAP_MS = 10 * LARGEST_VALUE
NOW_MS = LEAP_MS  # so that a reading of 0 is long ago

Key = tuple[Any, ...]


class WasRead(RestartSearch):
    """Raised when a rule reads a value that the state leaves out. The search restarts with it."""


class Unread:
    """Stands in for a value that no rule has read yet. Tracking it would only multiply states."""

    def __init__(self, name: str) -> None:
        self.name = name

    def _read(self, *_: object) -> NoReturn:
        raise WasRead(self.name)

    def __eq__(self, other: object) -> bool:
        return self is other or self._read()

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return "<not tracked>"

    __bool__ = __lt__ = __le__ = __gt__ = __ge__ = __neg__ = __abs__ = __index__ = _read
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _read
    __floordiv__ = __truediv__ = __mod__ = __and__ = __rand__ = __or__ = __ror__ = _read


class Abstraction:
    def __init__(
        self,
        turn_type: type[Turn],
        largest_count: int,
        tracked: frozenset[str],
        left_out: tuple[str, ...],
    ) -> None:
        """The history's fields that are `left_out` keep their initial values."""
        self._turn_type, self._largest_count = turn_type, largest_count
        self._batches: list[tuple[Any, Any]] = []
        self._batch_numbers: dict[tuple[Any, Any], int] = {}
        self._clocks: list[int] = []
        fixed: list[Any] = []
        kept = []  # as source code, since a search makes a key at every step
        for at, (path, field) in enumerate(_layout(turn_type).items()):
            value, name = f"values[{at}]", field.name
            untracked = name.endswith("_at_ms") and name not in tracked
            if (blank := path in left_out) or untracked:
                kept.append(f"fixed[{len(fixed)}]")
                fixed.append(field.default if blank else Unread(name))
            elif name.endswith("_at_ms"):
                self._clocks.append(at)
                # The world waits for a timer.
                kept.append(f"min({value}, {NOW_MS})" if name == "due_at_ms" else value)
            elif type(field.default) is int:
                top = self.ceiling(name)
                kept.append(f"{top} if (n := {value}) > {top} else {-top} if n < {-top} else n")
            else:
                kept.append(value)
        names = ", ".join(_layout(turn_type))
        self.key = partial(function("fixed, values", (f"return ({', '.join(kept)})",)), fixed)
        self._pack = function("turn, seen", (f"return [{names}]",))
        self._unpack = function("turn, seen, key", (f"{names} = key",))

    def ceiling(self, name: str) -> int:
        return 1 if name == "lease" else LEAP_MS if name.endswith("_ms") else self._largest_count

    def values(self, turn: Turn, seen: TurnHistory) -> list[Any]:
        """Lists the values of a turn and its history, with the batch as a single number."""
        values, batch = self._pack(turn, seen), (turn.calls, seen.calls)
        number = values[BATCH_AT] = self._batch_numbers.setdefault(batch, len(self._batches))
        if number == len(self._batches):
            self._batches.append(batch)
        return values

    def after_leap(self, key: Key) -> Key:
        values = list(key)
        for at in self._clocks:
            values[at] = 0
        return tuple(values)

    def restore(self, key: Key) -> tuple[Turn, TurnHistory]:
        turn, seen = object.__new__(self._turn_type), object.__new__(TurnHistory)
        self._unpack(turn, seen, key)
        turn.calls, seen.calls = self._batches[key[BATCH_AT]]
        return turn, seen


def _layout(turn_type: type[Turn]) -> dict[str, Field[Any]]:
    history = {
        f"seen.{field.name}": field for field in fields(TurnHistory) if field.name != "calls"
    }
    return {f"turn.{field.name}": field for field in fields(turn_type)} | history


def positions(turn_type: type[Turn]) -> dict[str, int]:
    """Maps each field to its index in a key."""
    return {name: at for at, name in enumerate(_layout(turn_type))}


BATCH_AT = positions(Turn)["turn.calls"]
