"""Puts the checks together, and words what they find."""

from collections.abc import Callable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal

from ..model import Design
from .overrides import overrides
from .purity import impurities
from .reader import Reading
from .spelling import misspellings
from .symbols import escapes, identity_tests
from .values import name_of
from .writes import any_writes, writes_to_the_given

Role = Literal["guard", "update", "property"]

ADVICE = "Use constants, `s.now_ms`, and values of the policy, the turn or the event."
IMPURE = "is impure: it {}. " + ADVICE
WRITES = "is impure: it {}."
IDENTITY = "{}, which z3 cannot follow. Use == instead."
ESCAPES = "{}, which z3 cannot follow."


def faults_of(design: Design) -> Iterator[str]:
    """Those of its `Turn`, then the first of each guard and update, under its first row."""
    for what in overrides(design.turn_type, lambda hook: fault_in(hook, "guard", design)):
        yield f"{design.name}: {design.turn_type.__name__} {what}, which the checker relies on."
    done: set[tuple[Role, int]] = set()
    for row, role, function in row_functions(design):
        if (role, id(function)) not in done and (fault := fault_in(function, role, design)):
            yield f"{row}: {fault}"
        done.add((role, id(function)))


def fault_in(function: Callable[..., Any], role: Role, design: Design) -> str | None:
    """The first reason why a verdict on this function would mean nothing, as a sentence."""
    reading = Reading(function, (design.turn_type, design.policy_type))
    if role == "update":
        writes = writes_to_the_given(reading, [field.name for field in fields(design.turn_type)])
    else:
        writes = any_writes(reading)
    checks = (
        (IMPURE, impurities(reading)),
        (WRITES, writes),
        (ESCAPES, escapes(reading)),
        (IDENTITY, identity_tests(reading)),
        ("{}", misspellings(reading, design)),
    )
    for sentence, findings in checks:
        for what, where in findings:
            helper = "" if where in (None, function) else f", through {_located(where)},"
            return f"the {role} {_located(function)}{helper} {sentence.format(what)}"
    return None


def attributes_read(function: Callable[..., Any], design: Design) -> frozenset[str]:
    """Every attribute's name and every text in the function, its helpers and their constants."""
    return frozenset(Reading(function, (design.turn_type, design.policy_type)).names)


def row_functions(design: Design) -> Iterator[tuple[str, Role, Callable[..., Any]]]:
    for row in design.transitions:
        for guard in (*row.when, *row.unless):
            yield row.name, "guard", guard
        for update in row.do:
            yield row.name, "update", update


def _located(function: Any) -> str:
    code = getattr(function, "__code__", None)
    place = f" ({Path(code.co_filename).name}:{code.co_firstlineno})" if code else ""
    return name_of(function) + place
