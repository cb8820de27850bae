"""Runs turns through the real responder and SDKs against the loopback provider."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from provider import WIRES, Provider
from provider_wires import Reply

from turnproof.runtime import Policy, Runtime
from turnproof.runtime.llm import ModelResponder
from turnproof.runtime.replay import verify_store

_warm = set()


class Chat:
    def __init__(self, provider, store):
        self.provider, self.store = provider, store

    @asynccontextmanager
    async def running(self, *script, responder=None, policy=None, **options):
        self.provider.script += script
        responder = responder or ModelResponder(self.provider.model())
        policy = Policy(retry_delay_ms=1, **policy or {})
        runtime = Runtime(responder, store=self.store, policy=policy, drain_ms=0, **options)
        async with asyncio.timeout(60), runtime:
            yield runtime
        assert self.provider.complaints == []
        assert await verify_store(self.store) == []

    async def ask(self, *script, text="Hi", **options):
        async with self.running(*script, **options) as runtime:
            return await runtime.wait((await runtime.submit("chat", text)).id)


@pytest.fixture(params=WIRES.values())
async def chat(request, tmp_path):
    if request.param not in _warm:  # an SDK's first request loads enough code to look like a stall
        _warm.add(request.param)
        async with Provider(request.param) as provider:
            await Chat(provider, tmp_path / "warm.db").ask(Reply("Hello"))
    async with Provider(request.param) as provider:
        yield Chat(provider, tmp_path / "turns.db")
