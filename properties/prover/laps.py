"""Decides whether a loop really goes on for ever, with a clock that runs and counters that count.

No number of laps would show that: the next could pass a limit. So two real laps tell how much each
number grows in one, and z3 checks the lap after any number of them.
"""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

from ...checker.rules import Rule
from ...checker.smt.merging import when_true
from ...checker.smt.solving import OutOfTime, Solver
from ...checker.smt.terms import constant, variable
from ..counterexample import Moment
from ..explorer.replay import Replay, take
from ..explorer.world import Action
from ..language import State
from .records import symbol

T = TypeVar("T")

LAPS = variable("laps", int)
# How many laps may come before the growth is steady, and how many then make one round of a counter
# that wraps.
TRIALS = ((2, 1), (100, 1), *((0, period) for period in range(2, 11)))


def never_arrives(
    replay: Replay, lap: Sequence[Action], rule: Rule, at: int, deadline: float
) -> bool:
    """Whether repeating `lap` from here is a fair run that breaks the promise to one turn.

    Without a lap, the run stops here. This plays on in `replay`.
    """
    if not lap:
        return _is_waiting(replay, rule, at) and not _debts(replay, replay.trail[-1])
    for warm_up, period in TRIALS:
        for _ in range(warm_up + 2 * period):
            _play_lap(replay, lap)
        if not (_is_waiting(replay, rule, at) and _is_fair(replay, lap)):
            return False
        try:
            if _goes_on(replay, [*lap] * period, rule, at, deadline):
                return True
        except OutOfTime:
            break
    return False


def _play_lap(replay: Replay, lap: Sequence[Action]) -> None:
    """Time passes where it costs a turn least: while it waits to be picked up, if it does."""
    waits = (at for at, action in enumerate(lap) if action.move and action.move.waits_for_timer)
    replay.play(lap[: (pause := next(waits, 0))])
    replay.now_ms += 1
    replay.play(lap[pause:])


def _is_waiting(replay: Replay, rule: Rule, at: int) -> bool:
    """The promise was made, and since then there was neither the goal nor an excuse."""
    for action, states in zip([None, *replay.actions][::-1], replay.trail[::-1], strict=True):
        if replay.strayed or at >= len(states) or rule.is_true_of(states[at]):
            return False
        if rule.is_promised_in(states[at]):
            return True
        if action and action.fault in rule.excused_by:
            return False
    return False


def _debts(replay: Replay, states: Sequence[State]) -> set[tuple[int, str]]:
    moves = ((at, move) for at in range(len(states)) for move in replay.moves(states, at))
    return {(at, move.discharges) for at, move in moves if move.discharges}


def _is_fair(replay: Replay, lap: Sequence[Action]) -> bool:
    owed = set.intersection(*(_debts(replay, states) for states in replay.trail[-len(lap) :]))
    excused = any(action.fault == "handover" for action in lap)
    return owed <= {action.discharges for action in lap} and not excused


def _goes_on(replay: Replay, lap: Sequence[Action], rule: Rule, at: int, deadline: float) -> bool:
    size, solver = len(lap), Solver(deadline, ("<=", constant(0), LAPS))
    trail, moments = replay.trail[-2 * size - 1 :], replay.moments[-2 * size :]
    try:
        states = [_grown(trail[step], trail[step + size]) for step in range(size + 1)]
        events = [_grown(*(_sent(moments[step + n]) for n in (0, size))) for step in range(size)]
        next_start = _grown(trail[0], trail[size], symbol(LAPS) + 1)
    except _Unsteady:
        return False
    if moments[size].now_ms <= moments[0].now_ms:
        return False

    def repeats(step: int) -> bool:
        action, before, (event, now_ms) = lap[step], states[step], events[step]
        if rule.is_true_of(before[at]) or (step == 0 and states[size] != next_start):
            return False
        if not (move := action.move) or (turn := action.turn) is None:
            return True
        if move not in replay.moves(before, turn, action):
            return False
        if move.waits_for_timer and move.discharges and now_ms < before[turn].turn.due_at_ms:
            return False
        change = take(replay.design, before[turn], event, now_ms)
        return (change.state_after if change else before[turn]) == states[step + 1][turn]

    return not any(solver.allows(when_true(lambda n=n: not repeats(n))) for n in range(size))


def _sent(moment: Moment) -> tuple[Any, int]:
    return moment.event, moment.now_ms


class _Unsteady(Exception):
    """Something other than a number differs from one lap to the next."""


def _grown(first: T, second: T, laps: Any = symbol(LAPS)) -> T:  # noqa: B008
    """What `first` becomes after `laps`, if each lap changes it as the one to `second` did."""
    one: Any = first
    other: Any = second
    if one == other:
        return first
    if type(one) is int:
        return one + laps * (other - one)
    if type(one) is tuple and len(one) == len(other):
        return tuple(_grown(*pair, laps) for pair in zip(one, other, strict=True))  # type: ignore
    if not is_dataclass(one):
        raise _Unsteady
    grown: Any = object.__new__(type(first))
    for name in (field.name for field in fields(one)):
        object.__setattr__(grown, name, _grown(getattr(one, name), getattr(other, name), laps))
    return grown
