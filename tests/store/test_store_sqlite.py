"""What is particular to a SQLite file."""

import asyncio
import re
import sqlite3
import threading
from contextlib import closing

import pytest
from harness import HANG, PATIENCE_S, Model, answered, ask, ending, reaches, until

from turnproof.runtime import Policy, Runtime, StoreError
from turnproof.runtime.store import store_at
from turnproof.runtime.store.sqlite import file as sqlite_file
from turnproof.runtime.store.sqlite import locks
from turnproof.runtime.store.sqlite import wal as log
from turnproof.runtime.worker import round, worker


@pytest.fixture
def file(tmp_path):
    return tmp_path / "turns.db"


def sql(file, script):
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        return [connection.execute(line).fetchall() for line in script.split(";")][-1]


async def use(file):
    async with Runtime(Model(), store=file) as runtime:
        return await ask(runtime)


async def text_file(file):
    file.write_text("Dear diary, " * 100)


async def other_database(file):
    sql(file, "CREATE TABLE turns (id); INSERT INTO turns VALUES (1)")


async def other_database_with_our_version(file):
    sql(file, "PRAGMA journal_mode = WAL; PRAGMA user_version = 1; CREATE TABLE notes (id)")


async def newer_store(file):
    await use(file)
    sql(file, "PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (text_file, "not a database"),
        (other_database, "not a Turnproof store"),
        (other_database_with_our_version, "not a Turnproof store"),
        (newer_store, "schema version 99"),
    ],
)
async def test_a_foreign_or_newer_file_is_refused_untouched(file, make, cause):
    await make(file)
    before = file.read_bytes(), sorted(file.parent.iterdir())
    with pytest.raises(StoreError, match=cause):
        await use(file)
    assert (file.read_bytes(), sorted(file.parent.iterdir())) == before


async def test_a_missing_folder_or_file_is_named_and_not_created(file):
    with pytest.raises(StoreError, match="folder does not exist"):
        await use(file / "turns.db")
    with pytest.raises(StoreError, match="no such file"):
        await store_at(file, create=False).open()
    assert not file.exists()


async def test_a_path_may_hold_what_a_url_would_escape(tmp_path):
    assert (await use(tmp_path / "a b?mode=ro#%41é.db")).text == "Hello"


async def test_commits_are_durable_even_in_a_restored_backup(file):
    turn, backup = await use(file), file.with_name("backup.db")
    sql(file, f"VACUUM INTO '{backup}'")
    async with Runtime(Model(), store=(store := store_at(backup))) as runtime:
        assert await runtime.get(turn.id) == turn
        assert await store.write(pragma("synchronous")) == 2
        assert await store.write(pragma("fullfsync")) == 1
    assert sql(backup, "PRAGMA journal_mode") == [("wal",)]


def pragma(text):
    return lambda tx: tx._connection.execute(f"PRAGMA {text}").fetchone()[0]


async def test_long_reads_keep_no_other_chat_waiting(file):
    async with Runtime(Model(), store=(store := store_at(file))) as runtime:
        go = threading.Event()
        reads = [store.read(lambda tx: (tx.hooks(), go.wait(PATIENCE_S))) for _ in range(4)]
        assert [(await ask(runtime)).text for _ in range(2)] == ["Hello"] * 2
        assert not any(read.done() for read in reads)
        go.set()


async def test_the_log_is_kept_short_by_checkpoints_during_which_nobody_commits(file, monkeypatch):
    def try_to_write(_):
        with closing(sqlite3.connect(file, timeout=0)) as other:
            try:
                other.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                refusals.append(str(error))
            else:
                refusals.append(None)

    refusals = []
    monkeypatch.setattr(sqlite_file, "LOG_BYTES", 200_000)
    monkeypatch.setattr(log, "LOG_BYTES", 200_000)
    monkeypatch.setattr(log, "LOOK_EVERY_MS", 0)
    await (store := store_at(file)).open()
    store._file._log._own.set_trace_callback(try_to_write)
    for number in range(30):
        await store.write(lambda tx, n=number: tx.run("add_hook", f"{n}" + "x" * 20_000))
        assert file.with_name("turns.db-wal").stat().st_size < 400_000
    assert await store.write(pragma("wal_autocheckpoint")) == 0
    await store.close()
    assert set(refusals) == {"database is locked"}


async def test_a_clean_exit_leaves_no_thread_log_or_sign_of_life(file):
    before = set(threading.enumerate())
    await use(file)
    assert [path.name for path in file.parent.rglob("*") if path.is_file()] == ["turns.db"]
    await until(lambda: set(threading.enumerate()) <= before)


async def test_an_abandoned_opening_cleans_up_and_leaves_the_next_alone(file, monkeypatch):
    connect, late, reopened = sqlite3.connect, [], threading.Event()

    def connect_late(*arguments, **options):
        late.append(threading.current_thread())
        reopened.wait(PATIENCE_S)
        late.append(connection := connect(*arguments, **options))
        return connection

    store = store_at(file)
    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", connect_late)
        opening = asyncio.create_task(store.open())
        await until(lambda: late)
        opening.cancel()
    async with Runtime(Model(), store=store) as runtime:
        reopened.set()
        await asyncio.to_thread(late[0].join)
        with pytest.raises(sqlite3.ProgrammingError, match="closed"):
            late[1].execute("SELECT 1")
        assert (await ask(runtime)).text == "Hello"


async def test_a_locked_file_refuses_a_message_and_loses_no_turn(file, monkeypatch):
    monkeypatch.setattr(locks, "BUSY_TIMEOUT_MS", 100)
    model = Model(["Hel", go := asyncio.Event(), "lo"])
    async with Runtime(model, store=file, policy=Policy(lease_ms=100)) as runtime:
        turn = await reaches(runtime, await runtime.submit("chat", "Hi"), text="Hel")
        with closing(sqlite3.connect(file, timeout=60)) as intruder:
            intruder.execute("BEGIN EXCLUSIVE")
            go.set()
            with pytest.raises(StoreError, match="locked"):
                await runtime.submit("chat", "More")
            assert (await runtime.get(turn.id)).status == "running"
        assert await ending(runtime, turn) == answered("Hello")
        assert len(await runtime.messages("chat")) == 2
    assert model.kinds == ["first"]


async def test_a_full_disk_refuses_a_message_and_loses_no_turn(file, caplog):
    long = "x" * 100_000
    model = Model([go := asyncio.Event(), long])
    async with Runtime(model, store=(store := store_at(file))) as runtime:
        turn = await reaches(runtime, await runtime.submit("chat", "Hi"), status="running")
        await store.write(pragma("max_page_count = 1"))
        go.set()
        await until(lambda: "disk is full" in caplog.text)
        with pytest.raises(StoreError, match="full"):
            await runtime.submit("chat", long)
        assert (await runtime.get(turn.id)).status == "running"
        await store.write(pragma("max_page_count = 1000000"))
        assert await ending(runtime, turn) == answered(long)


async def work_of_a_turn(file, stored, queued):
    """The instructions that SQLite runs for one more turn, and one more message in a queue."""
    instructions = []

    def count(tx):
        tx._connection.set_progress_handler(lambda: instructions.append(1), 1)

    async with Runtime(Model(), store=file) as runtime:
        await asyncio.gather(*(ask(runtime, conversation=f"old-{n}") for n in range(stored)))
    model = Model([HANG], ["Hello"])
    async with Runtime(model, store=(store := store_at(file)), drain_ms=0) as runtime:
        await asyncio.gather(*(runtime.submit("queue", "Hi", key=str(n)) for n in range(queued)))
        await until(lambda: model.running)
        await asyncio.gather(store.write(count), store.read(count))
        await runtime.cancel((await runtime.submit("queue", "Hi", key="new")).id)
        await ask(runtime)
        await runtime.prune(3_600_000)
        return len(instructions)


async def test_the_work_for_a_turn_grows_with_neither_the_store_nor_a_queue(tmp_path, monkeypatch):
    monkeypatch.setattr(round, "SWEEP_MS", 60_000)  # or a slow machine would count more of them
    monkeypatch.setattr(worker, "IDLE_SWEEP_MS", 60_000)
    small = await work_of_a_turn(tmp_path / "small.db", stored=5, queued=5)
    large = await work_of_a_turn(tmp_path / "large.db", stored=1_000, queued=2_000)
    assert large < small + 2_000  # a single scan would add more


async def test_only_the_audit_reads_a_whole_table(file):
    await use(file)
    rows = "(?, ?, ?, ?, ?), (?, ?, ?, ?, ?)"
    with closing(sqlite3.connect(file)) as connection:
        for name, statement in sqlite_file.SQL.items():
            reads_all = name.startswith(("orphans", "fill_schema_"))
            if statement.startswith(("SELECT", "WITH", "DELETE", "UPDATE")) and not reads_all:
                query = statement.replace("IN (VALUES ?rows)", "IN (VALUES (?, ?))")
                query = query.replace("?list", "?, ?").replace("?rows", rows)
                query = query.replace("?json", "?")
                query = re.sub(r"\?\d", "?", query)
                plan = connection.execute(f"EXPLAIN QUERY PLAN {query}", [1] * query.count("?"))
                tables = "turns|latest_turns|messages|other_frames|chunks|journal|extras|tombstones"
                scan = f"SCAN ({tables})(?! USING INDEX (unended_turns|owed_outcomes))"
                assert not re.search(scan, str(list(plan))), name
