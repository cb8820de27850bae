"""The specification: what must hold of every design."""

from . import (
    answers,
    budget,
    endings,
    liveness,
    outages,
    retries,
    sub_agents,
    tools,
    watch,
    workers,
)

PROPERTIES = (
    answers.no_skip_while_unanswered,
    budget.budget_monotone,
    budget.budget_bounds_calls,
    budget.budget_not_wasted,
    endings.ending_has_reason,
    endings.ending_is_announced,
    endings.ending_is_final,
    answers.plan_fits_content,
    answers.completed_means_stored,
    workers.single_writer,
    workers.always_driven,
    tools.settled_call_is_final,
    tools.effects_are_not_repeated,
    tools.asking_again_repeats_nothing,
    tools.approval_is_respected,
    tools.calls_are_paired,
    sub_agents.parents_outlast_their_children,
    retries.retry_repeats_nothing,
    watch.waiting_is_watched,
    outages.outage_is_waited_out,
    liveness.eventually_ends,
    liveness.recovers_when_healed,
)
