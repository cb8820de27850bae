"""A request's messages in OpenAI's two forms, one of which most agent frameworks take."""

import json
from base64 import b64encode
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from ..text import well_formed
from ..values import Attachment, Message, Request, ToolCall
from . import sendable
from .sendable import media_type_of

Json = dict[str, Any]

IMAGES = "image/png", "image/jpeg", "image/gif", "image/webp"
FILES = *IMAGES, "application/pdf"  # which both APIs read


def chat_messages(request: Request) -> list[Json]:
    """Returns `messages` for Chat Completions. After a partial reply, it asks for the rest."""
    return list(map(_chat_message, sendable_messages(request)))


def response_items(request: Request) -> list[Json]:
    """Returns the same messages as `input` for the Responses API."""
    return [item for message in sendable_messages(request) for item in items_of(message)]


def sendable_messages(request: Request) -> Iterator[Message]:
    """Yields the messages with the files, ids and order of roles that these APIs accept."""
    rest = [Message("assistant", request.partial), Message("user", sendable.CARRY_ON)]
    messages = request.messages + (rest if request.partial else [])
    return _by_turns(_with_sendable_calls(map(_readable, messages)))


def _readable(message: Message) -> Message:
    files = [file for file in message.attachments if media_type_of(file) in FILES]
    others = [file for file in message.attachments if media_type_of(file) not in FILES]
    texts = [sendable.text_of(file) or sendable.note_for(file) for file in others]
    return replace(
        message, text=well_formed("\n\n".join([*texts, message.text])), attachments=files
    )


def _with_sendable_calls(messages: Iterable[Message]) -> Iterator[Message]:
    used: set[str] = set()
    unanswered: deque[ToolCall] = deque()
    for message in messages:
        if message.role != "tool":
            unanswered = deque(_sendable(call, message, used) for call in message.calls)
            yield replace(message, calls=list(unanswered))
        elif unanswered:  # paired by place, since even one step may repeat an id
            yield replace(message, call_id=unanswered.popleft().id)


def _sendable(call: ToolCall, step: Message, used: set[str]) -> ToolCall:
    arguments = call.arguments if isinstance(call.arguments, dict) else {"invalid": call.arguments}
    call_id = sendable.unused_id(call.id or "", step.turn_id, used, sendable.OWN_ID)
    return ToolCall(sendable.sendable_name(call.name), arguments, call_id)


def _by_turns(messages: Iterable[Message]) -> Iterator[Message]:
    """A turn may have ended without a reply, which many servers with this API refuse."""
    before = None
    for message in messages:
        if message.role == "user" and before in ("user", "tool"):
            yield Message("assistant", sendable.NO_REPLY)
        yield message
        before = message.role


def _chat_message(message: Message) -> Json:
    said: Json = {"role": message.role, "content": message.text}
    if message.role == "tool":
        said["tool_call_id"] = message.call_id
    if message.calls:
        said["tool_calls"] = [
            {"type": "function", "id": call.id, "function": _function(call)}
            for call in message.calls
        ]
    if message.attachments:
        files = [
            {"type": "image_url", "image_url": {"url": _url(file)}}
            if _is_image(file)
            else {"type": "file", "file": _file(file)}
            for file in message.attachments
        ]
        said["content"] = [*files, {"type": "text", "text": message.text}]
    return said


def items_of(message: Message) -> list[Json]:
    if message.role == "tool":
        return [
            {"type": "function_call_output", "call_id": message.call_id, "output": message.text}
        ]
    files = [
        {"type": "input_image", "image_url": _url(file), "detail": "auto"}
        if _is_image(file)
        else {"type": "input_file", **_file(file)}
        for file in message.attachments
    ]
    content = [*files, {"type": "input_text", "text": message.text}] if files else message.text
    calls = [{"type": "function_call", "call_id": c.id, **_function(c)} for c in message.calls]
    return [{"role": message.role, "content": content}, *calls] if content else calls


def _function(call: ToolCall) -> Json:
    return {"name": call.name, "arguments": json.dumps(call.arguments)}


def _is_image(file: Attachment) -> bool:
    return media_type_of(file) in IMAGES


def _file(file: Attachment) -> Json:
    return {"filename": file.name or "file", "file_data": _url(file)}


def _url(file: Attachment) -> str:
    return f"data:{media_type_of(file)};base64,{b64encode(file.data).decode()}"
