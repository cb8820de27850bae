"""Any machine, with its data or without, as a review shows it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

from graphviz import Digraph

from ..checker.checking import Check
from ..checker.machine import trace
from ..checker.machine.outline import Configuration, Outline, TransitionRow
from ..checker.machine.stub_machine import StubState
from ..checker.machine.subject import MachineSubject
from ..checker.model import Subject as Checked
from ..checker.search import Graph
from .cases import BrokenProperty
from .diagrams import outline as diagram
from .diagrams.style import token
from .diff.edits import Edit
from .diff.machines import MachineEdits
from .export import graph as exports
from .page.content import (
    Content,
    Divergence,
    Facts,
    Figure,
    Machine,
    PageStep,
    PageSubject,
    Position,
    TableLine,
    Walkthrough,
)
from .page.packing import PackedMove
from .variant import distinct_name
from .view import View

MOST_STEPS = 2_000  # of all the runs that can be stepped through, so that the page stays small


class MachineView(View):
    noun = "machine"

    def __init__(self, subject: Checked) -> None:
        assert isinstance(subject, MachineSubject)
        self.subject = self.machine = subject
        self.outline, self.model = subject.outline, subject.models[0]
        self.lines = {
            row: _line(self.outline, row, str(n)) for n, row in enumerate(self.outline.rows)
        }

    def edits(self, old: Any) -> dict[str, list[Edit]]:
        return MachineEdits(old.machine, self.machine).by_heading

    def changes(self, old: Any, heading: Sequence[str]) -> Digraph:
        return diagram.changes(MachineEdits(old.machine, self.machine), heading)

    def content(self, check: Check, base: Any, is_diff: bool) -> Content:
        result, edits = check.result, base and MachineEdits(base.machine, self.machine)
        gone = []
        for row, edit in edits.of_rows.items() if base and edits else ():
            if row in self.lines:
                self.lines[row] = self.lines[row]._replace(edit=edit)
            elif base:
                gone.append(base.lines[row]._replace(key="", edit=edit))
        subject = PageSubject(
            result.design,
            [Machine("machine", "", "machine", [*self.lines.values(), *gone])],
            distinct_name(base.subject.name, result.design) if base else "",
            edits.by_heading if edits else {},
        )
        walks, room, blamed = [], MOST_STEPS, {}
        for verdict, told in ((v, s) for v in result.verdicts for s in v.counterexamples):
            if not isinstance(told, trace.MachineTrace):
                continue
            blamed = dict.fromkeys(told.about, verdict.name) | blamed
            if told.start is not None and (room := room - len(told.moves)) >= 0:
                claim = BrokenProperty(verdict.name, verdict.subject.statement, told.breaks)
                walks.append(self._walk(len(walks) + 1, claim, told, subject, base))
        picture = diagram.machine(self.outline, blamed, check.graphs[0].reached(), edits)
        figures = [Figure("The machine", "machine")]
        graph, diagrams = check.graphs[0], {"machine": picture.source}
        fields = "The model's data." if graph.states and self.facts(graph, 0).record else ""
        return Content(
            result, [subject], walks, diagrams, figures, result.assumptions, fields=fields
        )

    def _walk(
        self,
        number: int,
        claim: BrokenProperty,
        told: trace.MachineTrace,
        subject: PageSubject,
        base: Self | None,
    ) -> Walkthrough:
        steps = list(map(self._step, told.moves))
        positions = [Position(self._facts(told.start_at))]
        for since, (move, step) in enumerate(zip(told.moves, steps, strict=True)):
            keys = [line.key for line in step.fired]
            positions.append(Position(self._facts(move.firing.after), keys, since))
        return Walkthrough(
            name=f"counterexample-{number}",
            title=told.title,
            subject=subject,
            claims=[claim],
            steps=steps,
            positions=positions,
            repeats=told.repeats,
            sequel=told.sequel,
            parting=base._divergence(told, steps) if base else None,
            start=f"It starts in {told.start}.",
        )

    def _step(self, move: trace.TraceStep) -> PageStep:
        rows = dict.fromkeys(row for each in (*move.ahead, move) for row in each.firing.taken)
        sentence = f"`{move.call}` {move.note}".strip()
        return PageStep(
            sentence, move.state, [self.lines[row] for row in rows], bool(move.firing.fault)
        )

    def _divergence(self, told: trace.MachineTrace, steps: Sequence[PageStep]) -> Divergence | None:
        """Finds where this older machine cannot follow a run, or takes a row that has been edited.

        Its callbacks are not run, so to find none is not to know that it does the same.
        """
        here, spell = told.start_at, self.outline.spell_all
        for at, move in enumerate(told.moves):
            is_plain = move.firing.discharges == move.trigger and not move.ahead
            if not is_plain or not self.outline.states.keys() >= set(here):
                break
            firings = (firing for firing, _ in self.model.standin.firings(StubState(here)))
            ways = [each for each in firings if each.trigger == move.trigger]
            same = [each for each in ways if each.after == move.firing.after]
            if not same or any(line.edit for line in steps[at].fired):
                taken = [each for each in same or ways if each.taken]
                state = " or ".join(dict.fromkeys(spell(each.after) for each in taken))
                rows = dict.fromkeys(row for each in taken for row in each.taken)
                refusal = f"refused, as no transition takes {move.trigger} in {spell(here)}"
                step = PageStep(
                    steps[at].sentence, state or refusal, [self.lines[row] for row in rows]
                )
                return Divergence(at, [step])
            here = move.firing.after
        return None

    def games(self, check: Check) -> Mapping[str, tuple[str, Graph[Any, Any]]]:
        return {"play": (self.model.title, check.graphs[0])}

    def start(self, graph: Graph[Any, Any], node: int) -> tuple[str, str]:
        return str(node + 1), f"from {self.model.node_data(graph.states[node])['state']}"

    def facts(self, graph: Graph[Any, Any], node: int) -> Facts:
        facts = self._facts(self.model.configuration(state := graph.states[node]))
        return facts._replace(record=self.model.fields(state))

    def _facts(self, configuration: Configuration) -> Facts:
        names = map(self.outline.spell, configuration)
        return Facts(tuple(("machine", name, token(name)) for name in names))

    def moves(
        self, graph: Graph[Any, Any], node: int
    ) -> Iterator[tuple[Any, int, PackedMove, Facts | None]]:
        for firing, target in (step for step in graph.steps(node) if step[0].is_step):
            step = self._step(self.model.move(firing, graph.states[target]))
            keys = tuple(line.key for line in step.fired)
            yield (
                firing,
                target,
                PackedMove(firing.trigger, step.is_fault, step.sentence, keys),
                None,
            )

    def graphml_node(self, data: Mapping[str, Any]) -> dict[str, Any]:
        values = {f"model.{name}": _simple(value) for name, value in data.get("values", {}).items()}
        return {"label": data["state"], "start": data["start"], **values}

    def graphml_edge(self, data: Mapping[str, Any]) -> dict[str, Any]:
        if "arguments" in data:
            return {"label": data["trigger"], "arguments": trace.spelt_arguments(data["arguments"])}
        return {"label": data["trigger"], "transitions": "; ".join(data["transitions"])}

    def smt2(self) -> str:
        return exports.smt2(self.machine)

    def promela(self) -> str:
        return exports.promela(self.machine)


def _line(outline: Outline, row: TransitionRow, key: str) -> TableLine:
    source, does = outline.spell(row.origin), ", ".join(each.name for each in row.callbacks)
    dest = "" if row.dest is None else outline.spell(outline.target(row))
    trigger = row.trigger
    return TableLine(key, trigger, trigger, source, row.guard, dest, "", does, leaves=token(source))


def _simple(value: object) -> object:
    return value if type(value) in (int, bool) else str(value)
