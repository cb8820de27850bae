"""`turnproof serve` as a newcomer meets it, and the FastAPI example under uvicorn."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import httpx
import pytest
from click.testing import CliRunner
from harness import PATIENCE_S, ask, calls_reach
from provider import Provider
from provider_wires import Reply
from serving import COMMAND, Client, body, example_under_uvicorn, server_process, texts

from turnproof.cli import serve_script
from turnproof.cli.serve import serve
from turnproof.runtime import Policy, Runtime
from turnproof.runtime.replay import replay_turn

MODULE = """
from turnproof.runtime import Reasoning, Runtime

async def respond(request):
    yield Reasoning("Hm")
    yield f"Hello, {request.context['caller']}"

def blocking(request):
    yield "Hello"

def by_header(request):
    return request.headers.get("x-user")

number, runtime = 7, Runtime(respond)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "my_chat.py").write_text(MODULE)
    (tmp_path / "typo.toml").write_text("max_atempts = 3")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["my_chat.py:number"], "must be a function"),
        ([""], "write MODULE:NAME"),
        (["no_such_chat:respond"], "No module named 'no_such_chat'"),
        (["my_chat:missing"], "no attribute 'missing'"),
        (["my_chat:number"], "must be a function"),
        (["my_chat:blocking"], "write `async def`"),
        (["my_chat:runtime", "--store", "other.db"], "its own store"),
        (["my_chat:runtime", "--show-reasoning"], "give it show_reasoning=True"),
        (["my_chat:respond", "--model", "a:b"], "not both"),
        (["--model", "no-such-model"], "write PROVIDER:MODEL"),
        (["--model", ""], "write PROVIDER:MODEL"),
        (["--model", "anthropic:any"], "ANTHROPIC_API_KEY"),
        (["--policy", "typo.toml"], "did you mean 'max_attempts'"),
        (["--store", "no/such/turns.db"], "folder does not exist"),
        (["--store", "my_chat.py"], "not a database"),
        (["--host", "0.0.0.0"], "give --authorize"),
        (["--authorize", ""], "write MODULE:NAME"),
        (["--if-busy", "wait"], "'steer'"),
        (["--quiet-ms", "3600001"], "not in the range"),
        (["--origin", "localhost:5173"], "an origin looks like"),
    ],
)
def test_bad_input_names_its_cause_and_makes_no_store(folder, arguments, cause):
    result = CliRunner().invoke(serve, [*arguments, "--port", "0"])
    assert (result.exit_code, cause in result.stderr) == (2, True), result.output
    assert not list(folder.glob("*.db"))


def test_a_port_in_use_is_told(folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = CliRunner().invoke(serve, ["--port", str(taken.getsockname()[1])])
    assert (result.exit_code, "give another --port" in result.stderr) == (2, True)


def test_without_the_extra_the_command_loads_and_says_what_to_install(tmp_path):
    hidden = dict.fromkeys(["starlette", "uvicorn", "pydantic_ai", "psycopg"])
    code = f"import sys; sys.modules.update({hidden}); from turnproof.cli.main import main; main()"
    command = [sys.executable, "-c", code, "serve", "--port", "0"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=PATIENCE_S)
    assert (done.returncode, "pip install 'turnproof[serve]'" in done.stderr) == (2, True)


async def test_a_responder_and_an_authorize_of_ones_own(folder, store):
    arguments = "my_chat:respond", "--authorize", "my_chat:by_header", "--store", store
    with server_process(folder, *arguments, "--show-reasoning", "--port", "0") as server:
        async with Client(server.url) as http:
            assert (await http.post_json(body())).status_code == 401
            http.headers["x-user"] = "user-1"
            reply = await http.say()
    assert (reply.all("reasoning-delta", "delta"), reply.text) == (["Hm"], "Hello, user-1")


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ([], 200),
        (["--allow-anyone"], 403),
        (["--origin", "https://a.example"], 403),
        (["my_chat:respond"], 403),
        (["my_chat:respond", "--list-to-anyone"], 200),
    ],
)
def test_without_callers_it_lists_only_the_scripts_chats(folder, monkeypatch, arguments, status):
    async def list_once(app, runtime, *_):
        async with runtime, Client("http://localhost", transport=httpx.ASGITransport(app)) as http:
            print((await http.get("/api/chat")).status_code)

    monkeypatch.setattr("turnproof.runtime.serve.server.run", list_once)
    assert CliRunner().invoke(serve, [*arguments, "--port", "0"]).stdout == f"{status}\n"


@pytest.mark.parametrize(
    ("word", "event", "status"),
    [
        ("stall", "stall", "completed"),
        ("drop", "transient_error", "completed"),
        ("fail", "permanent_error", "failed"),
    ],
)
async def test_the_script_misbehaves_on_request(tmp_path, monkeypatch, word, event, status):
    monkeypatch.setattr(serve_script, "WORD_MS", 0)
    policy = Policy(stall_timeout_ms=300 if word == "stall" else 60_000, retry_delay_ms=0)
    async with serve_script.runtime(str(tmp_path / "turns.db"), policy) as runtime:
        turn = await ask(runtime, word)
        assert event in [step["event"] for step in await runtime.path(turn.id)]
    assert (turn.status, turn.text == serve_script.ANSWER) == (status, status == "completed")


async def test_a_real_providers_client_answers(tmp_path):
    async with Provider("anthropic") as provider:
        provider.script.append(Reply("Hello"))
        loopback = {"ANTHROPIC_BASE_URL": provider.url, "ANTHROPIC_API_KEY": "key"}
        with server_process(tmp_path, "--model", "anthropic:claude-sonnet-5-5", **loopback) as up:
            async with Client(up.url) as http:
                assert (await http.say()).text == "Hello"
    assert (len(provider.requests), provider.complaints) == (1, [])


def fastapi_example(folder):
    users = json.dumps({"one": "user-1", "two": "user-2"})
    return example_under_uvicorn("fastapi_app", folder, "one", CHAT_USERS=users)


async def test_the_fastapi_example_keeps_callers_apart_and_hands_over_on_sigterm(tmp_path):
    async with fastapi_example(tmp_path) as (process, http):
        assert (await http.get("/api/me")).json() == "user-1"
        assert (await http.say()).text == "user-1 said: Hi"
        assert (await http.post_json(body(), authorization="Bearer none")).status_code == 401
        other = await http.get("/api/chat/c/stream", headers={"authorization": "Bearer two"})
        assert other.status_code == 204
        async with http.reading(body("on " * 10_000, "m2")) as read:
            turn_id = (await read("said")).id
            process.terminate()
            with pytest.raises(httpx.RemoteProtocolError):
                await read()
        process.wait(PATIENCE_S)
    story = await replay_turn(str(tmp_path / "turns.db"), turn_id)
    assert "handover" in [step.taken.event.name for step in story.steps]
    async with fastapi_example(tmp_path) as (_, http), http.reading() as read:
        assert (await read('"running"')).id == turn_id
        assert texts(await http.history())[:2] == ["Hi", "user-1 said: Hi"]


PAYING = """
import asyncio, pathlib, contextlib, fastapi
from turnproof.runtime import Runtime, ToolCall

async def pay():
    while not pathlib.Path("go on").exists():
        await asyncio.sleep(0.01)

async def respond(request):
    yield ToolCall("pay") if request.messages[-1].role == "user" else "Paid"

runtime = Runtime(respond, tools=[pay], drain_ms=0)

@contextlib.asynccontextmanager
async def lifespan(_):
    async with runtime:
        yield

app = fastapi.FastAPI(lifespan=lifespan)
"""


@pytest.mark.parametrize("server", ["serve", "uvicorn"])
@pytest.mark.parametrize("status", ["ok", "unknown"])
async def test_a_stop_waits_for_an_effect_until_a_second_signal(tmp_path, server, status):
    (tmp_path / "paying.py").write_text(PAYING)
    uvicorn = [sys.executable, "-m", "uvicorn", "paying:app", "--log-level", "warning"]
    command = [*([*COMMAND, "paying:runtime"] if server == "serve" else uvicorn), "--port", "0"]
    async with Runtime(None, store=tmp_path / "turns.db", worker=False) as web:
        turn = await web.submit("chat", "Hi")
        with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
            try:
                await calls_reach(web, turn, "running")
                process.terminate()
                assert any("the stop waits for" in line for line in process.stderr)
                (tmp_path / "go on").touch() if status == "ok" else process.terminate()
                process.wait(PATIENCE_S)
            finally:
                process.kill()
        assert [call.status for call in (await web.get(turn.id)).calls] == [status]


async def test_a_signal_that_a_supervisor_passes_on_is_no_second_one(tmp_path):
    (tmp_path / "paying.py").write_text(PAYING)
    command = [sys.executable, "-m", "uvicorn", "paying:app", "--workers", "2", "--port", "0"]
    options = {"cwd": tmp_path, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    async with Runtime(None, store=tmp_path / "turns.db", worker=False) as web:
        turn = await web.submit("chat", "Hi")
        with subprocess.Popen(command, **options) as process:
            try:
                await calls_reach(web, turn, "running")
                process.send_signal(signal.SIGSTOP)  # so that it passes its own on late
                os.killpg(process.pid, signal.SIGTERM)
                assert any("the stop waits for" in line for line in process.stderr)
                process.send_signal(signal.SIGCONT)
                assert any("Waiting for child process" in line for line in process.stderr)
                await asyncio.sleep(0.3)
                (tmp_path / "go on").touch()
                process.wait(PATIENCE_S)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        assert [call.status for call in (await web.get(turn.id)).calls] == ["ok"]
