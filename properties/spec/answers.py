"""The user's message is answered, and the answer is what the model said."""

from collections.abc import Sequence
from dataclasses import replace

from ...checker.rules import all_of
from ...model import Frame
from ..language import Change, State, across_turns, always, on_each_step


@always
def skips_leave_nobody_waiting(s: State) -> bool:
    """No incident is skipped while its user message is unanswered."""
    return not (s.turn.incident == "skipped" and s.unanswered)


@across_turns
def successors_exist(turns: Sequence[State]) -> bool:
    """`superseded_by` names a stored, later turn, which therefore sees the message."""
    ids = [str(number) for number in range(1, len(turns) + 1)]
    return all(s.turn.superseded_by in ("", *ids[at + 1 :]) for at, s in enumerate(turns))


@on_each_step
def steering_is_read_first(c: Change) -> bool:
    """No model step starts while a message that steers the turn is unread, but a sub-agent's."""
    return (
        not (c.calls and c.event.steered)
        or c.after.delegated > 0
        or c.event.name == "tool_delegate"
    )


@on_each_step
def steering_cuts_nothing(c: Change) -> bool:
    """A message that steers takes a turn over only between two steps, when no call is open."""
    if not (c.event.name == "supersede" and c.event.steered):
        return c.keeps("reason") or c.after.reason != "steered"
    is_idle = c.seen.call == "none" and c.event.outlook == "settled"
    return is_idle and c.before.delegated <= 0 and c.after.reason == "steered"


@on_each_step
def quiet_time_is_kept(c: Change) -> bool:
    """A turn is put off only before it has started, and then for as long as was asked."""
    if c.event.name != "defer":
        return True
    return not c.seen.started and c.after.due_at_ms >= c.now_ms + c.event.delay_ms


no_skip_while_unanswered = all_of(
    "no_skip_while_unanswered",
    "No incident is skipped while its user message is unanswered. A message that steers a turn is"
    " read before the next model step, and cuts no call.",
    skips_leave_nobody_waiting,
    successors_exist,
    steering_is_read_first,
    steering_cuts_nothing,
    quiet_time_is_kept,
)


@on_each_step
def continues_what_is_stored(c: Change) -> bool:
    """An attempt continues exactly when text is stored and the policy allows it."""
    return all(
        (call.kind == "continue") == (c.seen.text_shown and c.policy.continue_partial)
        for call in c.calls
    )


@on_each_step
def later_attempts_say_so(c: Change) -> bool:
    """A recovery is a retry or a continue, and any other call is the `first` of its step."""
    if c.before.vocabulary.state(c.before.state):
        return True  # what a call from a state of its own is, the design knows best
    recovers = c.before.state == "recovering"
    return all((call.kind != "first") == recovers for call in c.calls) and all(
        report.kind != "first" for report in c.reports
    )


@on_each_step
def interruptions_leave_a_plan(c: Change) -> bool:
    """An interrupted turn has a plan to show `on_recovery`: to continue, wherever it can."""
    if not c.interrupts or c.after.ended:
        return True
    can_continue = c.seen.text_shown and c.policy.continue_partial
    return c.after.kind == "continue" if can_continue else c.after.kind != "first"


@on_each_step
def superseded_never_runs(c: Change) -> bool:
    """No attempt runs for a superseded message."""
    return not c.work or c.after.superseded_by == ""


plan_fits_content = all_of(
    "plan_fits_content",
    "An attempt continues only what is stored, and never runs for a superseded message.",
    continues_what_is_stored,
    later_attempts_say_so,
    interruptions_leave_a_plan,
    superseded_never_runs,
)


@always
def completed_is_answered(s: State) -> bool:
    """A turn is completed exactly when the model finished a reply whose text is stored. After an
    empty second try, that is the text of an earlier step."""
    stored = s.seen.text_shown | s.seen.earlier_text
    if s.turn.state == "completed":
        return s.seen.answered and stored and not s.seen.text_held
    return bool(s.turn.vocabulary.states) or not (s.seen.answered and stored)


@on_each_step
def earlier_text_is_on_record(c: Change) -> bool:
    """A turn that completes on the text of an earlier step has `has_text` set."""
    completes = (c.event.name == "finish") & (c.after.state == "completed")
    return not (completes & c.seen_after.earlier_text) or c.after.has_text


@on_each_step
def answers_are_not_thrown_away(c: Change) -> bool:
    """A finished reply completes its turn, or takes it to a state that the design has declared."""
    if c.event.name != "finish" or c.interrupts:
        return True
    return c.after.state == "completed" or c.after.vocabulary.state(c.after.state) is not None


@on_each_step
def held_text_comes_first(c: Change) -> bool:
    """No text is shown ahead of text that is held, and none is released in a model call."""
    kinds = [frame.kind for frame in c.frames]
    if "release" in kinds:
        return kinds.count("release") == 1 and (c.seen.call == "none" or c.seen_after.answered)
    return "text" not in kinds or not c.seen.text_held


@on_each_step
def text_is_stored_once(c: Change) -> bool:
    """Each chunk is stored. An abandoned attempt's text goes when new text comes, not before, and
    comes back only with a cancel from a user who had read it."""
    stored = (replace(each, kind="text") if each.kind == "held" else each for each in c.frames)
    written = [frame for frame in stored if frame.kind in ("text", "reset")]
    if c.event.name == "cancel" and c.event.text != "":
        return written == [Frame("reset"), Frame("text", text=c.event.text)]
    if c.event.name not in ("chunk", "call_tools"):
        return written == []
    starts_again = c.seen.call == "open" and c.seen.text_shown and not c.seen.continuing
    chunk = [Frame("text", text=c.event.text)] if c.event.name == "chunk" else []
    return written == ([Frame("reset"), *chunk] if starts_again else chunk)


@on_each_step
def a_reset_comes_before_the_step(c: Change) -> bool:
    """No `reset` reaches back past a `step` frame, so an abandoned attempt's text goes first."""
    kinds = [frame.kind for frame in c.frames]
    return "step" not in kinds or "reset" not in kinds[kinds.index("step") :]


@on_each_step
def parts_are_stored_once(c: Change) -> bool:
    """Each part is stored, once."""
    stored = [frame for frame in c.frames if frame.kind == "part"]
    return stored == ([Frame("part", text=c.event.text)] if c.event.name == "part" else [])


@on_each_step
def a_part_is_no_answer(c: Change) -> bool:
    """A part is neither text to finish with, nor text to continue from."""
    return c.event.name != "part" or c.keeps("state", "has_text", "added_text")


@on_each_step
def abandoned_parts_are_dropped(c: Change) -> bool:
    """An abandoned attempt's parts go when the retry starts. A continuation keeps them."""
    drops = any(frame.kind == "reset_parts" for frame in c.frames)
    return drops == (any(call.kind != "continue" for call in c.calls) and c.seen.parts_shown)


completed_means_stored = all_of(
    "completed_means_stored",
    "`completed` implies a real finish and one stored, non-empty answer; a part is stored once,"
    " and is no answer.",
    completed_is_answered,
    earlier_text_is_on_record,
    answers_are_not_thrown_away,
    held_text_comes_first,
    text_is_stored_once,
    a_reset_comes_before_the_step,
    parts_are_stored_once,
    a_part_is_no_answer,
    abandoned_parts_are_dropped,
)
