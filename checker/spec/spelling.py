"""Refuses a property that compares a state, a trigger or an attribute with what it can never be."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from enum import Enum
from typing import Any

from ...model import DesignError
from ...vetting.reader import Reading
from ...vetting.spelling import Comparison, comparisons_in, never
from .harness import Harness
from .reading import located
from .values import Values


def check_spelling(harness: Harness, seen: Iterable[Values] = ()) -> None:
    """The data's own words are known only from the states that have been `seen`."""
    for rule in harness.spec.rules:
        for each in comparisons_in(Reading((rule.holds, rule.given))):
            known = _words(harness, each, rule.kind == "step") or _near_miss(harness, each, seen)
            if known and (what := never(each, known)):
                code = each.function.__code__
                where = located(each.function.__name__, code.co_filename, code.co_firstlineno)
                raise DesignError(f"the property {where} {what}")


def _words(harness: Harness, comparison: Comparison, is_of_steps: bool) -> Sequence[Any]:
    outline, path = harness.outline, comparison.path[1:]
    if is_of_steps and path == ("event",) and "event" not in harness.start.names:
        return outline.triggers
    # A state with an initial substate is never the model's own.
    nodes = [node for node in outline.states.values() if not node.initial]
    states = [n.value if isinstance(n.value, Enum) else outline.spell(n.path) for n in nodes]
    match path[1:] if path[:1] in (("before",), ("after",)) else path:
        case [harness.now.state_attribute]:
            return states
        case [harness.now.state_attribute, "name" | "value" as part]:
            return [getattr(state, part) for state in states if isinstance(state, Enum)]
    return ()


def _near_miss(harness: Harness, comparison: Comparison, seen: Iterable[Values]) -> Sequence[Any]:
    """That an attribute never gets some value may be the very promise, but not if it is a typo."""
    *owner, name = comparison.path[1:] or ("",)
    if owner not in ([], ["before"], ["after"]) or name not in harness.start.names:
        return ()
    values, word = {state.get(name) for state in seen} - {None}, comparison.word
    if isinstance(word, Enum) or not any(isinstance(value, str) for value in values):
        is_alike = any(isinstance(value, type(word)) for value in values)
        return () if is_alike else sorted(values, key=str)
    texts = sorted(value for value in values if isinstance(value, str))
    is_written = word in harness.survey.of_steps.texts or any(map(str.isdigit, word))
    return texts if not is_written and get_close_matches(word, texts, 1, 0.8) else ()
