"""Everything that one turn, or one call, can do, as terms.

It is wider than the explorer's world: any event may come at any time, with any lease and any
clock, and the rest of the conversation, the batch's outlook and `continue_partial` may differ at
every step.
"""

from dataclasses import dataclass, field

from ...checker.smt.system import Place, System
from ...checker.smt.terms import Term, conjoin, constant, variable
from ...model import Design
from ...model.vocabulary import ENDINGS

NOW = variable("now_ms", int)
ACCEPTED = variable("turn.accepted_at_ms", int)
EVENT = variable("event.name", str)


@dataclass(frozen=True, eq=False)
class Refusal:
    source: Place
    event: str
    condition: Term
    by: str | None  # the row that refuses, if any takes the event at all


@dataclass(kw_only=True)
class Relation(System):
    """A system over the record and the history, whose limits are the policy's values."""

    design: Design
    refusals: list[Refusal] = field(default_factory=list)

    @property
    def valid_start(self) -> Term:
        return conjoin([self.valid_limits, ("<=", constant(0), ACCEPTED)])

    def is_downstream(self, place: Place) -> bool:
        return place[0] in ENDINGS
