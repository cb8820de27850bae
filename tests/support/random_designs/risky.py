"""Edits that look reasonable and mostly break a promise, often only past some threshold."""

from turnproof.model import DEFAULT

from .careful import hold_recovery, wake_later
from .conditions import MINUTES, PLANS, SECONDS, call_guard, condition, guard_for

LIMITS = {
    "exhaust_attempts": ("s.turn.attempt", "s.policy.max_attempts", (1, 3, 5)),
    "exhaust_recoveries": ("s.turn.recoveries", "s.policy.max_recoveries", (3, 5, 20)),
    "exhaust_time": ("s.turn.idle_ms", "s.policy.no_progress_timeout_ms", (30_000, *MINUTES)),
}
EVERYDAY_ROWS = (
    *("schedule", "schedule", "back_off", "attempt", "resume_retry", "resume_retry", "plan_retry"),
    *("interrupt", "hand_over", "give_up", "add_text", "open_stream", "complete", "next_step"),
    *("keep_acting", "resume_tools", "requeue", "cancel", "deliver_outcome"),
)


def extra_guard(d):
    row = d.pick(*EVERYDAY_ROWS)
    d.extend(row, "unless", guard_for(d, row))


def refusal(d):
    row = d.pick("resume_retry", "back_off", "hand_over", "add_text", "act", "supersede")
    guard = guard_for(d, row)
    d.add("refuse_own", like=row, dest=None, reason='""', when=guard, do="refuse")


def weaker_fence(d):
    d.extend("refuse_stale_write", "unless", guard_for(d, "refuse_stale_write"))


def unbounded_snooze(d):
    hold_recovery(d, "put_off", condition(d, "attempt")[1], wake_later(d))


def miscounted_snooze(d):
    waits, limit = d.field("waits", 0), d.constant("max_waits", 3, 5, 10)
    test, count = d.pick(
        (f"{waits} < {limit}", f"{waits} = min({waits} + 1, {d.pick(3, 4, 8)})"),
        (f"{waits} != {limit}", f"{waits} += 2"),
        (f"{waits} < s.turn.attempt", f"{waits} = ({waits} + 1) % {d.pick(4, 6)}"),
    )
    hold_recovery(d, "wait_a_bit", test, count, wake_later(d))


def sliding_cool_down(d):
    """Each wait starts the cool-down again, and may end before it does."""
    since, span = d.field("waited_at_ms", 0), d.constant("rest_ms", *SECONDS)
    d.extend("schedule", "do", d.update("start_resting", f"{since} = s.now_ms"))
    hold_recovery(d, "rest", f"s.now_ms < {since} + {span}", f"{since} = s.now_ms", wake_later(d))


def parked_turn(d):
    hold_recovery(d, "park", condition(d, "attempt")[1], 's.turn.duty = "none"')


def skip(d):
    guard, dest = guard_for(d, "schedule"), d.pick('"completed"', '"cancelled"', '"superseded"')
    skipped = d.guard("incident_skipped", 's.turn.incident == "skipped"')
    d.add("skip_own", like="exhaust_time", dest='"skipped"', when=guard, reason='"not_worth_it"')
    d.add("close_skipped", like="give_up", dest=d.pick(dest, dest, '"failed"'), when=skipped)


def early_failure(d):
    row = d.pick("resume_retry", "hand_over", "add_text", "act", "next_step")
    on, source = DEFAULT.transition(row).on, DEFAULT.transition(row).source
    columns = {"on": repr(on), "when": guard_for(d, row), "reason": '"gave_up_early"'}
    incident = '"scheduled"' if row == "resume_retry" else '"attempting"'
    d.add("fail_incident_early", like="attempt_failed", source=incident, **columns)
    d.add("fail_early", like="fail", source=repr(source), **columns)


def early_completion(d):
    row = d.pick("act", "interrupt", "hand_over")
    guard, on = guard_for(d, row), repr(DEFAULT.transition(row).on)
    d.add("call_it_done", like="complete", on=on, when=guard)


def mislabelled_limit(d):
    reason = d.pick('""', '"max_attempts_exceeded"', '"no_progress_timeout"', '"recovery_aborted"')
    guard = guard_for(d, "schedule")
    d.add("exhaust_early", like="exhaust_time", when=guard, reason=reason, before="abort")


def moved_limit(d):
    row = d.pick(*LIMITS)
    used, allowed, sizes = LIMITS[row]
    size = d.constant("margin_ms" if used.endswith("_ms") else "margin", *sizes)
    limit = d.pick(f"{allowed} + {size}", f"min({allowed}, {size})", f"max({allowed}, {size})")
    d.replace(row, when=d.guard("past_the_limit", f"{used} > {limit}"))


def waived_limit(d):
    row = d.pick(*LIMITS, "exhaust_memory", "exhaust_work", "abort")
    d.extend(row, "unless", guard_for(d, row))


def refund(d):
    rows, change = d.pick(
        (PLANS, "s.turn.attempt = max(s.before.attempt, 1)"),
        (PLANS, "s.turn.idle_ms = 0"),
        (PLANS, "s.turn.idle_ms //= 2"),
        (PLANS, "s.turn.recoveries = max(s.before.recoveries, 1)"),
        (PLANS, "s.turn.oom_attempts = s.before.oom_attempts"),
        ("hand_over", "s.turn.attempt = min(s.turn.attempt, 1)"),
        ("open_stream", "s.turn.idle_ms = 0"),
    )
    _sometimes(d, rows, "forgive", change)


def extra_charge(d):
    rows, change = d.pick(
        (PLANS, "s.turn.attempt += 1"),
        (PLANS, "s.turn.recoveries += 1"),
        (PLANS, f"s.turn.idle_ms += {d.pick(*SECONDS, *MINUTES):_}"),
        ("schedule", "s.turn.idle_ms += s.event.delay_ms"),
        ("hand_over", "s.turn.recoveries += 1"),
    )
    _sometimes(d, rows, "penalize", change)


def shorter_timer(d):
    cap = d.constant("longest_wait_ms", *SECONDS, *MINUTES)
    change = f"s.turn.due_at_ms = min(s.turn.due_at_ms, s.now_ms + {cap})"
    d.extend("back_off", "do", d.update("cap_the_wait", change))


def dropped_update(d):
    row, update = d.pick(
        *(("plan_retry", "charge"), ("plan_continue", "credit_text"), ("back_off", "set_timer")),
        *(("schedule", "charge_backoff"), ("interrupt", "owe_review"), ("give_up", "announce")),
        *(("hand_over", "interrupt_calls"), ("interrupt_tools", "interrupt_calls")),
        *(("keep_acting", "start_calls"), ("keep_acting", "credit_result")),
        *(("next_step", "clear_crashes"), ("requeue", "owe_start"), ("cancel", "release_lease")),
    )
    if d.chance(0.15):
        d.replace(row, do=f"[each for each in row.do if each is not {update}]")
        return
    maybe = d.update(f"maybe_{update}", f"if not {guard_for(d, row)}(s):", f"    {update}(s)")
    d.replace(row, do=f"[{maybe} if each is {update} else each for each in row.do]")


def dropped_signal(d):
    _sometimes(d, d.pick("cancel", "supersede", "fail"), "leave_calls", "s.signals.clear()")


def removed_row(d):
    row = d.pick("exhaust_work", "exhaust_recoveries", "resume_waiting", "time_out")
    d.write(f'design = design.remove("{row}")')


def guarded_call_row(d):
    row = d.pick("ask_approval", "run", "store_result", "store_error", "abandon", "drop_question")
    d.extend(row, "unless", call_guard(d))


def extra_call_row(d):
    like, before, columns = d.pick(
        ("run_again", "run_again", {}),
        ("run_again", "time_out", {"on": '"tool_timeout"'}),
        ("run_again", "store_error", {"on": '"tool_error"'}),
        ("accept_call", "ask_approval", {}),
        ("accept_call", "run", {"on": '"start"'}),
        ("accept_call", "drop_call", {"on": '"close"'}),
        ("drop_call", "ask_approval", {"on": '"call_tools"', "reason": '"batch_too_large"'}),
    )
    d.add("special_call", like=like, when=call_guard(d), before=before, **columns)


def _sometimes(d, rows, name, change):
    guard = guard_for(d, rows.split()[0])
    d.extend(rows, "do", d.update(name, f"if {guard}(s):", f"    {change}"))


EDITS = (
    *(extra_guard, extra_guard, extra_guard, refusal, weaker_fence, removed_row),
    *(unbounded_snooze, unbounded_snooze, miscounted_snooze, sliding_cool_down, parked_turn),
    *(skip, early_failure, early_completion, mislabelled_limit, moved_limit, waived_limit),
    *(refund, refund, extra_charge, shorter_timer, dropped_update, dropped_update, dropped_signal),
    *(guarded_call_row, extra_call_row, extra_call_row),
)
