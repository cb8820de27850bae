"""The loopback provider for the clients of Google, Bedrock, Groq, Mistral and OpenRouter too."""

import json
import struct
from zlib import crc32

from provider import WIRES, Provider, Refusal, _chunk, _head, _refuse, _send
from provider_wires import FINISHED, INPUT_TOKENS, OUTPUT_TOKENS, Call, Thought, signature, words

CLIENTS = [*WIRES.values(), "google", "bedrock", "groq", "mistral", "openrouter"]
ENDED = Refusal(401, message="the script has ended")
TOKENS = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
TOKENS |= {"total_tokens": INPUT_TOKENS + OUTPUT_TOKENS}


class HostedProvider(Provider):
    """Speaks only its own `wire`, and objects to no history."""

    def model(self, wire=None, name=None):
        if self.wire in WIRES.values():
            return super().model(wire, name)
        return getattr(self, f"_{self.wire}")()

    def _google(self):
        from google.genai import Client
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        client = Client(vertexai=False, api_key="key", http_options={"base_url": self.url})
        return GoogleModel("gemini-3-pro-preview", provider=GoogleProvider(client=client))

    def _bedrock(self):
        import boto3
        from botocore.config import Config
        from pydantic_ai.models.bedrock import BedrockConverseModel
        from pydantic_ai.providers.bedrock import BedrockProvider

        client = boto3.client(
            "bedrock-runtime",
            endpoint_url=self.url,
            region_name="us-east-1",
            aws_access_key_id="key",
            aws_secret_access_key="secret",
            config=Config(retries={"total_max_attempts": 1}, proxies={}, defaults_mode="legacy"),
        )
        name = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
        return BedrockConverseModel(name, provider=BedrockProvider(bedrock_client=client))

    def _groq(self):
        from groq import AsyncGroq
        from pydantic_ai.models.groq import GroqModel
        from pydantic_ai.providers.groq import GroqProvider

        self._clients.append(client := AsyncGroq(base_url=self.url, api_key="key"))
        return GroqModel("openai/gpt-oss-120b", provider=GroqProvider(groq_client=client))

    def _mistral(self):
        from mistralai.client import Mistral
        from pydantic_ai.models.mistral import MistralModel
        from pydantic_ai.providers.mistral import MistralProvider

        provider = MistralProvider(mistral_client=Mistral(server_url=self.url, api_key="key"))
        return MistralModel("magistral-medium-latest", provider=provider)

    def _openrouter(self):
        from pydantic_ai.models.openrouter import OpenRouterModel
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        plain = super().model("chat")
        provider = OpenRouterProvider(openai_client=plain.client)
        return OpenRouterModel("anthropic/claude-sonnet-4.5", provider=provider)

    async def _answer(self, reader, writer, path, body):
        self.requests.append(body)
        act = self.screen(body) or (self.script.pop(0) if self.script else ENDED)
        if isinstance(act, Refusal):
            _refuse(writer, act)
        elif self.wire in WIRES.values():
            await self._stream(reader, writer, self.wire, act)
        else:
            await self._stream_own(reader, writer, act)

    async def _stream_own(self, reader, writer, reply):
        _head(writer, 200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for event in reply.events if reply.end == "raw" else EVENTS[self.wire](reply):
            if self.wire == "bedrock":
                _chunk(writer, _aws_event(*event))
            else:
                _send(writer, event)
        if reply.end == "hang":
            await reader.read()
        _chunk(writer, b"")


def chunk(delta, finish=None, **more):
    header = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    return header | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]} | more


def call_delta(call, index):
    function = {"name": call.name, "arguments": call.arguments}
    return {
        "tool_calls": [{"index": index, "id": call.id, "type": "function", "function": function}]
    }


def _like_chat(reply, thinking, **ending):
    for index, part in enumerate(reply.parts):
        if isinstance(part, Call):
            yield chunk(call_delta(part, index))
        elif isinstance(part, Thought):
            yield chunk(thinking(part.text))
        else:
            yield from (chunk({"role": "assistant", "content": word}) for word in words(part))
    if reply.end in FINISHED:
        yield chunk({}, "tool_calls" if reply.has_calls else "stop", **ending)
        yield "[DONE]"


def groq(reply):
    return _like_chat(reply, lambda text: {"reasoning": text}, x_groq={"id": "r", "usage": TOKENS})


def mistral(reply):
    def thinking(text):
        return {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": text}]}]}

    return _like_chat(reply, thinking, usage=TOKENS)


def openrouter(reply):
    def thinking(text):
        detail = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
        return {"reasoning_details": [detail | {"text": text, "signature": signature(text)}]}

    return _like_chat(reply, thinking, usage=TOKENS, provider="Anthropic")


def google(reply):
    def event(part, **more):
        candidate = {"content": {"role": "model", "parts": [part]}} | more
        usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
        about = {"modelVersion": "gemini-3-pro-preview", "responseId": "r"}
        return {"candidates": [candidate], "usageMetadata": usage} | about

    signed = {}
    for part in reply.parts:
        if isinstance(part, Thought):
            yield event({"text": part.text, "thought": True})
            signed = {"thoughtSignature": signature(part.text).encode().hex() * 2}
            continue
        if isinstance(part, Call):
            call = {"name": part.name, "args": json.loads(part.arguments), "id": part.id}
            yield event({"functionCall": call} | signed)
        else:
            yield event({"text": part} | signed)
        signed = {}
    if reply.end in FINISHED:
        yield event({"text": ""}, finishReason="STOP")


def bedrock(reply):
    yield "messageStart", {"role": "assistant"}
    for index, part in enumerate(reply.parts):
        place = {"contentBlockIndex": index}
        if isinstance(part, Call):
            start = {"toolUse": {"toolUseId": part.id, "name": part.name}}
            yield "contentBlockStart", place | {"start": start}
            deltas = [{"toolUse": {"input": word}} for word in words(part.arguments)]
        elif isinstance(part, Thought):
            pieces = {"text": part.text}, {"signature": signature(part.text)}
            deltas = [{"reasoningContent": piece} for piece in pieces]
        else:
            deltas = [{"text": word} for word in words(part)]
        yield from (("contentBlockDelta", place | {"delta": delta}) for delta in deltas)
        yield "contentBlockStop", place
    if reply.end in FINISHED:
        yield "messageStop", {"stopReason": "tool_use" if reply.has_calls else "end_turn"}
        usage = {"inputTokens": INPUT_TOKENS, "outputTokens": OUTPUT_TOKENS, "totalTokens": 18}
        yield "metadata", {"usage": usage, "metrics": {"latencyMs": 1}}
    elif reply.end == "error":
        yield "modelStreamErrorException", {"message": "The model broke off."}


def _aws_event(kind, fields):
    sort = "exception" if kind.endswith("Exception") else "event"
    headers = b"".join(
        struct.pack(f">B{len(name)}sBH", len(name), name.encode(), 7, len(value)) + value.encode()
        for name, value in ((":message-type", sort), (f":{sort}-type", kind))
    )
    payload = json.dumps(fields).encode()
    lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    message = lengths + struct.pack(">I", crc32(lengths)) + headers + payload
    return message + struct.pack(">I", crc32(message))


EVENTS = {each.__name__: each for each in (google, bedrock, groq, mistral, openrouter)}
