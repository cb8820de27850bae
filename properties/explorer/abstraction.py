"""How an unbounded record becomes one of finitely many, even under a broken design.

Time passes only in leaps longer than any limit, so a clock reading is either now or long ago, and
the policy keeps its real durations. A lease is current or stale. Counters stop just past their
limits. The prover makes none of these simplifications.
"""

from dataclasses import fields
from operator import attrgetter
from typing import Any, NoReturn

from ...model import Turn
from ...model.policy import LARGEST_VALUE
from ..history import History

LEAP_MS = 10 * LARGEST_VALUE
NOW_MS = LEAP_MS  # so that a reading of 0 is long ago

Key = tuple[Any, ...]


class WasRead(BaseException):
    """A value that was left out of the state matters after all; the search starts again with it."""


class Unread:
    """Stands in for a value that no rule has read yet. Tracking it would only multiply states."""

    def __init__(self, name: str) -> None:
        self.name = name

    def _read(self, *_: object) -> NoReturn:
        raise WasRead(self.name)

    def __eq__(self, other: object) -> bool:
        return self is other or self._read()

    def __hash__(self) -> int:
        return id(self)

    def __repr__(self) -> str:
        return "<not tracked>"

    __bool__ = __lt__ = __le__ = __gt__ = __ge__ = __neg__ = __abs__ = __index__ = _read
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _read
    __floordiv__ = __truediv__ = __mod__ = __and__ = __rand__ = __or__ = __ror__ = _read


class Abstraction:
    def __init__(self, turn_type: type[Turn], largest_count: int, tracked: frozenset[str]) -> None:
        self._turn_type = turn_type
        self._names = [field.name for field in fields(turn_type)]
        self._turn_values = attrgetter(*self._names)
        self._history_values = attrgetter(*(field.name for field in fields(History)))
        self._largest_count, self._tracked = largest_count, tracked
        self._clocks: list[int] = []
        self._unread: dict[int, Unread] = {}
        self._numbers: list[tuple[int, int]] = []  # a position, and where its values stop
        for at, field in enumerate((*fields(turn_type), *fields(History))):
            if field.name.endswith("_at_ms"):
                if field.name in tracked:
                    self._clocks.append(at)
                else:
                    self._unread[at] = Unread(field.name)
            elif type(field.default) is int:
                self._numbers.append((at, self._ceiling(field.name)))

    def _ceiling(self, name: str) -> int:
        return 1 if name == "lease" else LEAP_MS if name.endswith("_ms") else self._largest_count

    def key(self, turn: Turn, seen: History) -> Key:
        values = [*self._turn_values(turn), *self._history_values(seen)]
        for at, stand_in in self._unread.items():
            values[at] = stand_in
        if "due_at_ms" in self._tracked and turn.due_at_ms > NOW_MS:  # the world waits for a timer
            values[self._names.index("due_at_ms")] = NOW_MS
        for at, ceiling in self._numbers:
            if values[at] > ceiling:
                values[at] = ceiling
            elif values[at] < -ceiling:
                values[at] = -ceiling
        return tuple(values)

    def after_leap(self, key: Key) -> Key:
        values = list(key)
        for at in self._clocks:
            values[at] = 0
        return tuple(values)

    def restore(self, key: Key) -> tuple[Turn, History]:
        turn = self._turn_type(**dict(zip(self._names, key, strict=False)))
        return turn, History(*key[len(self._names) :])
