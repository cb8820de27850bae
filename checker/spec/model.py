"""A Spec as a model: a state is the model's data, and the real machine takes its steps."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from math import inf
from typing import Any

from ...model import DesignError
from ..machine.firing import Firing
from ..machine.outline import Configuration, Path
from ..machine.reachability import MachineModel
from ..machine.shadowing import no_transition_is_shadowed
from ..machine.structure import needs_no_run
from ..machine.stub_machine import ENDLESS, MOST_REPEATS
from ..machine.subject import WithoutData
from ..machine.trace import MachineTrace, TraceStep
from ..model import Finding, ModelRun, Part, RestartSearch, Successor
from ..rules import Condition, Rule
from ..search import Graph
from ..smt.solving import OutOfTime
from ..smt.symbolic import Unfollowable
from .calls import TriggerCall
from .choices import every_way
from .deadlines import Deadlines
from .evaluation import PropertyEvaluator
from .formatting import data_in, described, shown
from .harness import Harness
from .heap import State, mask_of
from .replay import SpecReplay
from .reuse import Memo
from .steps import StepResult

Way = tuple[Firing, int, tuple[Part, ...], str]
"""A step, the bits of the state that it flips, its transitions, and `Outcome.event`."""
Ways = tuple[Sequence[Way], int]
"""Also the mask of all that they depend on."""


class WithData(MachineModel[State]):
    title = "With data"

    def __init__(self, harness: Harness) -> None:
        super().__init__(harness.outline, (call.trigger for call in harness.calls))
        self.harness, self.deadlines, self._refusal = harness, Deadlines(harness), harness.refusal
        self.judge = PropertyEvaluator(harness, self.deadlines, self._ways_from)
        self._doubt = ""
        """About the first step that could not be followed."""
        self._given_up: set[TriggerCall] = set()
        """Calls that did not end. Nothing can hold then, and each further try takes as long."""
        groups = [*harness.triggers, *([call] for call in harness.others)]
        self._groups = [] if self._refusal else [(g, Memo[Ways](harness.layout)) for g in groups]
        self._memos: dict[Hashable, Memo[Any]] = defaultdict(partial(Memo, harness.layout))
        self._waiting = cache(
            lambda call, at: Firing(call.trigger, at, call=call, owed="(time passes)")
        )
        strong = (call for call in harness.calls if call.trigger in harness.spec.strongly_fair)
        self.strongly_fair = frozenset(call.name for call in strong)

    @property
    def bounds(self) -> str:  # type: ignore[override]
        return ", ".join(["with data", *self.extent])

    @property
    def extent(self) -> list[str]:
        callers, crashes = self.harness.now.callers, self.harness.spec.crashes
        parts = [f"{callers} callers"] * (callers > 1)
        parts += [f"{crashes} crash{'es' * (crashes > 1)}"] * (crashes > 0)
        return parts + ["each side of each deadline"] * self.deadlines.matter

    def initial_states(self) -> list[State]:
        return [0]

    def successors(self, state: State) -> list[Successor[Firing, State]]:
        found: list[Any] = []
        has_step_rules = self.judge.rules["step"]
        for calls, memo in self._groups:
            ways, _ = memo.get(state) or memo.put(state, *self._ways_of_all(calls, state))
            if not has_step_rules:
                found += [(firing, state ^ flips, taken, ()) for firing, flips, taken, _ in ways]
                continue
            for firing, flips, taken, event in ways:
                is_judged = event and firing.is_step and not self.judge.gap
                judge = self.judge.broken if firing.owed else self.judge.broken_in_passing
                broken = judge("step", state ^ flips, state, event) if is_judged else ()
                found.append((firing, state ^ flips, taken, broken))
        if wait := self._wait_from(state):
            found.append((*wait, (), ()))
        return found

    def _ways_from(self, state: State) -> Iterator[tuple[Firing, State, str]]:
        for calls, memo in self._groups:
            ways, _ = memo.get(state) or memo.put(state, *self._ways_of_all(calls, state))
            yield from ((firing, state ^ flips, event) for firing, flips, _, event in ways)
        if wait := self._wait_from(state):
            yield *wait, ""

    def _wait_from(self, state: State) -> tuple[Firing, State] | None:
        may_wait = self.deadlines.matter and not self._refusal and not self.is_transient(state)
        wait = self.deadlines.wait_from(state) if may_wait else None
        return wait and (self._waiting(wait[0], self.configuration(state)), wait[1])

    def _ways_of_all(self, calls: Sequence[TriggerCall], state: State) -> tuple[int, Ways]:
        steps, refusals, mask = [], [], 0
        for call in calls:
            memo = self._memos[call]
            ways, its_mask = memo.get(state) or memo.put(state, *self._ways_of(call, state))
            mask |= its_mask
            for way in ways:
                (steps if way[0].is_step else refusals).append(way)
        # Fairness has a trigger fired, but its arguments and outside calls may refuse it.
        if self.judge.rules["eventually"] and any(firing.owed for firing, *_ in steps):
            steps += [way for way in refusals if way[0].owed][:1]
        return mask, (steps, mask)

    def _ways_of(self, call: TriggerCall, state: State) -> tuple[int, Ways]:
        ways: list[Way] = []
        used: set[Any] = set()
        if (
            self.harness.analysis.reads_the_clock
            and call.kind != "resume"
            and not self.is_transient(state)
        ):
            self.deadlines.probe(str(call), partial(self._trial, call), state)
        try:
            for outcome in () if call in self._given_up else self._outcomes(state, call, used):
                firing, after, event, doubt, is_whole = outcome
                if firing.error == ENDLESS and len(firing.choices) > MOST_REPEATS:
                    raise Unfollowable  # what is skipped may well end it
                self._note(doubt, is_whole)
                ways.append((firing, state ^ after, firing.taken, event))
                if firing.error == ENDLESS:
                    self._given_up.add(call)
                    break
        except Unfollowable:
            self._given_up.add(call)
            self._note(f"{call.trigger} has too many possible outcomes in one step", is_whole=False)
        self._note(
            self.harness.analysis.why_order_matters(self.harness.heap.unordered), is_whole=True
        )
        self._note(self.harness.stepper.doubt, is_whole=not self.harness.stepper.doubt)
        return (mask := mask_of(used)), (ways, mask)

    def _note(self, doubt: str, is_whole: bool) -> None:
        self._doubt = self._doubt or doubt
        self.judge.gap = self.judge.gap or ("" if is_whole else doubt)

    def _outcomes(
        self, state: State, call: TriggerCall, used: set[Any], alone: bool = False
    ) -> Iterable[StepResult]:
        for way in every_way():
            outcome = self.harness.fire(state, call, way, alone=alone)
            used |= self.harness.heap.used
            if outcome:
                yield outcome

    def _trial(self, call: TriggerCall, state: State) -> list[tuple[Hashable, State]]:
        used: set[Any] = set()
        try:
            outcomes = self._outcomes(state, call, used, alone=call.kind != "crash")
            return [
                (f._replace(error=f.error[:7], is_step=True), after) for f, after, *_ in outcomes
            ]
        except DesignError:
            return []
        finally:
            self.harness.heap.used = used

    def is_transient(self, state: State) -> bool:
        return self.harness.is_transient(state)

    def broken_in(self, state: State) -> tuple[Rule, ...]:
        return self.judge.broken_in(state)

    def ask(self, rule: Rule, condition: Condition, state: State, actor: int) -> bool | None:
        return self.judge.ask(rule, condition, state)

    def refine(self, restart: RestartSearch) -> None:
        """Does nothing, since whatever raised `RestartSearch` has already made the refinement."""

    def doubt(self, rule: Rule | None) -> str:
        if needs_no_run(rule):
            return ""
        own = self.judge.unjudged.get(rule, "") if rule else ""
        doubts = (
            self._doubt,
            self.deadlines.doubt or self.deadlines.missed_sleep,
            self.harness.arguments.doubt,
        )
        return self._refusal or own or next(filter(None, doubts), "")

    def inspect(self, rules: Sequence[Rule], graph: Any) -> Mapping[Rule, Sequence[Finding]]:
        """Checks the graph rules. Where data plays no part, each machine is checked on its own."""
        if self.is_one_machine:
            return super().inspect(rules, graph)
        apart = [r for r in rules if needs_no_run(r) or r.holds is no_transition_is_shadowed]
        found = dict(super().inspect([rule for rule in rules if rule not in apart], graph))
        for each in self._members_apart:
            for rule, findings in each.model.inspect(apart, each).items():
                unplaced = (
                    MachineTrace(f.breaks) if isinstance(f, MachineTrace) else f for f in findings
                )
                found[rule] = [*dict.fromkeys((*found.get(rule, ()), *unplaced))]
        return found

    @property
    def is_one_machine(self) -> bool:
        return len(self.harness.outlines) == 1

    @cached_property
    def _members_apart(self) -> list[Graph[Any, Firing]]:
        return [Graph(WithoutData(outline)).grow() for outline in self.harness.outlines]

    def alike(self, path: Path) -> Iterable[Path]:
        members = self.harness.now.members
        kind = next((type(each.model) for each in members if each.name == path[0]), None)
        twins = (each.name for each in members if type(each.model) is kind)
        return [path, *((name, *path[1:]) for name in twins)] if len(members) > 1 else [path]

    def replay(
        self, rule: Rule, run: ModelRun[State, Firing], deadline: float
    ) -> MachineTrace | None:
        with suppress(OutOfTime), SpecReplay(self.harness, self.deadlines, deadline) as replay:
            replay.play(run.stem)
            if run.loop is not None:
                entry, stem = self._simplest(replay.state), len(replay.moves)
                is_back = self._simplest(replay.play(run.loop).state) == entry
                is_stuck = self.is_transient(entry)
                if is_back and (
                    is_stuck or not self.harness.ask(rule.holds, replay.stepper.instance)
                ):
                    words = f"This never comes true: {rule.statement}"
                    return replay.story(words, len(replay.moves) - stem)
            elif self.judge.is_broken_in(rule, replay):
                return replay.story(f"This breaks: {rule.statement}")
        return None

    def _simplest(self, state: State) -> State:
        return self.deadlines.simplest(state) if self.deadlines.matter else state

    def tell(
        self, words: str, run: ModelRun[State, Firing], deadline: float = inf
    ) -> MachineTrace | None:
        with suppress(OutOfTime), SpecReplay(self.harness, self.deadlines, deadline) as replay:
            return None if replay.play(run.stem).strayed else replay.story(words)
        return None

    def configuration(self, state: State) -> Configuration:
        self.harness.heap.load(state)
        return self.harness.stepper.configuration()

    def move(self, firing: Firing, after: State) -> TraceStep:
        call = firing.call
        words = {"resume": f"caller {call.at + 1} goes on", "wait": "time passes"}.get(call.kind)
        return TraceStep(firing, self.described(after), words=words or str(call))

    def described(self, state: State) -> str:
        return described(self.harness, state, self.outline.spell_all(self.configuration(state)))

    def fields(self, state: State) -> tuple[tuple[str, str], ...]:
        fields = data_in(self.harness, state).items()
        return tuple((name, shown(self.harness, field, state)) for name, field in fields)

    def node_data(self, state: State) -> dict[str, Any]:
        harness, name = self.harness, self.outline.spell_all(self.configuration(state))
        values = {n: harness.heap.value(f, state) for n, f in data_in(harness, state).items()}
        for who, model, machine in harness.now.members:
            attribute = machine.model_attribute
            values[f"{who}.{attribute}".lstrip(".")] = getattr(model, attribute)
        return {"state": name, "values": values}

    def edge_data(self, action: Firing, fired: tuple[Part, ...]) -> dict[str, Any] | None:
        data = {"trigger": action.trigger, "arguments": action.call.arguments}
        return data if action.is_step else None
