"""Every state of a single turn and every step from it, each worked out once.

A conversation's state is then a few small numbers, and exploring it is a matter of look-ups.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any

from ...model import Design, Event, Fired, Policy, Refused, Step
from ...model.events import FOR_ONE_CALL
from ...model.machines import fire_all
from ..history import History
from ..language import CallChange, Change, Rule, State
from . import world
from .abstraction import NOW_MS, Abstraction, Key, Unread
from .world import Batch, Move


@dataclass(frozen=True, slots=True)
class Outcome:
    move: Move
    target: int
    fired: tuple[str, ...]
    broken: tuple[Rule, ...] = ()
    refused: bool = False


@dataclass(frozen=True, slots=True)
class Sample:
    """A step as it really ran, for the prover's relation to be held against."""

    source: State
    event: Event
    now_ms: int
    change: Change | None  # None if it was refused
    seen_after: History
    refused_by_call: bool = False  # so the turn machine never heard it


class Turns:
    def __init__(
        self,
        design: Design,
        rules: Sequence[Rule],
        policy: Policy,
        tracked: frozenset[str],
        batches: Sequence[Sequence[Batch]] = (),
    ) -> None:
        """`batches` are what the model may ask for at its first step, at its second, and so on."""
        self.design = design
        self.call_changes: dict[object, CallChange] = {}
        self._batches = batches
        self.policies = {flag: replace(policy, continue_partial=flag) for flag in (False, True)}
        self.reads_newer_message = "newer_message" in tracked
        self.fired: set[str] = set()
        self.samples: list[Sample] = []
        self._rules = rules
        self._step_rules = [rule for rule in rules if rule.kind == "step"]
        self._batch_rules = [rule for rule in rules if rule.kind in ("call", "batch")]
        self._abstraction = Abstraction(design.turn_type, _largest_count(policy), tracked)
        self._unread: Any = Unread("newer_message")
        self._numbers: dict[Key, int] = {}
        self._keys: list[Key] = []
        self._representatives: dict[object, int] = {}
        # Bound here, so that the tables go when this object does.
        self.state = cache(self._state)
        self.broken_in = cache(self._broken_in)
        self.outcomes = cache(self._outcomes)
        self.outcome = cache(self._outcome)
        self.after_leap = cache(self._after_leap)
        self.folded = cache(self._folded)
        accepted = design.turn_type(accepted_at_ms=NOW_MS)
        self.new = self._number(self._abstraction.key(accepted, History()))

    def _number(self, key: Key) -> int:
        number = self._numbers.setdefault(key, len(self._keys))
        if number == len(self._keys):
            self._keys.append(key)
        return number

    def _state(self, number: int, continue_partial: bool) -> State:
        turn, seen = self._abstraction.restore(self._keys[number])
        return State(turn, seen, self.policies[continue_partial])

    def _broken_in(self, number: int, continue_partial: bool) -> tuple[Rule, ...]:
        s = self.state(number, continue_partial)
        return tuple(rule for rule in self._rules if rule.kind == "state" and not rule.holds(s))

    def _after_leap(self, number: int) -> int:
        return self._number(self._abstraction.after_leap(self._keys[number]))

    def _folded(self, number: int) -> int:
        """For an ended turn, the first one found that looks the same, to the rules too."""
        s = self.state(number, False)
        if not s.turn.ended:
            return number
        goals = [rule for rule in self._rules if rule.kind == "eventually"]
        met = tuple((rule.is_true_of(s), rule.is_promised_in(s)) for rule in goals)
        broken = tuple(self.broken_in(number, flag) for flag in self.policies)
        outside = (s.turn.state, s.turn.duty, s.turn.superseded_by, s.seen.call, met, broken)
        return self._representatives.setdefault(outside, self.after_leap(number))

    def _outcomes(
        self, number: int, continue_partial: bool, blocked: bool, newer_message: bool
    ) -> list[Outcome]:
        """What comes of each move. A refusal is left out if the world was ready for it."""
        s = self.state(number, continue_partial)
        timer_just_set = self.after_leap(number) != number and s.turn.due_at_ms == NOW_MS
        batches = self._batches[s.seen.batches] if s.seen.batches < len(self._batches) else ()
        moves = world.moves(s, blocked=blocked, timer_just_set=timer_just_set, batches=batches)
        outcomes = (
            self._outcome(number, continue_partial, blocked, newer_message, move, "0")
            for move in moves
            if move.required or self.design.turn.listens(s.turn, move.event)
        )
        return [outcome for outcome in outcomes if outcome.move.required or not outcome.refused]

    def _outcome(
        self, number: int, continue_partial: bool, blocked: bool, newer: bool, move: Move, by: str
    ) -> Outcome:
        s = self.state(number, continue_partial)
        newer = newer if self.reads_newer_message else self._unread
        event = move.to_event(s.turn, blocked=blocked, newer_message=newer, by=by)
        now_ms = NOW_MS - move.early
        taken = Step(s.turn, s.turn.copy(), event, s.policy, now_ms)
        try:
            fire_all(taken, self.design)
        except Refused as refusal:
            if refusal.transition:
                self.fired.add(refusal.transition)
            by_call = event.name in FOR_ONE_CALL and not taken.call_steps
            self.samples.append(Sample(s, taken.event, now_ms, None, s.seen, by_call))
            return Outcome(move, number, (), refused=True)
        change = Change.of(taken, s.seen)
        seen = change.seen_after
        self.samples.append(Sample(s, taken.event, now_ms, change, seen))
        fired = tuple(effect.transition for effect in taken.effects if isinstance(effect, Fired))
        self.fired.update(fired)
        broken = tuple(rule for rule in self._step_rules if not rule.holds(change))
        if change.calls_seen_after:
            broken += tuple(rule for rule in self._batch_rules if change.breaks(rule))
            self.call_changes.update(((c.before, c.seen, c.event), c) for c in change.call_changes)
        target = self._number(self._abstraction.key(taken.turn, seen))
        return Outcome(move, target, fired, broken)


def counts(policy: Policy) -> dict[str, int]:
    """The limits that are not durations."""
    values = {field.name: getattr(policy, field.name) for field in fields(policy)}
    return {name: v for name, v in values.items() if type(v) is int and not name.endswith("_ms")}


def _largest_count(policy: Policy) -> int:
    # One past the limit exhausts it, and the second keeps that apart from "further still".
    return max(counts(policy).values()) + 2
