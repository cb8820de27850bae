"""What a client's POST asks for. Of the history that it brings, one message is read."""

import json
import math
from dataclasses import dataclass
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request

from .access import check_id

BODY_BYTES = 16 * 2**20
PROTOCOL_FIELDS = ("id", "messages", "message", "trigger", "messageId")


@dataclass(frozen=True)
class Question:
    """A user's message: new, sent again, edited, or to be answered afresh."""

    id: str
    text: str
    regenerate: bool
    target: str | None  # the message that the client means to edit or regenerate
    extras: dict[str, Any]  # the application's own fields


@dataclass(frozen=True)
class Decisions:
    turn_id: str
    approved: dict[str, bool]  # by the call's key


async def read_json(request: Request) -> Any:
    # A form cannot send this type, and another site's script must ask first.
    if request.headers.get("content-type", "").split(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "The body must be application/json.")
    too_large = HTTPException(413, f"The body is larger than the limit of {BODY_BYTES:,} bytes.")
    if int(request.headers.get("content-length", 0)) > BODY_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > BODY_BYTES:
            raise too_large
    try:
        return json.loads(body, parse_constant=_finite, parse_float=_finite)
    except RecursionError:
        raise HTTPException(413, "The body is nested too deeply.") from None
    except ValueError as error:
        raise HTTPException(400, f"The body is not JSON: {error}") from None


def parse(body: Any) -> tuple[str, Question | Decisions]:
    """The chat's id, and what is asked of it."""
    match body:
        case {"id": str(chat_id), "messages": [*messages]} if messages:
            pass
        case {"id": str(chat_id), "message": message}:
            messages = [message]
        case _:
            raise HTTPException(400, "The body needs the chat's `id` and a list of `messages`.")
    trigger, target = body.get("trigger", "submit-message"), body.get("messageId")
    if trigger not in ("submit-message", "regenerate-message"):
        raise HTTPException(400, "`trigger` must be submit-message or regenerate-message.")
    if not isinstance(target, str | None):
        raise HTTPException(400, "`messageId` must be a string.")
    regenerate = trigger == "regenerate-message"
    match messages[-1] if regenerate else _named_reply(messages, target) or messages[-1]:
        case {"role": "user", "id": str(message_id), "parts": list(parts)}:
            check_id("A message's id", message_id)
            extras = {name: body[name] for name in body if name not in PROTOCOL_FIELDS}
            return chat_id, Question(message_id, _text(parts), regenerate, target, extras)
        case {"role": "assistant", "id": str(turn_id), "parts": list(parts)} if not regenerate:
            return chat_id, Decisions(turn_id, _decisions(parts))
    raise HTTPException(400, "The last message must be the user's, with an `id` and `parts`.")


def _named_reply(messages: list[Any], target: str | None) -> Any:
    """An approval may concern a reply that has other messages after it."""
    for message in messages:
        match message:
            case {"role": "assistant", "id": str(reply_id)} if reply_id == target:
                return message
    return None


def _text(parts: list[Any]) -> str:
    texts = []
    for part in parts:
        match part:
            case {"type": "text", "text": str(text)}:
                texts.append(text)
            case _:
                raise HTTPException(400, "Only text parts are supported: no files and no data.")
    if not any(map(str.strip, texts)):
        raise HTTPException(400, "The message has no text.")
    return "\n".join(texts)


def _decisions(parts: list[Any]) -> dict[str, bool]:
    approved = {}
    for part in parts:
        match part:
            case {"state": "approval-responded", "approval": {"id": str(key), "approved": bool(b)}}:
                approved[key] = b
            case {"state": "approval-responded"}:
                raise HTTPException(400, "An approval needs an `id`, and `approved` as a boolean.")
    if not approved:
        raise HTTPException(
            400, "The assistant's message answers no approval. Client-side tools are not supported."
        )
    return approved


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text:.80} is not a finite number")
    return number
