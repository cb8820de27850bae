"""A Spec as a model: a state is the attributes' values, and the real machine takes its steps."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby
from math import inf
from typing import Any

from ...model import DesignError
from ..machine.firing import Firing
from ..machine.outline import Configuration
from ..machine.reach import MachineModel
from ..machine.standin import ENDLESS, MOST_REPEATS
from ..machine.story import Move, Story
from ..machine.structure import needs_no_run
from ..model import Part, Run, Successor
from ..rules import Condition, Rule
from ..smt.solving import OutOfTime
from ..smt.symbolic import Unfollowable, ways_through
from .harness import Harness, Outcome, Unjudged
from .replay import Replay
from .values import Values, spelt

MOST_CHOICES = (
    60  # in one step. Triggers that circle through skipped callbacks have no end of them.
)


class WithData(MachineModel[Values]):
    title, bounds = "With data", "with data"

    def __init__(self, harness: Harness) -> None:
        super().__init__(harness.outline, harness.triggers)
        self.harness, survey, rules = harness, harness.survey, harness.spec.rules
        self._refusal = next(survey.against_steps(), "")
        self._unjudged = {
            r: why for r in rules if (why := self._refusal or next(survey.against(r), ""))
        }
        self._rules = {kind: [r for r in rules if r.kind == kind] for kind in ("state", "step")}
        self._doubt = ""
        """About the first step that could not be followed."""
        self._is_whole = True
        """No step has changed more than the state."""
        self._given_up: set[int] = set()
        """Calls that did not end. Nothing can hold then, and each further try takes as long."""
        calls = groupby(enumerate(harness.calls), lambda each: each[1].trigger)
        self._triggers = [] if self._refusal else [[n for n, _ in same] for _, same in calls]

    def initial_states(self) -> list[Values]:
        return [self.harness.start]

    def successors(self, state: Values) -> Iterator[Successor[Firing, Values]]:
        for calls in self._triggers:
            outcomes = [each for number in calls for each in self._outcomes(state, number)]
            # Fairness has a trigger fired, but its arguments and skipped callbacks may refuse it.
            is_possible = any(each.firing.is_step for each in outcomes)
            for firing, after, doubt, is_whole in outcomes if is_possible else ():
                self._doubt, self._is_whole = self._doubt or doubt, self._is_whole and is_whole
                is_judged = firing.is_step and self._is_whole
                broken = self._broken("step", after, state, firing.trigger) if is_judged else ()
                yield firing, after, firing.taken, broken

    def _outcomes(self, state: Values, number: int) -> list[Outcome]:
        outcomes: list[Outcome] = []
        if number in self._given_up:
            return outcomes
        with suppress(Unfollowable):
            for _, outcome in ways_through(partial(self.harness.fire, state, number)):
                if outcome and len(outcome.firing.choices) > MOST_CHOICES:
                    break
                if outcome and outcome.firing.error == ENDLESS:
                    if len(outcome.firing.choices) > MOST_REPEATS:
                        break  # what is skipped may well end it
                    self._given_up.add(number)
                    return [*outcomes, outcome._replace(is_whole=False)]
                outcomes += [outcome] if outcome else []
            else:
                return outcomes
        self._given_up.add(number)
        trigger = self.harness.calls[number].trigger
        self._doubt = self._doubt or f"{trigger} runs skipped callbacks too often in one step"
        self._is_whole = False
        return []

    def broken_in(self, state: Values) -> tuple[Rule, ...]:
        return self._broken("state", state)

    def _broken(self, kind: str, *subject: Any) -> tuple[Rule, ...]:
        return tuple(r for r in self._rules[kind] if self._holds(r, r.holds, *subject) is False)

    def ask(self, rule: Rule, condition: Condition, state: Values, actor: int) -> bool | None:
        return self._holds(rule, condition, state) if self._is_whole else None

    def _holds(self, rule: Rule, test: Condition, *subject: Any) -> bool | None:
        """None if that cannot be told, for a reason that is then the rule's `doubt`."""
        try:
            return None if rule in self._unjudged else self.harness.holds(test, *subject)
        except Unjudged as why:
            self._unjudged[rule] = str(why)
        except DesignError:
            if self._is_whole:
                raise
            # With a part of it put back, this may be a state that no run has.
            self._unjudged[rule] = self._doubt
        return None

    def doubt(self, rule: Rule | None) -> str:
        if needs_no_run(rule):
            return ""
        own = self._unjudged.get(rule, "") if rule else ""
        return self._refusal or own or self._doubt or self.harness.arguments.doubt

    def replay(self, rule: Rule, run: Run[Values, Firing], deadline: float) -> Story | None:
        ask = partial(self.harness.ask, rule.holds)
        with suppress(OutOfTime), self.harness.watch:
            replay = Replay(self.harness, deadline).play(run.stem)
            if run.loop is not None:
                entry, stem = replay.state, len(replay.moves)
                if replay.play(run.loop).state == entry and not ask(replay.instance):
                    words = f"This never comes true: {rule.statement}"
                    return replay.story(words, len(replay.moves) - stem)
            elif rule.kind == "state" or replay.was_step:
                came_by = (replay.before, run.stem[-1].trigger) if rule.kind == "step" else ()
                if not ask(replay.instance, *came_by):
                    return replay.story(f"This breaks: {rule.statement}")
        return None

    def tell(self, words: str, run: Run[Values, Firing], deadline: float = inf) -> Story | None:
        with suppress(OutOfTime), self.harness.watch:
            replay = Replay(self.harness, deadline).play(run.stem)
            return None if replay.strayed else replay.story(words)
        return None

    def configuration(self, state: Values) -> Configuration:
        self.harness.now.load(state)
        return self.harness.configuration(self.harness.now)

    def move(self, firing: Firing, after: Values) -> Move:
        return Move(firing, self.described(after), self.harness.calls[firing.call].arguments)

    def described(self, state: Values) -> str:
        (now := self.harness.now).load(state)
        return state.describe(now.state_attribute, now.machine_state)

    def node_data(self, state: Values) -> dict[str, Any]:
        self.harness.now.load(state)
        return {"state": spelt(self.harness.now.machine_state), "values": state.attributes}

    def edge_data(self, action: Firing, fired: tuple[Part, ...]) -> dict[str, Any] | None:
        arguments = self.harness.calls[action.call].arguments
        return {"trigger": action.trigger, "arguments": arguments} if action.is_step else None
