"""Rewrites the prover's terms into smaller ones with the same value."""

from functools import cache

from ...checker.smt.terms import (
    CONSTANTS,
    FALSE,
    TRUE,
    Term,
    conjoin,
    disjoin,
    negate,
    substitution,
)


@cache
def shortened(condition: Term) -> Term:
    """Rewrites a condition as a decision tree, without the decisions that make no difference.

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
