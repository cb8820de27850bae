"""Says whether a Spec's properties hold of a state or a step."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from ...model import DesignError
from ..machine.firing import Firing
from ..rules import Condition, Rule
from .deadlines import Deadlines
from .harness import Harness, ImpureProperty
from .heap import WIDTH, State, mask_of
from .replay import LiveModel
from .reuse import Memo
from .steps import RACE

WaysFrom = Callable[[State], Iterable[tuple[Firing, State, str]]]
"""Each step, with the state after it and its event."""

MOST_ALONE = 5_000  # states in which one caller is looked for to break a rule in passing


class PropertyEvaluator:
    def __init__(self, harness: Harness, deadlines: Deadlines, ways_from: WaysFrom) -> None:
        self._harness, self._deadlines, self._ways_from = harness, deadlines, ways_from
        self.rules: dict[str, list[Rule]] = defaultdict(list)
        """By kind."""
        self.unjudged: dict[Rule, str] = {}
        for rule in harness.spec.rules:
            self.rules[rule.kind].append(rule)
            if why := harness.refusal or next(harness.analysis.against(rule), ""):
                self.unjudged[rule] = why
        self.gap = ""
        """About the first step that has changed more than the state."""
        self.is_at_rest_only: dict[Rule, bool] = {}
        """Whether even one caller breaks it between its callbacks, for those that needed asking."""
        self._memos: dict[Hashable, Memo[bool]] = defaultdict(partial(Memo, harness.layout))

    def broken_in(self, state: State) -> tuple[Rule, ...]:
        if self._harness.is_transient(state):
            return self.broken_in_passing("state", state)
        for rule in self.rules["eventually"] if self._harness.analysis.reads_the_clock else ():
            for condition in filter(None, (rule.holds, rule.given)):
                self._holds(rule, condition, state)  # which may know of a deadline
        return self.broken("state", state)

    def broken_in_passing(self, kind: str, *subject: Any) -> tuple[Rule, ...]:
        rules = (each for each in self.rules[kind] if not self.is_at_rest_only.get(each))
        return tuple(r for r in rules if self._fails(r, *subject) and self.applies_mid_trigger(r))

    def applies_mid_trigger(self, rule: Rule) -> bool:
        """Returns whether a rule applies in mid-trigger.

        It does not if a lone caller breaks it there.
        """
        if rule not in self.is_at_rest_only:
            self.is_at_rest_only[rule] = self._fails_alone(rule)
        return not self.is_at_rest_only[rule]

    def _fails_alone(self, rule: Rule) -> bool:
        states, seen = [0], {0}
        for state in islice(states, MOST_ALONE):
            if (
                rule.kind == "state"
                and self._harness.is_transient(state)
                and self._fails(rule, state)
            ):
                return True
            for firing, after, event in self._ways_from(state):
                if firing.fault == RACE:
                    continue
                is_a_part = rule.kind == "step" and event and not firing.owed
                if is_a_part and self._fails(rule, after, state, event):
                    return True
                states += [after] * (after not in seen)
                seen.add(after)
        return False

    def _fails(self, rule: Rule, *subject: Any) -> bool:
        try:
            return self._holds(rule, rule.holds, *subject) is False
        except DesignError:  # the model may be only half made
            self.is_at_rest_only[rule] = True
            return True

    def broken(self, kind: str, *subject: Any) -> tuple[Rule, ...]:
        return tuple([r for r in self.rules[kind] if self._holds(r, r.holds, *subject) is False])

    def ask(self, rule: Rule, condition: Condition, state: State) -> bool | None:
        if self._harness.is_transient(state):  # a goal counts, and a promise is made, only at rest
            return False
        return self._holds(rule, condition, state) if not self.gap else None

    def _holds(self, rule: Rule, test: Condition, state: State, *came_by: Any) -> bool | None:
        """Evaluates a rule.

        Returns None if that is impossible, and records why as the rule's `doubt`.
        """
        if rule in self.unjudged:
            return None
        harness = self._harness
        memo = self._memos[(test, came_by[1]) if came_by else test]
        if (known := memo.get(self._both(state, came_by[0]) if came_by else state)) is not None:
            return known
        try:
            if self._harness.analysis.reads_the_clock or self._deadlines.matter:
                trial = partial(self._asking, test, state, came_by)
                self._deadlines.probe(f"{test.__name__}{came_by[1:] or ''}", trial, state)
            answer = harness.holds(test, state, *came_by)
            mask = mask_of(harness.heap.used)
            if came_by:
                state = self._both(state, came_by[0])
                mask = self._both(mask, mask_of(harness.used_before))
            return memo.put(state, mask, answer)
        except ImpureProperty as why:
            self.unjudged[rule] = str(why)
        except DesignError:
            if not self.gap:
                raise
            # With a part of it put back, this may be a state that no run has.
            self.unjudged[rule] = self.gap
        return None

    def _asking(
        self, test: Condition, state: State, came_by: Sequence[Any], moved: State
    ) -> list[tuple[Hashable, State]]:
        """Evaluates a rule at shifted times.

        A time that the step left alone shifts before it too.
        """
        if came_by:
            kept = mask_of(
                f for f in self._harness.layout.moving if not (state ^ came_by[0]) & f.mask
            )
            came_by = came_by[0] & ~kept | moved & kept, came_by[1]
        with suppress(DesignError, ImpureProperty):
            return [(self._harness.holds(test, moved, *came_by), moved)]
        return []

    def _both(self, after: int, before: int) -> int:
        return before << WIDTH * len(self._harness.layout.moving) | after

    def is_broken_in(self, rule: Rule, playing: LiveModel) -> bool:
        """Returns whether the last step of a replay breaks the rule."""
        last, came_by = playing.last, ()
        is_transient = bool(playing.callers)
        if rule.kind == "step":
            if not (last and last.event and last.firing.is_step):
                return False
            came_by, is_transient = (playing.before, last.event), not last.firing.owed
        if rule.kind not in ("state", "step") or (
            is_transient and not self.applies_mid_trigger(rule)
        ):
            return False
        return not self._harness.ask(rule.holds, playing.stepper.instance, *came_by)
