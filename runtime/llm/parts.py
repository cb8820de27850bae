"""A model's response, on its way to the store and back to a provider.

Providers want a response back as they wrote it: reasoning with its signature, in its place among
the text and the calls. So it is stored whole, as the metadata of a `Reasoning` block:

    {"pydantic_ai": 2, "response": [the response in pydantic-ai's JSON]}

An agent's step has the same field in its memo. Version 1 had a block for each part:

    {"pydantic_ai": 1, "kind": "thinking" | "text" | "tool-call", "fields": ids and signatures,
     "model": who wrote it, "length": of a text}
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic_ai import messages as ai

from .. import limits
from ..values import Message, Reasoning, ToolCall

FORMAT, VERSION = "pydantic_ai", 2
AUTHOR = "turnproof_model"
PROVIDER_FIELDS = "id", "signature", "provider_name", "provider_details"
ORDINARY_DETAILS = {"finish_reason", "timestamp"}
ANSWER_MEMO_CHARACTERS = limits.REPLY_CHARACTERS // 4


def dump_messages(messages: Sequence[ai.ModelMessage]) -> list[Any]:
    return ai.ModelMessagesTypeAdapter.dump_python(list(messages), mode="json")


def load_messages(dumped: list[Any]) -> list[ai.ModelMessage]:
    return ai.ModelMessagesTypeAdapter.validate_python(dumped)


def memos_of(message: Message) -> list[dict[str, Any]]:
    return [block.metadata for block in message.reasoning if isinstance(block.metadata, dict)]


def blocks_of(response: ai.ModelResponse) -> list[Reasoning]:
    """Returns no block for a plain answer, whose text says it all."""
    memo = {FORMAT: VERSION, "response": dump_messages([response])}
    if response.tool_calls:
        return [Reasoning("", memo)]
    is_plain = all(isinstance(p, ai.TextPart) and not p.provider_name for p in response.parts)
    is_plain &= ORDINARY_DETAILS.issuperset(response.provider_details or ())
    return [] if is_plain else answer_blocks(memo)


def answer_blocks(memo: dict[str, Any]) -> list[Reasoning]:
    """Returns no block for a memo that cannot be stored, since that must not cost the answer."""
    with suppress(ValueError):
        if len(json.dumps(memo, allow_nan=False)) <= ANSWER_MEMO_CHARACTERS:
            return [Reasoning("", memo)]
    return []


def call_of(part: ai.ToolCallPart) -> ToolCall:
    try:
        arguments = part.args_as_dict(raise_if_invalid=True)
    except (ValueError, AssertionError):  # the second is how it says "JSON, but no object"
        arguments = str(part.args)
    return ToolCall(part.tool_name, arguments, part.tool_call_id)


def response_of(message: Message, calls: list[ai.ToolCallPart]) -> ai.ModelResponse:
    """Returns the stored response, or else a plain one. The message decides its text and calls."""
    memos, ids = memos_of(message), [call.tool_call_id for call in calls]
    for memo in memos:
        if memo.get("response") and (memo.get(FORMAT) == VERSION or "agent" in memo):
            [response] = load_messages(memo["response"])
            assert isinstance(response, ai.ModelResponse)
            own = [part for part in response.tool_calls if part.tool_call_id in ids]
            if list(map(call_of, own)) == message.calls:
                parts = [p for p in response.parts if p in own or p.part_kind != "tool-call"]
                return with_text(replace(response, parts=parts), message.text)
    response = ai.ModelResponse(list(_parts_of_version_1(message, iter(calls))))
    author = next((memo.get("model") for memo in memos if memo.get(FORMAT) == 1), None)
    return with_text(signed(response, author) if author else response, message.text)


def _parts_of_version_1(
    message: Message, calls: Iterator[ai.ToolCallPart]
) -> Iterator[ai.ModelResponsePart]:
    start = 0
    for block in message.reasoning:
        match block.metadata:
            case {"pydantic_ai": 1, "kind": "thinking", "fields": fields}:
                yield ai.ThinkingPart(block.text, **fields)
            case {"pydantic_ai": 1, "kind": "text", "fields": fields}:
                end = start + block.metadata.get("length", 0)
                yield ai.TextPart(message.text[start:end], **fields)
                start = end
            case {"pydantic_ai": 1, "fields": fields} if call := next(calls, None):
                yield replace(call, **fields)
    yield from calls


def text_in(response: ai.ModelResponse) -> str:
    """Returns the text as it was streamed, with nothing between its parts."""
    return "".join(part.content for part in response.parts if isinstance(part, ai.TextPart))


def with_text(response: ai.ModelResponse, text: str) -> ai.ModelResponse:
    """Gives the response its step's whole text, which an earlier attempt may have begun."""
    if text == (own := text_in(response)):
        return response
    parts = list(response.parts)
    places = [at for at, part in enumerate(parts) if isinstance(part, ai.TextPart)]
    if not places:
        # Anthropic wants text behind the reasoning. OpenAI, whose calls have item ids, lets
        # nothing come between reasoning and its call.
        others = (at for at, part in enumerate(parts) if not isinstance(part, ai.ThinkingPart))
        at = 0 if any(call.id for call in response.tool_calls) else next(others, len(parts))
        parts.insert(at, ai.TextPart(text))
    rest = text.removesuffix(own)
    for at in places:
        part = parts[at]
        assert isinstance(part, ai.TextPart)
        parts[at], rest = replace(part, content=rest + part.content * text.endswith(own)), ""
    return replace(response, parts=parts)


def signed(response: ai.ModelResponse, model: str) -> ai.ModelResponse:
    return replace(response, metadata={**(response.metadata or {}), AUTHOR: model})


def author_of(response: ai.ModelResponse) -> str | None:
    return (response.metadata or {}).get(AUTHOR)


def unsigned(response: ai.ModelResponse) -> ai.ModelResponse:
    """Strips ids and signatures, for a model other than the one that wrote the response."""
    parts = [
        replace(part, **{name: None for name in PROVIDER_FIELDS if hasattr(part, name)})
        if isinstance(part, ai.ThinkingPart | ai.TextPart | ai.ToolCallPart)
        else part
        for part in response.parts
    ]
    return replace(response, parts=parts)
