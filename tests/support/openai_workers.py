"""A worker process for agents of OpenAI's SDK. It imports little, so that it starts at once."""

import asyncio
from dataclasses import dataclass, field

from agents import Agent, OpenAIProvider, RunConfig, RunContextWrapper, function_tool, handoff
from harness import hang
from openai import AsyncOpenAI
from processes import Log

from turnproof.runtime import Policy, Runtime, Tool, current_call
from turnproof.runtime.openai_agents import OpenAIAgentsResponder

HANGS = 13  # an effect on this order hangs the first time
PRELOADED = ["openai.resources.responses", "pytest", "turnproof.runtime.openai_agents"]


@dataclass
class Case:
    done: list[str] = field(default_factory=list)


@dataclass
class Ticket:
    order: int


def shop(log):
    async def effect(context, name, order):
        log.write("effect", name=name, order=order, key=current_call().key)
        if order == HANGS and len(log.read("effect", name=name, order=order)) == 1:
            await hang()
        context.context.done.append(f"{name} {order}")
        return "Done."

    def tool(name, **options):
        async def act(context: RunContextWrapper[Case], order: int) -> str:
            return await effect(context, name, order)

        return function_tool(act, name_override=name, **options)

    async def open_ticket(context, ticket):
        await effect(context, "ticket", ticket.order)

    def agent(name, **options):
        return Agent(name, instructions=lambda run, _: f"{name}: {run.context.done}", **options)

    billing = agent("Billing", tools=[tool("refund", needs_approval=True)])
    transfer = handoff(billing, on_handoff=open_ticket, input_type=Ticket)
    clerk = agent("Clerk", tools=[tool("find"), tool("mail", needs_approval=True)])
    return agent("Triage", tools=[tool("lookup"), clerk.as_tool("clerk", "")], handoffs=[transfer])


def work(url, store, log):
    async def serve():
        client = AsyncOpenAI(base_url=f"{url}/v1", api_key="key")
        respond = OpenAIAgentsResponder(
            shop(Log(log)),
            context=lambda _: Case(),
            run_config=RunConfig(
                model_provider=OpenAIProvider(openai_client=client), tracing_disabled=True
            ),
            tool_options=[Tool(name, idempotent=True) for name in ("lookup", "clerk/find")],
        )
        async with Runtime(respond, store=store, policy=Policy(retry_delay_ms=0, lease_ms=600_000)):
            await hang()

    asyncio.run(serve())
