"""A machine's graph, as the checks of its structure read it."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any, NamedTuple

from ..model import UNCONFIRMED, Finding, Inconclusive, Model, ModelRun, S
from ..rules import Rule
from ..search import Graph
from .firing import Firing
from .outline import Configuration, Outline, Path, TransitionRow, active
from .stub_machine import StubMachine, StubState
from .trace import MachineTrace, TraceStep

MOST_PATHS = 20  # for each property. A thousand paths of a thousand steps would help nobody.


class ReachEdge(NamedTuple):
    source: int
    firing: Firing


class StructureFault(NamedTuple):
    words: str
    at: int | None = None
    """The node that shows it, if a run leads there."""
    by: Firing | None = None
    """The step from there, if that is the fault."""
    hint: Callable[[], str] = str
    """More words, which take too long to work out for each of a thousand faults."""
    about: tuple[Path | TransitionRow, ...] = ()


class MachineModel(Model[S, Firing]):
    """The base of the models for a plain machine and for a Spec."""

    title: str

    def __init__(self, outline: Outline, triggers: Iterable[str]) -> None:
        self.outline, self._triggers = outline, list(triggers)
        self.found: dict[Configuration, None] = {}
        """Where runs have been that z3 found beyond the search."""
        self.ruled_out: set[Path] = set()
        """The states that z3 shows no run to enter."""

    @cached_property
    def standin(self) -> StubMachine:
        return StubMachine(self.outline, self._triggers)

    @property
    def is_one_machine(self) -> bool:
        return True

    def alike(self, path: Path) -> Iterable[Path]:
        """Returns the same state in each model of one class.

        It is reached if any of them enters it.
        """
        return [path]

    def fields(self, state: S) -> tuple[tuple[str, str], ...]:
        """Returns the model's data as pairs of a name and a text."""
        return ()

    @abstractmethod
    def configuration(self, state: S) -> Configuration: ...

    @abstractmethod
    def move(self, firing: Firing, after: S) -> TraceStep: ...

    @abstractmethod
    def tell(self, words: str, run: ModelRun[S, Firing]) -> MachineTrace | None:
        """Replays a run as a trace, or returns None if the real code does not take it."""

    def missing_steps(self) -> str:
        """Returns why the real machine may also take steps that this model lacks, or ""."""
        return ""

    def without_data(self, reach: "Reachability") -> Iterable[tuple[int | None, Firing]]:
        """Yields every step from each visited state, letting each condition go either way."""
        for configuration, node in reach.nearest.items():
            yield from ((node, each) for each, _ in self.standin.firings(StubState(configuration)))

    def inspect(self, rules: Sequence[Rule], graph: Any) -> Mapping[Rule, Sequence[Finding]]:
        reach = Reachability(graph)
        return {rule: [*self._told(rule, reach)] for rule in rules}

    def _told(self, rule: Rule, reach: "Reachability") -> Iterator[Finding]:
        for number, found in enumerate(rule.holds(reach)):
            if isinstance(found, Inconclusive):
                yield found
                continue
            story: MachineTrace | None = MachineTrace(found.words)
            if number < MOST_PATHS:
                story = MachineTrace(words := found.words + found.hint())
                if found.at is not None:
                    story = self.tell(
                        words, reach.graph.run_to(found.at, *filter(None, [found.by]))
                    )
            yield replace(story, about=found.about) if story else UNCONFIRMED


class Reachability:
    def __init__(self, graph: Graph[Any, Firing]) -> None:
        assert isinstance(graph.model, MachineModel)
        self.graph, self.model, self.outline = graph, graph.model, graph.model.outline
        self.nodes = [self.model.configuration(graph.states[start]) for start in graph.starts]
        """The machine's configuration in each."""
        self.nodes += (firing.after for firing in graph.parent_actions())
        distinct: dict[tuple[Configuration, Firing], int] = {}
        for source, firing in graph.edges.first_of_each(self.nodes):
            distinct.setdefault((self.nodes[source], firing), source)
        self.edges = [ReachEdge(source, firing) for (_, firing), source in distinct.items()]
        """The nearest of each kind, also of a trigger that does nothing, or raises."""
        self.nearest: dict[Configuration, int | None] = {}
        for node, configuration in (*enumerate(self.nodes), *((None, c) for c in self.model.found)):
            self.nearest.setdefault(configuration, node)
        self.first_in: dict[Path, int | None] = {}
        """The nearest node in which each state is active."""
        for configuration, node in self.nearest.items():
            for path in active(configuration):
                self.first_in.setdefault(path, node)
        self.is_true = not self.model.doubt(None)
        self.is_whole = self.is_true and graph.is_complete

    @cached_property
    def entered(self) -> set[Path]:
        """Returns the states that are entered, even those that a step only passes through."""
        passed = (path for _, firing in self.edges for path in (*firing.entered, *firing.left))
        return {twin for path in {*self.first_in, *passed} for twin in self.model.alike(path)}

    @cached_property
    def possible(self) -> list[tuple[int | None, Firing]]:
        return list(self.model.without_data(self))


def did_you_mean(name: str, names: Iterable[str]) -> str:
    return "".join(f" Did you mean `{near}`?" for near in get_close_matches(name, list(names), 1))


def some(names: Iterable[str], most: int = 5) -> str:
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(f"`{name}`" for name in names[:most]) + more
