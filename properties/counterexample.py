"""A conversation that breaks a rule, and its text for the user."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from itertools import pairwise
from typing import Any

from ..checker.counterexample import Counterexample
from ..model import Call, Event, Fired, Policy, Report
from .explorer.world import WorldAction
from .language import FAULTS, Change, State

SENTENCES = {
    "wake": "A worker picks the turn up.",
    "open": "The model's stream opens.",
    "chunk": "The model sends some text.",
    "part": "The model sends a part, such as a source.",
    "inherit": "The turn inherits a step's settled calls from one that it replaces.",
    "finish": "The model finishes.",
    "crash": "The worker dies.",
    "stall": "The model stays silent until the watchdog fires.",
    "out_of_memory": "The worker runs out of memory.",
    "transient_error": "The model call fails with a transient error.",
    "permanent_error": "The model call fails with a permanent error.",
    "reply_too_long": "The reply grows past its size limit.",
    "request_refused": "The service refuses the next request.",
    "spend": "The provider reports tokens.",
    "overspent": "A worker finds that the turn has no tokens left.",
    "defer": "The message asks for a quiet time.",
    "handover": "A deploy hands the turn over.",
    "outage": "The model call fails, and the worker takes the provider to be down.",
    "hold": "The provider is down, so the worker holds the turn back.",
    "notice_delivered": "`on_waiting` returns.",
    "allow": "The application agrees to a recovery.",
    "veto": "The application refuses a recovery.",
    "call_tools": "The model asks for tools: {calls}.",
    "dispatch": "The worker notices an approved call.",
    "tool_ok": "Call {call} returns.",
    "tool_error": "Call {call} raises.",
    "tool_delegate": "Call {call} starts a sub-agent.",
    "tool_progress": "A tool reports its progress.",
    "tool_checkpoint": "A tool saves a checkpoint.",
    "tool_timeout": "Call {call} times out.",
    "approve": "A person approves call {call}.",
    "deny": "A person denies call {call}.",
    "cancel": "The user cancels.",
    "supersede": "The newer message takes this one over.",
    "outcome_delivered": "`on_outcome` returns.",
}
REPEATS = {
    "unknown": " (the same as one that is unknown)",
    "same_result": " (the same as three with one result)",
    "pending": " (the same as one that another turn waits for)",
}
ELSEWHERE = {
    "leap": "A long time passes, longer than any limit.",
    "new_message": "The user sends another message, which queues.",
    "supersede": "The user sends another message, which supersedes the rest.",
}


@dataclass(frozen=True)
class Moment:
    """One line of a story. With an `event`, it is one call of `step` on the turn at `turn`."""

    name: str
    fault: str
    policy: Policy
    now_ms: int
    turn: int | None = None
    event: Event | None = None
    change: Change | None = None  # None with an event: it was refused

    @property
    def sentence(self) -> str:
        if self.name == "change_policy":
            return f"A deploy turns continue_partial {_on_off(not self.policy.continue_partial)}."
        if self.event is None:
            return ELSEWHERE[self.name]
        if self.fault == "stale_write" and self.name == "approve":
            return "An approval comes that was meant for an earlier batch."
        if self.fault == "stale_write":
            return f"A worker that has lost its lease sends `{self.name}`."
        if self.event.own:
            return f"`{self.name}` comes."
        if self.name == "handover" and self.event.unasked:
            return "The worker asks for a free restart, though there is no deploy."
        if self.name == "supersede" and self.event.if_waiting:
            return "A queued message asks for this turn's place, in case it waits for a person."
        if self.name == "supersede" and self.event.steered:
            return "The message that steers this turn asks to take over."
        if self.event.expired:
            return f"The timer of an approval fires{', too early' * bool(self.fault)}."
        if self.event.approval_timeout_ms:
            call, timeout_ms = self.event.position + 1, self.event.approval_timeout_ms
            return f"A person approves call {call}, whose timeout is {timeout_ms:,} ms."
        if self.name == "cancel" and self.event.text:
            return "The user's Stop comes after a retry has replaced the text that they had read."
        if self.event.crowded:
            return "A worker that already runs a suspect turn picks this one up."
        if self.event.grouped:
            return "A worker adds this turn to a group of suspects."
        if self.fault and self.name == "inherit":
            return "An inherited step comes too late."
        if self.fault == "repeated_wake":
            return f"A `{self.name}` comes again, early or out of turn."
        if self.name == "finish" and self.fault:
            return "The model finishes without any text."
        if self.event.earlier_text:
            return "The model finishes, having shown text before its tools."
        if self.name == "wake" and self.change and self.change.before.state == "recovering":
            return "The recovery timer fires."
        calls = "; ".join(map(_kind, self.event.calls))
        return SENTENCES[self.name].format(call=self.event.position + 1, calls=calls)

    @property
    def values(self) -> str:
        """Describes those values of the event that the search would not have tried."""
        event = self.event or Event("wake")
        told = [f"The backoff is {event.delay_ms:,} ms."] if event.delay_ms else []
        told += ["Another turn has to go first."] if event.blocked else []
        told += ["A message steers it."] if event.steered and event.name != "supersede" else []
        told += [f"Its text is {event.text!r}."] if event.text not in ("", "text") else []
        return " ".join(told)

    @property
    def fired(self) -> list[str]:
        effects = self.change.effects if self.change else ()
        return [effect.transition for effect in effects if isinstance(effect, Fired)]

    @property
    def state(self) -> str:
        """Describes the turn after this moment."""
        if self.change is None:
            return "refused, so nothing changes" if self.event else ""
        turn = self.change.after
        facts = [f"turn {turn.state}", *["on hold"] * turn.on_hold]
        if turn.incident != "none":
            plan = "" if turn.ended else f" ({turn.kind}, attempt {turn.attempt})"
            facts.append(f"incident {turn.incident}{plan}")
        if turn.reason or turn.incident == "skipped":
            facts.append(f"reason {turn.reason}" if turn.reason else "no reason")
        if turn.calls:
            facts += (f"call {number} {call.state}" for number, call in enumerate(turn.calls, 1))
        elif turn.state != "queued":
            facts.append("text stored" if turn.has_text else "nothing stored")
        if turn.ended and State(turn, self.change.seen_after, self.policy).unanswered:
            facts.append("message UNANSWERED")
        return ", ".join(facts)


@dataclass(frozen=True, kw_only=True)
class TurnStory(Counterexample):
    policy: Policy
    moments: tuple[Moment, ...]
    actions: tuple[WorldAction, ...] = ()
    from_z3: bool = False
    """Then the policy and the clock are z3's choice, and part of the story."""
    accepted_at_ms: tuple[int, ...] = ()
    """For each turn."""

    @property
    def faults(self) -> list[str]:
        return [fault for fault in FAULTS if any(m.fault == fault for m in self.moments)]

    @property
    def way(self) -> str:
        return " + ".join(self.faults) or "no fault"

    @property
    def events(self) -> list[str]:
        effects = (e for m in self.moments if m.change for e in m.change.effects)
        return [effect.type for effect in effects if isinstance(effect, Report)]

    @property
    def sentences(self) -> list[str]:
        if self.from_z3:
            clock = pairwise([*self.accepted_at_ms[:1], *(m.now_ms for m in self.moments)])
            return [
                f"At {now:,} ms{', by a clock that has gone back' * (now < then)}:"
                f" {m.sentence} {m.values}".strip()
                for m, (then, now) in zip(self.moments, clock, strict=True)
            ]
        several = any(moment.turn for moment in self.moments)
        return [
            f"Message {m.turn + 1}: {m.sentence}" if several and m.turn is not None else m.sentence
            for m in self.moments
        ]

    @property
    def steps(self) -> list[str]:
        lines = zip(self.sentences, self.moments, strict=True)
        return [f"{line} Now: {m.state}." if m.state else line for line, m in lines]

    @property
    def rank(self) -> tuple[Any, ...]:
        """Returns a sort key.

        Of two equally short stories, it prefers one that shows both messages.
        """
        return [*map(FAULTS.index, self.faults)], len(self.moments), -len(self.accepted_at_ms)

    @property
    def conclusion(self) -> str:
        return f"This breaks: {self.breaks}"

    @property
    def title(self) -> str:
        faults = " + ".join(self.faults) or "no fault at all"
        if self.from_z3:
            usual = asdict(type(self.policy)())
            odd = [f"{name}={v!r}" for name, v in asdict(self.policy).items() if v != usual[name]]
            return f"Through {faults}, under {', '.join(odd) or 'the default policy'}"
        flags = {"continue_partial": self.policy.continue_partial} | own_choices(self.policy)
        shown = (f"{name} {_on_off(on)}" for name, on in flags.items() if type(on) is bool)
        return f"Through {faults} ({', '.join(shown)})"

    def lines(self) -> Iterator[str]:
        for number, (line, moment) in enumerate(zip(self.sentences, self.moments, strict=True), 1):
            yield f"{number:4}. {line}"
            if moment.state:
                by = f"  [{', '.join(moment.fired)}]" if moment.fired else ""
                yield f"        {moment.state}{by}"

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"events": self.events}


def own_choices(policy: Policy) -> dict[str, bool | str]:
    """Returns the flags and texts that a design adds to the policy."""
    own = (field.name for field in fields(policy)[len(fields(Policy)) :])
    return {name: v for name in own if isinstance(v := getattr(policy, name), bool | str)}


def _kind(call: Call) -> str:
    kind = "an idempotent call" if call.idempotent else "a call with an effect"
    kind += REPEATS.get(call.repeats, "")
    if call.needs_approval and call.approval_timeout_ms:
        return f"{kind} that needs approval within {call.approval_timeout_ms:,} ms"
    return f"{kind} that needs approval" if call.needs_approval else kind


def _on_off(flag: bool) -> str:
    return "on" if flag else "off"
