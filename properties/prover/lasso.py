"""The lasso check: decides whether a loop really goes on for ever, with real clocks and counters.

No number of repeats would show that: the next could pass a limit. So two real passes tell how much
each number grows in one, and z3 checks the pass after any number of them.
"""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

from ...checker.rules import Rule
from ...checker.smt.merging import when_true
from ...checker.smt.solving import OutOfTime, Solver
from ...checker.smt.terms import constant, variable
from ..counterexample import Moment
from ..explorer.replay import ConversationReplay, take
from ..explorer.world import WorldAction
from ..language import State
from .records import symbol

T = TypeVar("T")

REPEATS = variable("repeats", int)
# How many passes may precede steady growth, and how many then make one round of a counter
# that wraps.
TRIALS = ((2, 1), (100, 1), *((0, period) for period in range(2, 11)))


def never_arrives(
    replay: ConversationReplay, loop: Sequence[WorldAction], rule: Rule, at: int, deadline: float
) -> bool:
    """Returns whether repeating `loop` from here is a fair run that breaks the promise to one turn.

    Without a loop, the run stops here. This plays on in `replay`.
    """
    if not loop:
        return _is_waiting(replay, rule, at) and not _due_work(replay, replay.trail[-1])
    for warm_up, period in TRIALS:
        for _ in range(warm_up + 2 * period):
            _play_loop(replay, loop)
        if not (_is_waiting(replay, rule, at) and _is_fair(replay, loop)):
            return False
        try:
            if _goes_on(replay, [*loop] * period, rule, at, deadline):
                return True
        except OutOfTime:
            break
    return False


def _play_loop(replay: ConversationReplay, loop: Sequence[WorldAction]) -> None:
    """Plays a loop once. Time passes where it costs least: while the turn waits to be picked up."""
    waits = (at for at, action in enumerate(loop) if action.move and action.move.waits_for_timer)
    replay.play(loop[: (pause := next(waits, 0))])
    replay.now_ms += 1
    replay.play(loop[pause:])


def _is_waiting(replay: ConversationReplay, rule: Rule, at: int) -> bool:
    """Returns whether the rule's promise was made, with neither the goal nor an excuse since."""
    for action, states in zip([None, *replay.actions][::-1], replay.trail[::-1], strict=True):
        if replay.strayed or at >= len(states) or rule.is_true_of(states[at]):
            return False
        if rule.is_promised_in(states[at]):
            return True
        if action and action.fault in rule.excused_by:
            return False
    return False


def _due_work(replay: ConversationReplay, states: Sequence[State]) -> set[tuple[int, str]]:
    moves = ((at, move) for at in range(len(states)) for move in replay.moves(states, at))
    return {(at, move.discharges) for at, move in moves if move.discharges}


def _is_fair(replay: ConversationReplay, loop: Sequence[WorldAction]) -> bool:
    owed = set.intersection(*(_due_work(replay, states) for states in replay.trail[-len(loop) :]))
    excused = any(action.fault == "handover" for action in loop)
    return owed <= {action.discharges for action in loop} and not excused


def _goes_on(
    replay: ConversationReplay, loop: Sequence[WorldAction], rule: Rule, at: int, deadline: float
) -> bool:
    size, solver = len(loop), Solver(deadline, ("<=", constant(0), REPEATS))
    trail, moments = replay.trail[-2 * size - 1 :], replay.moments[-2 * size :]
    try:
        states = [_grown(trail[step], trail[step + size]) for step in range(size + 1)]
        events = [_grown(*(_sent(moments[step + n]) for n in (0, size))) for step in range(size)]
        next_start = _grown(trail[0], trail[size], symbol(REPEATS) + 1)
    except _IrregularLoop:
        return False
    if moments[size].now_ms <= moments[0].now_ms:
        return False

    def repeats(step: int) -> bool:
        action, before, (event, now_ms) = loop[step], states[step], events[step]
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


class _IrregularLoop(Exception):
    """Raised when something other than a number differs from one iteration to the next."""


def _grown(first: T, second: T, repeats: Any = symbol(REPEATS)) -> T:  # noqa: B008
    """Extrapolates `first` over `repeats` passes, each changing it as the one to `second` did."""
    one: Any = first
    other: Any = second
    if one == other:
        return first
    if type(one) is int:
        return one + repeats * (other - one)
    if type(one) is tuple and len(one) == len(other):
        return tuple(_grown(*pair, repeats) for pair in zip(one, other, strict=True))  # type: ignore
    if not is_dataclass(one):
        raise _IrregularLoop
    grown: Any = object.__new__(type(first))
    for name in (field.name for field in fields(one)):
        object.__setattr__(grown, name, _grown(getattr(one, name), getattr(other, name), repeats))
    return grown
