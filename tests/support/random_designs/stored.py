"""Edits of leases, frames, fields and timers, on which the runtime and its store rely.

Many a harmful one differs from a harmless one only in its row.
"""

from .conditions import MINUTES, PLANS, SECONDS, guard_for

YEAR_MS = 365 * 86_400_000
WORKING = ("open_stream", "add_text", "add_part", "keep_acting", "note_decision")
RESTING = ("interrupt", "back_off", "hand_over", "ask", "requeue")
ENDING = ("complete", "cancel", "fail", "give_up")


def raised_lease(d):
    change = d.pick("+= 1", "+= 1", "+= 10", "*= 2", "= 0", "= max(s.turn.lease, s.now_ms)")
    _on(d, d.pick(*WORKING, *RESTING, *ENDING), "renew_lease", f"s.turn.lease {change}")


def lease_taken_in_strides(d):
    stride = d.update("skip_leases", f"s.turn.lease += {d.pick(1, 100, 2**31, 2**63):_}")
    d.replace(d.pick("start", "resume_retry", "next_step"), do=f"({stride}, *row.do)")


def own_frame(d):
    columns = d.pick(
        *('text="thinking"', "text=s.event.text", "status=s.turn.state", "reason=s.turn.reason"),
        *("position=s.turn.attempt", "text=s.turn.attempt", "text=None", "status=s.turn.leased"),
        *("reason=s.event.text", r'status="\0"'),
    )
    row = d.pick(*WORKING, *RESTING, *ENDING)
    _on(d, row, "show_meter", f's.effects.append(Frame("meter", {columns}))')


def borrowed_frame(d):
    frame = d.pick(
        *('"text", text="..."', '"reset"', '"release"', '"reset_parts"', '"held", text="..."'),
        *('"part", text="thinking"', '"step", text="{}"', '"status", status="busy"', '"end"'),
    )
    _on(d, d.pick(*WORKING, *RESTING, *ENDING), "show_more", f"s.effects.append(Frame({frame}))")


def reordered_updates(d):
    row = d.pick("cancel", "replace_text", "act", "ask", "start", "next_step", "interrupt", "fail")
    d.replace(row, do=d.pick("(*row.do[1:], row.do[0])", "(row.do[-1], *row.do[:-1])"))


def own_field(d):
    name, default, value = d.pick(
        *(("last_words", "", "s.event.text"), ("cause", "", "s.event.name")),
        *(("seen_at_ms", 0, "s.now_ms"), ("followed", False, "s.event.newer_message")),
        *(("followed", 0, "s.event.newer_message"), ("tried", False, "s.turn.attempt")),
        *(("label", "", "s.turn.attempt"), ("label", "", "None"), ("version", 0, "7")),
        *(("tries", 0, "s.turn.attempt / 2"), ("tried", False, "s.turn.attempt and True")),
    )
    _on(d, d.pick(*WORKING, *RESTING, *ENDING), "take_note", f"{d.field(name, default)} = {value}")


def quoted_reason(d):
    """The text takes a step through a field of its own on its way to a column."""
    words = d.field("last_words", "")
    d.extend(
        "add_text",
        "do",
        d.update("keep_words", f"{words} = {d.pick('s.event.text', 's.event.name')}"),
    )
    change = d.pick(f"s.turn.reason = {words}", f's.effects.append(Frame("said", reason={words}))')
    quote = d.update("quote", f'if s.turn.incident == "none" and {words} != "":', f"    {change}")
    d.replace(d.pick("cancel", "fail"), do=f"({quote}, *row.do)")


def tidied_field(d):
    change = d.pick(
        *("batches = 0", "batches += 1", "accepted_at_ms = s.now_ms", "accepted_at_ms = 0"),
        *("accepted_at_ms += s.now_ms", "has_text = False", "has_parts = False", "crashes = 0"),
        *('kind = "again"', "leased = False", "started_at_ms = 0", "calls = ()", "on_hold = True"),
    )
    _on(d, d.pick(*WORKING, *RESTING, *ENDING, *ENDING), "tidy_up", f"s.turn.{change}")


def own_duty(d):
    row = d.pick("deliver_outcome", "deliver_outcome", "open_stream", "ask", "back_off")
    _on(d, row, "owe_more", f"s.turn.duty = {d.pick('archive', 'start', 'review', 'expire')!r}")


def moved_timer(d):
    wait = d.constant("pause_ms", *SECONDS, *MINUTES)
    due = d.pick(
        *(f"s.now_ms + {wait}", f"s.turn.accepted_at_ms + {wait}", wait, "-1"),
        *(f"s.now_ms + s.turn.due_at_ms + {wait}", "s.now_ms + s.turn.accepted_at_ms"),
        *(f"1_000 * (s.now_ms + {wait})", f"s.now_ms + {57 * YEAR_MS:_}", f"{2**63:_}"),
        *(
            f"s.now_ms + {wait} * 1_000_000_000",
            f"s.now_ms + (s.turn.attempt + 1) * {9 * YEAR_MS:_}",
        ),
    )
    row = d.pick("back_off", "back_off", "back_off", "interrupt", "hand_over", "requeue", *ENDING)
    _on(d, row, "move_timer", f"s.turn.due_at_ms = {due}")


def timer_from_a_field(d):
    again = d.field(d.pick("again_at_ms", "again_ms", "again"), 0)
    wait = d.pick(*SECONDS)
    plan = d.update("plan_ahead", f"{again} = {d.pick('s.now_ms + ', '')}{wait:_}")
    d.extend(PLANS, "do", plan)
    due = f"max(s.turn.due_at_ms, {d.pick('s.now_ms + ', '')}{again})"
    _on(d, "back_off", "keep_to_the_plan", f"s.turn.due_at_ms = {due}")


def _on(d, row, name, change):
    """Now and then only past a threshold, where no small search would see it."""
    lines = (f"if {guard_for(d, row)}(s):", f"    {change}") if d.chance(0.3) else (change,)
    update = d.update(name, *lines)
    d.replace(
        row, do=d.pick(f"(*row.do, {update})", f"(*row.do, {update})", f"({update}, *row.do)")
    )


EDITS = (
    *(raised_lease, raised_lease, lease_taken_in_strides),
    *(own_frame, own_frame, borrowed_frame, reordered_updates),
    *(own_field, own_field, quoted_reason, tidied_field, tidied_field, own_duty),
    *(moved_timer, moved_timer, moved_timer, timer_from_a_field),
)
