"""Two ways for a search to take a step: through the real machines, or by their relation."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from ...checker.rules import Rule
from ...checker.smt.system import Path
from ...model import Design, DesignError, Event, Refused, Step
from ...model.machines import fire_all, tell_calls
from ..language import OF_STEPS, Change, State
from ..prover.calls import fired_by
from .abstraction import BATCH_AT, Abstraction, Key
from .compiled import Compiled, Prediction

SPOT_CHECKS = 64  # beyond the first of each kind, one step in so many is held against the machines


class Taken(NamedTuple):
    values: list[Any] | None  # None if it was refused
    fired: tuple[str, ...] = ()
    broken: tuple[Rule, ...] = ()


REFUSED = Taken(None)


class RealSteps:
    def __init__(self, design: Design, rules: Sequence[Rule], abstraction: Abstraction) -> None:
        self.design = design
        self.reached: set[tuple[str, str]] = set()
        """Such as ("transition", "start") and ("call state", "running")."""
        self._abstraction = abstraction
        self._step_rules = [rule for rule in rules if rule.kind in OF_STEPS]
        self._batch_rules = [rule for rule in rules if rule.kind in ("call", "batch")]

    def take(self, s: State, _: Key, event: Event, now_ms: int) -> Taken:
        return self.finish(Step(s.turn, s.turn.copy(), event, s.policy, now_ms), s)

    def finish(self, step: Step, s: State) -> Taken:
        try:
            fire_all(step, self.design)
        except Refused as refusal:
            self.reached.add(("transition", refusal.transition or ""))
            return REFUSED
        change, fired = Change.of(step, s.seen), fired_by(step.effects)
        broken = [rule for rule in self._step_rules if not rule.holds(change)]
        if change.calls_seen_after:
            broken += [rule for rule in self._batch_rules if change.breaks(rule)]
        self._note(change, fired)
        return Taken(self._abstraction.values(step.turn, change.seen_after), fired, (*broken,))

    def _note(self, change: Change, fired: Sequence[str]) -> None:
        self.reached.update(("transition", name) for name in fired)
        for turn in (change.before, change.after):
            states = ("turn state", turn.state), ("incident state", turn.incident)
            self.reached.update((*states, ("reason", turn.reason)))
        for call in (each.after for each in change.call_changes):
            self.reached.update([("call state", call.state), ("reason", call.reason)])


class ShortSteps:
    """The relation says what becomes of the turn. What becomes of its calls depends only on the
    path, the batch and the event, so the real machines take the first step of each such kind.

    That also holds the relation against them. If a symbol had been told apart from a real value,
    the relation would describe some other machine, and a proof of it would be worthless.
    """

    def __init__(self, real: RealSteps, compiled: Compiled) -> None:
        self._real, self._compiled, self._count = real, compiled, 0
        self._told: dict[Hashable, tuple[Event, Event | None]] = {}
        self._kinds: dict[Hashable, Taken] = {}

    def take(self, s: State, key: Key, event: Event, now_ms: int) -> Taken:
        batch = key[BATCH_AT]
        if (known := self._told.get((batch, id(event)))) is None:  # which keeps the event alive
            known = self._told[batch, id(event)] = event, self._with_outlook(s, event)
        if (told := known[1]) is None:
            return REFUSED
        answer, values, broken = prediction = self._compiled.predict(s, key, told, now_ms)
        kind = (answer, batch, id(event), s.seen.call) if values else answer
        self._count += 1
        first = self._kinds.get(kind)
        if not (first and answer and self._count % SPOT_CHECKS) or (
            self._compiled.seeing_calls and (s.turn.calls or event.calls)
        ):
            taken = self._held(prediction, s, event, now_ms)
            of_calls = tuple(rule for rule in taken.broken if rule.kind not in OF_STEPS)
            self._kinds[kind] = Taken(taken.values and [*taken.values], taken.fired, of_calls)
            return taken
        if values is None or first.values is None:
            return REFUSED
        values[BATCH_AT] = first.values[BATCH_AT]
        return Taken(values, first.fired, broken + first.broken)

    def _with_outlook(self, s: State, event: Event) -> Event | None:
        """Returns the event as the turn machine receives it, or None if a call refuses it."""
        step = Step(s.turn, s.turn.copy(), event, s.policy, 0)
        try:
            tell_calls(step, self._real.design)
        except Refused as refusal:
            self._real.reached.add(("transition", refusal.transition or ""))
            return None
        return step.event

    def _held(self, prediction: Prediction, s: State, event: Event, now_ms: int) -> Taken:
        answer, values, broken = prediction
        step = Step(s.turn, s.turn.copy(), event, s.policy, now_ms)
        taken, design = self._real.finish(step, s), self._real.design
        of_calls = {row.name for row in design.call.transitions}
        fired = tuple(name for name in fired_by(step.effects) if name not in of_calls)
        if answer is None:  # no valid event; it takes a broken rule about batches to get here
            return taken
        if not isinstance(answer, Path) or values is None:
            agree = taken.values is None
        elif taken.values is None:  # a call may still refuse one of the turn's signals
            agree = fired == answer.fired and bool(step.signals)
        else:
            values[BATCH_AT] = taken.values[BATCH_AT]
            agree = (fired, taken.values) == (answer.fired, values)
        if not agree:
            rows = {*fired, *getattr(answer, "fired", ())}
            raise _disagreement(
                f"{event.name} in {'/'.join(answer.source)}, at {', '.join(sorted(rows))}"
            )
        judged = {rule for rule in taken.broken if rule.kind in OF_STEPS}
        if taken.values and (odd := (judged ^ {*broken}) - self._compiled.seeing_calls):
            raise _disagreement(min(rule.name for rule in odd))
        return taken


def _disagreement(where: str) -> DesignError:
    return DesignError(
        f"z3 and Python disagree on {where}. Look there for code that can tell an unknown value"
        " from a real one."
    )
