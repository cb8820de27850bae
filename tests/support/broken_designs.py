"""For each property, a mistake that somebody could make in the default design."""

from dataclasses import dataclass

from turnproof.model import DEFAULT, Policy, Step, Transition, budget
from turnproof.model.call import idempotent, show_call
from turnproof.model.reply import has_answer
from turnproof.model.turn import END, owe_nothing


def without(name, *functions):
    """The default design with some guards or updates dropped from one row."""
    row = DEFAULT.transition(name)
    assert {*functions} <= {*row.when, *row.do}
    return DEFAULT.replace(
        name,
        when=[guard for guard in row.when if guard not in functions],
        do=[update for update in row.do if update not in functions],
    )


def also(name, update):
    """The default design with one more update in one row."""
    return DEFAULT.replace(name, do=(*DEFAULT.transition(name).do, update))


def forget_recoveries(s: Step) -> None:
    s.turn.recoveries = 0


def spend_an_attempt(s: Step) -> None:
    s.turn.attempt += 1


# A property, and a design that breaks it.
BROKEN = {
    "no_skip_while_unanswered": DEFAULT.replace("schedule", dest="skipped").replace(
        "back_off", when=()
    ),
    "budget_monotone": also("schedule", forget_recoveries),
    "budget_bounds_calls": DEFAULT.remove("exhaust_recoveries").remove("exhaust_attempts"),
    "budget_not_wasted": also("hand_over", spend_an_attempt),
    "ending_has_reason": DEFAULT.replace("fail", reason=""),
    "ending_is_announced": also("fail", owe_nothing),
    "ending_is_final": DEFAULT.add(
        Transition("late_cancel", on="cancel", source="failed", dest="cancelled"), before="cancel"
    ),
    "plan_fits_content": DEFAULT.replace("resume_continue", when=()),
    "completed_means_stored": without("complete", has_answer),
    "single_writer": DEFAULT.remove("refuse_stale_write"),
    "always_driven": also("hand_over", owe_nothing),
    "eventually_ends": without("plan_retry", budget.charge).remove("plan_continue"),
    "recovers_when_healed": DEFAULT.replace(
        "resume_retry", dest="failed", reason="no_retries", do=END
    ),
}

# The same for the properties of tools.
BROKEN_TOOLS = {
    "settled_call_is_final": DEFAULT.add(
        Transition("run_all_again", on="interrupt", source="ok", dest="requested", do=show_call)
    ),
    "effects_are_not_repeated": without("run_again", idempotent),
    "asking_again_repeats_nothing": DEFAULT.remove("decline_repeat"),
    "approval_is_respected": DEFAULT.remove("ask_approval"),
    "calls_are_paired": without("drop_question", show_call),
}

# It fails every turn at once, so that a whole check of it takes no time.
CLOSED = (
    DEFAULT.named("closed")
    .replace("start", dest="failed", reason="closed", do=END)
    .remove("resume_tools")
    .remove("resume_waiting")
)


@dataclass(frozen=True, kw_only=True)
class Small(Policy):
    """The search's limits are at most a policy's defaults, so these keep it short."""

    max_recoveries: int = 1
    max_recovery_work: int = 0
    spare_attempts: int = 3


SMALL = DEFAULT.named("small").using(policy=Small)
