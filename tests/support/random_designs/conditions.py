"""Thresholds on whatever a guard can read. Each gives a guard's name and its test."""

from turnproof.model import DEFAULT

PLANS = "plan_retry plan_continue"
SECONDS = (2_000, 5_000, 10_000, 30_000, 45_000)
MINUTES = (60_000, 120_000, 240_000, 600_000)
HOURS = (1_800_000, 3_600_000, 86_400_000)

COUNTS = {
    "attempt": (1, 2, 3, 4, 5, 7),
    "recoveries": (2, 3, 5, 8, 12, 20),
    "oom_attempts": (1, 2),
    "crashes": (1, 2, 3, 5),
    "batches": (1, 3, 5, 10),
    "progress": (2, 4, 8, 20),
    "lease": (3, 6, 10, 25),
}
DURATIONS = {
    "idle": ("s.turn.idle_ms", (*SECONDS, 60_000, 120_000)),
    "age": ("s.now_ms - s.turn.accepted_at_ms", (30_000, *MINUTES, *HOURS)),
    "quiet": ("s.now_ms - max(s.turn.last_attempt_at_ms, s.turn.accepted_at_ms)", SECONDS),
}
AGAINST_THE_POLICY = {
    "half_the_attempts_gone": "2 * s.turn.attempt > s.policy.max_attempts",
    "last_attempt": "s.turn.attempt == s.policy.max_attempts",
    "few_recoveries_left": "s.policy.max_recoveries - s.turn.recoveries < 3",
    "half_the_time_gone": "s.turn.idle_ms > s.policy.no_progress_timeout_ms // 2",
    "idle_past_a_stall": "s.turn.idle_ms > s.policy.stall_timeout_ms",
    "generous_policy": "s.policy.max_attempts > 5 and s.turn.attempt > 1",
    "every_fifth_recovery": "s.turn.recoveries % 5 == 4",
}
TALLIES = {  # the rows that count it, and the event if they take others too
    "stalls": (PLANS, "stall"),
    "errors": (PLANS, "transient_error"),
    "handovers": ("hand_over", None),
    "chunks": ("add_text", None),
    "tool_errors": ("keep_acting wait next_step", "tool_error"),
}


def guard_for(d, row):
    """Declare a guard that makes sense on this row of the default design."""
    return d.guard(*condition(d, row))


def condition(d, row):
    name, test = _threshold(d, row)
    if d.chance(0.15):
        return name, f"{d.setting('strict', d.chance(0.5))} and {test}"
    if d.chance(0.15):
        other, second = _threshold(d, row)
        word = d.pick("and", "or")
        return f"{name}_{word}_{other}", f"({test} {word} {second})"
    return name, test


def call_guard(d):
    name, test = d.pick(
        ("late_in_batch", f"s.position >= {d.pick(1, 2, 3, 4, 6)}"),
        ("at_one_place", f"s.position == {d.pick(2, 3, 5)}"),
        ("every_fourth", "s.position % 4 == 3"),
        ("late_and_gated", f"s.call.needs_approval and s.position > {d.pick(1, 2, 4)}"),
    )
    return d.guard(name, test, of="CallStep")


def _threshold(d, row):
    events = DEFAULT.transition(row).on
    particular = [choice for event in events for choice in ON_EVENT.get(event, ())]
    if particular and d.chance(0.35):
        return d.pick(*particular)(d)
    return d.pick(*ANYWHERE)(d)


def count(d):
    field = d.pick(*COUNTS)
    limit = d.constant(f"{field}_limit", *COUNTS[field])
    return f"high_{field}", f"s.turn.{field} {d.pick('>', '>', '>=', '==')} {limit}"


def duration(d):
    name = d.pick(*DURATIONS)
    return _longer(d, name, *DURATIONS[name])


def long_incident(d):
    name, test = _longer(d, "incident", "s.now_ms - s.turn.first_seen_at_ms", MINUTES)
    return name, f"s.turn.recoveries > 0 and {test}"


def against_the_policy(d):
    return d.pick(*AGAINST_THE_POLICY.items())


def newer_message(d):
    name, test = count(d)
    return d.pick(
        (f"followed_with_{name}", f"s.event.newer_message and {test}"),
        (f"latest_with_{name}", f"not s.event.newer_message and {test}"),
    )


def own_counter(d):
    name = d.pick(*TALLIES)
    (rows, event), field = TALLIES[name], d.field(name, 0)
    lines = (f'if s.event.name == "{event}":', f"    {field} += 1") if event else (f"{field} += 1",)
    d.extend(rows, "do", d.update(f"count_{name}", *lines))
    return f"many_{name}", f"{field} >= {d.constant(f'max_{name}', 1, 3, 4, 6)}"


def own_flag(d):
    name, rows = d.pick(("moved", "hand_over"), ("used_tools", "act ask"), ("spoke", "add_text"))
    field = d.field(name, False)
    d.extend(rows, "do", d.update(f"note_{name}", f"{field} = True"))
    return f"{name}_and_troubled", f"{field} and s.turn.recoveries > {d.pick(0, 2, 4)}"


def own_clock(d):
    name, rows = d.pick(("begun", "start"), ("opened", "open_stream"), ("planned", PLANS))
    field = d.field(f"{name}_at_ms", 0)
    d.extend(rows, "do", d.update(f"stamp_{name}", f"{field} = s.now_ms"))
    name, test = _longer(d, f"since_{name}", f"s.now_ms - {field}", (*SECONDS, *MINUTES))
    return name, f"{field} > 0 and {test}"


def long_delay(d):
    return _longer(d, "delay", "s.event.delay_ms", (*SECONDS, *MINUTES))


def long_attempt(d):
    return _longer(d, "attempt", "s.now_ms - s.before.started_at_ms", (*SECONDS, 60_000))


def crowded(d):
    return "crowded", "s.event.crowded"


def odd_text(d):
    return "odd_text", f"s.event.text == {d.pick(' ', '[DONE]')!r}"


def empty_result(d):
    return "empty_result", 's.event.text == "null"'


def unsettled(d):
    outlook = d.pick("busy", "undecided")
    return f"batch_{outlook}", f's.event.outlook == "{outlook}"'


def _longer(d, name, span, choices):
    if d.chance(0.2):
        least = d.pick(*choices)
        return f"middling_{name}", f"{least:_} < {span} <= {least * d.pick(2, 3, 10):_}"
    return f"long_{name}", f"{span} > {d.constant(f'max_{name}_ms', *choices)}"


ANYWHERE = (
    *(count, count, count, duration, duration, long_incident, against_the_policy),
    *(newer_message, own_counter, own_counter, own_flag, own_clock),
)
ON_EVENT = {
    "allow": (long_delay,),
    "wake": (crowded, unsettled),
    "chunk": (odd_text, long_attempt),
    "finish": (long_attempt,),
    "handover": (long_attempt, unsettled),
    "tool_ok": (empty_result, unsettled, long_attempt),
}
