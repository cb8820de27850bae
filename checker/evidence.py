"""What the search and z3 have found, and the verdicts that it allows."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from .counterexample import Counterexample, minimal
from .model import PROVED, UNCONFIRMED, UNFINISHED, Finding, Inconclusive, Part, Proof, Subject
from .result import SearchSummary, Verdict
from .rules import Property, Rule


class SearchFindings(NamedTuple):
    """What one search found."""

    search: SearchSummary
    findings: Mapping[Rule, list[Finding]]
    reached: set[Part]


class Evidence:
    def __init__(self, subject: Subject[Any]) -> None:
        self._subject = subject
        self.rules = [rule for each in subject.properties for rule in each.rules]
        self.searched: dict[int, SearchFindings] = {}
        """By the model's place in the subject."""
        self.proofs: Mapping[Rule, Proof] = {}
        self.reaches: dict[Part, bool | None] = {}
        """For each part that no search has reached: whether some run does, if that is known."""

    @property
    def searches(self) -> tuple[SearchSummary, ...]:
        return tuple(self.searched[at].search for at in sorted(self.searched))

    @property
    def stopped_by(self) -> str:
        return next(filter(None, (search.stopped_by for search in self.searches)), "")

    def findings(self, rule: Rule) -> Iterator[Finding]:
        return (each for at in sorted(self.searched) for each in self.searched[at].findings[rule])

    def stories(self, rule: Rule) -> list[Counterexample]:
        return [each for each in self.findings(rule) if isinstance(each, Counterexample)]

    @property
    def has_failed(self) -> bool:
        return any(map(self.stories, self.rules)) or any(p.story for p in self.proofs.values())

    def is_open(self, rule: Rule) -> bool:
        """Returns whether a longer search could still change the rule's verdict."""
        is_decided = rule in self.proofs and self.proofs[rule].status != "unknown"
        is_settled = bool(self.stories(rule)) or (is_decided and self._subject.is_exact)
        models = self._subject.models
        is_refused = any(model.doubt(rule) and not model.doubt(None) for model in models)
        return not (is_settled or is_refused) and UNFINISHED in self.findings(rule)

    def listed(self, is_reached: bool | None) -> tuple[str, ...]:
        parts = self._subject.parts.items()
        return tuple(name for part, name in parts if self.reaches.get(part, True) is is_reached)

    def verdict(self, subject: Property) -> Verdict[Any]:
        rules = subject.rules
        proofs = [self.proofs[rule] for rule in rules if rule in self.proofs]
        if stories := [story for rule in rules for story in self.stories(rule)]:
            # What z3 proved is then only a part, and must not read as the whole.
            z3 = "refuted" if any(proof.status == "refuted" for proof in proofs) else None
            told = stories if rules[0].kind == "graph" else minimal(stories)
            return Verdict(subject, "violated", z3, (*told,))
        if any(self.reaches.get(rule) is False for rule in rules):
            idle = Counterexample(
                "Its `given` is true in no reachable state, so it promises nothing."
            )
            return Verdict(subject, "violated", None, (idle,))
        z3_says = next((proof.why for proof in proofs if proof.why), "")
        statuses = {proof.status for proof in proofs}
        doubt = next(filter(None, map(self._doubt, rules)), "")
        if self._subject.is_exact and not doubt:
            statuses.discard("unknown")  # a longer search has settled what z3 left open
        states = self.searches[self._subject.main].states
        basis, reach = self._subject.extent(subject, "proved" in statuses, states)
        return Verdict(
            subject,
            exhaustive="unknown" if doubt else "holds",
            z3=next((s for s in ("refuted", "unknown", "proved") if s in statuses), None),
            counterexamples=tuple(minimal(proof.story for proof in proofs if proof.story)),
            why_open=(doubt != UNCONFIRMED.why and doubt) or z3_says or doubt,
            reach=reach,
            basis=basis,
        )

    def _doubt(self, rule: Rule) -> str:
        """Returns why a search that found no violation still does not show that the rule holds."""
        doubts = [each for each in self.findings(rule) if isinstance(each, Inconclusive)]
        firm = [model.doubt(rule) for model in self._subject.models]
        firm += (doubt.why for doubt in doubts if doubt not in (UNFINISHED, UNCONFIRMED))
        if why := next(filter(None, firm), ""):
            return why
        proof = self.proofs.get(rule)
        if UNFINISHED in doubts and not (proof == PROVED and self._subject.is_exact):
            also = f", and {proof.why}" if proof and proof.why else ""
            return f"{UNFINISHED.why} by {self.stopped_by}{also}"
        # What a proof rules out came of the model's coarse values.
        if UNCONFIRMED in doubts and not (proof == PROVED and not self._subject.is_exact):
            return UNCONFIRMED.why
        if proof and proof.is_partial and (beyond := self.listed(None)):
            return f"only the search can check it, and it does not reach {beyond[0]}"
        if self.reaches.get(rule, True) is None:
            return "no run was found on which its `given` is true"
        return ""
