"""No effect is repeated, no result is lost, and nothing runs unapproved.

z3 takes the turn and one call apart, and only the search sees a whole batch. So each rule about a
batch comes with rules for both sides, about the signals that the turn sends and what a call does on
hearing them. Those are proved for batches of any size.
"""

from ...checker.rules import all_of
from ...model import Frame, StopModel
from ...model.events import DECISIONS, FOR_ONE_CALL, RESULTS
from ...model.record import SETTLED
from ..language import (
    CallChange,
    Change,
    State,
    always,
    on_each_batch_step,
    on_each_call_step,
    on_each_step,
)


@on_each_call_step
def settled_calls_stay(c: CallChange) -> bool:
    """Nothing happens to a settled call: it never runs again, and no ending replaces its result."""
    return not c.seen.settled and c.before.state not in SETTLED


@on_each_call_step
def results_are_stored(c: CallChange) -> bool:
    """What a tool returns or raises settles its call, and nothing else makes a call `ok`."""
    if c.event == "tool_error":
        return c.seen.running and c.after.state == "error"
    return (c.event == "tool_ok") == (c.after.state == "ok") and (
        c.event not in RESULTS or (c.seen.running and c.after.state in SETTLED)
    )


@on_each_step
def results_are_progress(c: Change) -> bool:
    """Each result is one unit of progress."""
    return c.event.name not in RESULTS or c.after.progress == c.before.progress + 1


@on_each_step
def checkpoints_are_progress(c: Change) -> bool:
    """A tool's checkpoint is progress, unless there has been some since the last interruption."""
    had_none = c.before.progress <= c.before.progress_seen
    return c.event.name != "tool_checkpoint" or c.after.progress == c.before.progress + (
        1 if had_none else 0
    )


@on_each_step
def progress_is_shown_once(c: Change) -> bool:
    """What a tool reports is stored for clients, once."""
    stored = [frame for frame in c.frames if frame.kind == "progress"]
    is_report = c.event.name == "tool_progress"
    return stored == ([Frame("progress", text=c.event.text)] if is_report else [])


settled_call_is_final = all_of(
    "settled_call_is_final",
    "A settled call never runs again, and its result survives every ending.",
    settled_calls_stay,
    results_are_stored,
    results_are_progress,
    checkpoints_are_progress,
    progress_is_shown_once,
)


@on_each_call_step
def only_idempotent_calls_repeat(c: CallChange) -> bool:
    """A call runs a second time only if it is idempotent, and never twice at once."""
    return not c.runs or (not c.seen.running and (c.before.idempotent or not c.seen.has_run))


@on_each_call_step
def cut_off_calls_say_so(c: CallChange) -> bool:
    """A call that is cut off becomes `unknown`. If idempotent, it outlives its worker, and a
    timeout is a plain error, since the model may safely ask again."""
    if not c.seen.running or c.event in ("tool_ok", "tool_error", "tool_delegate"):
        return c.after.state != "unknown"
    if not c.before.idempotent:
        return c.after.state == "unknown"
    if c.event == "tool_timeout":
        return c.after.state == "error"
    return c.after.state == "requested" if c.event == "interrupt" else c.after.state in SETTLED


@on_each_batch_step
def tools_run_under_a_lease(c: Change) -> bool:
    """No call is still running once its worker has lost the turn."""
    return c.seen_after.call == "tools" or not any(call.running for call in c.seen_after.calls)


@on_each_step
def calls_hear_of_a_lost_worker(c: Change) -> bool:
    """A turn that lets go of the worker of its calls interrupts or closes them, and it starts
    calls only under a worker."""
    lets_go = c.seen.call == "tools" and StopModel() in c.effects and c.event.outlook == "busy"
    if lets_go and not {"interrupt", "close"}.intersection(c.signals):
        return False
    return "start" not in c.signals or c.seen_after.call == "tools"


@on_each_call_step
def a_call_keeps_its_kind(c: CallChange) -> bool:
    """Nothing changes whether a call is idempotent, whether it needs approval, its timeout, or
    what it repeats or resumes."""
    return (
        c.after.idempotent == c.before.idempotent
        and c.after.needs_approval == c.before.needs_approval
        and c.after.approval_timeout_ms == c.before.approval_timeout_ms
        and c.after.repeats == c.before.repeats
        and c.after.resumes == c.before.resumes
    )


@on_each_step
def tools_never_stall(c: Change) -> bool:
    """While tools run, only a crash is an interruption."""
    return c.seen.call != "tools" or not c.interrupts or c.event.name == "crash"


effects_are_not_repeated = all_of(
    "effects_are_not_repeated",
    "An interrupted call runs again only if declared idempotent, else it is closed as `unknown`.",
    only_idempotent_calls_repeat,
    cut_off_calls_say_so,
    tools_run_under_a_lease,
    calls_hear_of_a_lost_worker,
    a_call_keeps_its_kind,
    tools_never_stall,
)


@on_each_call_step
def unknown_calls_are_not_repeated(c: CallChange) -> bool:
    """A call that repeats an `unknown` one runs only if it is idempotent or has been approved."""
    return not c.runs or c.before.repeats != "unknown" or c.before.idempotent or c.seen.approved


@on_each_call_step
def loops_are_cut(c: CallChange) -> bool:
    """A call that has given the same result three times in a row runs again only if idempotent."""
    return not c.runs or c.before.repeats != "same_result" or c.before.idempotent


@on_each_call_step
def nobody_is_asked_twice(c: CallChange) -> bool:
    """A call that is pending in another turn neither runs nor waits for a second approval."""
    return c.before.repeats != "pending" or not (c.runs or c.after.state == "awaiting_approval")


@on_each_call_step
def only_repeats_are_declined(c: CallChange) -> bool:
    """A call is settled as it is asked for only if it is such a repeat, which nobody can approve,
    and its reason tells the model which."""
    if c.event != "call_tools" or c.after.state not in SETTLED:
        return True
    if c.before.repeats == "pending":
        return c.after.state == "error" and c.after.reason == "repeats_pending"
    if c.before.idempotent or c.after.state != "error":
        return False
    if c.before.repeats == "same_result":
        return c.after.reason == "repeats_same_result"
    is_unknown = c.before.repeats == "unknown" and not c.before.needs_approval
    return is_unknown and c.after.reason == "repeats_unknown"


asking_again_repeats_nothing = all_of(
    "asking_again_repeats_nothing",
    "While a call is `unknown`, the same one does not run unless it is idempotent or approved. Nor"
    " does one that has given the same result three times in a row, unless it is idempotent, nor"
    " one that is pending in another turn.",
    unknown_calls_are_not_repeated,
    loops_are_cut,
    nobody_is_asked_twice,
    only_repeats_are_declined,
)


@on_each_call_step
def approval_comes_first(c: CallChange) -> bool:
    """A call that needs approval runs only after it, and no other call waits for one."""
    if c.after.state == "awaiting_approval":
        return c.before.needs_approval and not c.seen.approved
    return not c.runs or c.seen.approved or not c.before.needs_approval


@on_each_call_step
def a_decision_applies_once(c: CallChange) -> bool:
    """Only a call that waits for a decision takes one, and it does as it is told. If the turn
    ends first, or the time is up, the answer is no."""
    if c.event not in (*DECISIONS, "expire"):
        return (c.after.state == "denied") == (c.event == "close" and c.seen.awaiting)
    return c.seen.awaiting and c.after.state == ("requested" if c.event == "approve" else "denied")


@on_each_step
def no_word_from_another_batch(c: Change) -> bool:
    """A decision or a result that was meant for an earlier batch changes nothing."""
    return c.event.name not in FOR_ONE_CALL or c.event.batch == c.seen.batches


@on_each_batch_step
def decisions_reach_their_own_call(c: Change) -> bool:
    """A decision, with its text, reaches its own call and no other."""
    told = [(change.position, change.result) for change in c.call_changes]
    by_a_person = c.event.name in DECISIONS and not c.event.expired
    return not by_a_person or told == [(c.event.position, c.event.text)]


@on_each_batch_step
def ready_calls_do_not_wait(c: Change) -> bool:
    """A worker starts every call that may run, whatever the others wait for."""
    unattended = c.seen_after.call != "tools" or c.event.name in DECISIONS
    return unattended or not any(call.ready for call in c.seen_after.calls)


@on_each_step
def a_worker_has_calls_to_run(c: Change) -> bool:
    """A worker holds a batch only while there are calls to run, and tells them only to start. A
    decision sends the calls no signal."""
    if c.event.name in DECISIONS:
        return not c.signals and (c.seen_after.call != "tools" or c.seen.call == "tools")
    starts = set(c.signals) == {"start"}
    return c.seen_after.call != "tools" or (c.event.outlook == "busy" and starts)


@on_each_call_step
def calls_do_as_they_are_told(c: CallChange) -> bool:
    """A call runs when it is ready and hears `start`, and only then. `close` settles it, and
    neither `start` nor `interrupt` takes the place of a decision."""
    if c.event in ("start", "interrupt") and c.seen.awaiting:
        return c.after.state == "awaiting_approval"
    if c.event == "start":
        return c.seen.ready and c.runs
    return not c.runs and (c.event != "close" or c.after.state in SETTLED)


@always
def waiting_is_for_a_person(s: State) -> bool:
    """A turn waits only while a decision is missing and nothing can run. It then owes no work
    but to deny a call whose time is up."""
    if s.turn.state != "waiting":
        return True
    return s.seen.undecided and s.turn.duty == ("expire" if s.seen.expiring else "none")


@on_each_step
def waiting_lasts(c: Change) -> bool:
    """A turn goes on waiting until a decision gives it something to do."""
    if c.before.state != "waiting" or c.after.ended:
        return True
    return c.keeps("state") == c.seen_after.undecided


approval_is_respected = all_of(
    "approval_is_respected",
    "A call that needs approval never runs without it, and a decision applies once, to its own"
    " call.",
    approval_comes_first,
    a_decision_applies_once,
    no_word_from_another_batch,
    decisions_reach_their_own_call,
    ready_calls_do_not_wait,
    a_worker_has_calls_to_run,
    calls_do_as_they_are_told,
    waiting_is_for_a_person,
    waiting_lasts,
)


@on_each_call_step
def each_change_is_shown(c: CallChange) -> bool:
    """Each change of a call has one frame, which holds its result or what was said with a
    decision, and names why it is not `ok`."""
    explained = (c.after.reason != "") == (c.after.state in SETTLED and c.after.state != "ok")
    shown = [Frame("call", c.result, c.after.state, c.after.reason, c.position)]
    return explained and c.frames == shown and c.runs == (c.after.state == "running")


@on_each_step
def steps_are_stored(c: Change) -> bool:
    """A model step that asks for tools is stored with its calls, once."""
    stored = [frame for frame in c.frames if frame.kind == "step"]
    brings_one = c.event.name in ("call_tools", "inherit")
    return stored == ([Frame("step", text=c.event.text)] if brings_one else [])


@on_each_step
def batches_are_counted(c: Change) -> bool:
    """`batches` counts the steps that asked for tools, since each call is stored by that number."""
    return c.after.batches == c.before.batches + (1 if c.event.name == "call_tools" else 0)


@on_each_step
def the_model_waits_for_the_batch(c: Change) -> bool:
    """The model is called only once the batch has settled, and at once if a worker is on it and no
    message steers the turn."""
    settled = c.event.outlook == "settled"
    at_once = c.event.name in RESULTS and not c.event.steered
    return bool(c.calls) == settled if at_once else settled or not c.calls


@on_each_batch_step
def no_call_is_left_open(c: Change) -> bool:
    """Every call has its one result before the next model request, and before any ending."""
    return not (c.calls or c.after.ended) or all(call.settled for call in c.calls_seen_after)


@on_each_step
def endings_close_the_batch(c: Change) -> bool:
    """An ending closes the calls that are open."""
    ends = c.after.ended and not c.before.ended
    return not ends or c.event.outlook == "settled" or "close" in c.signals


@on_each_step
def open_calls_are_kept(c: Change) -> bool:
    """No step forgets an open call, and a turn that closes its calls does not then wait for one."""
    if c.event.outlook == "settled" or c.before.ended:
        return True
    waits_in_vain = "close" in c.signals and not c.after.ended and c.seen_after.undecided
    return not (c.drops_calls or waits_in_vain)


@always
def steps_are_bounded(s: State) -> bool:
    """A turn takes at most `max_steps` model steps."""
    return s.turn.ended or s.seen.batches < s.policy.max_steps


@on_each_step
def all_steps_may_be_used(c: Change) -> bool:
    """A turn fails for `max_steps` only when its last step asks for tools."""
    stopped = not c.before.ended and c.after.reason == "max_steps_exceeded"
    return not stopped or c.seen_after.batches >= c.policy.max_steps


calls_are_paired = all_of(
    "calls_are_paired",
    "Every model request pairs each call with exactly one result, and one continuation follows a"
    " batch.",
    each_change_is_shown,
    steps_are_stored,
    batches_are_counted,
    the_model_waits_for_the_batch,
    no_call_is_left_open,
    endings_close_the_batch,
    open_calls_are_kept,
    steps_are_bounded,
    all_steps_may_be_used,
)
