"""The interface of what a review shows, which `design_view.py` and `machine_view.py` implement."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from graphviz import Digraph

from ..checker.checking import Check
from ..checker.model import Subject
from ..checker.search import Graph
from .diff.edits import Edit
from .page.content import Content, Facts
from .page.packing import PackedMove


class View(ABC):
    noun: str
    subject: Subject

    @abstractmethod
    def edits(self, old: Any) -> dict[str, list[Edit]]:
        """Lists the edits since `old`, under each heading."""

    @abstractmethod
    def changes(self, old: Any, heading: Sequence[str]) -> Digraph:
        """Draws both versions in one picture."""

    @abstractmethod
    def content(self, check: Check, base: Any, is_diff: bool) -> Content:
        """Returns the diagrams, tables and counterexamples, with the edits since `base` marked."""

    @abstractmethod
    def games(self, check: Check) -> Mapping[str, tuple[str, Graph[Any, Any]]]:
        """Returns the graphs that can be stepped through, with titles, by their word in the URL."""

    @abstractmethod
    def start(self, graph: Graph[Any, Any], node: int) -> tuple[str, str]:
        """Returns a start node's word for the URL, and its title."""

    @abstractmethod
    def facts(self, graph: Graph[Any, Any], node: int) -> Facts: ...

    @abstractmethod
    def moves(
        self, graph: Graph[Any, Any], node: int
    ) -> Iterator[tuple[Any, int, PackedMove, Facts | None]]:
        """Yields each move with its action, its target, and any facts that the target lacks."""

    @abstractmethod
    def graphml_node(self, data: Mapping[str, Any]) -> dict[str, Any]: ...

    @abstractmethod
    def graphml_edge(self, data: Mapping[str, Any]) -> dict[str, Any]: ...

    @abstractmethod
    def smt2(self) -> str: ...

    @abstractmethod
    def promela(self) -> str: ...
