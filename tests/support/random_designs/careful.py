"""Edits that mean to keep every property. They show whether a check raises false alarms."""

from .conditions import MINUTES, SECONDS, call_guard, condition, guard_for


def visible_limit(d):
    before = d.pick("abort", "abort", "exhaust_memory", "exhaust_attempts")
    guard = guard_for(d, "schedule")
    d.add("exhaust_own", like="exhaust_time", when=guard, reason='"own_limit"', before=before)


def cool_down(d):
    until = f"s.turn.last_attempt_at_ms + {d.constant('cool_down_ms', *SECONDS, *MINUTES)}"
    test = f"s.now_ms < {until}"
    if d.chance(0.5):
        test += f" and {condition(d, 'attempt')[1]}"
    wake_at = d.pick(until, until, "s.now_ms + 1_000")
    hold_recovery(d, "cool_down", test, f"s.turn.due_at_ms = {wake_at}")


def bounded_snooze(d):
    snoozes = d.field("snoozes", 0)
    left = f"{snoozes} < {d.constant('max_snoozes', 1, 3, 5, 20)}"
    test = f"{left} and {condition(d, 'attempt')[1]}"
    hold_recovery(d, "snooze", test, f"{snoozes} += 1", wake_later(d))
    if d.chance(0.3):
        d.extend("schedule", "do", d.update("renew_snoozes", f"{snoozes} = 0"))


def held_start(d):
    until = f"s.turn.accepted_at_ms + {d.constant('settle_ms', 300, *SECONDS)}"
    test = f"s.now_ms < {until}" + d.pick("", " and s.event.newer_message")
    wait = d.update("wake_when_settled", f"s.turn.due_at_ms = {until}")
    d.add("hold_start", on='"wake"', source='"queued"', when=d.guard("too_fresh", test), do=wait)


def longer_timer(d):
    extra = d.constant("extra_wait_ms", *SECONDS, *MINUTES)
    change = d.pick(
        f"s.turn.due_at_ms += {extra}",
        f"s.turn.due_at_ms = max(s.turn.due_at_ms, s.now_ms + {extra})",
        f"s.turn.due_at_ms += min(1_000 * s.turn.attempt, {extra})",
    )
    update = d.update("wait_longer", f"if {guard_for(d, 'back_off')}(s):", f"    {change}")
    d.extend("back_off", "do", update)


def pause_after_handover(d):
    pause = f"s.turn.due_at_ms = s.now_ms + {d.constant('drain_ms', 500, *SECONDS)}"
    d.extend("hand_over", "do", d.update("let_the_deploy_finish", pause))


def marked_copy(d):
    """A row that does what another does, and leaves a mark for the dashboards."""
    row = d.pick("schedule", "resume_retry", "complete", "add_text", "next_step", "hand_over")
    guard, mark = guard_for(d, row), d.update("mark", f"{d.field('marked', False)} = True")
    d.add(
        f"{row}_marked", like=row, when=f'(*design.transition("{row}").when, {guard})', before=row
    )
    d.extend(f"{row}_marked", "do", mark)


def redundant_guard(d):
    """True wherever the row is reached, which takes an invariant to see."""
    row, test = d.pick(
        ("resume_retry", "s.turn.attempt <= s.policy.max_attempts"),
        ("resume_retry", "s.turn.recoveries <= s.policy.max_recoveries"),
        ("schedule", "s.turn.attempt <= s.turn.recoveries"),
        ("next_step", "s.turn.batches < s.policy.max_steps"),
        ("complete", "s.turn.has_text"),
        ("give_up", "s.turn.recoveries > 0"),
    )
    d.extend(row, "when", d.guard("as_expected", test))


def own_failure_reason(d):
    guard = guard_for(d, "abort")
    d.add("abort_own", like="abort", when=guard, reason='"declined"', before="abort")


def own_call_reason(d):
    row = d.pick("store_error", "lose_track", "deny", "drop_call")
    d.add(f"{row}_late", like=row, when=call_guard(d), reason='"late_call"', before=row)


def hold_recovery(d, name, test, *lines):
    """Both machines need a row, or the incident would move on while the turn waits."""
    guard = d.guard(f"should_{name}", f's.turn.incident == "scheduled" and {test}')
    d.add(f"{name}_incident", on='"wake"', source='"scheduled"', when=guard)
    d.add(name, on='"wake"', source='"recovering"', when=guard, do=d.update(f"do_{name}", *lines))


def wake_later(d):
    return f"s.turn.due_at_ms = s.now_ms + {d.pick(250, 1_000, 15_000, 60_000):_}"


EDITS = (
    visible_limit,
    cool_down,
    bounded_snooze,
    held_start,
    longer_timer,
    pause_after_handover,
    marked_copy,
    redundant_guard,
    own_failure_reason,
    own_call_reason,
)
