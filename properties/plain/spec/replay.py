"""Plays a run on a fresh model, from start to end. Only one that breaks its rule there is told."""

import time
from collections.abc import Sequence
from contextlib import closing
from math import inf

from ...engine.solving import OutOfTime
from ...language import Rule
from ..story import Move, Story
from .firing import Happenings
from .folding import FoldedStory, Lap, Round, folded
from .instance import Instance
from .rig import Rig
from .steps import Action


def replay(
    rig: Rig, rule: Rule, stem: Sequence[Action], loop: Sequence[Action] = (), deadline: float = inf
) -> Story | None:
    """`loop` repeats for ever, if the rule is an `eventually`."""
    try:
        with closing(_Replay(rig, deadline)) as run:
            moves = [*map(run.play, folded(stem))]
            if rule.kind == "eventually":
                entry, lap = run.state, [*map(run.play, folded(loop))]
                is_broken = run.state == entry and not rig.ask(rule.holds, run.instance)
                breaks, repeats, moves = "This never comes true", len(lap), moves + lap
            else:
                came_by = (run.before, stem[-1].trigger) if rule.kind == "step" and stem else ()
                is_judged = run.was_step or rule.kind == "state"
                is_broken = is_judged and not rig.ask(rule.holds, run.instance, *came_by)
                breaks, repeats = "This breaks", None
    finally:
        rig.watch.restore()
    story = FoldedStory(f"{breaks}: {rule.statement}", run.start, (*moves,), repeats)
    return story if is_broken else None


class _Replay:
    def __init__(self, rig: Rig, deadline: float) -> None:
        self._rig, self._deadline = rig, deadline
        self.instance = Instance(rig.spec)
        self.instance.fixed |= rig.now.fixed
        self.state = self.before = self.instance.save()
        self.start, self.was_step = self._described, False

    def play(self, lap: Lap) -> Move:
        moves = []
        for left in reversed(range(lap.times)):
            if time.monotonic() > self._deadline:
                raise OutOfTime
            for action in lap.actions:
                if left:
                    self._fire(action)
                else:
                    moves.append(self._told(action))
        last = moves[-1]
        if len(moves) == 1:
            return Move(last.trigger, last.state, last.arguments, last.note, lap.times)
        note = "; ".join(move.note for move in moves if move.note)
        return Round(last.trigger, last.state, (), note, lap.times, (*moves,))

    def close(self) -> None:
        self.instance.hooks.close()

    def _fire(self, action: Action) -> Happenings:
        def answer(number: int) -> bool:
            return number >= len(action.answers) or action.answers[number][1]

        call = self._rig.calls[action.number]
        seen = self.instance.hooks.fire(self.instance.model, call, answer)
        self._rig.witness(call.trigger, seen.trail)
        return seen

    def _told(self, action: Action) -> Move:
        self.before = self.instance.save()
        seen = self._fire(action)
        self.state = self.instance.save()
        self.was_step = seen.is_taken or self.state != self.before
        notes = [f"{name} says {answer}" for name, answer in action.answers]
        notes += [f"raises {seen.escaped!r}"] if seen.escaped else []
        trigger, arguments = self._rig.calls[action.number]
        return Move(trigger, self._described, arguments, ", ".join(notes))

    @property
    def _described(self) -> str:
        instance = self.instance
        return self.state.describe(instance.state_attribute, instance.machine_state)
