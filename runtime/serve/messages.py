"""Stored turns as the AI SDK's `UIMessage`s: what a client would have built from their streams."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count

from ...model.vocabulary import ENDINGS
from .. import FAILURE_MESSAGE, CallInfo, ConversationInfo, Exchange, ModelStep, Part, Usage
from .calls import call_part
from .parts import Json, file_part, part_id, source_or_data

to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode

NOT_ANSWERED = {
    "failed": FAILURE_MESSAGE,
    "cancelled": "The reply was stopped.",
    "superseded": "A newer message took the place of this one.",
}


def history(exchanges: Iterable[Exchange], message_ids: Iterable[str]) -> Iterator[Json]:
    for each, message_id in zip(exchanges, message_ids, strict=True):
        if has_question(each):
            yield _question(each, message_id)
        if has_reply(each):
            facts = metadata(each.status, each.reason, each.failure, each.finish_reason, each.usage)
            parts = list(_parts(each))
            yield {"id": each.turn_id, "role": "assistant", "metadata": facts, "parts": parts}


def listed(chat: ConversationInfo, prefix: str) -> Json:
    about = {"id": chat.id.removeprefix(prefix), "title": chat.title, "status": chat.status}
    return about | {"turnId": chat.turn_id, "activeAt": chat.active_at_ms}


def has_question(exchange: Exchange) -> bool:
    return bool(exchange.question or exchange.attachments) or not exchange.imported


def has_reply(exchange: Exchange) -> bool:
    """A message that was imported without one counts as cancelled, though nobody stopped it."""
    return not exchange.imported or exchange.status == "completed" or bool(exchange.steps)


def has_ended(status: str, failure: str | None) -> bool:
    """An ending of a design's own comes with a failure."""
    return status in ENDINGS or failure is not None


def metadata(
    status: str,
    reason: str | None = None,
    failure: str | None = None,
    finish_reason: str | None = None,
    usage: Usage | None = None,
) -> Json:
    """The status alone decides whether there is an error. A client may overlook an empty one."""
    facts: Json = {"status": status}
    if reason == "steered":  # the reply goes on behind the newer message
        facts["reason"] = reason
    elif status in NOT_ANSWERED or failure is not None:
        facts |= {"reason": reason, "error": failure or NOT_ANSWERED.get(status, FAILURE_MESSAGE)}
    if has_ended(status, failure) and finish_reason not in (None, "stop"):
        facts["finishReason"] = finish_reason
    if has_ended(status, failure) and usage and usage != Usage():
        facts["usage"] = {"inputTokens": usage.input_tokens, "outputTokens": usage.output_tokens}
    return facts


def contents(exchange: Exchange) -> Iterator[tuple[list[str | Part], list[CallInfo]]]:
    """Yields each step's text and parts in the order they began, and its calls."""
    parts: dict[int, tuple[list[Part], list[Part]]] = defaultdict(lambda: ([], []))
    for part in exchange.parts:
        parts[part.step][part.after_text].append(part)
    for number, step in enumerate([*exchange.steps, ModelStep(exchange.text, [], [])]):
        before, after = parts[number]
        yield [*before, *filter(None, [step.text]), *after], step.calls


def _question(exchange: Exchange, message_id: str) -> Json:
    parts = list(map(file_part, exchange.attachments))  # first, as the client puts them
    if exchange.question or not parts:
        parts.append({"type": "text", "text": exchange.question})
    message: Json = {"id": message_id, "role": "user", "parts": parts}
    return message if exchange.metadata is None else message | {"metadata": exchange.metadata}


def _parts(exchange: Exchange) -> Iterator[Json]:
    for number, (items, calls) in enumerate(contents(exchange)):
        is_closed = number < len(exchange.steps)
        if items or is_closed or not number:  # version 6 takes no message without parts
            yield {"type": "step-start"}
        state = "done" if is_closed or has_ended(exchange.status, exchange.failure) else "streaming"
        ids = (part_id(number, position) for position in count())
        for item in items:
            if isinstance(item, str):
                yield {"type": "text", "text": item, "state": state}
            elif item.type == "reasoning":
                own_state = state if item is items[-1] else "done"
                yield {"type": "reasoning", "id": next(ids), "text": item.data, "state": own_state}
            else:
                yield source_or_data(item, next(ids))
        yield from map(call_part, calls)
