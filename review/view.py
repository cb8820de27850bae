"""All that a review asks of what it shows: `design_view.py` and `machine_view.py` answer."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from graphviz import Digraph

from ..checker.checking import Check
from ..checker.model import Subject
from ..checker.search import Graph
from .diff.edits import Edit
from .page.content import Content, Facts
from .page.packing import Move


class View(ABC):
    noun: str
    subject: Subject

    @abstractmethod
    def edits(self, old: Any) -> dict[str, list[Edit]]:
        """How it differs as written, under each heading."""

    @abstractmethod
    def changes(self, old: Any, heading: Sequence[str]) -> Digraph:
        """Both in one picture."""

    @abstractmethod
    def content(self, check: Check, base: Any, is_diff: bool) -> Content:
        """Its diagrams, tables and counterexamples, with its edits since `base` marked."""

    @abstractmethod
    def games(self, check: Check) -> Mapping[str, tuple[str, Graph[Any, Any]]]:
        """The graphs that can be played, each with a title, by the word for its address."""

    @abstractmethod
    def start(self, graph: Graph[Any, Any], node: int) -> tuple[str, str]:
        """Of a game: a word for the address, and a title."""

    @abstractmethod
    def facts(self, graph: Graph[Any, Any], node: int) -> Facts: ...

    @abstractmethod
    def moves(
        self, graph: Graph[Any, Any], node: int
    ) -> Iterator[tuple[Any, int, Move, Facts | None]]:
        """Each with its action and target, and the facts afterwards if the target lacks them."""

    @abstractmethod
    def graphml_node(self, data: Mapping[str, Any]) -> dict[str, Any]: ...

    @abstractmethod
    def graphml_edge(self, data: Mapping[str, Any]) -> dict[str, Any]: ...

    @abstractmethod
    def smt2(self) -> str: ...

    @abstractmethod
    def promela(self) -> str: ...
