"""Proves a Spec's rules for runs of any length, or finds a run that breaks one.

The cheap means come first: lemmas, a few accelerated loops, z3's Horn solver, many such loops.
"""

import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, Literal

from ..machine.final_states import (
    FinalStates,
    a_final_state_can_be_reached,
    dead_end,
    final_states_are_never_left,
)
from ..machine.firing import Firing
from ..machine.outline import Configuration, active
from ..machine.reachability import Reachability
from ..machine.structure import every_state_is_reachable, no_trigger_crashes
from ..machine.trace import MachineTrace
from ..model import PROVED, ModelRun, Part, Proof, Prover
from ..rules import Rule
from ..search import Graph
from ..smt import horn, loop_acceleration
from ..smt.dead_ends import DeadEnds
from ..smt.equations import equations
from ..smt.guesses import Guesses
from ..smt.lemmas import Lemmas, guess_lemmas
from ..smt.loop_acceleration import LoopAccelerator, length_of
from ..smt.solving import OutOfTime, Solver
from ..smt.symbolic import Unfollowable
from ..smt.system import Path, Place, System
from ..smt.terms import TRUE, Term, conjoin, constant, disjoin, evaluator
from .extraction import SpecExtraction
from .heap import State
from .model import WithData
from .printing import symbols_as_zero

FEW_JUMPS, MANY_JUMPS = 6, 40
PATIENCE_S = 10  # for each means and rule
HUGE = 10**15
MOST_STEPS = 2_000_000  # that are replayed

Bad = Mapping[Place, Term]
Teller = Callable[[ModelRun[State, Firing], float], MachineTrace | None]

NEITHER = Proof("unknown", why="z3 found neither a proof nor a run that breaks it")


class _Guesses(Guesses):
    def __init__(self, system: System, samples: Mapping[Place, Iterable[Sequence[int]]]) -> None:
        super().__init__(system, system.state)
        self._samples = samples

    def at(self, place: Place) -> Iterable[Term]:
        return equations(self.state, self._samples.get(place, ()))


class SpecProver(Prover):
    def __init__(self, model: WithData, graph: Graph[State, Firing], deadline: float) -> None:
        self._model, self._graph, self._deadline = model, graph, deadline
        self._harness, self._endings = model.harness, FinalStates(model.outline)
        self._rules: list[Rule] = []
        self._gave_up = ""

    def decide(self, rules: Sequence[Rule], broken: Collection[Rule]) -> dict[Rule, Proof]:
        against = {rule: next(self._harness.analysis.why_unprovable(rule), "") for rule in rules}
        self._rules = [rule for rule in rules if not against[rule]]
        return {
            r: Proof("unknown", why=why) if why else self._proof(r) for r, why in against.items()
        }

    def reaches(self, parts: Collection[Part]) -> dict[Part, bool]:
        found: dict[Part, bool] = {}
        if self._rules and not self._gave_up:
            with suppress(Unfollowable, OutOfTime):
                for row in (part for part in parts if not isinstance(part, Rule)):
                    bad = self._when(lambda _, firing, row=row: row in firing.taken)
                    if (run := self._run_to(bad)) is not None and not self._doubt:
                        found[row] = run is not False
        return found

    def exceeds(self, most_states: int) -> bool:
        with suppress(Unfollowable, OutOfTime):
            with symbols_as_zero():
                system = SpecExtraction(
                    self._model, (), self._graph.states, deadline := self._soon()
                ).system
            sides = (side for var in system.state for side in (var, ("-", constant(0), var)))
            far = disjoin(("<", constant(HUGE), side) for side in sides)
            run = LoopAccelerator(system).to(dict.fromkeys(system.breaks, far), FEW_JUMPS, deadline)
            return length_of(run or []) > most_states
        return False

    def _proof(self, rule: Rule) -> Proof:
        if rule.kind == "eventually":
            return Proof("unknown", why="z3 proves no `eventually`")
        means: dict[Any, Callable[[], Proof]] = {
            every_state_is_reachable: self._reach_every_state,
            no_trigger_crashes: lambda: PROVED,  # a crash is among the doubts
            final_states_are_never_left: self._leave_no_final_state,
            a_final_state_can_be_reached: self._find_no_dead_end,
        }
        try:
            if self._gave_up or (rule.kind == "graph" and rule.holds not in means):
                return Proof("unknown", why=self._gave_up or NEITHER.why)
            proof = means.get(rule.holds, partial(self._keep_safe, rule))()
            return Proof("unknown", why=self._doubt) if proof == PROVED and self._doubt else proof
        except Unfollowable as error:
            self._gave_up = str(error)
        except OutOfTime:
            self._gave_up = "z3 ran out of time"
        return Proof("unknown", why=self._gave_up)

    def _keep_safe(self, rule: Rule) -> Proof:
        if why := self._extraction.unjudged.get(rule):
            return Proof("unknown", why=why)
        last = (lambda path: path.breaks.get(rule)) if rule.kind == "step" else None
        return self._rule_out(
            self._system.violations([rule]), partial(self._model.replay, rule), last
        )

    def _leave_no_final_state(self) -> Proof:
        def tell(run: ModelRun[State, Firing], deadline: float) -> MachineTrace | None:
            *earlier, last = run.stem
            before = earlier[-1].after if earlier else self._at[self._system.start]
            fault = self._endings.fault(self._endings.left(before, last)[0], last)
            return self._model.tell(fault.words, run, deadline)

        return self._rule_out_steps(lambda *step: bool(self._endings.left(*step)), tell)

    def _reach_every_state(self) -> Proof:
        """Asks z3 which states are reachable, and tells the model, where the rule then sees it."""
        model, left_open = self._model, []
        for state in model.outline.states.keys() - Reachability(self._graph).entered:
            if any(state in active(each) for each in model.found):
                continue
            proof = self._rule_out_steps(
                lambda _, firing, state=state: state in firing.entered, partial(model.tell, "")
            )
            if isinstance(proof.story, MachineTrace):
                firings = (m.firing for move in proof.story.moves for m in (*move.ahead, move))
                model.found |= {at: None for each in firings for at in (each.after, each.entered)}
            elif proof == PROVED and not self._doubt:
                model.ruled_out.add(state)
            else:
                left_open.append(self._doubt or proof.why)
        if left_open:
            return Proof("unknown", why=left_open[0])
        return Proof("refuted") if model.ruled_out else PROVED

    def _find_no_dead_end(self) -> Proof:
        ended = [place for place, at in self._at.items() if self._endings.has_ended(at)]
        passing = self._when(lambda _, firing: self._endings.passes_through(firing))
        ends = {**passing, **dict.fromkeys(ended, TRUE)}
        found = DeadEnds(self._system, self._lemmas, ends, self._soon()).find(self._samples)
        if not found or self._doubt:
            return NEITHER if found is None and not self._doubt else PROVED
        place, numbers = found
        tell = partial(self._model.tell, dead_end(self._model.outline, self._at[place]))
        if (node := self._samples[place].get(numbers)) is not None:
            story = tell(self._graph.run_to(node), self._deadline)
            return Proof("refuted", story) if story else NEITHER
        pins = zip(self._system.state, map(constant, numbers), strict=True)
        proof = self._rule_out({place: conjoin(("==", *pin) for pin in pins)}, tell)
        return NEITHER if proof == PROVED else proof

    @cached_property
    def _extraction(self) -> SpecExtraction:
        return SpecExtraction(self._model, self._rules, self._graph.states, self._deadline)

    @property
    def _system(self) -> System:
        return self._extraction.system

    @cached_property
    def _samples(self) -> dict[Place, dict[tuple[int, ...], int]]:
        return self._extraction.samples(self._graph.states)

    @cached_property
    def _lemmas(self) -> Lemmas:
        return guess_lemmas(_Guesses(self._system, self._samples), self._deadline)

    @cached_property
    def _accelerator(self) -> LoopAccelerator:
        return LoopAccelerator(self._system)

    @cached_property
    def _at(self) -> dict[Place, Configuration]:
        start = {self._system.start: self._model.configuration(0)}
        return start | {path.target: each.after for path, each in self._extraction.firings.items()}

    @cached_property
    def _doubt(self) -> str:
        """Returns why a step is missing from the system, if some run may take that step."""
        doubts = self._extraction.doubts
        reached = (d for d in doubts if self._run_to(self._system.violations([d])) is not False)
        return next(reached, "")

    def _when(self, is_meant: Callable[[Configuration, Firing], bool]) -> Bad:
        ways: dict[Place, list[Term]] = {}
        for path, firing in self._extraction.firings.items():
            if is_meant(self._at[path.source], firing):
                ways.setdefault(path.source, []).append(path.condition)
        return {place: disjoin(conditions) for place, conditions in ways.items()}

    def _rule_out_steps(
        self, is_bad: Callable[[Configuration, Firing], bool], tell: Teller
    ) -> Proof:
        def last(path: Path) -> Term:
            return constant(is_bad(self._at[path.source], self._extraction.firings[path]))

        return self._rule_out(self._when(is_bad), tell, last)

    def _rule_out(
        self, bad: Bad, tell: Teller, last: Callable[[Path], Term | None] | None = None
    ) -> Proof:
        """Proves `bad` unreachable, or replays a run to it.

        For a bad step, `last` identifies its path.
        """
        if (run := self._run_to(bad)) is False or run is None:
            return PROVED if run is False else NEITHER
        found = f"z3 found a run of {length_of(run) + bool(last):,} steps that breaks it"
        if length_of(run) > MOST_STEPS:
            return Proof("unknown", why=f"{found}, which is too long to replay")
        paths = [path for loop, times in run for path in loop * times]
        paths += self._last_step(paths, last) if last else []
        firings = [self._extraction.firings[path] for path in paths]
        if story := tell(ModelRun(0, firings), self._deadline):
            return Proof("refuted", story)
        return Proof("unknown", why=f"{found}, which did not reproduce on the real code")

    def _run_to(self, bad: Bad) -> loop_acceleration.Run | Literal[False] | None:
        """Returns a run to `bad`, False if there is none, or None if z3 cannot tell."""
        if not (bad := self._lemmas.leave_open(bad)):
            return False
        if (run := self._accelerated_run(bad, FEW_JUMPS)) is not None:
            return run
        if horn.reaches(self._system, bad, self._lemmas, self._soon()) is False:
            return False
        return self._accelerated_run(bad, MANY_JUMPS)

    def _accelerated_run(self, bad: Bad, most: int) -> loop_acceleration.Run | None:
        with suppress(OutOfTime):
            return self._accelerator.to(bad, most, self._soon())
        return None

    def _soon(self) -> float:
        return min(self._deadline, time.monotonic() + PATIENCE_S)

    def _last_step(self, paths: Sequence[Path], when: Callable[[Path], Term | None]) -> list[Path]:
        system = self._system
        values = {var[1]: value[1] for var, value in system.initial.items()}
        updates = {path: evaluator(*path.updates.values()) for path in set(paths)}
        for path in paths:
            values.update(zip((var[1] for var in path.updates), updates[path](values), strict=True))
        place = paths[-1].target if paths else system.start
        solver = Solver(self._deadline, *(("==", v, constant(values[v[1]])) for v in system.state))
        onward = ((path, when(path)) for path in system.paths_from(place))
        return [path for path, bad in onward if bad and solver.allows(path.condition, bad)][:1]
