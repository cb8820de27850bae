"""A model provider on loopback that follows a script, misbehaviour included."""

import asyncio
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain

import provider_rules
import provider_wires
from anthropic import AsyncAnthropic
from openai import AsyncOpenAI
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

WIRES = {"/v1/chat/completions": "chat", "/v1/responses": "responses", "/v1/messages": "anthropic"}
PINGS = {"anthropic": {"type": "ping"}, "chat": None, "responses": None}


@dataclass
class Refusal:
    status: int
    code: str = "error"
    headers: dict = field(default_factory=dict)
    message: str = "refused"
    param: str | None = None


class Provider:
    """Each request takes the next `Reply` or `Refusal` of `script`. None drops the connection."""

    def __init__(self, wire):
        self.wire, self.script = wire, []
        self.requests, self.times, self.complaints = [], [], []
        self.hung_up = asyncio.Event()
        self.screen = lambda body: None  # may return a `Refusal`, which leaves the script alone
        self._signers = {}
        self._tasks, self._clients = set(), []

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for client in self._clients:
            await client.close()
        for task in self._tasks:
            task.cancel()

    def model(self, wire=None, name=None, provider=OpenAIProvider):
        """With the real SDK's client, set to retry, as a user might pass it."""
        wire = wire or self.wire
        if wire == "anthropic":
            client = AsyncAnthropic(base_url=self.url, api_key="key", max_retries=5)
            self._clients.append(client)
            provider = AnthropicProvider(anthropic_client=client)
            return AnthropicModel(name or "claude-sonnet-5-5", provider=provider)
        client = AsyncOpenAI(base_url=f"{self.url}/v1", api_key="key", max_retries=5)
        self._clients.append(client)
        if wire == "chat":
            return OpenAIChatModel(name or "gpt-4o", provider=provider(openai_client=client))
        return OpenAIResponsesModel(name or "gpt-6.1-sol", provider=provider(openai_client=client))

    async def _serve(self, reader, writer):
        self._tasks.add(asyncio.current_task())
        try:
            with suppress(ConnectionError, asyncio.CancelledError):
                head = (await reader.readuntil(b"\r\n\r\n")).decode()
                length = int(re.search(r"content-length: (\d+)", head, re.IGNORECASE)[1])
                body = json.loads(await reader.readexactly(length))
                await self._answer(reader, writer, head.split()[1].partition("?")[0], body)
        finally:
            writer.close()

    async def _answer(self, reader, writer, path, body):
        if isinstance(act := self._next_act(WIRES[path], body), Refusal):
            _refuse(writer, act)
        elif act:
            await self._stream(reader, writer, WIRES[path], act)

    def _next_act(self, wire, body):
        self.requests.append(body)
        self.times.append(asyncio.get_running_loop().time())
        rules = chain(getattr(provider_rules, wire)(body), self._foreign_signatures(body))
        complaint = next(rules, None)
        if not complaint and (refusal := self.screen(body)):
            return refusal
        if complaint or not self.script:
            self.complaints.append(complaint or "the script has ended")
            return Refusal(400, "invalid_request_error", message=self.complaints[-1])
        act = self.script.pop(0)
        for part in getattr(act, "parts", ()):
            if isinstance(part, provider_wires.Thought):
                self._signers.setdefault(part.text, set()).add(body["model"])
        return act

    def _foreign_signatures(self, body):
        for thought in re.findall(r'"signed:([^"]*)"', json.dumps(body)):
            if body["model"] not in self._signers.get(thought, [body["model"]]):
                yield "the signature is another model's"

    async def _stream(self, reader, writer, wire, reply):
        _head(writer, 200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for event in reply.events if reply.end == "raw" else getattr(provider_wires, wire)(reply):
            _send(writer, event)
            await asyncio.sleep(reply.pause_s)
        if reply.end == "hang":
            while not reader.at_eof() and not writer.is_closing():
                _send(writer, PINGS[wire])
                await asyncio.sleep(0.02)
            self.hung_up.set()
        elif reply.end == "garbage":
            _chunk(writer, b"event: content_block_delta\ndata: {<html>\n\n")
        if reply.end not in ("reset", "hang"):
            _chunk(writer, b"")


def _refuse(writer, refusal):
    error = {"type": refusal.code, "code": refusal.code, "message": refusal.message}
    error |= {"param": refusal.param} if refusal.param else {}
    body = json.dumps({"type": "error", "error": error}).encode()
    headers = {"content-type": "application/json", "content-length": len(body)}
    _head(writer, refusal.status, headers | refusal.headers)
    writer.write(body)


def _head(writer, status, headers):
    lines = [f"{name}: {value}\r\n" for name, value in headers.items()]
    writer.write(f"HTTP/1.1 {status} -\r\nconnection: close\r\n{''.join(lines)}\r\n".encode())


def _send(writer, event):
    if event is None:
        text = ": keep-alive"
    elif isinstance(event, str):
        text = f"data: {event}"
    else:
        text = (
            f"event: {event['type']}\n" if "type" in event else ""
        ) + f"data: {json.dumps(event)}"
    _chunk(writer, f"{text}\n\n".encode())


def _chunk(writer, data):
    writer.write(b"%x\r\n%s\r\n" % (len(data), data))
