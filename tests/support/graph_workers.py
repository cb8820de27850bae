"""Workers for a graph that kill themselves, forked from one process that has imported LangGraph.

Run as a script, this file is that parent. Each line on its input runs a worker to its end.
"""

import asyncio
import json
import operator
import os
import signal
import sys
from typing import Annotated

import openai.resources  # noqa: F401
from graph_support import model_at, running
from langchain.agents import create_agent
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt
from processes import Log

from turnproof.runtime import Tool

SAFE = "index", "lookup"


class Case(MessagesState):
    done: Annotated[list, operator.add]


async def work(url, store, log, kill_at):
    def point(name):
        log.write("point", name=name)
        if name == kill_at and len(log.read("point", name=name)) == 1:
            os.kill(os.getpid(), signal.SIGKILL)

    def effect(name):
        point(f"before {name}")
        log.write("effect", name=name)
        point(f"in {name}")
        return {"done": [name]}

    def refund(order: int) -> str:
        """Pay an order back."""
        effect("refund")
        return "Refunded."

    def lookup(order: int) -> str:
        """Find an order."""
        effect("lookup")
        return "It is broken."

    def mail(state):
        return effect(interrupt("Which letter?"))

    async def on_waiting(turn):
        for call in turn.pending:
            point(f"waiting for {call.name}")
            if call.client:
                await runtime.answer(turn.id, call.key, "mail")
            else:
                await runtime.decide(turn.id, call.key, approve=True)

    async def before_request(_):
        point(f"after {[line['name'] for line in log.read('effect')][-1]}")

    log, model = Log(log), model_at(url)
    model.root_async_client._client.event_hooks["request"].append(before_request)
    graph = StateGraph(Case).add_sequence(
        [
            ("reserve", lambda _: effect("reserve")),
            ("index", lambda _: effect("index")),
            ("agent", create_agent(model, [lookup, refund])),
            ("mail", mail),
        ]
    )
    options = Tool("refund", needs_approval=True), *(Tool(n, idempotent=True) for n in SAFE)

    def answer(state):
        point("after mail")
        return f"{state['messages'][-1].text} {' '.join(state['done'])}"

    graph = graph.add_edge(START, "reserve").compile()
    more = {"answer": answer, "on_waiting": on_waiting, "policy": {"lease_ms": 600_000}}
    async with running(graph, store, *options, **more) as runtime:
        await runtime.wait((await runtime.submit("chat", "Refund it.", key="one")).id)


if __name__ == "__main__":
    for line in sys.stdin:
        if not (pid := os.fork()):
            os.dup2(2, 1)
            asyncio.run(work(**json.loads(line)))
            os._exit(0)
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
