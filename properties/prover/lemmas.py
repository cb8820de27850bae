"""The lemmas of a turn, or of a call."""

from collections.abc import Sequence

from ...checker.smt.lemmas import Guess, Houdini, Lemmas, guess_lemmas
from ...checker.smt.terms import Term
from .extraction import TurnExtraction
from .guesses import TurnGuesses
from .relation import Relation


def find_lemmas(
    relation: Relation, state: Sequence[Term], deadline: float, width: int = 2
) -> Lemmas:
    return guess_lemmas(TurnGuesses(relation, state), deadline, width)


def surviving(extraction: TurnExtraction, guesses: Guess, deadline: float) -> Lemmas:
    """Returns the guesses that are invariants, extracting no step from a place ruled out."""
    outline = extraction.outline
    return Houdini(outline, extraction.paths_from, outline.state, deadline).prune(guesses)
