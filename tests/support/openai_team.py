"""Agents of OpenAI's SDK on a loopback provider, inside Turnproof and on their own."""

import json
from contextlib import asynccontextmanager
from tempfile import TemporaryDirectory

import agents
from agents import OpenAIProvider, RunConfig
from openai import AsyncOpenAI
from provider import Provider
from provider_wires import Call

from turnproof.runtime import Policy, Runtime
from turnproof.runtime.openai_agents import OpenAIAgentsResponder

agents.set_trace_processors([])  # so that no trace is exported, whatever the environment says


def asks(name, id=None, **arguments):
    return Call(name, json.dumps(arguments, separators=(",", ":")), id or f"call_{name}")


def config_for(client, wire="responses", **options):
    models = OpenAIProvider(openai_client=client, use_responses=wire == "responses")
    return RunConfig(model_provider=models, **options)


def client_of(url):
    """It is set to retry, as a user might pass it."""
    return AsyncOpenAI(base_url=f"{url}/v1", api_key="key", max_retries=5)


@asynccontextmanager
async def serving(agent, *script, wire="responses", config=None, **options):
    """Gives a runtime for the agent, and its provider, which must have no complaint."""
    async with Provider(wire) as provider, client_of(provider.url) as client:
        provider.script += script
        own = {name: options.pop(name) for name in ("tools", "on_recovery") if name in options}
        run_config = config_for(client, wire, **config or {})
        respond = OpenAIAgentsResponder(agent, run_config=run_config, **options)
        with TemporaryDirectory() as folder:
            store, policy = f"{folder}/turns.db", Policy(retry_delay_ms=0)
            async with Runtime(respond, store=store, policy=policy, **own) as runtime:
                yield runtime, provider
        assert (provider.complaints, provider.script) == ([], [])
