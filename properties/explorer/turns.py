"""Every state of a single turn and every step from it, each worked out once.

A conversation's state is then a few small numbers, and exploring it is a matter of look-ups.
"""

from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cache
from typing import Any, NamedTuple

from ...checker.rules import Condition, Rule, ask
from ...model import Design, DesignError, Event, Policy, Turn
from ..history import TurnHistory
from ..language import HANDLED, State
from ..ledger import Ledger
from ..spec.budget import ON_THE_LEDGER
from . import world
from .abstraction import NOW_MS, Abstraction, Key, Unread
from .compiled import Compiled
from .steps import RealSteps, ShortSteps
from .world import Batch, TurnMove

LEDGER = tuple(f"seen.{field.name}" for field in fields(Ledger))


class MoveResult(NamedTuple):
    move: TurnMove
    target: int
    fired: tuple[str, ...]
    broken: tuple[Rule, ...]


class Turns:
    def __init__(
        self,
        design: Design,
        rules: Sequence[Rule],
        compiled: Compiled | None,
        tracked: frozenset[str],
        policy: Policy,
        flags: Sequence[bool],
        batches: Sequence[Sequence[Batch]] = (),
        extras: bool = False,
    ) -> None:
        """`flags` are the values of `continue_partial`.

        `batches` are what the model may ask for at its first step, at its second, and so on.
        """
        self.design, self.tracked = design, tracked
        self.policies = {flag: replace(policy, continue_partial=flag) for flag in flags}
        self.reads_newer_message = "newer_message" in tracked
        ledger = any(rule in ON_THE_LEDGER for rule in rules)
        left_out = (() if ledger else LEDGER) + (() if extras else ("seen.earlier_text",))
        self.abstraction = Abstraction(design.turn_type, _largest_count(policy), tracked, left_out)
        self.steps = real = RealSteps(design, rules, self.abstraction)
        self._take = ShortSteps(real, compiled).take if compiled else real.take
        self._batches, self._extras = batches, extras
        goals = (rule for rule in rules if rule.kind == "eventually")
        self._conditions = [each for rule in goals for each in (rule.holds, rule.given) if each]
        self._state_rules = [rule for rule in rules if rule.kind == "state"]
        self._unread: Any = Unread("newer_message")
        self._numbers: dict[Key, int] = {}
        self._keys: list[Key] = []
        self._events: dict[tuple[Any, ...], Event] = {}
        self._representatives: dict[object, int] = {}
        # Bound here, so that the tables go when this object does.
        self._records = cache(lambda number: self.abstraction.restore(self._keys[number]))
        self._heard = cache(self._heard_in)
        self.state = cache(self._state)
        self.broken_in = cache(self._broken_in)
        self.answers = cache(self._answers)
        self.outcomes = cache(self._outcomes)
        self.outcome = cache(self._outcome)
        self.with_a_newer = cache(self._with_a_newer)
        self.after_leap = cache(self._after_leap)
        self.folded = cache(self._folded)
        accepted = self.abstraction.values(design.turn_type(accepted_at_ms=NOW_MS), TurnHistory())
        self.new = self._number(self.abstraction.key(accepted))

    def _number(self, key: Key) -> int:
        number = self._numbers.setdefault(key, len(self._keys))
        if number == len(self._keys):
            self._keys.append(key)
        return number

    def _state(self, number: int, continue_partial: bool) -> State:
        return State(*self._records(number), self.policies[continue_partial])

    def _broken_in(self, number: int, continue_partial: bool) -> tuple[Rule, ...]:
        s = self.state(number, continue_partial)
        _read_back(s.turn)
        self.answers(number, continue_partial)  # only during the search may they read a new clock
        return tuple([rule for rule in self._state_rules if not rule.holds(s)])

    def _answers(self, number: int, continue_partial: bool) -> dict[Condition, bool]:
        """Evaluates the goal and the `given` of each `eventually` for a turn."""
        s = self.state(number, continue_partial)
        return {condition: ask(condition, s) for condition in self._conditions}

    def _after_leap(self, number: int) -> int:
        return self._number(self.abstraction.after_leap(self._keys[number]))

    def _folded(self, number: int) -> int:
        """Maps an ended turn to the first one found that no rule can tell from it."""
        s = self.state(number, next(iter(self.policies)))
        if not s.turn.ended:
            return number
        met = tuple(tuple(self.answers(number, flag).values()) for flag in self.policies)
        broken = tuple(self.broken_in(number, flag) for flag in self.policies)
        outside = (s.turn.state, s.turn.duty, s.turn.superseded_by, s.seen.call, met, broken)
        return self._representatives.setdefault(outside, self.after_leap(number))

    def _outcomes(
        self, number: int, continue_partial: bool, blocked: bool, newer_message: bool
    ) -> list[MoveResult]:
        """Returns the result of each move, leaving out the refusals that are allowed."""
        s = self.state(number, continue_partial)
        timer_just_set = self.after_leap(number) != number and s.turn.due_at_ms == NOW_MS
        batches = self._batches[s.seen.batches] if s.seen.batches < len(self._batches) else ()
        moves = world.moves(
            s, blocked=blocked, timer_just_set=timer_just_set, batches=batches, extras=self._extras
        )
        heard = self._heard(s.turn.state)
        outcomes = [
            self._answer(s, number, blocked, newer_message, move, "0")
            for move in moves
            if move.required or move.event in heard
        ]
        return [outcome for outcome in outcomes if outcome]

    def _outcome(
        self,
        number: int,
        continue_partial: bool,
        blocked: bool,
        newer: bool,
        move: TurnMove,
        by: str,
    ) -> MoveResult:
        """Returns the result of a move that the design must take."""
        outcome = self._answer(
            self.state(number, continue_partial), number, blocked, newer, move, by
        )
        assert outcome
        return outcome

    def _with_a_newer(
        self, number: int, continue_partial: bool, blocked: bool, by: str
    ) -> list[MoveResult]:
        """Returns the results of the moves that need a later message."""
        s = self.state(number, continue_partial)
        moves = [] if s.turn.ended or blocked else [world.yield_to_queued(s)]
        moves += world.steered_moves(s, blocked) if self._batches else ()
        moves = [move for move in moves if move.event != "tool_delegate" or self._extras]
        outcomes = (self._answer(s, number, blocked, True, move, by) for move in moves)
        return [outcome for outcome in outcomes if outcome]

    def _answer(
        self, s: State, number: int, blocked: bool, newer: bool, move: TurnMove, by: str
    ) -> MoveResult | None:
        facts = move, s.turn.lease, s.turn.batches, blocked, newer, by
        if (event := self._events.get(facts)) is None:
            newer = newer if self.reads_newer_message else self._unread
            event = move.to_event(s.turn, blocked=blocked, newer_message=newer, by=by)
            self._events[facts] = event
        values, fired, broken = self._take(s, self._keys[number], event, NOW_MS - move.early)
        if values is None:
            return MoveResult(move, number, (), (HANDLED,)) if move.required else None
        return MoveResult(move, self._number(self.abstraction.key(values)), fired, broken)

    def _heard_in(self, state: str) -> frozenset[str]:
        rows = self.design.turn.transitions
        return frozenset(event for row in rows if state in row.source for event in row.on)


def _read_back(turn: Turn) -> None:
    """Raises if the record's own class refuses it, as it could be stored and then never read."""
    try:
        if validate := getattr(turn, "__post_init__", None):
            validate()
    except Exception as error:
        raise DesignError(
            f"{type(turn).__name__} refuses a record that is reached, in {turn.state}: {error}"
        ) from error


def counts(policy: Policy) -> dict[str, int]:
    """Returns the limits that are not durations."""
    values = {field.name: getattr(policy, field.name) for field in fields(policy)}
    return {name: v for name, v in values.items() if type(v) is int and not name.endswith("_ms")}


def _largest_count(policy: Policy) -> int:
    # One past the limit exhausts it, and the second keeps that apart from "further still".
    return max(counts(policy).values()) + 2
