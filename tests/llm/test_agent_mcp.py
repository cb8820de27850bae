"""An MCP session that has died is opened again, while the application and other turns hold it."""

import asyncio
import json
import os
import re
import signal
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest
from fastmcp.client.transports import StdioTransport
from harness import ask
from pydantic_ai import Agent
from pydantic_ai import messages as ai
from pydantic_ai.capabilities import Toolset
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.models.function import FunctionModel

from turnproof.runtime import Runtime
from turnproof.runtime.llm import AgentResponder

TOOLS = [{"name": "refund", "inputSchema": {"type": "object"}}]
ABOUT = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
ABOUT |= {"serverInfo": {"name": "shop", "version": "1"}}


def refunding(messages, _):
    if isinstance(last := messages[-1].parts[-1], ai.ToolReturnPart):
        return ai.ModelResponse([ai.TextPart(last.outcome)])
    return ai.ModelResponse([ai.ToolCallPart("refund", {"order": 7})])


class HttpShop:
    """An MCP server on loopback that keeps its sessions in memory."""

    def __init__(self):
        self.sessions, self.refunds, self._numbers = set(), 0, count()

    async def serve(self, reader, writer):
        with suppress(ConnectionError, asyncio.IncompleteReadError):
            head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
            status, answer, session = 405, {}, ""
            if head.startswith("post"):
                length = int(re.search(r"content-length: (\d+)", head)[1])
                body = json.loads(await reader.readexactly(length))
                known = re.search(r"mcp-session-id: (\w+)", head)
                status, answer, session = self._answer(body, known and known[1])
                answer |= {"jsonrpc": "2.0", "id": body.get("id")}
            text = json.dumps(answer)
            headers = f"content-type: application/json\r\ncontent-length: {len(text)}\r\n"
            headers += f"mcp-session-id: {session}\r\n" * bool(session)
            writer.write(
                f"HTTP/1.1 {status} -\r\nconnection: close\r\n{headers}\r\n{text}".encode()
            )
        writer.close()

    def _answer(self, body, session):
        if body["method"] == "initialize":
            self.sessions.add(session := f"s{next(self._numbers)}")
            return 200, {"result": ABOUT}, session
        if session not in self.sessions:
            return 404 if session else 400, {"error": {"code": -32600, "message": "Who?"}}, ""
        self.refunds += body["method"] == "tools/call"
        result = {"tools": TOOLS, "content": [{"type": "text", "text": "Refunded."}]}
        return 200 if "id" in body else 202, {"result": result}, ""


GIVEN = {
    "plainly": lambda shop: {"toolsets": [shop]},
    "in a capability": lambda shop: {"capabilities": [Toolset(shop.filtered(lambda *_: True))]},
    "by a function": lambda shop: {"toolsets": [lambda _: shop]},
}


@pytest.mark.parametrize("given", GIVEN.values(), ids=GIVEN)
async def test_a_session_that_the_server_has_forgotten_is_opened_again_once(tmp_path, given):
    shop = HttpShop()
    async with await asyncio.start_server(shop.serve, "127.0.0.1", 0) as server:
        toolset = MCPToolset(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/mcp")
        respond = AgentResponder(Agent(FunctionModel(refunding), **given(toolset)))
        async with toolset, Runtime(respond, store=tmp_path / "turns.db") as runtime:
            await ask(runtime)
            shop.sessions.clear()
            turns = await asyncio.gather(*(ask(runtime, "Hi", f"chat-{n}") for n in range(4)))
    assert [turn.text for turn in turns] == ["success"] * 4
    assert (shop.refunds, len(shop.sessions)) == (5, 1)


async def test_a_server_process_that_has_died_is_started_again(tmp_path):
    script, ledger = Path(__file__).parents[1] / "support/mcp_shop.py", tmp_path / "ledger"
    pid_file = tmp_path / "pid"
    toolset = MCPToolset(StdioTransport(sys.executable, [str(script), str(ledger), str(pid_file)]))
    agent = Agent(FunctionModel(refunding), toolsets=[toolset])
    async with agent, Runtime(AgentResponder(agent), store=tmp_path / "turns.db") as runtime:
        await ask(runtime)
        os.kill(int(pid_file.read_text()), signal.SIGKILL)
        with suppress(Exception):  # it returns once the client has seen the pipe close
            await toolset.client.list_tools()
        assert (await ask(runtime)).text == "success"
    await toolset.client.close()
    assert ledger.read_text().split() == ["started", "7", "started", "7"]
