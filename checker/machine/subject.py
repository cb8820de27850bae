"""Checks a machine's structure, with none of its callbacks or conditions run."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from inspect import isclass, isroutine
from itertools import islice
from typing import Any

from ..model import ModelRun, Part, Subject, Successor
from ..result import Basis, Result
from ..rules import Property, Rule
from .discovery import find_machine, machines_in, other_machines, stored
from .firing import Firing
from .outline import SET_STATE, Configuration, Outline
from .overrides import why_unpredictable
from .reachability import MachineModel, Reachability, some
from .reader import read
from .shadowing import warnings
from .structure import needs_no_run, structure_of
from .stub_machine import StubState
from .trace import MachineTrace, TraceStep
from .triggers import callable_triggers, hidden_triggers

Imports = Callable[[], AbstractContextManager[object]]

MOST_WAYS = 20_000  # from one state


class WithoutData(MachineModel[StubState]):
    title = "Without data"

    def __init__(self, outline: Outline) -> None:
        super().__init__(outline, callable_triggers(outline))
        self.bounds = f"without data, from {' or '.join(map(outline.spell_all, outline.starts))}"
        self._doubt = why_unpredictable(outline)

    def initial_states(self) -> Iterable[StubState]:
        return map(StubState, self.outline.starts)

    def successors(self, state: StubState) -> list[Successor[Firing, StubState]]:
        ways = list(islice(self.standin.firings(state), MOST_WAYS + len(self.outline.rows)))
        if len(ways) == MOST_WAYS + len(self.outline.rows):
            self._doubt = f"`{ways[-1][0].trigger}()` has more than {MOST_WAYS:,} possible outcomes"
        return [(firing, after, firing.taken, ()) for firing, after in ways]

    def doubt(self, rule: Rule | None) -> str:
        return "" if needs_no_run(rule) else self._doubt

    def missing_steps(self) -> str:
        moving = (c for c in self.outline.all_callbacks if SET_STATE in dict(c.calls))
        return next((f"only running `{c.name}` would tell which state it sets" for c in moving), "")

    def without_data(self, reach: Reachability) -> Iterable[tuple[int | None, Firing]]:
        return reach.edges if reach.graph.is_complete else super().without_data(reach)

    def configuration(self, state: StubState) -> Configuration:
        return state.configuration

    def move(self, firing: Firing, after: object) -> TraceStep:
        return TraceStep(firing, self.outline.spell_all(firing.after))

    def tell(self, words: str, run: ModelRun[StubState, Firing]) -> MachineTrace | None:
        start, moves = run.start.configuration, tuple(self.move(each, None) for each in run.stem)
        story = MachineTrace(
            words, start=self.outline.spell_all(start), start_at=start, moves=moves
        )
        return None if self._doubt and any(each.left for each in run.stem) else story

    def replay(
        self, rule: Rule, run: ModelRun[StubState, Firing], deadline: float
    ) -> MachineTrace | None:
        return self.tell(rule.statement, run)

    def node_data(self, state: StubState) -> dict[str, Any]:
        names = tuple(map(self.outline.spell, state.configuration))
        return {"state": " + ".join(names), "states": names}

    def edge_data(self, action: Firing, fired: tuple[Part, ...]) -> dict[str, Any] | None:
        taken = tuple(map(self.outline.describe, action.taken))
        return {"trigger": action.trigger, "transitions": taken} if action.is_step else None


class MachineSubject(Subject[MachineModel[Any]]):
    runs_callbacks = False
    assumptions: Sequence[str] = (
        "any trigger may be called at any time, and each condition may go either way",
        "a condition that is asked twice, with no callback in between, gives the same answer",
        "callbacks fire only the triggers that their code names, and raise only to `on_exception`",
    )

    def __init__(self, source: object, name: str = "", imports: Imports = nullcontext) -> None:
        """Within `imports`, modules are found as they were for the machine's file."""
        self.name, self._imports = name or name_of(source), imports
        with self.checking():
            self._set_up(source)
        self.outline = outline = self.models[0].outline
        self.parts = {
            row: f"`{outline.describe(row)}`" for row in outline.rows if not row.automatic
        }

    def _set_up(self, source: Any) -> None:
        self.models = [model := WithoutData(read(*find_machine(source, self.name), self.name))]
        can_crash = model.outline.separator or model.standin.is_lively or model.standin.has_features
        self.properties = structure_of(model.outline, can_crash=bool(can_crash))

    @property
    def settings(self) -> dict[str, str]:
        """Returns the settings that decide how much is checked."""
        return {}

    @property
    def code(self) -> list[Any]:
        """Lists the functions that run in the check."""
        return []

    @contextmanager
    def checking(self) -> Iterator[None]:
        """Silences logging, so the user's log shows no transitions that only the check made."""
        was = logging.root.manager.disable
        logging.disable(logging.CRITICAL)
        try:
            with self._imports():
                yield
        finally:
            logging.disable(was)

    def extent(self, subject: Property, is_proved: bool, states: int) -> tuple[Basis, str]:
        return "structure", "holds"

    def annotate(self, result: Result[Any], graphs: Sequence[Any]) -> Result[Any]:
        outline, stories = self.outline, (s for v in result.verdicts for s in v.counterexamples)
        blamed = {self.parts.get(part) for story in stories for part in getattr(story, "about", ())}
        is_one = self.models[0].is_one_machine
        hidden = hidden_triggers(outline) if is_one else []
        called_otherwise = (each for each in hidden if each.fires.startswith("by"))
        return replace(
            result,
            unreached=tuple(name for name in result.unreached if name not in blamed),
            assumptions=(*self.assumptions,),
            warnings=(
                *(warnings(Reachability(graphs[0])) if is_one else ()),
                *(
                    f"{h.words}. The check takes it to be fired {h.fires}."
                    for h in called_otherwise
                ),
            ),
            notes=tuple(_notes(outline, self.runs_callbacks)),
        )


def name_of(subject: object) -> str:
    if machine := machines_in(subject).get(""):
        return stored(machine, "name").removesuffix(": ") or type(subject).__name__
    named = subject if isroutine(subject) or isclass(subject) else type(subject)
    return named.__name__


def _notes(outline: Outline, runs_callbacks: bool) -> Iterator[str]:
    if outline.left_out:
        yield "The `to_<state>()` transitions that `auto_transitions` adds are left out."
    if not any(node.final for node in outline.states.values()):
        yield "No state is marked `final=True`, so the checks of final states do not apply."
    if not runs_callbacks and (others := other_machines(outline.machine, outline.models)):
        yield f"Another machine, behind {some(others)}, is not part of this check."
