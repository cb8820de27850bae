"""The default design's lemmas, kept as first guesses for any design.

They are checked like any other guess, every time, so a stale file can make a check slow but never
wrong. To write it anew: python -m turnproof.properties.prover.hints
"""

import json
from collections.abc import Callable
from functools import cache
from math import inf
from pathlib import Path
from typing import Any

from ...checker.smt.lemmas import Facts
from ...checker.smt.solving import Solver
from ...checker.smt.system import Place
from ...checker.smt.terms import Term, conjoin, negate, variables
from ...model import DEFAULT
from ..spec import PROPERTIES
from .extraction import extract
from .guesses import TurnGuesses
from .lemmas import find_lemmas
from .relation import Relation

FILE = Path(__file__).with_name("hints.json")
VERSION = 1


def hints(relation: Relation) -> Callable[[Place], list[Term]]:
    stored = _stored()
    anywhere = list(dict.fromkeys(fact for facts in stored.values() for fact in facts))
    told = frozenset().union(*map(variables, anywhere), relation.limits)
    own = TurnGuesses(relation, [var for var in relation.state if var not in told]).single
    return lambda place: [*stored.get(place, anywhere), *own]


def stored_places() -> list[Place]:
    """Lists the places of the default design, most of which any other design has too."""
    return sorted(_stored())


@cache
def _stored() -> Facts:
    stored: Facts = {}
    for fact, places in json.loads(FILE.read_text(encoding="utf-8"))["facts"]:
        for place in places.split():
            stored.setdefault(tuple(place.split("/")), []).append(_term(fact))
    return stored


def _term(stored: Any) -> Any:
    return tuple(map(_term, stored)) if isinstance(stored, list) else stored


def _write() -> None:
    relation = extract(DEFAULT, [rule for subject in PROPERTIES for rule in subject.rules])
    places: dict[Term, list[str]] = {}
    for place, facts in find_lemmas(relation, relation.state, inf).facts.items():
        for fact in _without_repeats(facts, relation.valid_limits):
            places.setdefault(fact, []).append("/".join(place))
    lines = sorted(json.dumps([fact, " ".join(sorted(at))]) for fact, at in places.items())
    FILE.write_text(f'{{"version": {VERSION}, "facts": [\n' + ",\n".join(lines) + "\n]}\n")


def _without_repeats(facts: list[Term], fixed: Term) -> list[Term]:
    """Drops the facts that simpler ones imply, and puts the simplest first."""
    kept: list[Term] = []
    for fact in facts:
        if Solver(inf, fixed, conjoin(kept)).allows(negate(fact)):
            kept.append(fact)
    return kept


if __name__ == "__main__":
    _write()
