"""The incident machine: how a turn is recovered. One turn has one incident and one budget.

It hears each event before the turn machine does. An interruption takes two commits: the first
charges the budget, and the second, once the application has had its say, decides what follows.
"""

from . import budget
from .batch import out_of_steps
from .effects import Report
from .events import HOLDS, INTERRUPTIONS, VERDICTS
from .outage import held_too_long
from .reply import can_continue, choose_continue, choose_retry, has_answer
from .spending import out_of_tokens
from .steering import is_steering
from .table import Guard, Step, Table, Transition

IN_FLIGHT = ("none", "attempting")
UNRESOLVED = ("detected", "scheduled", "attempting")
# A finish gets this far only if it brought no answer.
CAUSES = (*INTERRUPTIONS, "finish")


def cause_of(event: str) -> str:
    """One of `CAUSES`, as the application is told it."""
    return "transient_error" if event == "finish" else event


def report(s: Step) -> None:
    _report(s, s.turn.incident)


def report_charge(s: Step) -> None:
    if s.before.incident == "none":
        _report(s, "detected")
    _report(s, "attempt")


def _report(s: Step, what: str) -> None:
    # A step that follows tools is a `first` again, though its incident goes on.
    kind = "continue" if s.turn.kind == "continue" else "retry"
    s.effects.append(Report(f"chat:recovery:{what}", s.turn.attempt, kind, s.turn.reason))


def _exhaust(name: str, limit_passed: Guard, reason: str) -> Transition:
    return Transition(name, on=VERDICTS, source="detected", dest="exhausted",
                      when=limit_passed, reason=reason, do=report)  # fmt: skip


# fmt: off
INCIDENT = Table(
    name="incident",
    attribute="incident",
    states=("none", *UNRESOLVED, "completed", "skipped", "exhausted", "failed"),
    endings=("completed", "skipped", "exhausted", "failed"),
    main_path=("none", "detected", "scheduled", "attempting", "completed"),
    transitions=(
        Transition("no_incident", on="finish", source="none", when=has_answer),
        Transition("resolve", on="finish", source="attempting", dest="completed",
                   when=has_answer, do=report),

        # The one door into recovery.
        Transition("plan_continue", on=CAUSES, source=IN_FLIGHT, dest="detected",
                   when=can_continue,
                   do=(choose_continue, budget.credit_text, budget.charge, report_charge)),
        Transition("plan_retry", on=CAUSES, source=IN_FLIGHT, dest="detected",
                   do=(choose_retry, budget.charge, report_charge)),

        # The strongest reason comes first.
        _exhaust("exhaust_memory", budget.too_many_ooms, "out_of_memory"),
        _exhaust("exhaust_work", budget.too_much_work, "work_budget_exceeded"),
        _exhaust("exhaust_time", budget.idle_too_long, "no_progress_timeout"),
        _exhaust("exhaust_attempts", budget.too_many_attempts, "max_attempts_exceeded"),
        _exhaust("exhaust_recoveries", budget.too_many_recoveries, "max_recoveries_exceeded"),
        Transition("abort", on="veto", source="detected", dest="exhausted",
                   reason="recovery_aborted", do=report),

        Transition("schedule", on="allow", source="detected", dest="scheduled",
                   do=(budget.charge_backoff, report)),
        Transition("attempt", on="wake", source="scheduled", dest="attempting"),

        Transition("attempt_failed", on="permanent_error", source="attempting", dest="failed",
                   reason="model_error", do=report),
        Transition("attempt_overran", on="reply_too_long", source="attempting", dest="failed",
                   reason="reply_too_long", do=report),
        Transition("attempt_refused", on="request_refused", source="attempting", dest="failed",
                   reason="request_refused", do=report),
        Transition("attempt_overspent", on="overspent", source=("scheduled", "attempting"),
                   dest="failed", reason="max_tokens_exceeded", do=report),
        Transition("attempt_looped", on="call_tools", source="attempting", dest="failed",
                   when=out_of_steps, reason="max_steps_exceeded", do=report),
        Transition("attempt_spent", on="call_tools", source="attempting", dest="failed",
                   when=out_of_tokens, reason="max_tokens_exceeded", do=report),
        Transition("attempt_acts", on="call_tools", source="attempting"),
        Transition("outage_outlasts", on=HOLDS, source=("scheduled", "attempting"), dest="failed",
                   when=held_too_long, reason="provider_outage", do=report),
        Transition("outage_goes_on", on=HOLDS, source=("scheduled", "attempting")),

        # The only skips: somebody else has taken care of the message.
        Transition("skip_cancelled", on="cancel", source=UNRESOLVED, dest="skipped",
                   reason="user_cancelled", do=report),
        Transition("skip_steered", on="supersede", source=UNRESOLVED, dest="skipped",
                   when=is_steering, reason="steered", do=report),
        Transition("skip_superseded", on="supersede", source=UNRESOLVED, dest="skipped",
                   reason="conversation_changed", do=report),
    ),
)
# fmt: on
