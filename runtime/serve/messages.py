"""Stored turns as the AI SDK's `UIMessage`s: what a client would have built from their streams."""

import json
from collections.abc import Iterator
from typing import Any

from ...model.vocabulary import ENDINGS
from .. import FAILURE_MESSAGE, CallInfo, Exchange
from .ids import message_id_of

Json = dict[str, Any]
to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode

NOT_ANSWERED = {
    "failed": FAILURE_MESSAGE,
    "cancelled": "The reply was stopped.",
    "superseded": "A newer message took the place of this one.",
}


def history(exchanges: list[Exchange]) -> Iterator[Json]:
    for each in exchanges:
        question = [{"type": "text", "text": each.question}]
        yield {"id": message_id_of(each), "role": "user", "parts": question}
        yield {
            "id": each.turn_id,
            "role": "assistant",
            "metadata": metadata(each.status, each.reason, each.failure),
            "parts": list(_parts(each)),
        }


def metadata(status: str, reason: str | None = None, failure: str | None = None) -> Json:
    """The status alone decides whether there is an error. A client may overlook an empty one."""
    if status not in NOT_ANSWERED:
        return {"status": status}
    return {"status": status, "reason": reason, "error": failure or NOT_ANSWERED[status]}


def _parts(exchange: Exchange) -> Iterator[Json]:
    for step in exchange.steps:
        yield {"type": "step-start"}
        if step.text:
            yield {"type": "text", "text": step.text, "state": "done"}
        yield from map(_tool, step.calls)
    if exchange.text or not exchange.steps:  # version 6 takes no message without parts
        yield {"type": "step-start"}
    if exchange.text:
        ended = exchange.status in ENDINGS
        yield {"type": "text", "text": exchange.text, "state": "done" if ended else "streaming"}


def _tool(call: CallInfo) -> Json:
    part = {
        "type": f"tool-{call.name}",
        "toolCallId": call.key,
        "input": call.arguments,
        "providerExecuted": True,
    }
    if call.approved:
        part["approval"] = {"id": call.key, "approved": True}
    match call.status:
        case "awaiting_approval":
            return part | {"state": "approval-requested", "approval": {"id": call.key}}
        case "denied":
            return part | {
                "state": "output-denied",
                "approval": {"id": call.key, "approved": False},
            }
        case "ok":
            return part | {"state": "output-available", "output": call.result}
        case "error" | "unknown":
            return part | {"state": "output-error", "errorText": call.result}
    return part | {"state": "approval-responded" if call.approved else "input-available"}
