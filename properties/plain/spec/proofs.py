"""Proves a Spec's safety rules for runs of any length, or finds a run that breaks one.

The cheap means come first: lemmas, a run of a few leaps, z3's Horn solver, a run of many.
"""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Literal, NamedTuple

from ...engine import horn
from ...engine.equations import equations
from ...engine.guesses import Guesses
from ...engine.leaps import Leaps, Run, length_of
from ...engine.lemmas import guess_lemmas
from ...engine.solving import OutOfTime, Solver
from ...engine.symbolic import Unfollowable
from ...engine.system import Claim, Path, Place, System
from ...engine.terms import Term, constant, disjoin, evaluator
from ...language import Rule
from ..story import Story
from .extraction import Extraction
from .printing import guessing_texts
from .replay import replay
from .rig import Rig
from .values import Values

FEW_LEAPS, MANY_LEAPS = 6, 40
PATIENCE_S = 10  # for each means and rule
HUGE = 10**15
MOST_STEPS = 2_000_000  # that are replayed


class Proof(NamedTuple):
    story: Story | None = None
    why_open: str = ""


PROVED = Proof()


def prove(
    rig: Rig, rules: Sequence[Rule], seen: Sequence[Values], deadline: float
) -> dict[Rule, Proof]:
    """The states that have been `seen` suggest lemmas."""
    proofs: dict[Rule, Proof] = {}
    for rule in rules:
        if why := next(rig.survey.against_proving(rule), ""):
            proofs[rule] = Proof(why_open=why)
    why = "z3 ran out of time"
    try:
        if followed := [rule for rule in rules if rule not in proofs]:
            proofs.update(_Prover(rig, followed, seen, deadline).proofs())
    except Unfollowable as error:
        why = str(error)
    except OutOfTime:
        pass
    return {rule: proofs.get(rule, Proof(why_open=why)) for rule in rules}


def outgrows(rig: Rig, most_states: int, deadline: float) -> bool:
    """Whether a count plainly runs on past what a search can visit. No verdict rests on this."""
    deadline = min(deadline, time.monotonic() + PATIENCE_S)
    with suppress(Unfollowable, OutOfTime):
        with guessing_texts():
            system = Extraction(rig, (), deadline).system
        sides = (side for var in system.state for side in (var, ("-", constant(0), var)))
        far = disjoin(("<", constant(HUGE), side) for side in sides)
        run = Leaps(system).to(dict.fromkeys(system.breaks, far), FEW_LEAPS, deadline)
        return length_of(run or []) > most_states
    return False


class _Guesses(Guesses):
    def __init__(self, system: System, samples: Mapping[Place, list[list[int]]]) -> None:
        super().__init__(system, system.state)
        self._samples = samples

    def at(self, place: Place) -> Iterable[Term]:
        return equations(self.state, self._samples.get(place, ()))


class _Prover:
    def __init__(
        self, rig: Rig, rules: Sequence[Rule], seen: Sequence[Values], deadline: float
    ) -> None:
        self._rig, self._rules, self._deadline = rig, rules, deadline
        self._extraction = Extraction(rig, rules, deadline)
        self._system = self._extraction.system
        self._lemmas = guess_lemmas(
            _Guesses(self._system, self._extraction.samples(seen)), deadline
        )

    def proofs(self) -> Iterator[tuple[Rule, Proof]]:
        for rule in self._rules:
            if rule in self._extraction.unjudged:
                yield rule, Proof(why_open=self._extraction.unjudged[rule])
            elif (run := self._run_to(rule)) is False:
                yield rule, Proof(why_open=self._doubt)
            elif run is None:
                yield rule, Proof(why_open="z3 found neither a proof nor a run that breaks it")
            else:
                yield rule, self._replayed(rule, run)

    @cached_property
    def _doubt(self) -> str:
        """About a step that is missing from the system, and that some run may take."""
        doubts = self._extraction.doubts
        return next((doubt for doubt in doubts if self._run_to(doubt) is not False), "")

    def _run_to(self, claim: Claim) -> Run | Literal[False] | None:
        """False if no run breaks the claim, and None if z3 cannot tell."""
        if not (bad := self._lemmas.leave_open(self._system.violations([claim]))):
            return False
        if (run := self._leap(bad, FEW_LEAPS)) is not None:
            return run
        if horn.reaches(self._system, bad, self._lemmas, self._soon()) is False:
            return False
        return self._leap(bad, MANY_LEAPS)

    def _leap(self, bad: Mapping[Place, Term], most: int) -> Run | None:
        with suppress(OutOfTime):
            return self._leaps.to(bad, most, self._soon())
        return None

    @cached_property
    def _leaps(self) -> Leaps:
        return Leaps(self._system)

    def _soon(self) -> float:
        return min(self._deadline, time.monotonic() + PATIENCE_S)

    def _replayed(self, rule: Rule, run: Run) -> Proof:
        found = f"z3 found a run of {length_of(run) + (rule.kind == 'step'):,} steps that breaks it"
        if length_of(run) > MOST_STEPS:
            return Proof(why_open=f"{found}, which is too long to replay")
        paths = [path for lap, times in run for path in lap * times]
        paths += self._last_step(rule, paths) if rule.kind == "step" else []
        actions = [self._extraction.actions[path] for path in paths]
        story = replay(self._rig, rule, actions, deadline=self._deadline)
        return Proof(story, "" if story else f"{found}, which a replay did not bear out")

    def _last_step(self, rule: Rule, paths: Sequence[Path]) -> list[Path]:
        """A run ends ahead of the step that breaks a rule about steps."""
        system = self._system
        values = {var[1]: value[1] for var, value in system.initial.items()}
        updates = {path: evaluator(*path.updates.values()) for path in set(paths)}
        for path in paths:
            values.update(zip((var[1] for var in path.updates), updates[path](values), strict=True))
        place = paths[-1].target if paths else system.start
        solver = Solver(self._deadline, *(("==", v, constant(values[v[1]])) for v in system.state))
        breaking = (path for path in system.paths_from(place) if rule in path.breaks)
        return [path for path in breaking if solver.allows(path.condition, path.breaks[rule])][:1]
