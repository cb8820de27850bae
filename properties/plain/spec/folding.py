"""Tells a long run briefly, with its repeats folded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..story import Move, Story
from .steps import Action

LONGEST_LAP = 8  # steps
FEWEST_LAPS = 3


class Lap(NamedTuple):
    actions: tuple[Action, ...]
    times: int


@dataclass(frozen=True)
class Round(Move):
    """Several triggers, which repeat together."""

    moves: tuple[Move, ...] = ()

    @property
    def call(self) -> str:
        return f"{' then '.join(move.call for move in self.moves)}, {self.times:,} times"


class FoldedStory(Story):
    def to_dict(self) -> dict[str, Any]:
        laps = ((move.moves if isinstance(move, Round) else (move,), move) for move in self.moves)
        triggers = [each.trigger for lap, move in laps for each in lap * move.times]
        return super().to_dict() | {"triggers": triggers}


def folded(actions: Sequence[Action]) -> Iterator[Lap]:
    at = 0
    while at < len(actions):
        laps = (_lap_at(actions, at, size) for size in range(1, LONGEST_LAP + 1))
        worthwhile = [lap for lap in laps if lap.times >= FEWEST_LAPS]
        yield (lap := max(worthwhile, key=_length, default=Lap((actions[at],), 1)))
        at += _length(lap)


def _lap_at(actions: Sequence[Action], start: int, size: int) -> Lap:
    end = start + size
    while end < len(actions) and actions[end] == actions[end - size]:
        end += 1
    return Lap(tuple(actions[start : start + size]), (end - start) // size)


def _length(lap: Lap) -> int:
    return len(lap.actions) * lap.times
