"""An agent of OpenAI's Agents SDK, whose tools run as checked calls. Needs `openai-agents`.

    OPENAI_API_KEY=... python examples/openai_agent.py

Kill it whenever you like, and run it again.
"""

import asyncio

from agents import Agent, function_tool, set_tracing_disabled
from shop import converse, lookup, refund

from turnproof.runtime import Tool
from turnproof.runtime.openai_agents import OpenAIAgentsResponder

set_tracing_disabled(True)  # or the SDK sends each run to OpenAI

billing = Agent("Billing", model="gpt-4o", tools=[function_tool(refund, needs_approval=True)])
agent = Agent("Shop", model="gpt-4o", tools=[function_tool(lookup)], handoffs=[billing])

respond = OpenAIAgentsResponder(agent, tool_options=[Tool("lookup", idempotent=True)])

if __name__ == "__main__":
    asyncio.run(converse(respond))
