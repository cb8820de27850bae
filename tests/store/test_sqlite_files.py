"""What is in a SQLite store's files, and who can get at them."""

import asyncio
import os
import random
import re
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest
from harness import PATIENCE_S, Model, Spy, ask

from turnproof.runtime import Runtime, StoreError, ToolCall
from turnproof.runtime.replay import verify_store
from turnproof.runtime.store import store_at
from turnproof.runtime.store.sqlite import file as sqlite_file
from turnproof.runtime.store.sqlite import wal as log
from turnproof.runtime.store.sqlite.pages import Pages


@pytest.fixture
def file(tmp_path):
    return tmp_path / "turns.db"


def secrets_in(file):
    everything = subprocess.check_output(["cat", file, f"{file}-wal", f"{file}-shm"])
    return {int(number) for number in re.findall(rb"SECRET(\d+)X", everything)}


def sql(file, statement):
    with closing(sqlite3.connect(file)) as connection:
        return connection.execute(statement).fetchall()


async def echo(request):
    secret = request.messages[0].text
    yield secret
    yield ToolCall("look", {"what": secret}) if request.messages[-1].role == "user" else "Done"


@pytest.mark.parametrize("auto_vacuum", [False, True])
async def test_deleted_text_is_in_no_file_when_delete_returns(file, auto_vacuum):
    async with Runtime(echo, store=file):
        pass
    if auto_vacuum:
        with closing(sqlite3.connect(file)) as connection:
            connection.executescript("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
    options = {"store": file, "tools": [Spy("look")], "on_outcome": lambda _: None}
    async with Runtime(echo, **options) as runtime, Runtime(echo, **options) as other:
        for number in range(6):
            secret = f"SECRET{number}X"
            more = {"context": secret, "metadata": secret, "key": secret}
            await ask(runtime, secret * 900, f"{number % 2}/{number}", **more)
        await other.delete("0/0")
        assert secrets_in(file) == {1, 2, 3, 4, 5}
        await runtime.delete_by_prefix("1/")
        assert secrets_in(file) == {2, 4}
    assert (await verify_store(file), sql(file, "PRAGMA integrity_check")) == ([], [("ok",)])


@pytest.mark.parametrize("wipes", [False, True])
async def test_so_are_the_copies_that_sqlite_leaves_when_it_rebuilds_a_page(
    file, monkeypatch, wipes
):
    def add(tx):
        for number in [*numbers, *reversed(numbers)]:
            name = f"{dice.random()}SECRET{number}X" + "x" * dice.randrange(300)
            tx.run("add_hook", name)

    def remove(tx):
        tx._connection.execute("DELETE FROM hooks WHERE name GLOB '*[13579]X*'")

    dice, numbers = random.Random(1), range(3_000)
    if not wipes:
        monkeypatch.setattr(Pages, "with_residue", lambda _: [])
    await (store := store_at(file)).open()
    for work in add, remove:
        await store.write(work)
    await store.wipe_deleted()
    left = secrets_in(file)
    await store.close()
    assert (left == set(numbers[::2])) == wipes
    assert sql(file, "PRAGMA integrity_check") == [("ok",)]
    assert sql(file, "SELECT count(*) FROM hooks") == [(3_000,)]


async def test_a_delete_that_a_reader_keeps_from_the_log_says_so(file, monkeypatch):
    monkeypatch.setattr(log, "WAIT_FOR_READS_MS", 10)
    async with Runtime(Model(), store=file) as runtime:
        await ask(runtime, "SECRET1X")
        with closing(sqlite3.connect(file, isolation_level=None)) as backup:
            backup.executescript("BEGIN; SELECT count(*) FROM turns")
            with pytest.raises(StoreError, match="delete again"):
                await runtime.delete("chat")
        monkeypatch.undo()
        assert (await runtime.delete("chat"), secrets_in(file)) == (0, set())


async def test_reads_that_always_overlap_do_not_let_the_log_grow(file, monkeypatch):
    def long_read(tx):
        tx.hooks()
        with baton:  # it ends only once the next read has begun, or none can
            baton.notify()
            baton.wait(0.05)

    async def keep_reading():
        while True:
            await store.read(long_read)

    for module in log, sqlite_file:
        monkeypatch.setattr(module, "LOG_BYTES", 100_000)
    monkeypatch.setattr(log, "LOOK_EVERY_MS", 0)
    monkeypatch.setattr(log, "WAIT_FOR_READS_MS", PATIENCE_S * 1_000)
    baton, sizes = threading.Condition(), []
    await (store := store_at(file)).open()
    readers = [asyncio.create_task(keep_reading()) for _ in range(3)]
    for number in range(60):
        await store.write(lambda tx, n=number: tx.run("add_hook", f"{n}" + "x" * 20_000))
        sizes.append(file.with_name("turns.db-wal").stat().st_size)
    for reader in readers:
        reader.cancel()
    await store.close()
    assert max(sizes) < 500_000


@pytest.mark.parametrize("shared", [False, True])
async def test_the_files_are_their_owners_unless_the_store_was_made_for_a_group(file, shared):
    before = os.umask(0o002)
    try:
        if shared:
            file.touch(0o660)
        async with Runtime(Model(), store=file) as runtime:
            await ask(runtime)
            await runtime.delete("chat")
            modes = [each.stat().st_mode & 0o666 for each in file.parent.rglob("*")]
    finally:
        os.umask(before)
    assert modes == [0o660 if shared else 0o600] * 6


FORKING = """
import asyncio, os, sys
from turnproof.runtime import BlockingClient, Runtime, StoreError

async def respond(request):
    yield "ok"

def child(runtime):
    for use in BlockingClient(runtime).turns, lambda: runtime.follow("0"):
        try:
            use()
        except StoreError as error:
            print("forked" in str(error), flush=True)
    with BlockingClient(sys.argv[1] + "2") as elsewhere:
        print(elsewhere.submit("chat", "Hi").status, flush=True)

async def main():
    async with Runtime(respond, store=sys.argv[1]) as runtime:
        await runtime.wait((await runtime.submit("chat", "Hi")).id)
        if not (pid := os.fork()):
            child(runtime)
            os._exit(0)
        await asyncio.to_thread(os.waitpid, pid, 0)
        print((await runtime.wait((await runtime.submit("chat", "Hi")).id)).text)

asyncio.run(main())
"""


def test_a_child_that_is_forked_beside_an_open_runtime_is_refused(file):
    command = [sys.executable, "-c", FORKING, file]
    said = subprocess.check_output(command, text=True, timeout=PATIENCE_S)
    assert said.split() == ["True", "True", "queued", "ok"]


def read_all_files(file):
    for each in file.parent.glob("turns.db*"):
        if each.is_file():
            each.read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has locks that belong to a handle")
async def test_a_process_that_reads_its_own_store_as_files_loses_nothing(file):
    def count_from_outside():
        script = "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); "
        script += "print(*c.execute('SELECT count(*) FROM turns').fetchone()); c.close()"
        return int(subprocess.check_output([sys.executable, "-c", script, file]))

    async with Runtime(Model(), store=file) as runtime:
        for count in 1, 2, 3:
            await ask(runtime)
            read_all_files(file)
            assert count_from_outside() == count
    assert not os.path.exists(f"{file}-wal")  # noqa: PTH110


WRITER = """
import asyncio, sys
from turnproof.runtime.store import store_at
from turnproof.runtime.store.sqlite import locks

async def main():
    await (store := store_at(sys.argv[1])).open()
    locks.BUSY_TIMEOUT_MS = 50
    try:
        await store.write(lambda tx: None)
    finally:
        await store.close()

asyncio.run(main())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has locks that belong to a handle")
async def test_nor_does_another_write_beside_it(file):
    def meanwhile(_):
        read_all_files(file)
        return subprocess.run([sys.executable, "-c", WRITER, file], capture_output=True, text=True)

    await (store := store_at(file)).open()
    other = await store.write(meanwhile)
    await store.close()
    assert "database is locked" in other.stderr
