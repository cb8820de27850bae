"""Refuses a property that compares a state, a trigger or an attribute with what it can never be."""

from collections.abc import Sequence
from difflib import get_close_matches
from enum import Enum
from typing import Any

from ...model import DesignError
from ...vetting.reader import Reading
from ...vetting.typos import Comparison, comparisons_in, never
from ..machine.outline import Outline
from ..machine.reader import read
from .harness import Harness
from .heap import Field
from .reading import located
from .values import Code


def check_spelling(harness: Harness, *, has_searched: bool = False) -> None:
    """Raises for a misspelt comparison. The values of the data are known only after a search."""
    for rule in harness.spec.rules:
        for each in comparisons_in(Reading((rule.holds, rule.given))):
            known = _words(harness, each, rule.kind == "step")
            known = known or (_near_miss(harness, each) if has_searched else ())
            if known and (what := never(each, known)):
                code = each.function.__code__
                where = located(each.function.__name__, code.co_filename, code.co_firstlineno)
                raise DesignError(f"the property {where} {what}")


def _words(harness: Harness, comparison: Comparison, is_of_steps: bool) -> Sequence[Any]:
    path, machines = comparison.path[1:], harness.now.objects.machines
    if is_of_steps and path == ("event",) and not _fields(harness, "event"):
        return (*harness.outline.triggers, *["timeout"] * harness.analysis.has_timers)
    path, part = (path[:-1], path[-1]) if path[-1:] in (("name",), ("value",)) else (path, "")
    owners = [each for each in machines if path[-1:] == (each.model_attribute,)]
    is_direct = len(path) == 1 + (path[0] in ("before", "after")) if path else False
    if is_direct and len(harness.outlines) == 1:
        owners = [each for each in owners if each is harness.outline.machine]
    elif not owners or len(_fields(harness, path[-1])) > sum(len(m.models) for m in owners):
        return ()  # something that is no model has an attribute of that name too
    elif not is_direct and path[-2] not in {name.rpartition(".")[2] for name in harness.heap.names}:
        return ()
    states = [state for machine in owners for state in _states(read(machine, machine.models, ""))]
    return [getattr(each, part) for each in states if isinstance(each, Enum)] if part else states


def _states(outline: Outline) -> list[Any]:
    """Lists the values of `state`. A model is never in a state that has an initial substate."""
    nodes = [node for node in outline.states.values() if not node.initial]
    return [n.value if isinstance(n.value, Enum) else outline.spell(n.path) for n in nodes]


def _fields(harness: Harness, name: str) -> list[Field]:
    return [field for (owner, key), field in harness.layout.fields.items() if owner and key == name]


def _near_miss(harness: Harness, comparison: Comparison) -> Sequence[Any]:
    """Returns an attribute's known values if the compared one looks like a typo of one of them."""
    *owner, name = comparison.path[1:] or ("",)
    if owner not in ([], ["before"], ["after"]):
        return ()
    codes = [code for field in _fields(harness, name) for code in field.numbers]
    values = {code[3] if type(code) is tuple else code for code in codes if _is_a_word(code)}
    word = comparison.word
    if isinstance(word, Enum) or not any(isinstance(value, str) for value in values):
        is_alike = any(isinstance(value, type(word)) for value in values)
        return () if is_alike else sorted(values, key=str)
    texts = sorted(value for value in values if isinstance(value, str))
    is_written = word in harness.analysis.of_steps.texts or any(map(str.isdigit, word))
    return texts if not is_written and get_close_matches(word, texts, 1, 0.8) else ()


def _is_a_word(code: Code) -> bool:
    return type(code) in (str, int) or (
        type(code) is tuple and code[0] == "atom" and code[3] is not None
    )
