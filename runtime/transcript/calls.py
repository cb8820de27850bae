"""A tool call as it is stored, from the responder's request to its result."""

import json
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, Self

from ...model.record import OUTCOMES
from ..values import CallInfo

WITHHELD = "(Left out, because the provider refused a request that held this.)"
PENDING = (
    "This call is waiting for a person, and has no result yet. It goes on once they have decided,"
    " and you are told its result then. Do not ask for it again."
)
NEVER_STARTED = "The turn ended before this call could start, so it did not run."
INTERRUPTED_RESULT = "The tool was interrupted. It may or may not have had its effect."
UNDECIDED = ("turn_ended", "approval_timeout")
SAFE_RESULTS = {
    "tool_error": "The tool failed.",
    "timeout": "The tool timed out. It may or may not have had its effect.",
    "interrupted": INTERRUPTED_RESULT,
    "user_denied": "A person denied this call, so it did not run.",
    "approval_timeout": "Nobody decided on this call in time, so it did not run.",
    "turn_ended": "The turn ended before this call could run to its end.",
    "repeats_unknown": (
        "This call did not run. The same call was cut off earlier, and may have had its effect."
        " Do not ask for it again: find out whether it had, or tell the user that this is unknown."
    ),
    "repeats_pending": (
        "This call did not run. The same call is waiting for a person's approval already."
        " Do not ask for it again."
    ),
    "repeats_same_result": (
        "This call did not run. The same call has given the same result three times in a row."
        " Do not ask for it again."
    ),
}
DECLINED = ("repeats_unknown", "repeats_same_result", "repeats_pending")


def call_key(turn_id: str, batch: int, position: int) -> str:
    return f"{turn_id}-{batch}-{position}"


class EncodedResult(NamedTuple):
    """The text of a result's event. Both parts are JSON, which has no line break."""

    result: str
    memo: str = ""

    def __str__(self) -> str:
        return "\n".join(filter(None, self))

    @staticmethod
    def fields_in(text: str) -> dict[str, Any]:
        result, _, memo = text.partition("\n")
        found = {"result": json.loads(result or "null")}
        return found | {"memo": json.loads(memo)} if memo else found


@dataclass(slots=True)
class StoredCall:
    key: str
    id: str
    name: str
    arguments: Any
    problem: str | None = None
    """Why it must not run. This is stored, so that no deploy makes a call valid unapproved."""
    bridged: dict[str, int] | None = None
    """The `timeout_ms` of a call that its responder runs."""
    client: bool = False
    digest: str | None = None
    """A hash of the validated arguments, by which a repeat is recognised."""
    repeats_unknown: bool = False
    withheld: bool = False
    """The result is kept from the model, since a content filter may have stopped it."""
    parent: str | None = None
    """The key of the call whose sub-agent has made this one."""
    sub_agent: int = 0
    """Which of that call's sub-agents it was, counted from 0."""

    status: str = "requested"
    reason: str | None = None
    result: Any = None
    memo: Any = None
    approved: bool | None = None
    decision: dict[str, Any] | None = None
    """What came with a decision: its `reason` and `by` whom, or a client's `result` or `error`."""
    progress: Any = None
    started: bool | None = field(default=None, compare=False)
    """Whether its tool was ever set going. Older transcripts do not say."""
    delegation: dict[str, Any] | None = None
    """While it has sub-agents: whether it is `idempotent`, and when its code may `rerun`."""

    def to_dict(self) -> dict[str, Any]:
        values = ((name, getattr(self, name), default) for name, default in _DEFAULTS)
        return {name: value for name, value, default in values if value != default}

    def update(self, data: dict[str, Any]) -> Self:
        """Applies the data of a `call` frame."""
        if self.status == "awaiting_approval" and data["reason"] not in UNDECIDED:
            self.approved = data["status"] == "requested"
        self.status, self.reason, self.result = data["status"], data["reason"], data["result"]
        self.memo, self.started = data.get("memo"), self.started or self.status == "running"
        if self.status in ("requested", "denied") and self.result:
            self.decision, self.result = self.result, None
        if self.status == "delegated":
            self.delegation, self.reason, self.result = self.result, None, None
        return self

    @property
    def settled(self) -> bool:
        return self.status in OUTCOMES

    @property
    def may_have_run(self) -> bool:
        return self.status != "denied" and self.problem is None and self.reason not in DECLINED

    def for_the_model(self) -> "StoredCall":
        return replace(self, result=WITHHELD, decision=None, memo=None) if self.withheld else self

    def info(self, *, for_clients: bool = False) -> CallInfo:
        """Clients never get the words of an error, which are for the model."""
        reason, result, decision = self.reason, self.result, self.decision or {}
        if self.status in ("requested", "running"):  # a client's answer waits for its batch
            reason, result = "tool_error" if "error" in decision else reason, decision.get("result")
        if reason and (for_clients or result is None):
            has_not_run = self.started is False or self.status == "denied"
            is_dropped = reason == "turn_ended" and has_not_run and not for_clients
            result = NEVER_STARTED if is_dropped else SAFE_RESULTS.get(reason, reason)
        if (why := decision.get("reason")) and reason == "user_denied" and not for_clients:
            result = f"{result} Their reason: {why}"
        asked, outcome = (self.key, self.id, self.name, self.arguments), (reason, result)
        by = None if for_clients else decision.get("by")
        flags = self.client, self.repeats_unknown, self.parent, self.progress, by
        return CallInfo(*asked, self.status, *outcome, self.approved, why, *flags)


_DEFAULTS = [(each.name, each.default) for each in fields(StoredCall)]
