"""Proves or refutes safety rules for one turn or call, under every policy and for any run."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

import z3

from ...model import Call, Design, Event
from ...model.machines import fire_turn
from ..counterexample import Counterexample
from ..explorer.replay import Replay
from ..language import FAULTS, Rule
from . import horn
from .calls import extract_call
from .lemmas import OutOfTime, find_lemmas
from .relation import Place, Relation, extract
from .runs import shortest_run
from .terms import Term, check_by

Proof = Literal["proved", "refuted", "unknown"]

SHORT_RUN = 6  # most bugs show within this many steps, where unrolling beats the Horn solver
LONGEST_STORY = 60


class Prover:
    def __init__(self, design: Design, rules: Sequence[Rule], deadline: float) -> None:
        self.rules = [rule for rule in rules if rule.provable and rule.kind != "call"]
        self.relation = extract(design, self.rules)
        self.call_relation = extract_call(design, [rule for rule in rules if rule.kind == "call"])
        self._deadline = deadline

    def prove(self, rule: Rule) -> Proof:
        if rule.kind == "call":  # so small that the Horn solver needs no help
            return self._solve(self.call_relation, self.call_relation.violations([rule]), {})
        try:
            bad = self._not_ruled_out(rule)
        except OutOfTime:
            return "unknown"
        if not bad:
            return "proved"
        if shortest_run(self.relation, bad, SHORT_RUN, self._deadline):
            return "refuted"
        return self._solve(self.relation, bad, self._lemmas)

    def _solve(
        self, relation: Relation, bad: dict[Place, Term], lemmas: dict[Place, Term]
    ) -> Proof:
        answer = horn.solve(relation, bad, lemmas, self._deadline) if bad else z3.sat
        return "proved" if answer == z3.sat else "refuted" if answer == z3.unsat else "unknown"

    def counterexample(self, rule: Rule) -> Counterexample | None:
        """For a refuted rule: z3's shortest run, once `step` has borne it out."""
        if rule.kind == "call":
            return None
        bad = self._not_ruled_out(rule)
        run = shortest_run(self.relation, bad, LONGEST_STORY, self._deadline, plain=True)
        if run is None:
            return None
        design = self.relation.design
        policy = design.policy_type(**_section("policy", run[0]))
        replay = Replay(design, policy, now_ms=run[0]["turn.accepted_at_ms"])
        for values in run:
            replay.set_policy(values["policy.continue_partial"])
            if rule.kind == "step" or values is not run[-1]:
                asks = values["event.name"] == "call_tools"
                event = Event(**_section("event", values), calls=(Call(),) if asks else ())
                replay.send(0, event, values["now_ms"], _fault(replay, event), fire=fire_turn)
        found = replace(replay.counterexample(rule.statement), from_z3=True)
        return found if replay.breaks(rule) else None

    @cached_property
    def _lemmas(self) -> dict[Place, Term]:
        state = self.relation.relevant(self.relation.violations(self.rules).values())
        return find_lemmas(self.relation, state, self._deadline)

    def _not_ruled_out(self, rule: Rule) -> dict[Place, Term]:
        return {
            place: bad
            for place, bad in self.relation.violations([rule]).items()
            if place in self._lemmas
            and check_by(z3.SimpleSolver(), self._deadline, self._lemmas[place], bad) != z3.unsat
        }


def _section(prefix: str, values: dict[str, Any]) -> dict[str, Any]:
    names = (name.partition(".") for name in values)
    return {field: values[f"{prefix}.{field}"] for owner, _, field in names if owner == prefix}


def _fault(replay: Replay, event: Event) -> str:
    if event.name == "finish" and not replay.states[0].seen.finish_would_answer:
        return "transient_error"
    name = "permanent_error" if event.name == "reply_too_long" else event.name
    return name if name in FAULTS else ""
