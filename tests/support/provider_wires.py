"""A scripted reply as the events of OpenAI's two streaming APIs and of Anthropic's."""

from dataclasses import dataclass
from itertools import count

INPUT_TOKENS, OUTPUT_TOKENS = 11, 7
FINISHED = ("stop", "length", "filtered")


@dataclass
class Thought:
    text: str


@dataclass
class Call:
    name: str
    arguments: str
    id: str = "call_0"


@dataclass
class Source:
    url: str
    title: str


_replies = count(1)


class Reply:
    """Parts (text, `Thought`, `Call`), each sent a word at a time, and how the stream then ends.

    An unfinished ending leaves the last part open: `cut` (a clean end), `reset`, `hang` (pings for
    ever), `error` (an error event) or `garbage`. With `raw`, only `events` are sent. `reason`
    takes the place of a finished ending's own.
    """

    def __init__(self, *parts, end="stop", pause_s=0, reason=None, events=()):
        self.reason, self.events = reason, events
        self.id = f"{next(_replies):012x}"  # an address is used again, and an SDK drops repeats
        self.parts, self.end, self.pause_s = parts, end, pause_s
        self.has_calls = any(isinstance(part, Call) for part in parts)

    def closes(self, index):
        return self.end in FINISHED or index < len(self.parts) - 1


def signature(thought):
    return f"signed:{thought}"


def words(text):
    first, *rest = text.split(" ")
    return [first, *(f" {word}" for word in rest)]


def chat(reply):
    def chunk(delta=None, finish=None, **more):
        choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
        header = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "gpt-4o"}
        return header | {"choices": choices} | more

    yield chunk({"role": "assistant", "content": None})
    for index, part in enumerate(reply.parts):
        if isinstance(part, Call):
            start = {"id": part.id, "type": "function", "function": {"name": part.name}}
            pieces = [{"function": {"arguments": word}} for word in words(part.arguments)]
            yield from (chunk({"tool_calls": [{"index": index} | p]}) for p in (start, *pieces))
        elif isinstance(part, Source):
            cited = {"url": part.url, "title": part.title, "start_index": 0, "end_index": 1}
            yield chunk({"annotations": [{"type": "url_citation", "url_citation": cited}]})
        elif isinstance(part, Thought):
            yield from (chunk({"reasoning_content": word}) for word in words(part.text))
        else:
            yield from (chunk({"content": word}) for word in words(part))
    if reply.end in FINISHED:
        stop = "tool_calls" if reply.has_calls else "stop"
        reason = {"stop": stop, "length": "length", "filtered": "content_filter"}[reply.end]
        yield chunk({}, reply.reason or reason)
        tokens = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
        yield chunk(usage=tokens | {"total_tokens": INPUT_TOKENS + OUTPUT_TOKENS})
        yield "[DONE]"
    elif reply.end == "error":
        yield {"error": {"message": "The server had an error", "type": "server_error"}}


def responses(reply):
    for number, (kind, fields) in enumerate(_response_events(reply)):
        yield {"type": f"response.{kind}", "sequence_number": number} | fields


def _response_events(reply):
    response = {"id": "resp_1", "object": "response", "created_at": 1, "model": "gpt-6.1-sol"}
    response |= {"output": [], "status": "in_progress"}
    yield "created", {"response": response}
    for index, part in enumerate(reply.parts):
        item, done, kind, text = _response_item(part, f"{reply.id}{index}")
        place = {"output_index": index, "content_index": 0, "summary_index": 0}
        yield "output_item.added", {"output_index": index, "item": item}
        for word in words(text):
            yield f"{kind}.delta", place | {"item_id": item["id"], "delta": word, "logprobs": []}
        if reply.closes(index):
            yield "output_item.done", {"output_index": index, "item": item | done}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    usage |= {"input_tokens_details": {"cached_tokens": 0}}
    usage |= {"output_tokens_details": {"reasoning_tokens": 0}}
    if reply.end == "stop" and not reply.reason:
        yield "completed", {"response": response | {"status": "completed", "usage": usage}}
    elif reply.end in FINISHED:
        reason = reply.reason or {"length": "max_output_tokens"}.get(reply.end, "content_filter")
        ending = {"status": "incomplete", "incomplete_details": {"reason": reason}, "usage": usage}
        yield "incomplete", {"response": response | ending}
    elif reply.end == "error":
        error = {"code": "server_error", "message": "The server had an error"}
        yield "failed", {"response": response | {"status": "failed", "error": error}}


def _response_item(part, name):
    if isinstance(part, Call):
        item = {"type": "function_call", "id": f"fc_{name}", "call_id": part.id, "name": part.name}
        done = {"arguments": part.arguments}
        return item | {"arguments": ""}, done, "function_call_arguments", part.arguments
    if isinstance(part, Thought):
        done = {"summary": [{"type": "summary_text", "text": part.text}]}
        done |= {"encrypted_content": signature(part.text)}
        item = {"type": "reasoning", "id": f"rs_{name}", "summary": []}
        return item, done, "reasoning_summary_text", part.text
    item = {"type": "message", "id": f"msg_{name}", "role": "assistant", "content": []}
    done = {"content": [{"type": "output_text", "text": part, "annotations": []}]}
    return item, done, "output_text", part


def anthropic(reply):
    message = {"id": "msg_1", "type": "message", "role": "assistant", "content": []}
    message |= {"model": "claude-sonnet-5-5"}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 1}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    for index, part in enumerate(reply.parts):
        block, deltas = _anthropic_block(part, reply.closes(index))
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        if reply.closes(index):
            yield {"type": "content_block_stop", "index": index}
    if reply.end in FINISHED:
        stop = "tool_use" if reply.has_calls else "end_turn"
        reason = {"stop": stop, "length": "max_tokens", "filtered": "refusal"}[reply.end]
        reason, usage = reply.reason or reason, {"output_tokens": OUTPUT_TOKENS}
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
        yield {"type": "message_stop"}
    elif reply.end == "error":
        yield {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}


def _anthropic_block(part, closed):
    if isinstance(part, Call):
        deltas = [{"type": "input_json_delta", "partial_json": w} for w in words(part.arguments)]
        return {"type": "tool_use", "id": part.id, "name": part.name, "input": {}}, deltas
    if isinstance(part, Thought):
        deltas = [{"type": "thinking_delta", "thinking": word} for word in words(part.text)]
        deltas += [{"type": "signature_delta", "signature": signature(part.text)}] * closed
        return {"type": "thinking", "thinking": "", "signature": ""}, deltas
    return {"type": "text", "text": ""}, [{"type": "text_delta", "text": w} for w in words(part)]
