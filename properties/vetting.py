"""Refuses a design whose code would get a verdict that means nothing."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..model import Design, DesignError
from .language import Property
from .purity import Reader
from .spelling import misspellings

ADVICE = "Use constants, `s.now_ms`, and values of the policy, the turn or the event."


def vet(design: Design) -> None:
    for owner, role, function in _functions(design):
        culprit = f"{owner}: the {role} {function.__name__}{_place(function)}"
        reader = Reader(role, (design.turn_type, design.policy_type))
        if fault := next(reader.all_faults(function), None):
            raise DesignError(f"{culprit} is impure: it {fault}. {ADVICE}")
        if reader.compares_identity:
            raise DesignError(f"{culprit} uses `is`, which z3 cannot follow. Use == instead.")
        if mistake := next(misspellings(reader.functions, design), None):
            raise DesignError(f"{culprit} {mistake}")


def _functions(design: Design) -> Iterator[tuple[str, str, Callable[..., Any]]]:
    for row in design.transitions:
        yield from ((row.name, "guard", guard) for guard in (*row.when, *row.unless))
        yield from ((row.name, "update", update) for update in row.do)
    for own in (own for own in design.properties if isinstance(own, Property)):
        for rule in own.rules:
            yield from ((design.name, "property", f) for f in (rule.holds, rule.given) if f)


def _place(function: Callable[..., Any]) -> str:
    code = getattr(function, "__code__", None)
    return f" ({Path(code.co_filename).name}:{code.co_firstlineno})" if code else ""
