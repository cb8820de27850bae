"""Rewrites the prover's terms into smaller ones with the same value."""

from collections.abc import Callable, Mapping
from functools import cache

from ...properties.prover.terms import (
    CONSTANTS,
    FALSE,
    TRUE,
    Term,
    conjoin,
    constant,
    disjoin,
    evaluator,
    negate,
)


def substitution(known: Mapping[Term, Term]) -> Callable[[Term], Term]:
    """A function that puts in what is `known`, and works out whatever that settles."""

    @cache
    def substitute(term: Term) -> Term:
        if term in known or term[0] in ("var", *CONSTANTS):
            return known.get(term, term)
        return _fold((term[0], *map(substitute, term[1:])))

    return substitute


def _fold(term: Term) -> Term:
    match term:
        case ("and", *parts):
            return conjoin(parts)
        case ("or", *parts):
            return disjoin(parts)
        case ("not", part):
            return negate(part)
        case ("if", test, then, otherwise) if test[0] == "bool" or then == otherwise:
            return otherwise if test == FALSE else then
        case (_, *parts) if all(part[0] in CONSTANTS for part in parts):
            return constant(evaluator(term)({})[0])
        case ("==", part, ("bool", value)):
            return part if value else negate(part)
        case ("+" | "-", part, ("int", 0)):
            return part
        case ("==" | "<=" | "<" as comparison, one, other) if one == other:
            return constant(comparison != "<")
        case ("==", ("-", one, ("int", _)), other) if one == other:
            return FALSE  # an old lease
    return term


@cache
def shortened(condition: Term) -> Term:
    """As a tree of decisions, without those that make no difference.

    Symbolic execution lists every way through a function, and most differ only in those.
    """
    test = condition
    while test[0] in ("and", "or", "not"):
        test = test[1]
    if test == condition:
        return condition
    pinned = test[0] == "==" and test[1][0] == "var" and test[2][0] in CONSTANTS
    yes = shortened(substitution({test[1]: test[2]} if pinned else {test: TRUE})(condition))
    no = shortened(substitution({test: FALSE})(condition))
    if yes == no or (pinned and substitution({test[1]: test[2]})(no) == yes):
        return no
    if TRUE in (yes, no):
        return disjoin([test, no] if yes == TRUE else [negate(test), yes])
    return disjoin([conjoin([test, yes]), conjoin([negate(test), no])])


@cache
def largest_number(term: Term) -> int:
    if term[0] in ("var", *CONSTANTS):
        return abs(term[1]) if term[0] == "int" else 0
    return max(map(largest_number, term[1:]))
