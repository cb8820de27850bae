"""The blocking client, with real threads, forks and signals."""

import asyncio
import gc
import inspect
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from harness import HANG, PATIENCE_S, Model, by_message, call

from turnproof.runtime import BlockingClient, Busy, Closed, NotFound, Runtime, StoreError, Tool
from turnproof.runtime.sync import background
from turnproof.runtime.transcript.text import fold


@contextmanager
def working(runtime):
    """Runs it in a thread, as another process would."""
    loop, stop = asyncio.new_event_loop(), asyncio.Event()

    async def work():
        async with runtime:
            await stop.wait()

    with asyncio.Runner(loop_factory=lambda: loop) as runner, ThreadPoolExecutor(1) as thread:
        done = thread.submit(runner.run, work())
        try:
            yield runtime
        finally:
            loop.call_soon_threadsafe(stop.set)
            done.result()


def service(store, **options):
    def refunds(request):
        return Model([call("refund")] if len(request.messages) == 1 else ["Paid"])(request)

    respond = by_message(Model(["One ", 5, "two"]), hang=Model(["Hel", HANG]), refund=refunds)
    tools = (Tool(lambda: 7, name="refund", needs_approval=True) for _ in "1")
    return Runtime(respond, store=store, tools=tools, drain_ms=0, **options)


def test_it_has_every_call_of_the_runtime_with_the_same_arguments():
    for name, method in vars(Runtime).items():
        if name[0] != "_" and callable(method):
            ours = inspect.signature(getattr(BlockingClient, name)).parameters
            assert [p for p in ours if p != "timeout_ms"] == [*inspect.signature(method).parameters]
            assert not inspect.iscoroutinefunction(getattr(BlockingClient, name))


def test_it_follows_a_conversation(store):
    with working(service(store)) as runtime, BlockingClient(runtime) as client:
        updates = client.follow_conversation("chat", timeout_ms=PATIENCE_S * 1000)
        assert next(updates).turn_ids == []
        turn = client.submit("chat", "Hi")
        done = next(update for update in updates if update.changed[0].status == "completed")
        assert (done.turn_ids, done.changed[0].text) == ([turn.id], "One two")
        quiet = client.follow_conversation("chat", timeout_ms=1)
        with pytest.raises(TimeoutError):
            next(quiet), next(quiet)


def test_on_every_store_many_threads_share_one(store):
    def chat(number):
        turn = client.submit(f"chat {number}", "Hi")
        frames = list(client.follow(turn.id, timeout_ms=PATIENCE_S * 1000))
        assert [frame.seq for frame in frames] == list(range(1, len(frames) + 1))
        assert list(client.follow(turn.id, frames[-1].seq)) == []
        return fold(frames), client.wait(turn.id).text

    with working(service(store)) as runtime, BlockingClient(runtime) as client:
        with ThreadPoolExecutor(16) as threads:
            assert set(threads.map(chat, range(16))) == {("One two", "One two")}
        turn = client.submit("shop", "refund")
        next(frame for frame in client.follow(turn.id) if frame.status == "waiting")
        [waiting] = client.turns(status="waiting")
        client.decide(turn.id, waiting.pending[0].key, approve=True)
        assert client.wait(turn.id).text == "Paid"
        assert len(client.conversations(prefix="chat")) == 16
        assert client.prune(0) >= 16
        assert fold(client.follow(client.turns(prefix="chat")[0].id)) == "One two"


def test_a_timeout_or_an_abandoned_follow_leaves_the_turn_running_and_nothing_behind(store):
    with working(service(store)), BlockingClient(store) as client:
        turn = client.submit("chat", "hang")
        abandoned = client.follow(turn.id)
        seq = next(frame for frame in abandoned if frame.text).seq
        with pytest.raises(TimeoutError):
            client.wait(turn.id, timeout_ms=20)
        with pytest.raises(TimeoutError):
            next(client.follow(turn.id, seq, timeout_ms=20))
        assert client.get(turn.id).status == "running"
        assert client._background._runtime._node.feeds._feeds == {}
        client.cancel(turn.id)
        assert [frame.status for frame in abandoned] == ["cancelled"]


def test_it_keeps_the_runtimes_limits_and_errors_and_runs_no_turn(tmp_path):
    with BlockingClient(service(tmp_path / "turns.db", max_queued_per_tenant=1)) as client:
        turn = client.submit("a", "Hi", tenant="acme")
        with pytest.raises(Busy):
            client.submit("b", "Hi", tenant="acme")
        with pytest.raises(ValueError, match="no tool 'fly'"):
            client.submit("b", "Hi", tools=["fly"])
        with pytest.raises(NotFound):
            next(client.follow("0" * 32))
        with pytest.raises(ValueError, match="timeout_ms"):
            client.wait(turn.id, timeout_ms=1.5)
        assert client.get(turn.id).status == "queued"


def test_a_store_that_cannot_be_opened_is_tried_again_at_the_same_place(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with BlockingClient("later/turns.db") as client:
        monkeypatch.chdir(tmp_path.parent)
        with pytest.raises(StoreError, match="folder does not exist"):
            client.turns()
        assert not client.is_healthy()
        (tmp_path / "later").mkdir()
        assert client.turns() == []


def test_closing_ends_a_wait_and_so_does_dropping_it_its_thread(tmp_path):
    client = BlockingClient(tmp_path / "turns.db")
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(client.wait, (turn := client.submit("chat", "Hi")).id)
        client.get(turn.id)
        client.close()
        assert isinstance(waiting.exception(PATIENCE_S), Closed)
    with pytest.raises(Closed):
        client.turns()
    (dropped := BlockingClient(tmp_path / "turns.db")).turns()
    its = dropped._background
    del dropped
    gc.collect(0)
    its.thread.join(PATIENCE_S)
    assert its not in background._running


def test_an_on_event_that_would_wait_for_itself_is_refused(tmp_path, caplog):
    runtime = service(tmp_path / "turns.db", on_event=lambda _: client.turns())
    with BlockingClient(runtime) as client:
        client.cancel(client.submit("chat", "Hi").id)
    assert "hooks_in_threads=True" in caplog.text


def run(program, store):
    """In a process of its own, which leaves without closing its client."""
    start = "import os, sys, threading\nfrom turnproof.runtime import *\n"
    start += "client = BlockingClient(sys.argv[1])\n"
    command = [sys.executable, "-Wignore::DeprecationWarning", "-c", start + program, str(store)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


FORKS = """
from contextlib import suppress
from turnproof.runtime.sync import background

def is_connected():
    for fd in os.listdir("/proc/self/fd"):
        with suppress(OSError):
            if "socket:" in (to := os.readlink(f"/proc/self/fd/{fd}")) or sys.argv[1] in to:
                return True
    return False

def in_child(work):
    if not (pid := os.fork()):
        work()
        sys.stdout.flush()
        os._exit(0)
    assert os.waitpid(pid, 0)[1] == 0

def child():
    assert not is_connected()
    assert client.cancel(client.submit("child", "Hi").id).status == "cancelled"
    client.close()

def keep_busy():
    while not stop.is_set():
        sent.append(client.submit("busy", "Hi").id)
        stop.wait(0.005)

def unprepared_child():
    try:
        print(client.get(turn.id).status)
    except StoreError as error:
        print(str(error).split(": ")[1][:17])
    client.close()

in_child(child)
turn, stop, sent, seen = client.submit("chat", "Hi"), threading.Event(), [], []
assert is_connected()
works = keep_busy, keep_busy, lambda: seen.extend(client.follow(turn.id))
threads = [threading.Thread(target=work) for work in works]
[thread.start() for thread in threads]
for _ in range(3):
    client.get(turn.id)
    in_child(child)
stop.set()
client.cancel(turn.id)
[thread.join() for thread in threads]
assert [frame.kind for frame in seen] == ["end"]
assert sorted(sent) == sorted(each.turn_id for each in client.exchanges("busy"))
assert len(client.exchanges("child")) == 4
background._stop_all = lambda: None  # as under a server that runs no hook before it forks
in_child(unprepared_child)
print(client.submit("chat", "Still there?").status)
"""


def test_on_every_store_no_connection_crosses_a_fork_and_the_parents_calls_go_on(store):
    unprepared = "cancelled" if "://" in store else "the file was open"
    assert run(FORKS, store) == [unprepared, "queued"]


EXITS = """
import atexit, signal, time

turn = client.submit("chat", "Hi")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's `&` has it ignored
try:
    threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
    client.wait(turn.id)
except KeyboardInterrupt:
    print(client.get(turn.id).status)

def late():
    threading.main_thread().join()
    client.import_history("old", [Message("user", "Hi"), Message("assistant", "Hello")])
    print(client.submit("chat", "After the main thread").status)

threading.Thread(target=late).start()
threading.Thread(target=client.wait, args=[turn.id], daemon=True).start()
atexit.register(lambda: print(len(client.turns())))
"""


def test_it_works_after_ctrl_c_and_until_the_process_has_gone(store):
    assert run(EXITS, store) == ["queued", "queued", "3"]
