"""The histories that the real providers answer with a 400, after their documentation."""

import json
import re
from itertools import pairwise

from provider_wires import signature

# The strictest of Mistral's API and of the chat templates that vLLM and llama.cpp apply.
MAY_FOLLOW = {
    None: ("system", "user"),
    "system": ("user",),
    "user": ("assistant",),
    "assistant": ("user", "tool"),
    "tool": ("tool", "assistant"),
}


def chat(body):
    for before, role in pairwise([None, *(message["role"] for message in body["messages"])]):
        if role not in MAY_FOLLOW[before]:
            yield f"unexpected role {role!r} after role {before!r}"
    owed, seen = [], set()
    ids = "[a-zA-Z0-9]{9}" if "mistral" in body["model"] else ".{1,40}"
    for message in body["messages"]:
        if message["role"] == "tool":
            if message["tool_call_id"] not in owed:
                yield "a tool message must answer a preceding message's tool_calls"
                return
            owed.remove(message["tool_call_id"])
            continue
        if owed:
            break
        for call in message.get("tool_calls", ()):
            owed.append(call["id"])
            yield from _call(call["id"], seen, ids, **call["function"])
        if message.get("content") is None and not owed:
            yield "content is required unless there are tool_calls"
    if owed:
        yield "tool_calls must be followed by a tool message for each"


def responses(body):
    items, seen = body["input"], set()
    for item, following in pairwise([*items, {}]):
        if item.get("type") == "function_call":
            yield from _call(item["call_id"], seen, ".{1,64}", item["name"], item["arguments"])
        elif item.get("type") == "reasoning":
            summary = "".join(part["text"] for part in item["summary"])
            if item.get("encrypted_content") != signature(summary):
                yield "the encrypted content could not be verified"
            if "id" in item and "id" not in following:
                yield "a reasoning item was provided without its required following item"
    outputs = [item["call_id"] for item in items if item.get("type") == "function_call_output"]
    if sorted(outputs) != sorted(seen):
        yield "each function call needs exactly one output"


def anthropic(body):
    messages, seen, owed = _merged(body["messages"]), set(), []
    for _, blocks in messages:
        answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        if sorted(answered) != sorted(owed):
            yield "each tool_use needs one tool_result, in the next message"
        if any(block["type"] != "tool_result" for block in blocks[: len(answered)]):
            yield "tool_result blocks must come first"
        owed = [block["id"] for block in blocks if block["type"] == "tool_use"]
        for block in blocks:
            yield from _anthropic_block(block, seen)
    if not all(blocks for _, blocks in messages):
        yield "messages must have non-empty content"
    if messages[0][0] != "user":
        yield "the first message must use the user role"
    role, blocks = messages[-1]
    if role == "assistant" and (owed or blocks[-1]["text"] != blocks[-1]["text"].rstrip()):
        yield "final assistant content cannot end with a call or with white space"
    thinks = body.get("thinking", {}).get("type") in ("enabled", "adaptive")
    if thinks and blocks[-1]["type"] == "tool_result" and messages[-2][1][0]["type"] != "thinking":
        yield "with thinking enabled, the final assistant message must start with a thinking block"


def _anthropic_block(block, seen):
    if block["type"] == "text" and not block["text"].strip():
        yield "text content blocks must contain non-whitespace text"
    elif block["type"] == "thinking" and block["signature"] != signature(block["thinking"]):
        yield "invalid signature in thinking block"
    elif block["type"] == "tool_use":
        yield from _call(
            block["id"], seen, "[a-zA-Z0-9_-]+", block["name"], json.dumps(block["input"])
        )
    elif block["type"] == "tool_result" and isinstance(block["content"], list):
        for inner in block["content"]:
            yield from _anthropic_block(inner, seen)


def _call(call_id, seen, ids, name, arguments):
    if not re.fullmatch(ids, call_id):
        yield f"a call id must match {ids}"
    if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name):
        yield "a tool's name does not match the pattern"
    if call_id in seen or not call_id:
        yield "call ids must be unique"
    seen.add(call_id)
    try:
        json.loads(arguments).keys()
    except (ValueError, AttributeError):
        yield "arguments must be a JSON object"


def _merged(messages):
    """Anthropic joins messages that follow each other in one role."""
    merged = []
    for message in messages:
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if merged and merged[-1][0] == message["role"]:
            merged[-1][1].extend(blocks)
        else:
            merged.append((message["role"], list(blocks)))
    return merged
