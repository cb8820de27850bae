"""A team's own rule: do not recover a turn that is over an hour old.

    turnproof check examples/stale_turns.py:wrong    # drops messages
    turnproof check examples/stale_turns.py:right
    turnproof diff default examples/stale_turns.py:wrong

`Runtime(respond, design=right, policy=AgePolicy(max_age_ms=600_000))` runs what was checked.
"""

from dataclasses import dataclass

from turnproof.model import DEFAULT, Policy, Step, Turn
from turnproof.properties import Change, on_each_step


@dataclass(frozen=True, kw_only=True)
class AgePolicy(Policy):
    max_age_ms: int = 3_600_000


def too_old(s: Step[Turn, AgePolicy]) -> bool:
    return s.now_ms - s.turn.accepted_at_ms > s.policy.max_age_ms


def incident_skipped(s: Step) -> bool:
    return s.turn.incident == "skipped"


@on_each_step
def old_turns_are_not_recovered(c: Change[Turn, AgePolicy]) -> bool:
    """No recovery is scheduled for a turn that is older than `max_age_ms`."""
    scheduled = c.after.incident == "scheduled" and not c.keeps("incident")
    return not scheduled or c.now_ms - c.before.accepted_at_ms <= c.policy.max_age_ms


base = DEFAULT.using(policy=AgePolicy).require(old_turns_are_not_recovered)
limit = base.transition("exhaust_time")
give_up = base.transition("give_up")

# Skip the recovery and close the stream. The user gets neither an answer nor an error.
wrong = (
    base.named("wrong")
    .add(limit.but(name="skip_stale", when=too_old, dest="skipped", reason="too_old"))
    .add(give_up.but(name="close_stale", when=incident_skipped, dest="completed"))
)

# Treat age as one more limit of the budget, which ends in a failure that the user sees.
right = base.named("right").add(
    limit.but(name="exhaust_age", when=too_old, reason="too_old"), before="abort"
)
