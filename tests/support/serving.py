"""Real servers on loopback, and a plain HTTP client for them.

`turnproof serve serving:runtime` runs the responder at the end of this file. There a message is a
JSON list of scripts, one for each call of the model (see `harness.Model`).
"""

import asyncio
import json
import os
import re
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import httpx
import uvicorn
from harness import PATIENCE_S, Model, question, until
from ports import free_port
from processes import Log, kill

from turnproof.runtime import Policy, Runtime, Tool, ToolCall, Transient
from turnproof.runtime.serve import chat_app

COMMAND = [sys.executable, "-c", "from turnproof.cli.main import main; main()", "serve"]
EXAMPLES = Path(__file__).parents[2] / "examples"
SECRET = "s3cret"


@asynccontextmanager
async def example_under_uvicorn(module, folder, token, **settings):
    """Gives the process of one of examples/, and a client that is signed in with the token."""
    log = folder / "uvicorn.log"
    command = [sys.executable, "-m", "uvicorn", f"{module}:app", "--app-dir", EXAMPLES]
    command += ["--timeout-graceful-shutdown", "1", "--port", "0"]
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=folder, env=os.environ | settings, stderr=output)
    try:
        await until(lambda: "running on" in log.read_text() or process.poll() is not None)
        url = re.search(r"http://127.0.0.1:\d+", log.read_text())
        assert url, log.read_text()
        async with Client(url[0], headers={"authorization": f"Bearer {token}"}) as http:
            yield process, http
    finally:
        kill(process)


def user(text="Hi", id="m1"):
    return {"id": id, "role": "user", "parts": [{"type": "text", "text": text}]}


def body(text="Hi", id="m1", chat="c", **fields):
    return {"id": chat, "messages": [user(text, id)], "trigger": "submit-message"} | fields


def approval(turn_id, decisions, chat="c"):
    parts = [
        {"state": "approval-responded", "approval": {"id": key, "approved": approved}}
        for key, approved in decisions.items()
    ]
    reply = {"id": turn_id, "role": "assistant", "parts": parts}
    return {"id": chat, "messages": [reply], "trigger": "submit-message", "messageId": turn_id}


class Reply:
    """The chunks of one stream."""

    def __init__(self, lines):
        self.chunks = [json.loads(line[6:]) for line in lines if line.startswith("data: {")]
        self.types = [chunk["type"] for chunk in self.chunks]
        self.id = self.chunks[0]["messageId"]
        self.text = "".join(self.all("text-delta", "delta"))
        self.statuses = [data["status"] for data in self.all("data-status", "data")]
        self.approvals = self.all("tool-approval-request", "approvalId")

    def all(self, kind, field):
        return [chunk[field] for chunk in self.chunks if chunk["type"] == kind]


class Client(httpx.AsyncClient):
    def __init__(self, url, **options):
        super().__init__(base_url=url, timeout=PATIENCE_S, trust_env=False, verify=False, **options)

    async def say(self, *arguments, **fields):
        return await self.chat(body(*arguments, **fields))

    async def chat(self, value):
        return _reply(await self.post_json(value))

    async def post_json(self, value, **headers):
        headers = {"content-type": "application/json"} | headers
        return await self.post("/api/chat", content=json.dumps(value), headers=headers)

    async def resume(self, chat="c"):
        return _reply(await self.get(f"/api/chat/{chat}/stream"))

    async def history(self, chat="c"):
        return (await self.get(f"/api/chat/{chat}/messages")).raise_for_status().json()

    @asynccontextmanager
    async def following(self, query=""):
        """Yields a function that waits for the next event."""
        async with self.stream("GET", f"/api/chat/c/follow{query}") as response:
            lines = response.raise_for_status().aiter_lines()
            events = (json.loads(line[6:]) async for line in lines if line.startswith("data: {"))
            yield lambda: anext(events)

    @asynccontextmanager
    async def reading(self, value=None):
        """Yields `read(until)`, which reads on to a line with that text, or else to the end."""
        request = ("POST", "/api/chat") if value else ("GET", "/api/chat/c/stream")
        async with self.stream(*request, json=value) as response:
            lines, seen = response.raise_for_status().aiter_lines(), []

            async def read(until="[DONE]"):
                async for line in lines:
                    seen.append(line)
                    if until in line:
                        break
                return Reply(seen)

            yield read


def _reply(response):
    assert response.status_code == 200, response.text
    assert response.text.endswith("data: [DONE]\n\n")
    return Reply(response.text.split("\n"))


def texts(messages):
    return ["".join(p["text"] for p in m["parts"] if p["type"] == "text") for m in messages]


@asynccontextmanager
async def listening(app):
    """Serves an app in this process, and yields a client for it."""
    config = uvicorn.Config(app, "127.0.0.1", 0, ws="none", lifespan="off", log_config=None)
    server = uvicorn.Server(config)
    serving = asyncio.create_task(server.serve())
    await until(lambda: server.started)
    try:
        port = server.servers[0].sockets[0].getsockname()[1]
        async with Client(f"http://127.0.0.1:{port}") as client:
            yield client
    finally:
        server.should_exit = True
        await asyncio.wait_for(serving, PATIENCE_S)


@asynccontextmanager
async def served(model, store, *, tools=(), policy=None, authorize=None, offer=None, **options):
    """Yields a client whose `runtime` is the server's."""
    policy = Policy(**{"retry_delay_ms": 0} | (policy or {}))
    own = {key: options.pop(key) for key in options.keys() & {"show_reasoning", "design", "duties"}}
    runtime = Runtime(model, store=store, policy=policy, tools=tools, drain_ms=0, **own)
    app = chat_app(runtime, authorize=authorize, tools=offer, **options)
    async with runtime, listening(app) as client:
        client.runtime = runtime
        yield client


class Server:
    """A `turnproof serve` process, which comes back on the same port."""

    def __init__(self, folder, arguments, environment):
        self.folder, self.arguments, self.port = Path(folder), arguments, free_port()
        path = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
        self.environment = os.environ | {"PYTHONPATH": path} | environment
        self.log, self.errors = Log(self.folder / "calls.jsonl"), self.folder / "errors.txt"

    def start(self):
        with self.errors.open("a") as errors:
            self.process = subprocess.Popen(
                [*COMMAND, "--port", str(self.port), *self.arguments],
                cwd=self.folder,
                env=self.environment,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        with self.process.stdout as output:
            found = re.search(r"http://127.0.0.1:\d+", output.readline())
        assert found, self.errors.read_text()
        self.url = found[0]

    def kill(self):
        kill(self.process)


@contextmanager
def server_process(folder, *arguments, **environment):
    server = Server(folder, arguments, environment)
    try:
        server.start()
        yield server
    finally:
        server.kill()


def scripted_process(folder, store, *arguments, **policy):
    settings = json.dumps({"store": store, "policy": {"retry_delay_ms": 0} | policy})
    return server_process(folder, "serving:runtime", *arguments, SERVING=settings)


def scripts(*each_call):
    return json.dumps(each_call)


FAIL, DROP, REFUND = {"do": "fail"}, {"do": "drop"}, {"do": "refund"}
FOR_STAFF = {"call": "refund", "arguments": {"order": 1_000}}
HURRY = {"call": "hurry", "arguments": {"order": 7}}  # a refund whose approval times out at once


def gate(name):
    """Waits until a file of this name is in the server's folder."""
    return {"do": "gate", "name": name}


def _item(item):
    match item:
        case {"do": "fail"}:
            return ValueError(SECRET)
        case {"do": "drop"}:
            return Transient(SECRET)
        case {"do": "refund"}:
            return ToolCall("refund", {"order": 7})
        case {"do": "gate", "name": name}:
            return lambda _: until(Path(name).exists)
    return item


def respond(request):
    log = Log("calls.jsonl")
    log.write("call", turn=request.turn_id)
    script = json.loads(question(request))[: len(log.read("call", turn=request.turn_id))][-1]
    return Model().play(map(_item, script), request)


def refund(order):
    Log("calls.jsonl").write("refund", order=order)
    return {"refunded": order}


def by_cookie(request):
    return request.cookies.get("user", "ann")


def unless_staff(caller, call):
    return call.arguments["order"] != FOR_STAFF["arguments"]["order"]


if settings := json.loads(os.environ.get("SERVING", "null")):
    runtime = Runtime(
        respond,
        store=settings["store"],
        policy=Policy(**settings["policy"]),
        tools=[
            Tool(refund, needs_approval=True),
            Tool(refund, name="hurry", needs_approval=True, approval_timeout_ms=1),
        ],
        drain_ms=0,
        max_queued_per_tenant=2,
    )
