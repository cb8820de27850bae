"""For each property, a mistake that somebody could make in the default design."""

from dataclasses import dataclass

from turnproof.model import DEFAULT, Policy, Step, Transition, budget
from turnproof.model.call import idempotent, show_call
from turnproof.model.reply import has_answer
from turnproof.model.spending import out_of_tokens
from turnproof.model.turn import END, owe_nothing, set_timer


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


def forget_tokens(s: Step) -> None:
    s.turn.tokens = 0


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

# A rule about sub-agents, steering or spending, and a design that breaks it.
BROKEN_RULES = {
    "only_a_sub_agent_delegates": DEFAULT.replace("store_error", dest="delegated"),
    "parents_are_counted": DEFAULT.remove("open_delegation"),
    "no_answer_leaves_a_child_behind": DEFAULT.remove("refuse_orphaning"),
    "steering_is_read_first": DEFAULT.remove("make_way"),
    "steering_cuts_nothing": DEFAULT.remove("refuse_cutting_in"),
    "quiet_time_is_kept": without("wait_for_quiet", set_timer),
    "nobody_is_asked_twice": DEFAULT.remove("decline_duplicate"),
    "tokens_never_fall": also("interrupt", forget_tokens),
    "no_request_once_spent": DEFAULT.remove("refuse_spending"),
    "tokens_run_out_for_cause": without("overspend", out_of_tokens),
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
