"""An ending is explained, is told to everyone, and stays."""

from dataclasses import fields
from types import MappingProxyType

from ...checker.rules import all_of
from ...model import Fired, Frame
from ...model.events import FATAL_ERRORS, HOLDS
from ..language import Change, State, always, on_each_step
from .budget import limits

# The incident's possible endings, for each ending of the turn.
MATCHING = MappingProxyType(
    {
        "completed": ("none", "completed"),
        "failed": ("none", "exhausted", "failed", "skipped"),
        "cancelled": ("none", "skipped"),
        "superseded": ("none", "skipped"),
    }
)
INCIDENT_ENDINGS = ("completed", "skipped", "exhausted", "failed")


@always
def reason_is_stored(s: State) -> bool:
    """Every skip, failure and exhaustion names its reason."""
    went_well = s.turn.state == "completed" or not s.turn.ended
    gave_up = s.turn.incident in ("skipped", "exhausted", "failed")
    return s.turn.reason != "" or (went_well and not gave_up)


@on_each_step
def reason_is_logged(c: Change) -> bool:
    """The log gives the same reason as the record."""
    return all(report.reason == c.after.reason for report in c.reports)


@on_each_step
def strongest_limit_is_named(c: Change) -> bool:
    """Of several limits that are passed, the reason names the strongest."""
    if c.before.ended or not c.after.ended:
        return True
    stronger_passed = False
    for reason, (used, allowed) in limits(c.after, c.policy).items():
        if c.after.reason == reason:
            return c.after.recoveries == 1 or not stronger_passed
        stronger_passed = stronger_passed | (used > allowed)
    return True


ending_has_reason = all_of(
    "ending_has_reason",
    "Every skip, failure and exhaustion names its reason.",
    reason_is_stored,
    reason_is_logged,
    strongest_limit_is_named,
)


@always
def outcome_is_owed(s: State) -> bool:
    """`on_outcome` is owed from the ending until it is delivered."""
    return (s.turn.duty == "announce") == (s.turn.ended and not s.seen.outcome_delivered)


@on_each_step
def only_the_outcome_is_owed(c: Change) -> bool:
    """An ended turn takes on no duty but `on_outcome`, since no worker could be rid of another."""
    if not c.after.ended or (c.before.ended and c.keeps("duty")):
        return True
    return c.after.duty in ("announce", "none")


@on_each_step
def end_is_the_last_frame(c: Change) -> bool:
    """No frame follows `end`, at which every client stops reading."""
    return all(frame.kind != "end" for frame in c.frames[:-1])


@on_each_step
def client_is_told(c: Change) -> bool:
    """The client gets one frame for each change of status, and for an ending it is `end`."""
    told = [frame for frame in c.frames if frame.kind in ("status", "end")]
    if c.keeps("status"):
        return told == []
    if c.after.ended:
        return told == [Frame("end", status=c.after.status, reason=c.after.reason)]
    return told == [Frame("status", status=c.after.status)]


@on_each_step
def log_is_told(c: Change) -> bool:
    """The log gets `detected` once, `attempt` at each interruption, `scheduled`, and the ending."""
    expected = []
    if c.interrupts:
        expected += ["detected", "attempt"] if c.before.incident == "none" else ["attempt"]
    if not c.keeps("incident") and c.after.incident in ("scheduled", *INCIDENT_ENDINGS):
        expected.append(c.after.incident)
    return [report.type for report in c.reports] == [f"chat:recovery:{what}" for what in expected]


@always
def both_machines_end_together(s: State) -> bool:
    """An incident ends when its turn does, and tells the same story."""
    if s.turn.vocabulary.states and s.turn.incident == "completed":
        return s.seen.answered  # the recovery has done its part, whatever the design then does
    if s.turn.ended:
        return s.turn.incident in MATCHING.get(s.turn.state, MATCHING["failed"])
    return s.turn.incident not in INCIDENT_ENDINGS


@on_each_step
def failed_attempts_say_so(c: Change) -> bool:
    """If the model's own failure ends a turn, the log says `failed`: no skip, and no exhaustion."""
    its_failures = (*FATAL_ERRORS, *HOLDS, "call_tools", "overspent")
    by_the_model = c.event.name in its_failures and c.after.state == "failed"
    return not by_the_model or c.after.incident in ("none", "failed")


ending_is_announced = all_of(
    "ending_is_announced",
    "Every ending has its client frame and owes `on_outcome` until delivered.",
    outcome_is_owed,
    only_the_outcome_is_owed,
    end_is_the_last_frame,
    client_is_told,
    log_is_told,
    both_machines_end_together,
    failed_attempts_say_so,
)


@on_each_step
def nothing_follows_an_ending(c: Change) -> bool:
    """After an ending, nothing happens but the delivery of its outcome."""
    if not c.before.ended:
        return c.before.incident not in INCIDENT_ENDINGS or c.keeps("incident")
    settled = (f.name for f in fields(c.before) if f.name not in ("duty", "due_at_ms", "calls"))
    silent = all(isinstance(effect, Fired) for effect in c.effects)  # a call's change has a frame
    return c.keeps(*settled) and silent and not c.drops_calls


@on_each_step
def only_the_user_cancels(c: Change) -> bool:
    """A cancel sticks, and nothing else cancels."""
    return c.before.ended or (c.after.state == "cancelled") == (c.event.name == "cancel")


@on_each_step
def only_a_newer_turn_supersedes(c: Change) -> bool:
    """A supersede sticks and names the newer turn, and nothing else supersedes."""
    if c.event.name == "supersede" and not c.before.ended:
        return c.after.state == "superseded" and c.after.superseded_by == c.event.by
    return c.keeps("superseded_by") and (c.after.state != "superseded" or c.keeps("state"))


@on_each_step
def only_a_waiting_turn_gives_way(c: Change) -> bool:
    """A message that is content to queue displaces only a turn that waits for a person."""
    displaces = c.event.name == "supersede" and c.event.if_waiting and not c.before.ended
    return not displaces or c.seen.waits_for_a_person(c.before.duty)


ending_is_final = all_of(
    "ending_is_final",
    "No event changes an ending; a cancel sticks, and only the user cancels; a queued message"
    " displaces only a turn that waits for a person.",
    nothing_follows_an_ending,
    only_the_user_cancels,
    only_a_newer_turn_supersedes,
    only_a_waiting_turn_gives_way,
)
