"""Proves or refutes rules for one turn or call, under every policy and for a run of any length.

The cheap means come first, and each takes only what is still open: the stored lemmas, a short
search for a counterexample, fresh lemmas, a long search, and z3's Horn solver.
"""

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from ...checker.model import PROVED, Part, Proof, Prover
from ...checker.rules import Rule
from ...checker.smt import horn
from ...checker.smt.lemmas import Lemmas
from ...checker.smt.solving import OutOfTime
from ...checker.smt.symbolic import Unfollowable
from ..language import HANDLED, is_provable
from ..spec.liveness import PREMISES
from .coverage import not_ruled_out
from .extraction import TurnExtraction
from .guided_search import GuidedSearch
from .hints import hints, stored_places
from .lemmas import find_lemmas, surviving
from .relation import Relation
from .search_targets import SearchTarget, call_targets, liveness_target, safety_targets, thresholds
from .timers import prove_timers

SHORT_SEARCH, LONG_SEARCH = 300, 2_000  # runs
ROUND = 100  # runs, after which a search stops if the design has failed
HORN_PATIENCE_S = 30  # for each rule, and a tenth of it in a design that has already failed

Targets = dict[Rule, SearchTarget]


STOPPED = Proof("unknown", why="the check stopped at a violation")
OUT_OF_TIME = Proof("unknown", why="z3 ran out of time")


class _Failed(Exception):
    """Raised at the first violation, when only one was asked for."""


class TurnProver(Prover):
    def __init__(
        self, extraction: TurnExtraction, deadline: float, fail_fast: bool = False
    ) -> None:
        self._extraction, self._deadline, self._fail_fast = extraction, deadline, fail_fast
        self._proofs: dict[Rule, Proof] = {}

    @cached_property
    def lemmas(self) -> Lemmas:
        """Returns the stored lemmas that hold, until fresh ones are needed."""
        return surviving(self._extraction, hints(self._extraction.outline), self._deadline)

    @cached_property
    def relation(self) -> Relation:
        return self._extraction.within(self.lemmas)

    def work_ahead(self) -> None:
        self._extraction.work_ahead(stored_places())

    def easy_proofs(self, rules: Sequence[Rule]) -> Iterator[Rule]:
        """Yields the rules that the stored lemmas prove, which in most designs is all of them."""
        safety, liveness = _taken(rules)
        with suppress(OutOfTime, Unfollowable):
            targets = self._call_targets(safety) | safety_targets(
                self.relation, self.lemmas, safety
            )
            yield from (rule for rule in safety if rule not in targets)
            if not targets and prove_timers(self.relation) == PROVED:
                yield from (rule for rule in rules if rule.kind == "timer")
                yield from (
                    r for r in liveness if not liveness_target(self.relation, self.lemmas, r)
                )

    def accept(self, proved: Iterable[Rule]) -> None:
        self._proofs |= dict.fromkeys(proved, PROVED)

    def decide(self, rules: Sequence[Rule], broken: Collection[Rule] = ()) -> dict[Rule, Proof]:
        self._proofs |= {rule: Proof("refuted") for rule in broken}
        safety, liveness = _taken(rules)
        timers = [rule for rule in rules if rule.kind == "timer"]
        with suppress(OutOfTime, _Failed):
            self._stop_if_asked()
            self._decide_safety(safety)
            self._proofs |= {rule: prove_timers(self.relation) for rule in self._open(timers)}
            self._decide_liveness(liveness)
        left = STOPPED if self._fail_fast and self._has_failed else OUT_OF_TIME
        partial = self._extraction.seeing_calls
        return {
            rule: self._proofs.get(rule, left)._replace(is_partial=rule in partial)
            for rule in (*safety, *timers, *liveness)
        }

    def reaches(self, parts: Collection[Part]) -> dict[Part, bool]:
        found = {part: self._meets_given(part) for part in parts if isinstance(part, Rule)}
        if named := set(parts).difference(found):
            with suppress(OutOfTime):
                calls = self._extraction.call_relation
                possible = not_ruled_out(named, self.relation, self.lemmas, calls, self._deadline)
                found |= dict.fromkeys(named - possible, False)
        return {part: answer for part, answer in found.items() if answer is not None}

    def _meets_given(self, rule: Rule) -> bool | None:
        never = Rule("state", lambda s: not rule.is_promised_in(s))
        prover = TurnProver(TurnExtraction(self._extraction.design, [never]), self._deadline, True)
        return {"proved": False, "refuted": True}.get(prover.decide([never])[never].status)

    def _call_targets(self, rules: Sequence[Rule]) -> Targets:
        return call_targets(self._extraction.call_relation, rules, self._deadline) if rules else {}

    def _decide_safety(self, rules: Sequence[Rule]) -> None:
        of_calls = self._call_targets(self._open(rules))

        def targets_of(left: Sequence[Rule]) -> Targets:
            return of_calls | safety_targets(self.relation, self.lemmas, left)

        for rule, target in self._settle(rules, targets_of).items():
            holds = rule not in of_calls and self._horn_rules_out(target)
            self._proofs[rule] = PROVED if holds else Proof("unknown", why=target.doubt)

    def _horn_rules_out(self, target: SearchTarget) -> bool:
        patience_s = HORN_PATIENCE_S / (10 if self._has_failed else 1)
        until = min(self._deadline, time.monotonic() + patience_s)
        return horn.reaches(self.relation, target.places, self.lemmas, until) is False

    def _decide_liveness(self, rules: Sequence[Rule]) -> None:
        proved = {rule for rule, proof in self._proofs.items() if proof == PROVED}
        if missing := next((rule for rule in (*PREMISES, HANDLED) if rule not in proved), None):
            why = f"its proof rests on {missing.name}, which is not proved"
            self._proofs |= dict.fromkeys(self._open(rules), Proof("unknown", why=why))
        for rule, target in self._settle(rules, self._liveness_targets).items():
            self._proofs[rule] = Proof("unknown", why=target.doubt)

    def _liveness_targets(self, rules: Sequence[Rule]) -> Targets:
        targets = {}
        for rule in rules:
            try:
                targets[rule] = liveness_target(self.relation, self.lemmas, rule)
            except Unfollowable as error:
                self._proofs[rule] = Proof("unknown", why=str(error))
        return {rule: target for rule, target in targets.items() if target}

    def _settle(
        self, rules: Sequence[Rule], targets_of: Callable[[list[Rule]], Targets]
    ) -> Targets:
        """Return what neither lemmas nor a search have settled."""
        targets: Targets = {}
        for most_runs in (SHORT_SEARCH, LONG_SEARCH):
            if not (left := self._open(rules)):
                break
            if most_runs == LONG_SEARCH and any(rule.kind != "call" for rule in left):
                self.lemmas = self._fresh_lemmas
            targets = targets_of(left)
            self._proofs |= {rule: PROVED for rule in self._open(left) if rule not in targets}
            self._search(targets, most_runs)
            safety = {rule: target for rule, target in targets.items() if is_provable(rule)}
            self._search(safety, most_runs // 10, odd=True)
        return {rule: targets[rule] for rule in self._open(targets)}

    @cached_property
    def _fresh_lemmas(self) -> Lemmas:
        return find_lemmas(self.relation, self.relation.state, self._deadline)

    def _search(self, targets: Targets, most_runs: int, odd: bool = False) -> None:
        if not (targets := {rule: targets[rule] for rule in self._open(targets)}):
            return
        search = GuidedSearch(
            self.relation, targets, thresholds(self.relation, self.lemmas), self._deadline, odd=odd
        )
        for runs in range(0, most_runs, ROUND):
            found = search.go_on(min(runs + ROUND, most_runs), stop_at_first=self._fail_fast)
            self._proofs |= {rule: Proof("refuted", story) for rule, story in found.items()}
            self._stop_if_asked()
            if self._has_failed:  # nobody wants to wait for the design's tenth fault
                return

    def _open(self, rules: Collection[Rule]) -> list[Rule]:
        return [rule for rule in rules if rule not in self._proofs]

    @property
    def _has_failed(self) -> bool:
        return any(proof.status == "refuted" for proof in self._proofs.values())

    def _stop_if_asked(self) -> None:
        if self._fail_fast and self._has_failed:
            raise _Failed


def _taken(rules: Sequence[Rule]) -> tuple[list[Rule], list[Rule]]:
    """Splits the provable rules into safety and liveness."""
    safety = [rule for rule in rules if is_provable(rule) or rule is HANDLED]
    return safety, [rule for rule in rules if rule.kind == "eventually"]
