"""Plays a run on a fresh model, from start to end, and tells it with its repeats folded."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

from ..machine.firing import Firing
from ..machine.story import Move, Story
from ..smt.solving import OutOfTime
from .harness import Harness

LONGEST_LAP = 8  # steps
FEWEST_LAPS = 3


class Lap(NamedTuple):
    firings: tuple[Firing, ...]
    times: int

    @property
    def length(self) -> int:
        return len(self.firings) * self.times


class Replay:
    def __init__(self, harness: Harness, deadline: float = inf) -> None:
        self._harness, self._deadline = harness, deadline
        self.instance = harness.fresh()
        self.state = self.before = self.instance.save()
        self._start, self._start_at = self._described, harness.configuration(self.instance)
        self.moves: list[Move] = []
        self.was_step = False
        self.strayed = False
        """A step has gone otherwise than its firing says."""

    def play(self, firings: Sequence[Firing]) -> "Replay":
        self.moves += map(self._play_lap, _folded(firings))
        return self

    def story(self, breaks: str, repeats: int | None = None) -> Story:
        return Story(
            breaks, repeats, start=self._start, start_at=self._start_at, moves=(*self.moves,)
        )

    def _play_lap(self, lap: Lap) -> Move:
        for _ in range(lap.times - 1):
            if time.monotonic() > self._deadline:
                raise OutOfTime
            for firing in lap.firings:
                self._fire(firing)
        *ahead, last = map(self._told, lap.firings)
        return replace(last, times=lap.times, ahead=(*ahead,))

    def _fire(self, firing: Firing) -> bool:
        def choose(number: int) -> bool:
            return number >= len(firing.choices) or firing.choices[number]

        seen = self.instance.hooks.fire(self._harness.calls[firing.call], choose)
        is_there = self._harness.configuration(self.instance) == firing.after
        self.strayed |= not is_there or bool(self._harness.crash(seen)) != bool(firing.error)
        return seen.is_taken

    def _told(self, firing: Firing) -> Move:
        self.before, is_taken, self.state = (
            self.instance.save(),
            self._fire(firing),
            self.instance.save(),
        )
        self.was_step = is_taken or self.state != self.before
        return Move(firing, self._described, self._harness.calls[firing.call].arguments)

    @property
    def _described(self) -> str:
        return self.state.describe(self.instance.state_attribute, self.instance.machine_state)


def _folded(firings: Sequence[Firing]) -> Iterator[Lap]:
    at = 0
    while at < len(firings):
        laps = (_lap_at(firings, at, size) for size in range(1, LONGEST_LAP + 1))
        worthwhile = [lap for lap in laps if lap.times >= FEWEST_LAPS]
        yield (lap := max(worthwhile, key=lambda lap: lap.length, default=Lap((firings[at],), 1)))
        at += lap.length


def _lap_at(firings: Sequence[Firing], start: int, size: int) -> Lap:
    end = start + size
    while end < len(firings) and firings[end] is firings[end - size]:
        end += 1
    return Lap(tuple(firings[start : start + size]), (end - start) // size)
