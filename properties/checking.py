"""`check`, `explore` and `assert_holds`, for a design, any machine or a `Spec`."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import networkx as nx

from ..checker import checking
from ..checker.checking import MAX_STATES, TIMEOUT_MS, Check
from ..checker.machine.subject import MachineSubject
from ..checker.model import Subject
from ..checker.result import Result
from ..checker.search import Progress
from ..checker.spec import Spec
from ..model import Design, DesignError
from .explorer.bounds import searches
from .loading import load
from .subject import DesignSubject

if TYPE_CHECKING:
    from ..checker.spec.rehearsal import Rehearsal

Checkable = Design | Spec | str | object
"""Also a design's name, a `transitions` machine, a model with one, or a function that gives one."""


def subject_of(checkable: Checkable, *, deep: bool = False) -> Subject:
    """Wraps a design, a machine or a `Spec` for the checker. No other code asks which it is."""
    value, name, imports = load(checkable)
    if issubclass(type(value), Design):  # `isinstance` would wake a lazy proxy
        return DesignSubject(value, searches(value, deep=deep))
    if not issubclass(type(value), Spec):
        return MachineSubject(value, name, imports)
    from ..checker.spec.subject import SpecSubject  # which takes a tenth of a second to load

    return SpecSubject(value, name, imports)


def explore(design: Checkable = "default") -> "nx.MultiDiGraph[int]":
    """Returns the graph of reachable states. Nodes are numbers, and those with `start` come first.

    Of a design, it is a two-message conversation, which starts with `continue_partial` off or on.
    A node has `turns` and `continue_partial`, and an edge its `action` and the `transitions` that
    fired. Of a machine, a node has its `state` and an edge its `trigger`. Of a `Spec`, they also
    have `values` and `arguments`.
    """
    return checking.explore(subject_of(design))


def check(
    design: Checkable = "default",
    *,
    deep: bool = False,
    max_states: int = MAX_STATES,
    timeout_ms: int = TIMEOUT_MS,
    progress: Progress = lambda _: None,
    fail_fast: bool = False,
) -> Result[Any]:
    """Give each property a verdict.

    What has not been refuted is `unknown` past a limit, and with `fail_fast` after a violation.
    """
    return Check(
        subject_of(design, deep=deep),
        max_states=max_states,
        timeout_ms=timeout_ms,
        progress=progress,
        fail_fast=fail_fast,
    ).result


def rehearse(spec: Spec | str, name: str) -> "AbstractContextManager[Rehearsal]":
    """Replays steps against the property `name`, in a test from `turnproof check --write-test`."""
    from ..checker.spec.subject import SpecSubject

    if not isinstance(subject := subject_of(spec), SpecSubject):
        raise DesignError(f"{subject.name} is no Spec")
    return subject.rehearsing(name)


def assert_holds(design: Checkable = "default", *, deep: bool = False) -> None:
    """Raise `AssertionError`, with the counterexamples, unless every property holds."""
    __tracebackhide__ = True  # pytest then shows the caller and the story, not this function
    result = check(design, deep=deep)
    if result.outcome != "holds":
        doubts = (f"{v.name}: {v.summary}" for v in result.verdicts if v.outcome == "unknown")
        told = [result.headline, result.findings, "\n".join(doubts)]
        raise AssertionError("\n\n".join(filter(None, told)))
