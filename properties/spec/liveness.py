"""What must happen in the end.

Neither is enough alone. A skip is an ending too, so a design that drops messages passes the
first; and one that fails every turn passes everything but the second.
"""

from ...checker.rules import all_of
from ..language import State, eventually
from . import budget, spending, tools, workers


@eventually
def eventually_ends(s: State) -> bool:
    """Every turn ends, even if crashes, stalls and errors never stop."""
    return s.turn.ended


def budget_has_answered(s: State) -> bool:
    """The turn is unended, has tokens left, and no interruption of it waits for a verdict."""
    return not s.turn.ended and s.turn.incident != "detected" and not spending.is_spent(s)


@eventually(
    given=budget_has_answered, despite=("new_message", "handover", "repeated_wake", "stale_write")
)
def recovers_when_healed(s: State) -> bool:
    """Once the faults stop, a turn that still has budget is answered."""
    return s.turn.state == "completed" and s.seen.answered


# What z3's proof of any `eventually` takes for granted. A turn has only so many batches, whose
# calls each take one decision and one result. A worker that holds a batch has a call running, and a
# turn that waits has a call awaiting its decision. Only so many handovers come without a deploy.
PREMISES = all_of(
    "premises",
    "",
    workers.lease_covers_the_call,
    budget.free_restarts_are_bounded,
    tools.steps_are_bounded,
    tools.the_model_waits_for_the_batch,
    tools.settled_calls_stay,
    tools.results_are_stored,
    tools.each_change_is_shown,
    tools.approval_comes_first,
    tools.a_decision_applies_once,
    tools.calls_do_as_they_are_told,
    tools.a_worker_has_calls_to_run,
    tools.open_calls_are_kept,
).rules
