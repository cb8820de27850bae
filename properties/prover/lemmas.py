"""The lemmas of a turn, or of a call."""

from collections.abc import Sequence

from ...checker.smt.lemmas import Guess, Houdini, Lemmas, guess_lemmas
from ...checker.smt.terms import Term
from .extraction import Extraction
from .guesses import TurnGuesses
from .relation import Relation


def find_lemmas(
    relation: Relation, state: Sequence[Term], deadline: float, width: int = 2
) -> Lemmas:
    return guess_lemmas(TurnGuesses(relation, state), deadline, width)


def surviving(extraction: Extraction, guesses: Guess, deadline: float) -> Lemmas:
    """This extracts no step from a place that the guesses show to be out of reach."""
    outline = extraction.outline
    return Houdini(outline, extraction.paths_from, outline.state, deadline).prune(guesses)
