"""`turnproof worker`, with real signals."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest
from click.testing import CliRunner
from harness import PATIENCE_S

from turnproof.cli.worker import worker
from turnproof.runtime import BlockingClient

APP = """
import asyncio, pathlib
from turnproof.runtime import Runtime

async def respond(request):
    import words  # from beside it, and long after it was loaded
    yield words.FIRST
    while not pathlib.Path("go").exists():
        await asyncio.sleep(0.01)
    yield "lo"

def make(drain_ms=0):
    return Runtime(respond, store={store!r}, drain_ms=drain_ms)

async def make_later():
    return make()

def broken():
    return {{}}["DATABASE_URL"]

patient, number = make(600_000), 7
web = Runtime(respond, worker=False)
homeless = Runtime(respond, store="no/such/turns.db")

def gives_up():
    raise SystemExit(0)
"""
WAIT = {"timeout_ms": PATIENCE_S * 1000}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "words.py").write_text("FIRST = 'Hel'")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    return tmp_path


@contextmanager
def running(*arguments):
    """`-P`, since the installed command does not have the current folder on its path either."""
    code = "from turnproof.cli.main import main; main()"
    command = [sys.executable, "-P", "-c", code, "worker", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def log_until(process, words):
    return next(line for line in process.stderr if words in line)


def test_signals_hand_a_turn_over_for_free_and_the_second_does_not_wait(folder, store):
    (folder / "shop.py").write_text(APP.format(store=store))
    with BlockingClient(store) as client:
        turn = client.submit("chat", "Hi")
        with running("shop:make_later") as first:
            assert f"pid {first.pid}" in log_until(first, "is working")
            assert turn.id in log_until(first, "chat:turn:start 'chat'")
            first.send_signal(signal.SIGINT)
            assert first.wait(PATIENCE_S) == 0
        with running("shop.py:patient") as second:
            log_until(second, "chat:turn:start")
            second.send_signal(signal.SIGTERM)
            log_until(second, "SIGTERM: running turns have 600000 ms")
            second.send_signal(signal.SIGTERM)
            assert second.wait(PATIENCE_S) == 0
            assert "Traceback" not in second.stderr.read()
        with running("shop.py:patient") as third:
            log_until(third, "chat:turn:start")
            third.send_signal(signal.SIGTERM)
            log_until(third, "SIGTERM")
            (folder / "go").touch()
            assert third.wait(PATIENCE_S) == 0
        assert client.wait(turn.id, **WAIT).text == "Hello"
        events = [step["event"] for step in client.path(turn.id)]
        assert (events.count("handover"), "crash" in events) == (2, False)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("bad_shop", "write MODULE:NAME"),
        ("no_shop:runtime", "No module named 'no_shop'"),
        ("no_shop.py:runtime", "no such file"),
        ("bad_shop.py:runtime", "no attribute 'runtime'"),
        ("bad_shop.py:number", "must be or return a Runtime, not int"),
        ("bad_shop.py:respond", "missing 1 required positional argument"),
        ("bad_shop.py:broken", "KeyError: 'DATABASE_URL' (bad_shop.py:19)"),
        ("bad_shop.py:gives_up", "SystemExit: 0"),
        ("bad_shop.py:web", "worker=False"),
        ("bad_shop.py:homeless", "folder does not exist"),
        ("bad_shop.py:make", "words.py: file is not a database"),
    ],
)
def test_bad_input_names_its_cause(folder, name, cause, monkeypatch):
    (folder / "bad_shop.py").write_text(APP.format(store="words.py"))
    monkeypatch.setattr("turnproof.cli.worker._set_up_logging", lambda quiet: None)
    result = CliRunner().invoke(worker, [name])
    assert (result.exit_code, cause in result.stderr) == (2, True), result.output


def started_pid(process):
    return int(re.search(r"pid (\d+)", log_until(process, "is working"))[1])


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_several_processes_are_kept_running_and_stop_with_their_supervisor(folder, ending):
    (folder / "shop.py").write_text(APP.format(store="turns.db"))
    with BlockingClient("turns.db") as client, running("shop:make", "--processes=2") as supervisor:
        pids = {started_pid(supervisor), started_pid(supervisor)}
        turn = client.submit("chat", "Hi")
        os.kill(pids.pop(), signal.SIGKILL)
        log_until(supervisor, "ended with status -9, and is replaced")
        assert started_pid(supervisor) not in pids
        (folder / "go").touch()
        assert client.wait(turn.id, **WAIT).text == "Hello"
        supervisor.send_signal(ending)
        assert supervisor.stderr.read().count("the worker has stopped") == 2
        assert supervisor.wait(PATIENCE_S) == (0 if ending == signal.SIGTERM else -ending)


@pytest.mark.parametrize(
    ("name", "cause"), [("no_shop:runtime", "No module named"), ("shop:gives_up", "SystemExit")]
)
def test_several_processes_that_cannot_start_are_not_replaced(folder, name, cause):
    (folder / "shop.py").write_text(APP.format(store="turns.db"))
    with running(name, "--processes=2") as supervisor:
        assert supervisor.wait(PATIENCE_S) == 2
        assert cause in (log := supervisor.stderr.read()) and "ended with status" not in log


TILL = """
import asyncio, multiprocessing, os, pathlib, signal, time
from turnproof.runtime import Runtime, ToolCall

multiprocessing.set_start_method("spawn")
if not (helper := os.fork()):  # it outlives the worker, and has all of its pipes
    os.close(2)
    time.sleep(600)
    os._exit(0)
pathlib.Path(f"helper-{helper}").touch()

async def pay():
    pathlib.Path(f"paying-{os.getpid()}").touch()
    while not pathlib.Path("go").exists():
        await asyncio.sleep(0.01)
    await asyncio.sleep(0.1)  # lets the loop act on a signal that came before the file
    return "paid"

async def respond(request):
    yield ToolCall("pay", {}) if request.messages[-1].role == "user" else "Done"

runtime = Runtime(respond, store="turns.db", tools=[pay], drain_ms=600_000)
"""


@pytest.fixture
def paying(folder):
    """Gives a supervisor, its worker that runs a call with an effect, and that call's status."""
    (folder / "till.py").write_text(TILL)

    def pids(kind):
        return [int(file.name.split("-")[1]) for file in folder.glob(f"{kind}-*")]

    with BlockingClient("turns.db") as client, running("till:runtime", "--processes=2") as process:
        try:
            started_pid(process), started_pid(process)
            turn, give_up_at = client.submit("chat", "Hi"), time.monotonic() + PATIENCE_S
            while not pids("paying") and time.monotonic() < give_up_at:
                time.sleep(0.01)
            yield process, pids("paying")[0], lambda: client.get(turn.id).calls[0].status
        finally:
            (folder / "go").touch()
            for pid in pids("helper"):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)


def begin_the_stop(supervisor):
    supervisor.terminate()
    for _ in range(2):
        log_until(supervisor, "running turns have")


@pytest.mark.parametrize("dies", [False, True])
def test_a_signal_to_every_process_is_one_and_the_supervisors_death_is_none(folder, paying, dies):
    supervisor, pid, status = paying
    begin_the_stop(supervisor)
    os.kill(pid, signal.SIGTERM)
    if dies:
        supervisor.kill()
        supervisor.wait(PATIENCE_S)
    (folder / "go").touch()
    assert "again" not in supervisor.stderr.read()
    assert (supervisor.wait(PATIENCE_S), status()) == (-signal.SIGKILL if dies else 0, "ok")


def test_a_second_signal_to_the_supervisor_hands_over_at_once(paying):
    supervisor, _, status = paying
    begin_the_stop(supervisor)
    supervisor.terminate()
    assert (supervisor.wait(PATIENCE_S), status()) == (0, "unknown")


def test_a_worker_that_leaves_a_child_behind_is_replaced(paying):
    supervisor, pid, _ = paying
    os.kill(pid, signal.SIGKILL)
    log_until(supervisor, f"process {pid} ended with status -9, and is replaced")
    assert started_pid(supervisor) != pid


def test_a_worker_that_is_killed_during_a_stop_is_reported(paying):
    supervisor, pid, _ = paying
    begin_the_stop(supervisor)
    os.kill(pid, signal.SIGKILL)
    assert supervisor.wait(PATIENCE_S) == 1
    assert f"process {pid} ended with status -9 during the stop" in supervisor.stderr.read()
