"""The turn machine: a user message's way to an answer or a visible ending.

`open` is a stream on which this attempt has stored nothing yet. It is a state of its own because
that is where other runtimes lose messages.
"""

from .batch import (
    batch_settled,
    calls_to_run,
    clear_crashes,
    close_step,
    count_delegation,
    count_resumed,
    credit_checkpoint,
    credit_result,
    decision_missing,
    hold_batch,
    interrupt_calls,
    never_started,
    other_batch,
    out_of_steps,
    show_inherited,
    show_progress,
    start_calls,
    sub_agents_at_work,
)
from .budget import affords_a_crash, count_restart, is_suspect, is_unasked, out_of_free_restarts
from .effects import CallModel, Frame, StopModel
from .events import (
    DECISIONS,
    DUTY_ANSWERED_BY,
    FENCED,
    FOR_ONE_CALL,
    HOLDS,
    RESULTS,
    TOOL_NEWS,
    VERDICTS,
)
from .incident import CAUSES
from .outage import charge_probe, forget_hold, held_too_long, may_hold, put_on_hold
from .reply import (
    append_part,
    append_text,
    calls_afresh,
    can_continue,
    choose_continue,
    choose_first,
    choose_retry,
    closes_a_step,
    count_earlier_text,
    forget_parts,
    has_answer,
    has_parts,
    is_empty_second_try,
    old_text_shown,
    reset_parts,
    reset_text,
    restore_text,
    see_as_continuation,
)
from .spending import count_tokens, out_of_tokens
from .steering import between_steps, is_steering, must_make_way
from .table import ANY, Step, Table, Transition, refuse
from .vocabulary import ANSWERING, ENDINGS, IDLE, RUNNING, UNENDED
from .watch import (
    approval_is_late,
    expires_early,
    has_timeout,
    notice_owed,
    owe_expiry,
    owe_notice,
    owes_expiry,
    settle_notice,
    start_timeout,
    was_waiting,
)

STREAM = ("open", "streaming")


def lease_is_stale(s: Step) -> bool:
    return s.event.lease != s.turn.lease


def not_due(s: Step) -> bool:
    return s.turn.duty != DUTY_ANSWERED_BY[s.event.name] or s.now_ms < s.turn.due_at_ms


def turn_ahead(s: Step) -> bool:
    return s.event.blocked


def suspects_would_meet(s: Step) -> bool:
    """Suspects share a process only while each of them could outlive another's crash."""
    return is_suspect(s.turn) and (
        s.event.crowded or (s.event.grouped and not affords_a_crash(s.turn, s.policy, s.now_ms))
    )


def newer_can_queue(s: Step) -> bool:
    """The newer message asks only for the place of a turn that waits for a person."""
    return s.event.if_waiting


def turn_has_ended(s: Step) -> bool:
    return s.turn.ended


def budget_exhausted(s: Step) -> bool:
    return s.turn.incident == "exhausted"


def retry_scheduled(s: Step) -> bool:
    return s.turn.incident == "scheduled"


def take_lease(s: Step) -> None:
    s.turn.leased = True
    s.turn.lease += 1
    s.turn.started_at_ms = s.now_ms
    s.turn.on_hold = False
    _owe(s, "none")


def release_lease(s: Step) -> None:
    if s.turn.leased:
        s.effects.append(StopModel())
    s.turn.leased = False
    s.turn.started_at_ms = 0


def call_model(s: Step) -> None:
    s.turn.calls = ()
    s.effects.append(CallModel(s.turn.kind, s.turn.lease))


def show_status(s: Step) -> None:
    s.effects.append(Frame("status", status=s.turn.status))


def owe_review(s: Step) -> None:
    _owe(s, "review")


def owe_start(s: Step) -> None:
    _owe(s, "start")


def set_timer(s: Step) -> None:
    _owe(s, "start", at_ms=s.now_ms + s.event.delay_ms)


def note_successor(s: Step) -> None:
    s.turn.superseded_by = s.event.by


def announce(s: Step) -> None:
    """The ending, the closing of calls, the last frame and owing `on_outcome` are one commit."""
    s.signals.append("close")
    s.effects.append(Frame("end", status=s.turn.status, reason=s.turn.reason))
    s.turn.free_restarts, s.turn.notice_owed = 0, False
    forget_hold(s)
    _owe(s, "announce")


def owe_nothing(s: Step) -> None:
    _owe(s, "none")


def _owe(s: Step, duty: str, at_ms: int = 0) -> None:
    s.turn.duty, s.turn.due_at_ms = duty, at_ms


BEGIN = (take_lease, call_model, show_status)
ACT = (take_lease, hold_batch, start_calls)
END = (release_lease, announce)

# fmt: off
TURN = Table(
    name="turn",
    attribute="state",
    states=(*UNENDED, *ENDINGS),
    endings=ENDINGS,
    main_path=("queued", "starting", "open", "streaming", "completed"),
    transitions=(
        # These come first, so that they also protect every row that a design adds.
        Transition("refuse_stale_write", on=FENCED, source=(*RUNNING, "recovering"),
                   when=lease_is_stale, do=refuse),
        Transition("refuse_undue", on=DUTY_ANSWERED_BY, source=(*IDLE, *ENDINGS),
                   when=not_due, do=refuse),
        Transition("refuse_overtaking", on="wake", source=IDLE, when=turn_ahead, do=refuse),
        Transition("refuse_crowding", on="wake", source=IDLE,
                   when=suspects_would_meet, do=refuse),
        Transition("refuse_spending", on="wake", source=IDLE, when=out_of_tokens, do=refuse),
        Transition("refuse_other_batch", on=FOR_ONE_CALL, source=(*IDLE, "acting", "waiting"),
                   when=other_batch, do=refuse),
        Transition("refuse_free_restart", on="handover", source=RUNNING,
                   when=out_of_free_restarts, do=refuse),
        Transition("refuse_displacing", on="supersede", source=(*IDLE, *RUNNING),
                   when=newer_can_queue, do=refuse),
        Transition("refuse_cutting_in", on="supersede", source=(*RUNNING, "waiting"),
                   when=is_steering, do=refuse),
        Transition("refuse_cutting_calls", on="supersede", source=IDLE,
                   when=is_steering, unless=between_steps, do=refuse),
        Transition("refuse_holding", on=HOLDS, source=(*IDLE, *ANSWERING),
                   unless=may_hold, do=refuse),
        Transition("refuse_early_expiry", on="deny", source=(*IDLE, "acting", "waiting"),
                   when=expires_early, do=refuse),
        Transition("refuse_late_approval", on="approve", source=(*IDLE, "acting", "waiting"),
                   when=approval_is_late, do=refuse),
        Transition("refuse_orphaning", on="finish", source=STREAM,
                   when=sub_agents_at_work, do=refuse),

        # An open batch comes before the model.
        Transition("resume_tools", on="wake", source=IDLE, dest="acting",
                   when=calls_to_run, do=(*ACT, show_status)),
        Transition("resume_waiting", on="wake", source=IDLE, dest="waiting",
                   when=decision_missing, do=(owe_nothing, show_status)),

        Transition("refuse_unread", on="wake", source=IDLE, when=must_make_way, do=refuse),

        Transition("wait_for_quiet", on="defer", source="queued",
                   when=never_started, do=set_timer),
        Transition("inherit_calls", on="inherit", source="queued",
                   when=never_started, do=show_inherited),
        Transition("start", on="wake", source="queued", dest="starting",
                   do=(choose_first, *BEGIN)),
        Transition("open_stream", on="open", source="starting", dest="open"),
        Transition("replace_text", on="chunk", source="open", dest="streaming",
                   when=old_text_shown, do=(reset_text, append_text)),
        Transition("add_text", on="chunk", source=STREAM, dest="streaming", do=append_text),
        Transition("add_part", on="part", source=STREAM, do=append_part),
        Transition("complete", on="finish", source=STREAM, dest="completed",
                   when=has_answer, do=END),

        # Tools. Each model call and each spell of running tools has a lease of its own.
        Transition("stop_looping", on="call_tools", source=STREAM, dest="failed",
                   when=out_of_steps, reason="max_steps_exceeded", do=(close_step, *END)),
        Transition("stop_spending", on="call_tools", source=STREAM, dest="failed",
                   when=out_of_tokens, reason="max_tokens_exceeded", do=(close_step, *END)),
        Transition("act", on="call_tools", source=STREAM, dest="acting",
                   when=calls_to_run, do=(close_step, release_lease, *ACT)),
        Transition("ask", on="call_tools", source=STREAM, dest="waiting",
                   when=decision_missing, do=(close_step, release_lease, show_status)),
        Transition("skip_batch", on="call_tools", source=STREAM, dest="queued",
                   when=batch_settled, do=(close_step, release_lease, owe_start, show_status)),
        Transition("keep_acting", on=(*RESULTS, *TOOL_NEWS, "dispatch"), source="acting",
                   when=calls_to_run, do=(credit_result, start_calls)),
        Transition("wait", on=RESULTS, source="acting", dest="waiting",
                   when=decision_missing, do=(credit_result, release_lease, show_status)),
        Transition("make_way", on=RESULTS, source="acting", dest="queued",
                   when=must_make_way, do=(credit_result, release_lease, owe_start, show_status)),
        Transition("next_step", on=RESULTS, source="acting", dest="starting",
                   do=(credit_result, clear_crashes, release_lease, choose_first, take_lease,
                       call_model)),
        Transition("note_decision", on=DECISIONS, source=(*IDLE, "acting")),
        Transition("keep_waiting", on=DECISIONS, source="waiting", when=decision_missing),
        Transition("requeue", on=DECISIONS, source="waiting", dest="queued",
                   do=(owe_start, show_status)),
        Transition("deliver_notice", on="notice_delivered", source="waiting",
                   when=notice_owed, do=settle_notice),

        Transition("interrupt", on=CAUSES, source=ANSWERING, dest="recovering",
                   do=(release_lease, owe_review, show_status)),
        Transition("interrupt_tools", on="crash", source="acting", dest="recovering",
                   do=(release_lease, interrupt_calls, owe_review, show_status)),
        Transition("hand_over", on="handover", source=RUNNING, dest="recovering",
                   do=(release_lease, interrupt_calls, owe_start, show_status)),
        Transition("back_off", on="allow", source="recovering",
                   when=retry_scheduled, do=set_timer),
        Transition("give_up", on=VERDICTS, source="recovering", dest="failed",
                   when=budget_exhausted, do=announce),
        # The kind is chosen again here, because a deploy may have changed the policy.
        Transition("resume_continue", on="wake", source="recovering", dest="starting",
                   when=can_continue, do=(choose_continue, *BEGIN)),
        Transition("resume_retry", on="wake", source="recovering", dest="starting",
                   do=(choose_retry, *BEGIN)),

        # An outage. A turn on hold is idle, and its next `wake` is a probe.
        Transition("stop_probing", on="outage", source=ANSWERING, dest="failed",
                   when=held_too_long, reason="provider_outage", do=END),
        Transition("step_back", on="outage", source=ANSWERING, dest="recovering",
                   do=(charge_probe, release_lease, put_on_hold)),
        Transition("stop_holding", on="hold", source=IDLE, dest="failed",
                   when=held_too_long, reason="provider_outage", do=announce),
        Transition("hold_back", on="hold", source=IDLE, do=put_on_hold),

        Transition("fail", on="permanent_error", source=RUNNING, dest="failed",
                   reason="model_error", do=END),
        Transition("overrun", on="reply_too_long", source=STREAM, dest="failed",
                   reason="reply_too_long", do=END),
        Transition("turn_down", on="request_refused", source="starting", dest="failed",
                   reason="request_refused", do=END),
        Transition("note_spending", on="spend", source=ANSWERING, do=count_tokens),
        Transition("overspend", on="overspent", source=IDLE, dest="failed",
                   when=out_of_tokens, reason="max_tokens_exceeded", do=announce),
        Transition("cancel", on="cancel", source=UNENDED, dest="cancelled",
                   reason="user_cancelled", do=(restore_text, *END)),
        Transition("pass_on", on="supersede", source=IDLE, dest="superseded",
                   when=is_steering, reason="steered", do=(note_successor, announce)),
        Transition("supersede", on="supersede", source=UNENDED, dest="superseded",
                   reason="conversation_changed", do=(note_successor, *END)),
        Transition("deliver_outcome", on="outcome_delivered", source=ENDINGS, do=owe_nothing),
    ),
    prepare=(
        Transition("continue_earlier_text", on="finish", source="open",
                   when=is_empty_second_try, do=see_as_continuation),
    ),
    finalize=(
        Transition("keep_earlier_text", on="finish", source="completed",
                   when=is_empty_second_try, do=count_earlier_text),
        Transition("count_free_restart", on="handover", source=ANY,
                   when=is_unasked, do=count_restart),
        Transition("add_progress", on="tool_progress", source=ANY, do=show_progress),
        Transition("add_checkpoint", on="tool_checkpoint", source=ANY, do=credit_checkpoint),
        Transition("open_delegation", on="tool_delegate", source=ANY, do=count_delegation),
        Transition("close_delegations", on="call_tools", source=ANY, do=count_resumed),
        Transition("keep_parts", on=ANY, source=ANY, when=closes_a_step, do=forget_parts),
        Transition("drop_old_parts", on=ANY, source=ANY,
                   when=(has_parts, calls_afresh), do=(reset_parts, forget_parts)),

        # An approval's timeout runs from the model's request. If a notice is owed, it runs from
        # when the turn comes to wait, since nobody is told before then.
        Transition("watch_batch", on="call_tools", source=ANY,
                   unless=turn_has_ended, do=(owe_notice, start_timeout)),
        Transition("restart_timeout", on=ANY, source="waiting",
                   when=(has_timeout, notice_owed), unless=was_waiting, do=start_timeout),
        Transition("clear_expiry", on=ANY, source=ANY, when=owes_expiry, do=owe_nothing),
        Transition("set_expiry", on=ANY, source="waiting", when=has_timeout, do=owe_expiry),
    ),
)
# fmt: on
