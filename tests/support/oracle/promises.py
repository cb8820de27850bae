"""What docs/guarantees.md and the properties' statements promise, held against the books."""

from turnproof.model import CallModel, Fired, Frame, RunBatch
from turnproof.model.events import FATAL_ERRORS, VERDICTS
from turnproof.model.policy import LARGEST_VALUE

ASKED_FOR = {"cancel": "cancelled", "supersede": "superseded"}


class Fault(Exception):
    """A promise is broken."""


def expect(kept, otherwise):
    if not kept:
        raise Fault(otherwise)


def reason_to_refuse(books, duty, event):
    """Three events must be refused at times, and taken at all others."""
    if event.unasked and books.free_restarts >= books.policy.max_free_restarts:
        return "a free restart is granted past max_free_restarts"
    if event.if_waiting and (books.job or duty != "none"):
        return "a queued message displaces a turn that waits for nobody"
    if event.name == "inherit" and books.lease:
        return "a turn that has started inherits a step"
    return None


def check_inheritance(before, after, event, effects):
    shown = [effect for effect in effects if not isinstance(effect, Fired)]
    expect(shown == [Frame("step", text=event.text)], "an inherited step is not simply stored")
    spent = [(turn.batches, turn.attempt, turn.recoveries) for turn in (before, after)]
    expect(spent[0] == spent[1], "an inherited step is paid for")


def check_record(turn, now_ms):
    wait_ms = max(turn.due_at_ms, turn.accepted_at_ms) - now_ms
    expect(wait_ms <= LARGEST_VALUE, "a timer is set more than ten years ahead")
    try:
        expect(turn.from_json(turn.to_json()) == turn, "the record is read back as another")
    except (TypeError, ValueError) as error:
        raise Fault(f"the record cannot be stored and read back: {error}") from error


def check_work(books, effects, now_ms):
    if any(isinstance(effect, CallModel | RunBatch) for effect in effects):
        expect(not books.objections, f"work goes on despite {', '.join(books.objections)}")
        expect(now_ms >= books.backoff_ends_at_ms, "work starts before its backoff has ended")
        expect(books.batches < books.policy.max_steps, "work goes on past max_steps")


def check_calls(books, effects):
    closing = books.end or any(isinstance(effect, CallModel) for effect in effects)
    for call in books.calls:
        expect(call.may_run or not call.runs, "a call runs without approval")
        expect(call.idempotent or call.runs < 2, "a call that is not idempotent runs twice")
        expect(call.settled or not closing, "a call is left without a result")


def check_ending(books, turn, event, interrupted):
    """`event` has just ended the turn."""
    expect(books.end and books.end.status == turn.state, "the client is not told of the ending")
    expect(turn.duty == "announce", "the ending does not owe on_outcome")
    if turn.state == "completed":
        stored = books.text_shown or books.earlier_text
        expect(books.answered and stored, "the turn completes without an answer")
        return
    expect(books.end.reason, f"the turn is {turn.state} without a reason")
    expect(
        turn.state == ASKED_FOR.get(event.name, "failed"),
        f"the turn is {turn.state} on {event.name}",
    )
    if turn.state == "failed":
        _check_failure(books, event, interrupted)


def _check_failure(books, event, interrupted):
    reason, budget = books.end.reason, books.budget
    out_of_steps = event.name == "call_tools" and books.batches >= books.policy.max_steps
    expect(
        interrupted or out_of_steps or event.name in (*VERDICTS, *FATAL_ERRORS),
        f"the turn fails on {event.name}, with no fault and no verdict pending",
    )
    causes = budget.passed(budget.extra_wait_ms)
    causes |= {"recovery_aborted": event.name == "veto", "max_steps_exceeded": out_of_steps}
    expect(causes.get(reason, True), f"the turn gives up for {reason} without cause")
