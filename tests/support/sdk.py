"""Drives the real `ai` package, through node/client.js."""

import asyncio
import json
import shutil
from asyncio.subprocess import PIPE
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from harness import PATIENCE_S
from serving import texts

FOLDER = Path(__file__).parents[1] / "node"
INSTALL = "npm install --prefix tests/node --no-package-lock --ignore-scripts"


class Chat:
    def __init__(self, process):
        self.process, self.commands, self.state = process, 0, {}
        self.screens = []  # every text that the last reply has shown

    async def do(self, command, **options):
        self.commands += 1
        self.process.stdin.write(json.dumps([self.commands, command, options]).encode() + b"\n")
        await self._until(lambda: self.state.get("done") == self.commands)

    async def shows(self, text=None, **wanted):
        """Waits for the reply's `text`, the `turn`'s status, or the client's own `status`."""
        if text is not None:
            wanted["text"] = text
        await self._until(lambda: wanted.items() <= self.state.items())

    async def answers(self, text):
        await self.shows(text, turn="completed", status="ready")

    @property
    def texts(self):
        return texts(self.state["messages"])

    @property
    def calls(self):
        return [part for part in self.state["messages"][-1]["parts"] if "toolCallId" in part]

    async def _until(self, condition):
        try:
            async with asyncio.timeout(PATIENCE_S):
                while not condition():
                    self._note(json.loads(await self.process.stdout.readline()))
        except (TimeoutError, ValueError):
            pytest.fail(f"the client got no further than {self.state}")

    def _note(self, state):
        self.state = state
        if state["messages"] and (last := state["messages"][-1])["role"] == "assistant":
            state |= {"text": self.texts[-1], "turn": last.get("metadata", {}).get("status")}
            self.screens.append(state["text"])


@asynccontextmanager
async def sdk_chat(version, url, reconnect=True, silence_ms=45_000):
    package = f"ai{version[1]}"
    if not shutil.which("node") or not (FOLDER / "node_modules" / package).exists():
        pytest.skip(f"needs Node and: {INSTALL}")
    command = "node", FOLDER / "client.js", package, str(silence_ms)
    process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE)
    try:
        chat = Chat(process)
        await chat.do("open", url=str(url).rstrip("/"), id="c", reconnect=reconnect)
        yield chat
    finally:
        if process.returncode is None:
            process.kill()
        await process.communicate()
