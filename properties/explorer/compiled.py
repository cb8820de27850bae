"""The prover's relation as plain Python, which takes a step far faster than the machines do."""

from collections.abc import Callable
from functools import cache
from itertools import compress
from typing import Any

from ...checker.rules import Rule
from ...checker.smt.system import Path
from ...checker.smt.terms import function, python
from ...model import Event
from ..language import State
from ..prover.extraction import Answer, TurnExtraction
from .abstraction import Key, positions

ARGUMENTS = "turn, seen, policy, event, now_ms"  # as the relation's variables name them

Prediction = tuple[Answer | None, list[Any] | None, tuple[Rule, ...]]


class Compiled:
    def __init__(self, extraction: TurnExtraction) -> None:
        self.seeing_calls = extraction.seeing_calls
        self._extraction, self._positions = extraction, positions(extraction.design.turn_type)
        self._chooser, self._taker = cache(self._make_chooser), cache(self._make_taker)

    def predict(self, s: State, key: Key, event: Event, now_ms: int) -> Prediction:
        """Returns the path or the refusal, the new values, and the rules that the step breaks."""
        turn = s.turn
        answers, choose = self._chooser(turn.state, turn.incident, event.name)
        answer = answers[choose(turn, s.seen, s.policy, event, now_ms)]
        if type(answer) is not Path:
            return answer, None, ()
        values = list(key)
        broken = self._taker(answer)(turn, s.seen, s.policy, event, now_ms, values)
        return answer, values, tuple(compress(answer.breaks, broken)) if any(broken) else ()

    def _make_chooser(
        self, state: str, incident: str, event: str
    ) -> tuple[list[Answer | None], Callable[..., int]]:
        answers = self._extraction.answers((state, incident), event)
        tests = (f"if {python(each.condition)}: return {at}" for at, each in enumerate(answers))
        return [*answers, None], function(ARGUMENTS, (*tests, "return -1"))

    def _make_taker(self, path: Path) -> Callable[..., tuple[Any, ...]]:
        new = {"turn.state": repr(path.target[0]), "turn.incident": repr(path.target[1])}
        new |= {var[1]: python(value) for var, value in path.updates.items()}
        writes = (f"values[{self._positions[name]}] = {value}" for name, value in new.items())
        verdicts = "".join(f"{python(term)}, " for term in path.breaks.values())
        return function(f"{ARGUMENTS}, values", (*writes, f"return ({verdicts})"))
