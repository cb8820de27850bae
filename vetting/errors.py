"""Runs all the checks of a design's code, and words their errors."""

from collections.abc import Callable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal

from ..model import DEFAULT, Design
from .overrides import overrides
from .purity import impurities
from .reader import Reading
from .symbols import escapes
from .typos import misspellings, words_of
from .values import name_of
from .writes import any_writes, writes_to_the_given

Role = Literal["guard", "update", "property"]

ADVICE = "Use constants, `s.now_ms`, and values of the policy, the turn or the event."
IMPURE = "is impure: it {}. " + ADVICE
WRITES = "is impure: it {}."
ESCAPES = "{}, which z3 cannot follow."
BUILT_IN = {
    "guard": [guard for row in DEFAULT.transitions for guard in (*row.when, *row.unless)],
    "update": [update for row in DEFAULT.transitions for update in row.do],
}


def design_errors(design: Design) -> Iterator[str]:
    """Yields the errors of a design's `Turn`, then the first error of each guard and update.

    Those of Turnproof's own model are held to the same rules by its tests.
    """
    for what in overrides(design.turn_type, lambda hook: function_error(hook, "guard", design)):
        yield f"{design.name}: {design.turn_type.__name__} {what}, which the checker relies on."
    done: set[tuple[Role, int]] = set()
    for row, role, function in row_functions(design):
        is_known = (role, id(function)) in done or _is_built_in(function, role)
        if not is_known and (fault := function_error(function, role, design)):
            yield f"{row}: {fault}"
        done.add((role, id(function)))


def function_error(function: Callable[..., Any], role: Role, design: Design) -> str | None:
    """Returns the first reason why a verdict on this function would mean nothing, as a sentence."""
    reading = Reading(function, (design.turn_type, design.policy_type))
    if role == "update":
        writes = writes_to_the_given(reading, [field.name for field in fields(design.turn_type)])
    else:
        writes = any_writes(reading)
    checks = (
        (IMPURE, impurities(reading)),
        (WRITES, writes),
        (ESCAPES, escapes(reading)),
        ("{}", misspellings(reading, words_of(design))),
    )
    for sentence, findings in checks:
        for what, where, _ in findings:
            helper = "" if where in (None, function) else f", through {_located(where)},"
            return f"the {role} {_located(function)}{helper} {sentence.format(what)}"
    return None


def attributes_read(function: Callable[..., Any], design: Design) -> frozenset[str]:
    """Returns the attribute names and texts in a function, its helpers and their constants."""
    return frozenset(Reading(function, (design.turn_type, design.policy_type)).names)


def row_functions(design: Design) -> Iterator[tuple[str, Role, Callable[..., Any]]]:
    for row in design.transitions:
        for guard in (*row.when, *row.unless):
            yield row.name, "guard", guard
        for update in row.do:
            yield row.name, "update", update


def _is_built_in(function: Callable[..., Any], role: Role) -> bool:
    return any(function is each for each in BUILT_IN[role])


def _located(function: Any) -> str:
    code = getattr(function, "__code__", None)
    place = f" ({Path(code.co_filename).name}:{code.co_firstlineno})" if code else ""
    return name_of(function) + place
