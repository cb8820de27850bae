"""Gives each property of a subject its verdict, by the cheapest means that settle it."""

import gc
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import networkx as nx

from ..model import DesignError
from .counterexample import Counterexample
from .evidence import Evidence, SearchFindings
from .model import UNCONFIRMED, Model, Subject
from .parallel import ForkPool
from .result import Result, SearchSummary
from .search import Graph, Progress
from .violations import findings, is_ever_promised

MAX_STATES = 500_000
TIMEOUT_MS = 600_000
SHORT_SEARCH = 2_000  # states, which settles most machines before z3 would have started
AT_ONCE = 64  # states


@contextmanager
def collector_paused() -> Iterator[None]:
    """Turns garbage collection off.

    A search makes millions of objects and frees none, so scanning them is time lost.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@collector_paused()
def whole_graph(subject: Subject[Any], model: Model[Any, Any], max_states: int) -> Graph[Any, Any]:
    """Searches a model completely, and raises if a limit stops the search first."""
    with subject.checking():
        graph = Graph(model).grow(max_states)
    if why := model.doubt(None) or graph.stopped_by:
        raise DesignError(f"exploring {subject.name} was stopped: {why}")
    return graph


def explore(subject: Subject[Any], max_states: int = MAX_STATES) -> "nx.MultiDiGraph[int]":
    graph = whole_graph(subject, subject.models[subject.main], max_states)
    with subject.checking():
        return graph.to_networkx(name=subject.name)


class Check:
    """Runs one check. Searches may run in forked processes, unless `keep_graphs` is set."""

    @collector_paused()
    def __init__(
        self,
        subject: Subject[Any],
        *,
        max_states: int = MAX_STATES,
        timeout_ms: int = TIMEOUT_MS,
        progress: Progress = lambda _: None,
        fail_fast: bool = False,
        keep_graphs: bool = False,
    ) -> None:
        self.subject, self.graphs = subject, [Graph(model) for model in subject.models]
        self._max_states, self._progress, self._fail_fast = max_states, progress, fail_fast
        self._deadline = time.monotonic() + timeout_ms / 1000
        self._evidence, self._is_endless = Evidence(subject), False
        with subject.checking():
            self._prover = subject.prover(self.graphs, self._deadline, fail_fast)
            if self._prover and not (keep_graphs or fail_fast):
                self._prover.work_ahead()
            is_short = subject.is_exact and self._prover
            with self._proving_in_fork(not (keep_graphs or subject.is_exact)):
                self._search(0, min(SHORT_SEARCH, max_states) if is_short else max_states)
                self._search_the_others(in_parallel=not (keep_graphs or self._evidence.has_failed))
            self._prove()
            if is_short and not self.graphs[0].is_complete:
                self._search(0, max_states)
            self._account_for_parts()
            self.result: Result[Any] = subject.annotate(self._result(), self.graphs)

    @contextmanager
    def _proving_in_fork(self, is_wanted: bool) -> Iterator[None]:
        """Meanwhile, has a forked process make the proofs that need nothing from a search."""
        prover, rules = self._prover, self._evidence.rules

        def prove(_: int) -> list[int]:
            return [*map(rules.index, prover.easy_proofs(rules))] if prover else []

        with ForkPool(prove, [0] * bool(is_wanted and prover)) as helper:
            yield
            if prover and helper.count and not (self._fail_fast and self._evidence.has_failed):
                self._progress("checking with z3")
                prover.accept([rules[at] for at in helper.results().get(0, ())])

    def _search(self, at: int, most: int) -> None:
        """Searches one model in growing stages, so that a violation is reported early."""
        graph, evidence = self.graphs[at], self._evidence
        share = 50 if self.subject.is_exact and evidence.has_failed else 10
        stretch = AT_ONCE if self._fail_fast else max(self._max_states // share, SHORT_SEARCH)
        size = 0 if graph.states or (self._fail_fast and evidence.has_failed) else stretch
        while True:
            graph.grow(min(size, most), self._deadline, self._progress)
            is_last = graph.is_complete or size >= most or time.monotonic() > self._deadline
            if is_last or graph.broken or self.subject.is_exact or evidence.has_failed:
                self._note(at)
                if is_last or not any(map(evidence.is_open, evidence.rules)):
                    return
                if evidence.has_failed and (size or self._fail_fast):
                    noted = evidence.searched[at]
                    search = replace(noted.search, stopped_by="a violation")
                    evidence.searched[at] = noted._replace(search=search)
                    return
                if size and self._cannot_pass():
                    return
            size = max(2 * size, stretch)

    def _cannot_pass(self) -> bool:
        left = [rule for rule in self._evidence.rules if self._evidence.is_open(rule)]
        if self._is_endless and all(rule.kind == "eventually" for rule in left):
            return True
        return any(model.doubt(None) for model in self.subject.models)

    def _note(self, at: int) -> None:
        graph, rules = self.graphs[at], self._evidence.rules
        search = SearchSummary(
            str(graph.model.bounds), len(graph.states), graph.edge_count, graph.stopped_by
        )
        found = findings(graph, rules, self._deadline)
        promised = (rule for rule in rules if rule.given and is_ever_promised(graph, rule))
        self._evidence.searched[at] = SearchFindings(search, found, graph.reached().union(promised))

    def _search_the_others(self, in_parallel: bool) -> None:
        """Searches the remaining models. A forked search that finds anything is repeated here."""
        rules, searched = self._evidence.rules, self._evidence.searched

        def search_apart(at: int) -> object:
            self._progress = lambda _: None
            self._search(at, self._max_states)
            search, found, reached = searched[at]
            if search.stopped_by or any(
                isinstance(each, Counterexample) for rule in rules for each in found[rule]
            ):
                return None
            # A rule is a user's function, which no other process could unpickle.
            marks = [(bool(found[rule]), rule in reached) for rule in rules]
            return search, marks, reached.difference(rules)

        others = range(1, len(self.graphs))
        with ForkPool(search_apart, others if in_parallel else ()) as helpers:
            for at in helpers.tasks_left():
                self._search(at, self._max_states)
            for at, (search, marks, reached) in helpers.results().items():
                marked = list(zip(rules, marks, strict=True))
                found = {rule: [UNCONFIRMED] * suspected for rule, (suspected, _) in marked}
                promised = {rule for rule, (_, is_promised) in marked if is_promised}
                searched[at] = SearchFindings(search, found, reached | promised)
        for at in others:
            if at not in searched:
                self._search(at, self._max_states)

    def _prove(self) -> None:
        evidence, is_exact = self._evidence, self.subject.is_exact
        rules = [rule for rule in evidence.rules if evidence.is_open(rule) or not is_exact]
        if not self._prover or not rules or (is_exact and self._cannot_pass()):
            return
        self._progress("checking with z3")
        evidence.proofs = self._prover.decide(rules, list(filter(evidence.stories, rules)))
        if is_exact and any(map(evidence.is_open, rules)):
            self._is_endless = self._prover.exceeds(self._max_states)

    def _account_for_parts(self) -> None:
        evidence = self._evidence
        reached = set().union(*(each.reached for each in evidence.searched.values()))
        givens = [rule for rule in evidence.rules if rule.given and not evidence.stories(rule)]
        missed = [part for part in (*self.subject.parts, *givens) if part not in reached]
        if not missed or any(model.doubt(None) for model in self.subject.models):
            return
        if self.subject.is_exact and not evidence.stopped_by:
            evidence.reaches = dict.fromkeys(missed, False)
        elif self._prover and (self.subject.is_exact or not evidence.stopped_by):
            evidence.reaches = dict.fromkeys(missed) | dict(self._prover.reaches(missed))

    def _result(self) -> Result[Any]:
        evidence, searches = self._evidence, self._evidence.searches
        verdicts = tuple(map(evidence.verdict, self.subject.properties))
        if self._is_endless or not any(map(evidence.is_open, evidence.rules)):
            # No limit is to blame, so none is named that the user might raise.
            searches = tuple(
                replace(s, bounds=f"{s.bounds}, nearest the start", stopped_by="")
                if s.stopped_by
                else s
                for s in searches
            )
        main = searches[self.subject.main]
        return Result(
            self.subject.name,
            main.states,
            main.edges,
            searches,
            verdicts,
            unreached=evidence.listed(False),
            beyond_search=evidence.listed(None),
        )
