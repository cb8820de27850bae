"""Edits outside what docs/designs.md allows, which a check should refuse."""


def unreadable_guard(d):
    row, test = d.pick(
        ("act", f"len(s.event.calls) > {d.pick(3, 5)}"),
        ("next_step", f"len(s.turn.calls) > {d.pick(3, 5)}"),
        ("schedule", "s.turn.idle_ms / 1_000 > 2.5"),
        ("schedule", "s.turn.attempt * s.event.delay_ms > 60_000"),
        ("schedule", "isinstance(s.turn.attempt, int) and s.turn.attempt > 4"),
        ("add_text", 's.event.text.startswith("[")'),
    )
    d.extend(row, "unless", d.guard("out_of_the_ordinary", test))


def rewritten_past(d):
    change = "s.before.recoveries = s.turn.recoveries = 1"
    d.extend("plan_retry", "do", d.update("start_afresh", change))


EDITS = (unreadable_guard, unreadable_guard, unreadable_guard, rewritten_past)
