"""Simple facts that hold in every reachable state, found by guessing and pruning (Houdini).

Every guess is assumed, and whichever a step can break is dropped, until those left are inductive.
So a wrong guess costs only time. They prove most rules outright, in a fraction of the time that the
Horn solver needs, and nobody has to write them.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from random import Random
from typing import Any, NamedTuple

import z3

from .guesses import Guesses
from .solving import Solver, after, apply, to_z3
from .system import Path, Place, System
from .terms import Term, conjoin, conjuncts, evaluator, negate, variables

Facts = dict[Place, list[Term]]
Guess = Callable[[Place], list[Term]]
Values = dict[str, Any]


class Lemmas(dict[Place, Term]):
    """One invariant for each place. A place that is left out cannot be reached."""

    def __init__(self, facts: Facts, fixed: Term, deadline: float) -> None:
        super().__init__((place, conjoin([fixed, *each])) for place, each in facts.items())
        self.facts = facts
        self._solver = cache(lambda place: Solver(deadline, self[place]))

    def allow(self, place: Place, *terms: Term) -> bool:
        return place in self and self._solver(place).allows(conjoin(terms))

    def leave_open(self, bad: Mapping[Place, Term]) -> dict[Place, Term]:
        return {place: term for place, term in bad.items() if self.allow(place, term)}

    def examples(self, bad: Mapping[Place, Term], each: int = 3) -> Iterator[tuple[Place, Term]]:
        """Yields, for each place, a few conjunctions that its lemma allows and `bad` holds in."""
        for place, term in bad.items():
            found: list[Term] = []
            while len(found) < each and self.allow(place, term, *map(negate, found)):
                values = self._solver(place).values(variables(term))
                found.append(conjoin(_reasons(term, values)))
            yield from ((place, example) for example in found)


def _reasons(term: Term, values: Values) -> Iterator[Term]:
    """Yields the comparisons and flags that give `term` the truth that it has with these values."""
    holds = evaluator(term)(values)[0]
    if term[0] == "not":
        yield from _reasons(term[1], values)
    elif term[0] == "if":
        yield from _reasons(term[1], values)
        yield from _reasons(term[2 if evaluator(term[1])(values)[0] else 3], values)
    elif term[0] in ("and", "or"):
        agreeing = [part for part in term[1:] if evaluator(part)(values)[0] == holds]
        for part in agreeing if (term[0] == "and") == holds else agreeing[:1]:
            yield from _reasons(part, values)
    else:
        yield term if holds else negate(term)


def guess_lemmas(guesses: Guesses, deadline: float, width: int = 2) -> Lemmas:
    """Finds lemmas of up to `width` flags each. More than two suits only a small system."""
    houdini = Houdini(guesses.system, guesses.system.paths_from, guesses.state, deadline)
    settled = houdini.prune(lambda _: guesses.single).facts

    def paired(place: Place) -> list[Term]:
        known = settled.get(place, ())
        return [*known, *guesses.at(place), *guesses.relating, *guesses.tying(known, width)]

    return houdini.prune(paired)


class Fact(NamedTuple):
    """A candidate invariant, cached in each of its forms, since converting is slow."""

    term: Term
    holds: Callable[[Values], tuple[Any, ...]]
    formula: Callable[[], z3.BoolRef]


@cache
def _fact(term: Term) -> Fact:
    return Fact(term, evaluator(term), cache(lambda: to_z3(term)))


def _all(facts: list[Fact]) -> z3.BoolRef:
    return apply("and", *[fact.formula() for fact in facts])


class Houdini:
    def __init__(
        self,
        system: System,
        paths_from: Callable[[Place], list[Path]],
        state: Sequence[Term],
        deadline: float,
    ) -> None:
        self._system, self._paths_from, self._deadline = system, cache(paths_from), deadline
        valid = system.valid_limits
        self._fixed = conjoin(part for part in conjuncts(valid) if variables(part) <= set(state))
        self._dice = Random(0)

    def prune(self, guesses: Guess) -> Lemmas:
        self._guesses, self._stale = guesses, set[Place]()
        self._facts: dict[Place, list[Fact]] = {}
        start = self._system.start
        entry = Path(start, "", self._system.valid_start, start, (), self._system.initial, {})
        self._weaken(Solver(self._deadline), [entry])
        while self._stale:
            # Upstream first saves many rounds.
            source = min(
                filter(self._stale.__contains__, self._facts), key=self._system.is_downstream
            )
            self._stale.remove(source)
            solver = Solver(self._deadline, self._fixed)
            solver.add(_all(self._facts[source]))
            exits: dict[Place, list[Path]] = defaultdict(list)
            for path in self._paths_from(source):
                exits[path.target].append(path)
            for paths in exits.values():
                self._weaken(solver, paths)
        facts = {place: [fact.term for fact in kept] for place, kept in self._facts.items()}
        return Lemmas(facts, self._fixed, self._deadline)

    def _weaken(self, solver: Solver, paths: list[Path]) -> None:
        """Drop the facts about their target that one of `paths` can break."""
        while solver.allows(_escape(paths, self._facts.get(paths[0].target))):
            values = solver.values([*self._system.state, *self._system.inputs])
            steps = [(next(p for p in paths if evaluator(p.condition)(values)[0]), values)]
            # Following z3's example onward in Python spares it most of the questions.
            for path, before in steps:
                if after := self._arrive(path, before):
                    steps += self._onward(path.target, after)

    def _arrive(self, path: Path, before: Values) -> Values | None:
        """Takes a path on concrete values, and returns the new values if they refute a fact."""
        after = before | {var[1]: evaluator(new)(before)[0] for var, new in path.updates.items()}
        known = self._facts.get(path.target)
        candidates = map(_fact, self._guesses(path.target)) if known is None else known
        kept = self._facts[path.target] = [f for f in candidates if f.holds(after)[0]]
        if known is not None and len(kept) == len(known):
            return None
        self._stale.add(path.target)
        return after

    def _onward(self, place: Place, values: Values) -> Iterator[tuple[Path, Values]]:
        """Yields the paths that can be taken, with the inputs that each plainly asks for."""
        inputs = self._system.inputs
        for path in self._paths_from(place):
            tried = values | {
                var[1]: self._dice.random() < 0.5 for var in inputs if var[2] == "bool"
            }
            for part in conjuncts(path.condition):
                if part[0] == "==" and part[1] in inputs:
                    tried[part[1][1]] = evaluator(part[2])(tried)[0]
            if evaluator(path.condition)(tried)[0]:
                yield path, tried


def _escape(paths: Iterable[Path], facts: list[Fact] | None) -> z3.BoolRef:
    """Returns the formula that one of `paths` breaks a fact or, without facts, is taken."""
    if facts is None:
        return apply("or", *(to_z3(path.condition) for path in paths))
    broken = apply("not", _all(facts))
    return apply("or", *(apply("and", to_z3(p.condition), after(broken, p.updates)) for p in paths))
