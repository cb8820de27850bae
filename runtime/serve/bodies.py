"""What a client's request asks for. Of the history that a POST brings, one message is read."""

import asyncio
import json
import math
import re
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request

from .. import Attachment, Exchange
from .access import ID_CHARACTERS, check_id
from .memory_limits import SMALL_BYTES, MemoryLimiter
from .parts import attachment
from .responses import STALL_MS

T = TypeVar("T")

BODY_BYTES = 16 * 2**20
# Each takes many times its size once it is parsed. The longest context has about so many.
BODY_ITEMS, BODY_CONTAINERS = 2_000_000, 500_000
ITEM = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[\[{]|[\w.+-]++', re.DOTALL)
SLOWEST_BYTES_A_SECOND = 2_000
JSON = "application/json"
PROTOCOL_FIELDS = ("id", "messages", "message", "trigger", "messageId", "lastSeenId")
REGENERATE = "regenerate-message"


@dataclass(frozen=True)
class Question:
    """A user's message: new, sent again, edited, or to be answered afresh."""

    id: str
    text: str
    attachments: Sequence[Attachment]
    metadata: Any
    trigger: str | None
    target: str | None  # the message that the client means to edit or regenerate
    extras: dict[str, Any]  # the application's own fields
    last_seen: str | None = None  # the chat's last message, as far as the client knows
    first: str | None = None  # of the history that it has brought

    @property
    def regenerate(self) -> bool:
        return self.trigger == REGENERATE

    def is_that_of(self, turn: Exchange) -> bool:
        return (self.text, [*self.attachments]) == (turn.question, [*turn.attachments])


@dataclass(frozen=True)
class Regeneration:
    """One that brings no message, so the stored one is meant."""

    target: str | None
    extras: dict[str, Any]
    last_seen: str | None


@dataclass(frozen=True)
class Decisions:
    """Each by its call's key."""

    turn_id: str
    approved: dict[str, bool] = field(default_factory=dict)
    reasons: dict[str, str | None] = field(default_factory=dict)
    answers: dict[str, dict[str, Any]] = field(default_factory=dict)  # a `result` or an `error`


class BodyReader:
    def __init__(self, memory: MemoryLimiter) -> None:
        self._memory = memory
        self._parsing = asyncio.Lock()  # a body takes many times its size meanwhile

    @asynccontextmanager
    async def read(
        self, request: Request, caller: str | None, parse: Callable[[Any], T]
    ) -> AsyncIterator[T]:
        """Gives what `parse` makes of the JSON. A large body is held until the block ends."""
        # A form cannot send this type, and another site's script must ask first.
        if request.headers.get("content-type", "").split(";")[0].strip().lower() != JSON:
            raise HTTPException(415, f"The body must be {JSON}.")
        _check_size(int(request.headers.get("content-length", 0)))
        body, chunks = bytearray(), request.stream()
        await _receive(chunks, body, SMALL_BYTES)
        sender = caller or (request.client and request.client.host)
        async with self._memory.room_for(len(body), sender):
            if len(body) < SMALL_BYTES:
                yield parse(_json(body))
                return
            await _receive(chunks, body, BODY_BYTES + 1)
            _check_size(len(body))
            async with self._parsing:  # in a thread, which can be paused between floats and parts
                asked = await run_in_threadpool(lambda: parse(_json(body)))
            yield asked


async def _receive(chunks: AsyncIterator[bytes], body: bytearray, enough: int) -> None:
    """Each byte earns a little time, so a trickle is given up like a stall."""
    loop = asyncio.get_running_loop()
    try:
        async with asyncio.timeout(STALL_MS / 1000) as limit:
            while len(body) < enough and (chunk := await anext(chunks, None)) is not None:
                body += chunk
                earned = (limit.when() or 0) + len(chunk) / SLOWEST_BYTES_A_SECOND
                limit.reschedule(min(earned, loop.time() + STALL_MS / 1000))
    except TimeoutError:
        raise HTTPException(408, "The body came too slowly.", {"connection": "close"}) from None


def _check_size(size: int) -> None:
    if size > BODY_BYTES:
        raise HTTPException(413, f"The body is larger than the limit of {BODY_BYTES:,} bytes.")


def _json(body: bytearray) -> Any:
    if len(body) > BODY_ITEMS and next(islice(ITEM.finditer(body), BODY_ITEMS, None), None):
        raise HTTPException(413, f"The body has more than the limit of {BODY_ITEMS:,} items.")
    if (
        body.count(b"[") + body.count(b"{") > BODY_CONTAINERS
        and sum(body[item.start()] in b"[{" for item in ITEM.finditer(body)) > BODY_CONTAINERS
    ):
        raise HTTPException(413, f"The body has more than {BODY_CONTAINERS:,} lists and objects.")
    try:
        text = body.decode("utf-8-sig", "surrogatepass")
        body.clear()
        return json.loads(text, parse_constant=_finite, parse_float=_finite)
    except RecursionError:
        raise HTTPException(413, "The body is nested too deeply.") from None
    except ValueError as error:
        raise HTTPException(400, f"The body is not JSON: {error}") from None


def how_far_read(body: Any) -> dict[str, int | str]:
    """Returns how far the user had read each message that a Stop names."""
    read = body.get("read", {}) if isinstance(body, dict) else None
    if isinstance(read, dict) and all(
        isinstance(each, str) or (type(each) is int and each >= 0) for each in read.values()
    ):
        return read
    raise HTTPException(400, "`read` must give, for each message's id, a text or a number.")


def what_is_asked(body: Any) -> tuple[str, Question | Regeneration | Decisions]:
    """Returns the chat's id, and what is asked of it."""
    match body:
        case {"id": str(chat_id), "messages": [*messages]} if messages:
            pass
        case {"id": str(chat_id), "message": message}:
            messages = [message]
        case {"id": str(chat_id), "trigger": "regenerate-message"} if "messages" not in body:
            messages = []
        case _:
            raise HTTPException(400, "The body needs the chat's `id` and a list of `messages`.")
    trigger, target = body.get("trigger"), body.get("messageId")
    if "trigger" in body and trigger not in ("submit-message", REGENERATE):
        raise HTTPException(400, "`trigger` must be submit-message or regenerate-message.")
    if not isinstance(target, str | None):
        raise HTTPException(400, "`messageId` must be a string.")
    if not isinstance(last_seen := body.get("lastSeenId"), str | None):
        raise HTTPException(400, "`lastSeenId` must be a string.")
    if last_seen is not None:
        check_id("`lastSeenId`", last_seen)
    extras = {name: body[name] for name in body if name not in PROTOCOL_FIELDS}
    if not messages:
        return chat_id, Regeneration(target, extras, last_seen)
    regenerate = trigger == REGENERATE
    match last := messages[-1] if regenerate else _named_reply(messages, target) or messages[-1]:
        case {"role": "user", "id": str(message_id), "parts": list(parts)}:
            check_id("A message's id", message_id)
            (text, files), metadata = _content(parts), last.get("metadata")
            about = trigger, target, extras, last_seen, _id_of(messages[0])
            return chat_id, Question(message_id, text, files, metadata, *about)
        case {"role": "assistant", "id": str(turn_id), "parts": list(parts)} if not regenerate:
            return chat_id, _decisions(turn_id, parts)
    raise HTTPException(400, "The last message must be the user's, with an `id` and `parts`.")


def limit(request: Request) -> int | None:
    text = request.query_params.get("limit")
    if text is not None and not re.fullmatch(r"[1-9][0-9]{0,17}", text):
        raise HTTPException(400, "`limit` must be a whole number, 1 or more.")
    return None if text is None else int(text)


def may_rewind(request: Request) -> bool:
    if (text := request.query_params.get("rewind", "true")) not in ("true", "false"):
        raise HTTPException(400, "`rewind` must be true or false.")
    return text == "true"


def _id_of(message: Any) -> str | None:
    match message:
        case {"role": "user", "id": str(message_id)} if 0 < len(message_id) <= ID_CHARACTERS:
            return message_id
    return None


def _named_reply(messages: list[Any], target: str | None) -> Any:
    """An approval may concern a reply that has other messages after it."""
    for message in messages:
        match message:
            case {"role": "assistant", "id": str(reply_id)} if reply_id == target:
                return message
    return None


def _content(parts: list[Any]) -> tuple[str, list[Attachment]]:
    texts, files = [], []
    for part in parts:
        match part:
            case {"type": "text", "text": str(text)}:
                texts.append(text)
            case {"type": "file"}:
                files.append(attachment(part))
            case _:
                raise HTTPException(400, "Only text and file parts are supported.")
    if not files and not any(map(str.strip, texts)):
        raise HTTPException(400, "The message has no text.")
    return "\n".join(texts), files


def _decisions(turn_id: str, parts: list[Any]) -> Decisions:
    made = Decisions(turn_id)
    for part in parts:
        match part:
            case {"state": "approval-responded", "approval": {"id": str(key), "approved": bool(b)}}:
                made.approved[key], made.reasons[key] = b, part["approval"].get("reason")
                if not isinstance(made.reasons[key], str | None):
                    raise HTTPException(400, "An approval's `reason` must be a string.")
            case {"state": "approval-responded"}:
                raise HTTPException(400, "An approval needs an `id`, and `approved` as a boolean.")
            case {"providerExecuted": True}:  # it came from here
                pass
            case {"state": "output-available", "toolCallId": str(key)}:
                made.answers[key] = {"result": part.get("output")}
            case {"state": "output-error", "toolCallId": str(key), "errorText": str(error)}:
                made.answers[key] = {"error": error}
            case {"state": "output-error", "toolCallId": str()}:
                raise HTTPException(400, "A tool's error needs `errorText` as a string.")
    if not made.approved and not made.answers:
        raise HTTPException(
            400, "The assistant's message answers no approval and no client's tool."
        )
    return made


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text:.80} is not a finite number")
    return number
