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
    def __init__(self, process, options):
        self.options = options
        self.process, self.commands, self.state = process, 0, {}
        self.screens = []  # every text that the last reply has shown
        self.errors = set()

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

    async def has(self, wanted):
        """Waits for the text of every message."""
        await self._until(lambda: self.texts == wanted)

    async def comes_to(self, history):
        await self._until(lambda: self.state["messages"] == history)

    async def finishes(self, command, streams=1, **options):
        """Waits for the end of the streams that a command starts. Returns the last one's reason."""
        wanted = len(self.state["finishes"]) + streams
        await self.do(command, **options)
        await self._until(lambda: len(self.state["finishes"]) >= wanted)
        return self.state["finishes"][-1]

    async def reload(self):
        await self.do("open", **self.options)

    async def agrees_with(self, http):
        """What the client has built is the history, and a resume builds the same."""
        history = await http.history()
        assert self.state["messages"] == history
        await self.reload()
        await self.finishes("resume")
        assert self.state["messages"] == history

    @property
    def parts(self):
        return self.state["messages"][-1]["parts"]

    @property
    def texts(self):
        return texts(self.state["messages"])

    @property
    def calls(self):
        return [part for part in self.parts if "toolCallId" in part]

    async def _until(self, condition):
        try:
            async with asyncio.timeout(PATIENCE_S):
                while not condition():
                    self._note(json.loads(await self.process.stdout.readline()))
        except (TimeoutError, ValueError):
            pytest.fail(f"the client got no further than {self.state}")

    def _note(self, state):
        self.state = state
        self.errors |= {state.get("error")} - {None}
        if state["messages"] and (last := state["messages"][-1])["role"] == "assistant":
            state |= {"text": self.texts[-1], "turn": last.get("metadata", {}).get("status")}
            state["thought"] = "".join(p["text"] for p in self.parts if p["type"] == "reasoning")
            self.screens.append(state["text"])


@asynccontextmanager
async def sdk_chat(version, url, reconnect=True, silence_ms=45_000, **options):
    package = f"ai{version[1]}"
    if not shutil.which("node") or not (FOLDER / "node_modules" / package).exists():
        pytest.skip(f"needs Node and: {INSTALL}")
    command = "node", FOLDER / "client.js", package, str(silence_ms)
    process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE)
    try:
        options |= {"url": str(url).rstrip("/"), "id": "c", "reconnect": reconnect}
        chat = Chat(process, options)
        await chat.reload()
        yield chat
    finally:
        if process.returncode is None:
            process.kill()
        await process.communicate()
