"""A LangGraph agent, whose tools run as checked calls. Needs langchain and langchain-openai.

    OPENAI_API_KEY=... python examples/langgraph_agent.py

Kill it whenever you like, and run it again.
"""

import asyncio

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from shop import converse, lookup, refund

from turnproof.runtime import Tool
from turnproof.runtime.langgraph import LangGraphResponder

agent = create_agent(ChatOpenAI(model="gpt-4o", max_retries=0), [lookup, refund])
options = [Tool("lookup", idempotent=True), Tool("refund", needs_approval=True)]
respond = LangGraphResponder(agent, tool_options=options)

if __name__ == "__main__":
    asyncio.run(converse(respond))
