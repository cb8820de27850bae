"""Plays a counterexample as a test, on code that may have been mended since."""

from collections.abc import Sequence

from ..rules import Rule
from .callers import PAUSE
from .calls import TriggerCall
from .model import WithData
from .replay import LiveModel
from .steps import DEADLOCK, StepResult

CRASHES = "no_trigger_crashes"


class Rehearsal:
    """Plays steps on a fresh model, and raises `AssertionError` after one that breaks a rule.

    Mended code may lack a step, or keep a caller waiting. That caller then comes at the end.
    """

    def __init__(
        self, model: WithData, playing: LiveModel, name: str, rules: Sequence[Rule]
    ) -> None:
        self._model, self._playing, self._name, self._rules = model, playing, name, rules
        harness = model.harness
        self._calls = {str(call): call for call in (*harness.calls, *harness.others)}
        self._waiting: list[tuple[TriggerCall, Sequence[str]]] = []
        self._judge(None)

    def call(self, call: str, *choices: str, caller: int = 0) -> None:
        """Fires a trigger. With a `caller`, it pauses as soon as another could run."""
        if not (known := self._calls.get(call)):
            raise LookupError(f"the Spec has no call {call}; it has {', '.join(self._calls)}")
        outcome = self._playing.take(known, [*choices, *[PAUSE] * bool(caller)], caller)
        if not outcome and self._playing.callers:
            self._waiting.append((known, choices))
        self._judge(outcome)

    def go_on(self, *choices: str, caller: int) -> None:
        """Resumes a paused caller, up to where it can next pause."""
        if caller in self._playing.callers:
            self._resume(self._playing.callers.index(caller), choices)

    def wait(self, *, ms: int) -> None:
        self._playing.wait(ms)
        self._judge(None)

    def finish(self) -> None:
        while callers := self._playing.callers:
            if not any(self._resume(at, ()) for at in range(len(callers))):
                raise AssertionError("the callers wait for each other for ever")
        for call, choices in self._waiting:
            self._judge(self._playing.take(call, choices))

    def _resume(self, at: int, choices: Sequence[str]) -> bool:
        self._judge(outcome := self._playing.take(self._model.harness.others[at], choices))
        return outcome is not None and outcome.firing.error != DEADLOCK

    def _judge(self, outcome: StepResult | None) -> None:
        __tracebackhide__ = True
        if outcome and outcome.firing.error and self._name == CRASHES:
            raise AssertionError(f"{outcome.firing.trigger}() {outcome.firing.error}")
        for rule in self._rules:
            if self._model.judge.is_broken_in(rule, self._playing):
                raise AssertionError(f"{self._name} is broken: {rule.statement}")
