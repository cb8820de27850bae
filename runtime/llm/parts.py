"""A model step that ends in tool calls, on its way to the store and back to the provider.

Providers want such a step back as they wrote it: reasoning with its signature, in its place among
the text and the calls, which may have ids and signatures of their own. So where there is any of
that, each part leaves a `Reasoning` block, in order, whose metadata is

    {"pydantic_ai": 1, "kind": "thinking" | "text" | "tool-call", "fields": {...},
     "model": who wrote it, "length": of a text}

Blocks that were stored without the last two are still read.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic_ai import messages as ai
from pydantic_core import to_jsonable_python

from ..values import Reasoning, ToolCall

FORMAT, VERSION = "pydantic_ai", 1
PROVIDER_FIELDS = ("id", "signature", "provider_name", "provider_details")
PARTS = ai.ThinkingPart, ai.TextPart, ai.ToolCallPart
PORTABLE_ID = re.compile(r"[a-zA-Z0-9_-]{1,40}")  # Anthropic's characters and OpenAI's length


def blocks_of(response: ai.ModelResponse, model: str) -> Iterator[Reasoning]:
    parts = [part for part in response.parts if isinstance(part, PARTS)]
    if not all(_is_plain(part, at) for at, part in enumerate(parts)):
        for part in parts:
            metadata = {FORMAT: VERSION, "kind": part.part_kind, "fields": _provider_fields(part)}
            metadata["model"] = model
            if isinstance(part, ai.TextPart):
                metadata["length"] = len(part.content)
            yield Reasoning(part.content if isinstance(part, ai.ThinkingPart) else "", metadata)


def call_of(part: ai.ToolCallPart) -> ToolCall:
    return ToolCall(part.tool_name, _arguments(part), part.tool_call_id)


def unsigned(response: ai.ModelResponse) -> ai.ModelResponse:
    """Strips ids and signatures, for a model other than the one that wrote the response."""
    parts = [
        replace(part, **{name: None for name in PROVIDER_FIELDS if hasattr(part, name)})
        if isinstance(part, PARTS)
        else part
        for part in response.parts
    ]
    return replace(response, parts=parts)


def is_by(blocks: Sequence[Reasoning], model: str) -> bool:
    return any(block.metadata.get("model") == model for block in _ours(blocks))


def parts_of(
    text: str, calls: Sequence[ai.ToolCallPart], blocks: Sequence[Reasoning], model: str
) -> Iterator[ai.ModelResponsePart]:
    """Ids and signatures go back only to the model that made them."""
    ours = [
        (b.text, b.metadata["kind"], b.metadata["fields"] if _may_see(model, b) else {})
        for b in _ours(blocks)
    ]
    lengths = [b.metadata.get("length", 0) for b in _ours(blocks) if b.metadata["kind"] == "text"]
    texts, left = iter(_split(text, lengths)), iter(calls)
    # Text that an earlier attempt wrote has no block. Anthropic wants it behind the reasoning, and
    # OpenAI, whose calls have item ids, lets nothing come between reasoning and its call.
    unplaced = iter([ai.TextPart(text)] if text.strip() and not lengths else [])
    if any(kind == "tool-call" and "id" in fields for _, kind, fields in ours):
        yield from unplaced
    for thought, kind, fields in ours:
        if kind == "tool-call":
            yield from unplaced
            if call := next(left, None):
                yield replace(call, **fields)
        elif kind == "thinking":
            if thought or fields:
                yield ai.ThinkingPart(thought, **fields)
        elif (piece := next(texts)).strip():
            yield ai.TextPart(piece, **fields)
        elif "thought_signature" in fields.get("provider_details", ()):  # Gemini signs blanks too
            yield ai.TextPart("", **fields)
    yield from unplaced
    yield from left


def _is_plain(part: ai.ModelResponsePart, at: int) -> bool:
    """Returns whether it comes out the same from the step's text and calls alone."""
    if isinstance(part, ai.ToolCallPart):
        return bool(PORTABLE_ID.fullmatch(part.tool_call_id)) and not _provider_fields(part)
    return isinstance(part, ai.TextPart) and at == 0 and not _provider_fields(part)


def _ours(blocks: Sequence[Reasoning]) -> list[Reasoning]:
    """Blocks that another responder stored mean nothing to this provider, and are left out."""
    return [b for b in blocks if isinstance(b.metadata, dict) and b.metadata.get(FORMAT) == VERSION]


def _may_see(model: str, block: Reasoning) -> bool:
    """Where the writer is not known, pydantic-ai still compares the providers."""
    return block.metadata.get("model", model) == model


def _split(text: str, lengths: Sequence[int]) -> list[str]:
    """Splits from the end, since the first piece also holds what earlier attempts wrote."""
    pieces = []
    for length in reversed(lengths[1:]):
        cut = max(len(text) - length, 0)
        pieces.append(text[cut:])
        text = text[:cut]
    return [text, *reversed(pieces)]


def _provider_fields(part: object) -> dict[str, Any]:
    fields = {name: value for name in PROVIDER_FIELDS if (value := getattr(part, name, None))}
    return to_jsonable_python(fields, bytes_mode="base64")


def _arguments(call: ai.ToolCallPart) -> dict[str, Any] | str:
    try:
        return call.args_as_dict(raise_if_invalid=True)
    except (ValueError, AssertionError):  # the second is how it says "JSON, but no object"
        return str(call.args)
