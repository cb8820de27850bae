"""An agent in the rest of a service: the commands, the blocking client, and `turnproof.testing`."""

import asyncio
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from agent_script import Order, Script
from harness import PATIENCE_S, until
from pydantic_ai import Agent, ModelRetry, Tool, ToolReturn, ToolReturnPart
from replay_support import turnproof
from serving import Client, server_process

from turnproof.runtime import BlockingClient, Policy, Runtime
from turnproof.runtime.llm import AgentResponder
from turnproof.runtime.replay import verify_store
from turnproof.testing import Failure, effect, simulate

TESTS = Path(__file__).parents[1]
ORDER = {"number": 7, "city": "Oslo"}
APP = """
import pathlib, sys, time
sys.path.append({support!r})
from agent_script import Order, Script
from pydantic_ai import Agent
from turnproof.runtime import Runtime
from turnproof.runtime.llm import AgentResponder

def work(seconds: int):
    pathlib.Path(str(seconds)).touch()
    time.sleep(seconds)

quick, slow = ([("work", dict(seconds=seconds))] for seconds in (0, 600))
model = Script(quick, [("final_result", {order})], slow)
respond = AgentResponder(Agent(model, tools=[work], output_type=Order))
runtime = Runtime(respond, store={store!r}, drain_ms=0)
"""


def write_app(folder, store):
    support = str(TESTS / "support")
    (folder / "shop.py").write_text(APP.format(support=support, order=ORDER, store=store))


async def test_a_worker_gives_another_process_the_output_and_leaves_a_hung_tool(tmp_path, store):
    write_app(tmp_path, store)
    code = "from turnproof.cli.main import main; main()"
    command = [sys.executable, "-c", code, "worker", "shop:runtime"]
    started = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    with started as worker, BlockingClient(store) as client:
        try:
            turn = client.wait(client.submit("chat", "Hi").id, timeout_ms=PATIENCE_S * 1000)
            assert Order.model_validate(turn.output) == Order(**ORDER)
            turn = client.submit("chat", "Again")
            await until((tmp_path / "600").exists)
            worker.send_signal(signal.SIGTERM)
            assert any("the stop waits for" in line for line in worker.stderr)
            worker.send_signal(signal.SIGTERM)
            assert worker.wait(PATIENCE_S) == 0
        finally:
            worker.kill()
        assert [call.status for call in client.get(turn.id).calls] == ["unknown"]
    assert await verify_store(store) == []


async def test_the_serve_command_shows_calls_and_output(tmp_path):
    write_app(tmp_path, "turns.db")
    with server_process(tmp_path, "shop:respond", "--port", "0") as server:
        async with Client(server.url) as http:
            assert Order.model_validate_json((await http.say()).text) == Order(**ORDER)
            [_, reply] = await http.history()
    assert [part["type"] for part in reply["parts"] if part["type"] != "step-start"] == [
        "tool-work",
        "text",
    ]


class Clerk(Script):
    """Says the same whenever it is asked the same."""

    async def _stream(self, messages, info):
        self.replies = [[("refund", {"order": 7})] if len(messages) == 1 else "Done."]
        async for item in super()._stream(messages, info):
            yield item


def test_a_simulation_passes_an_agent_and_finds_a_wrong_declaration():
    def refund(order: int):
        effect(f"refund {order}")

    agent = Agent(Clerk(), tools=[Tool(refund, requires_approval=True)])
    faults = ["crash_before", "error_after"]
    report = simulate(lambda s: Runtime(AgentResponder(agent), store=s), "Refund it", faults=faults)
    assert report.runs > 10
    wrong = AgentResponder(agent, idempotent=["refund"])
    with pytest.raises(Failure, match="The effect 'refund 7' happens 2 times"):
        simulate(lambda store: Runtime(wrong, store=store), "Refund it", faults=["crash_before"])


def stored_agent(model, refunds):
    """The agent that wrote tests/data/agent-1.sql."""

    async def lookup(order: int):
        if order != 7:
            raise ModelRetry("Try 7.")
        return ToolReturn("Broken.", metadata={"shelf": 3})

    async def refund(order: int):
        refunds.append(order)
        return "Refunded."

    tools = [Tool(lookup, max_retries=2), Tool(refund, requires_approval=True)]
    return AgentResponder(Agent(model, tools=tools, output_type=Order, retries=2))


async def test_a_run_that_was_stored_in_the_first_format_goes_on(tmp_path):
    with closing(sqlite3.connect(store := tmp_path / "turns.db")) as file:
        file.executescript((TESTS / "data/agent-1.sql").read_text())
    model, refunds = Script([("final_result", ORDER)]), []
    runtime = Runtime(stored_agent(model, refunds), store=store, policy=Policy(retry_delay_ms=0))
    async with asyncio.timeout(PATIENCE_S), runtime:
        waiting, ended = await runtime.turns()
        await runtime.decide(waiting.id, waiting.pending[0].key, True)
        turn = await runtime.wait(waiting.id)
        assert (turn.output, (await runtime.get(ended.id)).output, refunds) == (ORDER, ORDER, [7])
    results = model.last(ToolReturnPart)
    assert [part.outcome for part in results] == ["retried", "retried", "success", "success"]
    assert (results[2].metadata, len(model.requests)) == ({"shelf": 3}, 1)
    assert "(Try 7.)" in (await turnproof("show", turn.id, "--store", str(store))).stdout
    assert await verify_store(store) == []
