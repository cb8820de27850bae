"""Runs both engines on a design and joins what they find."""

import gc
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import networkx as nx

from ..model import Design, DesignError
from .counterexample import Counterexample, minimal
from .explorer.bounds import Bounds, searches, small_policy
from .explorer.graph import Exploration, Explorer, Limits, Progress
from .explorer.violations import unhandled, violations
from .language import Property, Rule
from .loading import load_design
from .prover.conformance import verify, verify_calls
from .prover.proofs import Prover
from .result import Result, Search, Verdict
from .spec import PROPERTIES
from .vetting import vet

MAX_STATES = 500_000
TIMEOUT_MS = 600_000


def explore(design: Design | str = "default") -> "nx.MultiDiGraph[int]":
    """Every reachable state of a two-message conversation.

    Nodes are numbers, and 0 and 1 are the start with `continue_partial` off and on. A node has
    `turns` and `continue_partial`; an edge has its `action` and the `transitions` that fired.
    """
    vet(design := load_design(design))
    explorer = Explorer(design, rules_of(design), Limits(MAX_STATES))
    run = explorer.explore(Bounds(2, small_policy(design)))
    if run.stopped_by:
        raise DesignError(f"exploring {design.name} was stopped by {run.stopped_by}")
    return run.graph


def check(
    design: Design | str = "default",
    *,
    deep: bool = False,
    max_states: int = MAX_STATES,
    timeout_ms: int = TIMEOUT_MS,
    progress: Progress = lambda _: None,
) -> Result:
    """Give each property a verdict. Past a limit, what has not been refuted is `unknown`."""
    return Check(load_design(design), deep, max_states, timeout_ms, progress).result


def assert_holds(design: Design | str = "default", *, deep: bool = False) -> None:
    """Raise `AssertionError`, with the counterexamples, unless every property holds."""
    __tracebackhide__ = True  # pytest then shows the caller and the story, not this function
    result = check(design, deep=deep)
    if result.outcome != "holds":
        raise AssertionError(f"{result.headline}\n\n{result.findings}".rstrip())


def properties_of(design: Design) -> tuple[Property, ...]:
    known = {subject.name: subject for subject in PROPERTIES}
    for own in design.properties:
        if not isinstance(own, Property):
            raise DesignError(
                f"{getattr(own, '__name__', own)} is no property:"
                " decorate it with @always, @on_each_step or @eventually"
            )
        if known.setdefault(own.name, own) is not own:
            raise DesignError(f"two properties are named {own.name!r}")
    return tuple(known.values())


def rules_of(design: Design) -> list[Rule]:
    return [rule for subject in properties_of(design) for rule in subject.rules]


@contextmanager
def collector_paused() -> Iterator[None]:
    """A search makes millions of objects and frees none, so scanning them is time lost."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Check:
    """One check, with its graphs and its relation kept for whoever draws or exports them."""

    @collector_paused()
    def __init__(
        self,
        design: Design,
        deep: bool = False,
        max_states: int = MAX_STATES,
        timeout_ms: int = TIMEOUT_MS,
        progress: Progress = lambda _: None,
    ) -> None:
        self.design = design
        vet(design)
        limits = Limits(max_states, time.monotonic() + timeout_ms / 1000, max_states // 10)
        rules = rules_of(design)
        progress("taking the relation from the machines")
        self.prover = Prover(design, rules, limits.deadline)

        explorer = Explorer(design, rules, limits, progress)
        self.runs = [explorer.explore(each) for each in searches(design, deep=deep)]
        self.one_turn, self.two_messages, self.with_tools = self.runs[:3]

        progress("holding the relation against the explored steps")
        for turns in dict.fromkeys(run.turns for run in self.runs):
            verify(self.prover.relation, turns.samples)
            verify_calls(self.prover.call_relation, turns.call_changes.values())
        verdicts = []
        for subject in properties_of(design):
            progress(f"checking {subject.name}")
            verdicts.append(self._verdict(subject))
        self.result = Result(
            design=design.name,
            states=len(self.two_messages.graph),
            edges=self.two_messages.graph.number_of_edges(),
            searches=tuple(map(_search, self.runs)),
            properties=tuple(verdicts),
            unhandled=tuple(minimal(story for run in self._telling for story in unhandled(run))),
            unreached=tuple(_unreached(design, self.runs)),
        )

    @property
    def _telling(self) -> list[Exploration]:
        """Of two equally short stories, the one that shows both messages is the better."""
        return [self.two_messages, self.one_turn, *self.runs[2:]]

    def _verdict(self, subject: Property) -> Verdict:
        stories: list[Counterexample] = []
        beyond_bounds: list[Counterexample | None] = []
        proofs = set()
        certain = not any(run.stopped_by for run in self.runs)
        for rule in subject.rules:
            found = [story for run in self._telling for story in violations(run, rule)]
            confirmed = [story for story in found if story]
            stories += confirmed
            certain = certain and found == confirmed
            if not rule.provable:
                continue
            proofs.add(proof := self.prover.prove(rule))
            if proof == "proved" and confirmed:
                raise DesignError(
                    f"z3 and Python disagree on {rule.name}. Look in it for `is`, `isinstance`,"
                    " a clock, randomness or a variable that changes."
                )
            if proof == "refuted" and not confirmed:
                beyond_bounds.append(self.prover.counterexample(rule))
        if stories:  # what z3 proved is then only a part, and must not read as the whole
            proofs.discard("proved")
        return Verdict(
            subject,
            exhaustive="violated" if stories else "holds" if certain else "unknown",
            z3=next((p for p in ("refuted", "unknown", "proved") if p in proofs), None),
            counterexamples=tuple(minimal(stories or filter(None, beyond_bounds))),
        )


def _search(run: Exploration) -> Search:
    return Search(str(run.bounds), len(run.graph), run.graph.number_of_edges(), run.stopped_by)


def _unreached(design: Design, runs: Sequence[Exploration]) -> Iterator[str]:
    if any(run.stopped_by for run in runs):
        return
    changes = [s.change for each in {run.turns for run in runs} for s in each.samples if s.change]
    turns = [turn for change in changes for turn in (change.before, change.after)]
    fired = set().union(*(run.turns.fired for run in runs))
    calls = [each.after for change in changes for each in change.call_changes]
    for table in design.tables:
        reached = {getattr(r, table.attribute) for r in (calls if table is design.call else turns)}
        yield from (f"{table.name} state {name}" for name in table.states if name not in reached)
    yield from (f"transition {row.name}" for row in design.transitions if row.name not in fired)
    reasons = {row.reason for row in design.transitions} - {r.reason for r in (*turns, *calls)}
    yield from (f"reason {reason}" for reason in sorted(reasons - {""}))
