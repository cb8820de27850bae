"""Recovery is bounded, and only faults pay for it."""

from dataclasses import replace

from ...checker.rules import all_of
from ...model import Policy, Turn
from ...model.events import RESULTS
from ..language import Change, State, always, on_each_step
from ..ledger import Ledger

COUNTERS = ("attempt", "recoveries", "oom_attempts", "progress_seen", "work_baseline")


def work(turn: Turn | Ledger) -> int:
    return turn.progress_seen - turn.work_baseline


def limits(turn: Turn | Ledger, policy: Policy) -> dict[str, tuple[int, int]]:
    """For each reason, what has been used and what is allowed. The strongest comes first."""
    return {
        "out_of_memory": (turn.oom_attempts, policy.max_oom_retries),
        "work_budget_exceeded": (work(turn), policy.max_recovery_work),
        "no_progress_timeout": (turn.idle_ms, policy.no_progress_timeout_ms),
        "max_attempts_exceeded": (turn.attempt, policy.max_attempts),
        "max_recoveries_exceeded": (turn.recoveries, policy.max_recoveries),
    }


@on_each_step
def counts_never_fall(c: Change) -> bool:
    """Recoveries, work and out-of-memory counts never fall, even when the kind changes."""
    return (
        c.after.recoveries >= c.before.recoveries
        and c.after.oom_attempts >= c.before.oom_attempts
        and work(c.after) >= work(c.before)
    )


@on_each_step
def attempt_falls_on_progress(c: Change) -> bool:
    """`attempt` falls only on new progress."""
    return c.after.attempt >= c.before.attempt or c.after.progress_seen > c.before.progress_seen


@on_each_step
def progress_is_kept_work(c: Change) -> bool:
    """Text is progress only if the next attempt will build on it."""
    if c.event.name in (*RESULTS, "tool_checkpoint"):
        return True
    return c.keeps("progress") or (c.policy.continue_partial and c.seen.text_shown)


budget_monotone = all_of(
    "budget_monotone",
    "Recoveries, work and out-of-memory counts never fall; `attempt` falls only on new progress;"
    " a change of kind resets nothing.",
    counts_never_fall,
    attempt_falls_on_progress,
    progress_is_kept_work,
)


@always
def calls_are_bounded(s: State) -> bool:
    """Interruptions cause at most `max_recoveries` model calls."""
    return s.seen.calls_after_faults <= s.policy.max_recoveries


@on_each_step
def free_restarts_are_bounded(c: Change) -> bool:
    """At most `max_free_restarts` handovers that no deploy asked for are accepted."""
    unasked = c.event.name == "handover" and c.event.unasked
    return not unasked or c.seen.free_restarts < c.policy.max_free_restarts


@on_each_step
def no_call_after_exhaustion(c: Change) -> bool:
    """No model call follows exhaustion."""
    return not c.work or c.after.incident != "exhausted"


@on_each_step
def scheduled_within_limits(c: Change) -> bool:
    """A recovery is scheduled only if the application allows it and no limit is passed.
    A first interruption answers to `max_recoveries` alone."""
    if c.after.incident != "scheduled" or c.before.incident == "scheduled":
        return True
    within = (used <= allowed for used, allowed in limits(c.before, c.policy).values())
    return c.event.name != "veto" and (c.after.recoveries == 1 or all(within))


@on_each_step
def recovered_within_limits(c: Change) -> bool:
    """By an independent count of attempts, work and idle time, no recovery passes a limit."""
    goes_on = bool(c.work) or (c.event.name == "allow" and not c.after.ended)
    if not goes_on or not (c.interrupts or c.seen.interrupted):
        return True
    spent = c.seen_after if c.interrupts else c.seen
    if spent.recoveries == 1:
        return c.policy.max_recoveries > 0
    return all(used <= allowed for used, allowed in limits(spent, c.policy).values())


@on_each_step
def backoff_is_served(c: Change) -> bool:
    """A backoff is stored as a timer and counts as idle time, and no call comes before it ends."""
    if c.event.name == "allow" and not c.after.ended:
        return (
            c.after.due_at_ms >= c.now_ms + c.event.delay_ms
            and c.after.idle_ms >= c.before.idle_ms + c.event.delay_ms
        )
    return not c.work or c.now_ms >= c.before.due_at_ms


budget_bounds_calls = all_of(
    "budget_bounds_calls",
    "No model call follows exhaustion, interruptions cause at most `max_recoveries` calls, and at"
    " most `max_free_restarts` are excused.",
    calls_are_bounded,
    free_restarts_are_bounded,
    no_call_after_exhaustion,
    scheduled_within_limits,
    recovered_within_limits,
    backoff_is_served,
)


@on_each_step
def only_interruptions_spend(c: Change) -> bool:
    """A repeated wake-up, a handover or a wait spends nothing of the recovery budget."""
    if c.interrupts:
        return True
    no_idling = c.event.name == "allow" or c.keeps("idle_ms")
    return c.keeps(*COUNTERS) and c.after.crashes <= c.before.crashes and no_idling


@on_each_step
def kept_text_renews_attempts(c: Change) -> bool:
    """An attempt that added text to build on starts `attempt` again."""
    progressed = c.interrupts and c.seen.call == "writing" and c.policy.continue_partial
    return not progressed or c.after.ended or c.after.attempt == 1


@on_each_step
def gives_up_for_cause(c: Change) -> bool:
    """A turn fails for a limit only past that limit, and as aborted only on a veto."""
    if c.before.ended or c.after.state != "failed":
        return True
    if c.after.reason == "recovery_aborted":
        return c.event.name == "veto"
    spent = limits(c.after, c.policy).items()
    return all(c.after.reason != reason or used > allowed for reason, (used, allowed) in spent)


@on_each_step
def the_limit_was_really_passed(c: Change) -> bool:
    """The limit that a turn fails for is passed by an independent count too."""
    if c.before.ended or c.after.state != "failed":
        return True
    spent = c.seen_after if c.interrupts else c.seen
    if c.after.reason == "no_progress_timeout":
        return spent.waited_ms > c.policy.no_progress_timeout_ms
    counted = limits(spent, c.policy).items()
    return all(c.after.reason != reason or used > allowed for reason, (used, allowed) in counted)


@always
def suspicion_is_earned(s: State) -> bool:
    """Only crashes in a row make a turn a suspect. Any sign that its process lived clears it."""
    return s.turn.crashes <= s.seen.crashes_in_a_row


@on_each_step
def suspects_run_apart(c: Change) -> bool:
    """A turn that crashed twice does not start beside another that must run alone."""
    starts = c.event.name == "wake" and bool(c.work)
    return not starts or c.seen.crashes_in_a_row < 2 or not c.event.crowded


@on_each_step
def last_chances_are_not_shared(c: Change) -> bool:
    """A suspect joins others only if, by an independent count, their crash would pass none of its
    limits: one within half of `no_progress_timeout_ms`, after at most a unit of progress."""
    if not (c.event.name == "wake" and c.work and c.event.grouped and c.seen.crashes_in_a_row > 1):
        return True
    crash_ms = c.now_ms + c.policy.no_progress_timeout_ms // 2
    passes_one = False
    for progress in (c.seen.progress, c.seen.progress + 1):
        spent = replace(c.seen, started_at_ms=c.now_ms, progress=progress, added_text=False)
        spent.count_interruption("crash", c.policy, crash_ms)
        for used, allowed in limits(spent, c.policy).values():
            passes_one = passes_one | (used > allowed)
    return not passes_one


budget_not_wasted = all_of(
    "budget_not_wasted",
    "A repeated wake-up, a handover or a wait spends nothing of the recovery budget.",
    only_interruptions_spend,
    kept_text_renews_attempts,
    gives_up_for_cause,
    the_limit_was_really_passed,
    suspicion_is_earned,
    suspects_run_apart,
    last_chances_are_not_shared,
)

ON_THE_LEDGER = (
    *recovered_within_limits.rules,
    *the_limit_was_really_passed.rules,
    *last_chances_are_not_shared.rules,
)
