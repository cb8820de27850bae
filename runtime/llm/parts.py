"""A model step that ends in tool calls, on its way to the store and back to the provider.

Providers want such a step back as they wrote it: reasoning with its signature, in its place among
the text and the calls, which may have ids and signatures of their own. So where there is any of
that, each part leaves a `Reasoning` block, in order, whose metadata is

    {"pydantic_ai": 1, "kind": "thinking" | "text" | "tool-call", "fields": {...}}
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic_ai import messages as ai
from pydantic_core import to_jsonable_python

from ..values import Reasoning, ToolCall

FORMAT, VERSION = "pydantic_ai", 1
PROVIDER_FIELDS = ("id", "signature", "provider_name", "provider_details")


def step_of(response: ai.ModelResponse) -> Iterator[Reasoning | ToolCall]:
    kinds = ai.ThinkingPart, ai.TextPart, ai.ToolCallPart
    parts = [part for part in response.parts if isinstance(part, kinds)]
    if any(isinstance(part, ai.ThinkingPart) or _provider_fields(part) for part in parts):
        for part in parts:
            metadata = {FORMAT: VERSION, "kind": part.part_kind, "fields": _provider_fields(part)}
            yield Reasoning(part.content if isinstance(part, ai.ThinkingPart) else "", metadata)
    for call in response.tool_calls:
        yield ToolCall(call.tool_name, _arguments(call), call.tool_call_id)


def parts_of(
    text: str, calls: Sequence[ai.ToolCallPart], blocks: Sequence[Reasoning]
) -> Iterator[ai.ModelResponsePart]:
    """Blocks that another responder stored mean nothing to this provider, and are left out."""
    left = {"text": iter([ai.TextPart(text)] if text.strip() else []), "tool-call": iter(calls)}
    ours = [
        (block.text, block.metadata["kind"], block.metadata["fields"])
        for block in blocks
        if isinstance(block.metadata, dict) and block.metadata.get(FORMAT) == VERSION
    ]
    # Text that an earlier attempt wrote has no block. Anthropic wants it behind the reasoning, and
    # OpenAI, whose calls have item ids, lets nothing come between reasoning and its call.
    unplaced = all(kind != "text" for _, kind, _ in ours)
    if unplaced and any(kind == "tool-call" and "id" in fields for _, kind, fields in ours):
        yield from left["text"]
    for thought, kind, fields in ours:
        if unplaced and kind == "tool-call":
            yield from left["text"]
        if kind == "thinking":
            yield ai.ThinkingPart(thought, **fields)
        elif part := next(left[kind], None):
            yield replace(part, **fields)
    yield from left["text"]
    yield from left["tool-call"]


def _provider_fields(part: object) -> dict[str, Any]:
    fields = {name: value for name in PROVIDER_FIELDS if (value := getattr(part, name, None))}
    return to_jsonable_python(fields, bytes_mode="base64")


def _arguments(call: ai.ToolCallPart) -> dict[str, Any] | str:
    try:
        return call.args_as_dict(raise_if_invalid=True)
    except (ValueError, AssertionError):  # the second is how it says "JSON, but no object"
        return str(call.args)
