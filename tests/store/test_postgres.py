"""What is particular to PostgreSQL: URLs, schemas, connections, notifications and poolers."""

import asyncio
import socket
import sys
import threading
import time
import traceback
from unittest.mock import patch

import psycopg
import pytest
from cluster import PASSWORD, Missing, Pooler, schema_of, through, url_at
from harness import HANG, Model, answered, ask, ending, frames_of, reaches, until
from ports import free_port
from proxy import Proxy
from replay_support import fill, turnproof

from turnproof.runtime import Policy, Runtime, StoreError, Tool, ToolCall
from turnproof.runtime.read.reader import Reader
from turnproof.runtime.replay import verify_store
from turnproof.runtime.store import store_at
from turnproof.runtime.store.postgres import changes as postgres_changes
from turnproof.runtime.store.postgres import store as postgres
from turnproof.runtime.store.postgres import transaction as postgres_transaction

ODD = "a\0\ud83d \\x41 \\' '); DROP TABLE turns; -- ?1 ?rows $$ é"


@pytest.fixture
def store(cluster):
    return cluster.new_store()


async def use(store, text="Hi"):
    async with Runtime(Model(), store=store) as runtime:
        return await ask(runtime, text)


def tables(cluster, schema):
    return cluster.sql("SELECT tablename FROM pg_tables WHERE schemaname = %s ORDER BY 1", schema)


async def test_tables_live_in_a_schema_of_their_own(cluster):
    named = f"{cluster.url}?schema=Chat-2&sslmode=disable".replace("postgresql:", "postgres:")
    await use(cluster.url, "one")
    await use(named, "two")
    async with Runtime(None, store=named, worker=False) as web:
        assert [message.text for message in await web.messages("chat")] == ["two", "Hello"]
    assert tables(cluster, "turnproof") == tables(cluster, "Chat-2") != []
    assert tables(cluster, "public") == []


async def test_a_foreign_newer_or_missing_schema_is_left_as_it_is(cluster):
    foreign, newer, missing = (cluster.new_store() for _ in range(3))
    cluster.sql(f"CREATE SCHEMA {schema_of(foreign)} CREATE TABLE turns (id int)")
    await use(newer)
    cluster.sql(f"UPDATE {schema_of(newer)}.turnproof_version SET version = 99")
    with pytest.raises(StoreError, match="not a Turnproof store"):
        await use(foreign)
    with pytest.raises(StoreError, match="schema version 99"):
        await use(newer)
    with pytest.raises(StoreError, match="no such store"):
        await store_at(missing, create=False).open()
    assert tables(cluster, schema_of(foreign)) == [("turns",)]
    assert cluster.sql("SELECT to_regnamespace(%s)", schema_of(missing)) == [(None,)]


async def test_a_role_needs_no_more_than_an_empty_schema(cluster, store):
    cluster.sql("CREATE ROLE humble LOGIN")
    store = store.replace("turnproof:", "humble:")
    with pytest.raises(StoreError, match="permission denied for database"):
        await use(store)
    cluster.sql(f"CREATE SCHEMA {schema_of(store)} AUTHORIZATION humble")
    assert (await use(store)).text == "Hello"


@pytest.mark.parametrize("right", ["FUNCTION pg_terminate_backend", "TABLE pg_stat_activity"])
async def test_a_role_that_may_not_end_sessions_works_and_is_told(cluster, store, right, caplog):
    role = f"without_{right.split()[1]}"
    cluster.sql(f"CREATE ROLE {role} LOGIN; CREATE SCHEMA {schema_of(store)} AUTHORIZATION {role}")
    cluster.sql(f"REVOKE ALL ON {right} FROM PUBLIC")
    try:
        assert (await use(store.replace("turnproof:", f"{role}:"))).text == "Hello"
    finally:
        cluster.sql(f"GRANT {'EXECUTE' if 'FUNCTION' in right else 'SELECT'} ON {right} TO PUBLIC")
    assert "cannot end a node that freezes" in caplog.text


async def test_the_servers_own_defaults_change_nothing(cluster, store):
    cluster.sql("CREATE DATABASE odd TEMPLATE template0 ENCODING LATIN1")
    for setting in (
        "synchronous_commit = off",
        "default_transaction_isolation = serializable",
        "standard_conforming_strings = off",
        "bytea_output = escape",
    ):
        cluster.sql(f"ALTER DATABASE odd SET {setting}")

    def settings(tx):
        tx.run("clock")
        query = b"SELECT current_setting('synchronous_commit'), current_setting('%s')"
        return tx._connection.execute(query % b"transaction_isolation")

    database = store_at(store.replace("/postgres?", "/odd?"))
    async with Runtime(Model(), store=database) as runtime:
        turn = await ask(runtime, ODD, conversation=ODD, key=ODD, context=ODD)
        assert ((await runtime.messages(ODD))[0].text, turn.context) == (ODD, ODD)
        assert await database.write(settings) == [("on", "read committed")]


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://stranger:hunter2@HOST/postgres", "password authentication failed"),
        ("postgresql://stranger@HOST/postgres?password=hunter2", "password authentication failed"),
        ("postgresql://turnproof:hunter2@HOST/nowhere", '"nowhere" does not exist'),
    ],
)
async def test_an_error_names_its_cause_and_never_the_password(cluster, url, cause):
    url = url.replace("HOST", f"127.0.0.1:{cluster.port}")
    with pytest.raises(StoreError, match=cause) as raised:
        await use(url)
    assert raised.value.__context__ is None
    assert PASSWORD not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://turnproof:hunter2@HOST/postgres?schema=a;b", "letters, digits"),
        ("postgresql://turnproof:hunter2@HOST/postgres?shema=a", "unknown option"),
        ("postgresql://turnproof:hunter2%@HOST/postgres", "percent-encoded"),
        ("postgresql://turnproof:a@hunter2@HOST/postgres", "percent-encoded"),
        ("postgresql://turnproof:hunter2/a@HOST/postgres", "percent-encoded"),
        ("postgresql://turnproof:1/hunter2@HOST/postgres", "percent-encoded"),
        ("postgresql://HOST?password=hunter2@a", "percent-encoded"),
        ("postgresql+psycopg://turnproof:hunter2@HOST/postgres", "a postgresql:// URL, not"),
    ],
)
def test_a_malformed_url_is_refused_before_anything_is_connected(url, cause):
    with pytest.raises(ValueError, match=cause) as raised:
        store_at(url.replace("HOST", "127.0.0.1:1"))
    assert raised.value.__context__ is None
    assert PASSWORD not in "".join(traceback.format_exception(raised.value))


async def test_a_server_that_is_not_there_is_named_without_the_password():
    database = store_at(url_at(port := free_port()))
    with pytest.raises(StoreError, match=f"^postgresql://127.0.0.1:{port}/.*refused") as raised:
        await database.open()
    assert PASSWORD not in repr(raised.value) + repr(vars(database))


async def test_audit_and_show_take_the_url_and_need_only_to_read(cluster, store):
    flaky, tampered = await fill(store, "flaky", "tools")
    cluster.sql("CREATE ROLE auditor LOGIN IN ROLE pg_read_all_data")
    url = store.replace("turnproof:", "auditor:")
    assert (await turnproof("audit", url)).exit_code == 0
    assert "recovery completed" in (await turnproof("show", flaky, "--store", url)).output
    cluster.sql(f"DELETE FROM {schema_of(store)}.frames WHERE turn = %s AND seq = 1", tampered)
    result = await turnproof("audit", url)
    assert (result.exit_code, tampered in result.output) == (1, True)
    assert PASSWORD not in result.output


def test_without_psycopg_the_error_names_the_extra(monkeypatch):
    monkeypatch.delitem(sys.modules, postgres.__name__)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(ImportError, match=r"turnproof\[postgres\]"):
        store_at("postgresql:///chat")


async def test_a_node_has_five_connections_at_most_and_leaves_none(cluster, store):
    def connections():
        return cluster.sql("SELECT FROM pg_stat_activity WHERE application_name = 'counted'")

    threads = set(threading.enumerate())
    async with Runtime(Model(), store=f"{store}&application_name=counted") as runtime:
        await asyncio.gather(*(ask(runtime, conversation=str(n)) for n in range(200)))
        assert 2 <= len(connections()) <= 5
    await until(lambda: not connections() and set(threading.enumerate()) <= threads)


async def test_a_batch_too_long_for_one_message_goes_in_several(cluster, store, monkeypatch):
    monkeypatch.setattr(postgres_transaction, "MESSAGE_BYTES", 1_000)
    async with Runtime(Model(["x" * 2_000]), store=store) as runtime:
        turns = await asyncio.gather(*(ask(runtime, "y" * 600, str(n)) for n in range(40)))
    assert {turn.text for turn in turns} == {"x" * 2_000}
    assert await verify_store(store) == []


async def test_a_list_may_be_longer_than_a_statement_has_parameters(store):
    await use(store)
    await (database := store_at(store)).open()
    [row] = await database.read(lambda tx: tx.page("", 1))
    assert await database.read(lambda tx: tx.turns([*map(str, range(66_000)), row.id])) == [row]
    await database.close()


async def test_a_connection_gives_up_on_a_host_that_has_vanished(store):
    def options(tx):
        with socket.fromfd(tx._connection._libpq.socket, socket.AF_INET, socket.SOCK_STREAM) as own:
            names = socket.TCP_USER_TIMEOUT, socket.TCP_KEEPIDLE
            timeouts = [own.getsockopt(socket.IPPROTO_TCP, name) for name in names]
            return own.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE), *timeouts

    await (database := store_at(store)).open()
    assert await database.read(options) == (1, 10_000, 4)
    await database.close()


@pytest.mark.parametrize("is_superuser", [True, False])
async def test_what_users_write_stays_out_of_the_servers_log(cluster, store, caplog, is_superuser):
    def echo(text):
        return text

    secret, role = f"private-{is_superuser}", f"logged_{is_superuser}".lower()
    cluster.sql(
        f"CREATE ROLE {role} LOGIN {'SUPERUSER' * is_superuser};"
        f"CREATE SCHEMA {schema_of(store)} AUTHORIZATION {role};"
        f"ALTER ROLE {role} SET log_min_duration_statement = 0;"
        f"ALTER ROLE {role} SET log_parameter_max_length_on_error = -1"
    )
    url = store.replace("turnproof:", f"{role}:")
    if not is_superuser:  # which cannot see to this itself
        await use(url)
        assert "SET log_parameter_max_length = 0" in caplog.text
        cluster.sql(f"ALTER ROLE {role} SET log_parameter_max_length = 0")
        caplog.clear()
    model = Model([secret, ToolCall("echo", {"text": secret})], [secret])
    async with Runtime(model, store=url, tools=[echo]) as runtime:
        await ask(runtime, secret, secret, key=secret, context=secret, metadata=secret)
    assert caplog.messages == []
    cluster.sql(f"ALTER TABLE {schema_of(store)}.messages DROP COLUMN context")
    async with Runtime(None, store=url, worker=False) as web:
        with pytest.raises(StoreError):
            await web.submit(secret, secret, context=secret)
    log = cluster.log()
    assert "STATEMENT:" in log[log.rindex("more expressions than target columns") :]
    assert f"execute <unnamed>: /* turnproof {schema_of(store)} */ INSERT INTO messages" in log
    assert secret not in log
    assert secret.encode().hex() not in log


async def test_a_batch_takes_as_many_round_trips_as_one_turn(cluster, store):
    async def round_trips(messages):
        before = proxy.round_trips
        await asyncio.gather(*(web.submit(f"{messages}-{n}", "Hi") for n in range(messages)))
        return proxy.round_trips - before

    async with Proxy(cluster) as proxy:
        database = store_at(through(proxy, store))
        database.changes = lambda: Model().play([HANG], None)  # no listener to count
        async with Runtime(None, store=database, worker=False) as web:
            assert await round_trips(1) == await round_trips(20) == 3


async def test_one_read_brings_all_readers_what_another_node_wrote(store):
    async def read_on(frames):
        return [frame.text async for frame in frames if frame.kind == "text"]

    def counted(*arguments):
        own_reads.append(arguments)
        return read_frames(*arguments)

    model, own_reads = Model(["Hel", go := asyncio.Event(), "lo"]), []
    read_frames = Reader.frames
    async with (
        Runtime(model, store=store) as worker,
        Runtime(None, store=store, worker=False) as web,
    ):
        turns = await asyncio.gather(*(worker.submit(str(n), "Hi") for n in range(20)))
        for turn in turns:
            await reaches(web, turn, text="Hel")
        readers = [web.follow(turn.id) for turn in turns]
        await asyncio.gather(*map(anext, readers))
        with patch.object(Reader, "frames", counted):
            go.set()
            assert await asyncio.gather(*map(read_on, readers)) == [["Hel", "lo"]] * 20
    assert own_reads == []


async def test_the_rows_read_for_a_turn_grow_with_neither_the_store_nor_a_queue(cluster):
    async def rows_read(stored, queued):
        store, reads = cluster.new_store(), []
        async with Runtime(Model(), store=store) as runtime:
            await asyncio.gather(*(ask(runtime, conversation=f"old-{n}") for n in range(stored)))
        async with Runtime(None, store=(database := store_at(store)), worker=False) as web:
            await asyncio.gather(*(web.submit("queue", "Hi", key=str(n)) for n in range(queued)))
            await asyncio.gather(*(web.submit(f"due-{n}", "Hi") for n in range(queued)))
            for _ in "without statistics", "with them":
                reads.append(await database.write(look_around))
                cluster.sql(f"ANALYZE {schema_of(store)}.turns")
        return reads

    def look_around(tx):
        count = (
            b"SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables"
            b" WHERE schemaname = current_schema"
        )
        tx.run("clock")
        [(before,)] = tx._connection.execute(count)
        ids = [row.id for row in tx.claim_due("start", 3) + tx.claim_prunable(tx.now_ms, 3)]
        tx.latest(["queue"]), tx.unended("queue", 1), tx.by_key("queue", "1"), tx.claim(ids)
        tx.frames(ids)
        tx.next_due("start"), tx.owners(), tx.owned_by("w"), tx.frames(ids), tx.journal(ids)
        return tx._connection.execute(count)[0][0] - before

    small, large = await rows_read(stored=5, queued=5), await rows_read(stored=500, queued=500)
    assert max(large) <= min(small) + 10


async def test_a_nodes_own_clock_counts_for_nothing(store, monkeypatch):
    real_s, model = time.time(), Model(["Hel", go := asyncio.Event(), "lo"])
    async with Runtime(model, store=store) as first:
        turn = await reaches(first, await first.submit("chat", "Hi"), text="Hel")
        monkeypatch.setattr(time, "time", lambda: real_s + 86_400)
        monkeypatch.setattr(time, "time_ns", lambda: int(real_s + 86_400) * 10**9)
        events, policy = [], Policy(lease_ms=400)
        async with Runtime(model, store=store, policy=policy, on_event=events.append) as second:
            await asyncio.sleep(1)  # past the time for which a new worker trusts every lease
            go.set()
            assert await ending(second, turn) == answered("Hello")
            await ask(second)
    assert model.kinds == ["first", "first"]
    assert abs(events[0]["timestamp"] / 1000 - real_s) < 3_600


@pytest.fixture
def no_polling(monkeypatch):
    monkeypatch.setattr(postgres_changes, "POLL_WHILE_LISTENING_MS", 3_600_000)
    monkeypatch.setattr(postgres_changes, "POLLS_BEFORE_LISTENING_AGAIN", 0)


async def test_an_event_loop_that_psycopg_refuses_is_told_and_polled_on(store, monkeypatch, caplog):
    async def refuse(**_):
        raise psycopg.InterfaceError("Psycopg cannot use the 'ProactorEventLoop'")

    monkeypatch.setattr(psycopg.AsyncConnection, "connect", refuse)
    async with Runtime(Model(), store=store), Runtime(None, store=store, worker=False) as web:
        assert (await ask(web)).text == "Hello"
    assert caplog.text.count("so it is polled every 100 ms: Psycopg cannot use") == 2


def listeners(cluster, store):
    query = "SELECT pid FROM pg_stat_activity WHERE query = %s AND state = 'idle'"
    return cluster.sql(query, f'LISTEN "{schema_of(store)}"')


async def test_notifications_alone_carry_a_reply_even_after_a_cut(cluster, store, no_polling):
    model = Model([go := asyncio.Event(), "Hello"])
    async with Runtime(model, store=store), Runtime(None, store=store, worker=False) as web:
        await until(lambda: len(listeners(cluster, store)) == 2)
        for (pid,) in listeners(cluster, store):
            cluster.sql("SELECT pg_terminate_backend(%s, 60000)", pid)
        await until(lambda: len(listeners(cluster, store)) == 2)
        turn = await reaches(web, await web.submit("chat", "Hi"), status="running")
        await anext(frames := web.follow(turn.id))
        go.set()
        async with asyncio.timeout(60):
            assert [frame.kind async for frame in frames] == ["text", "end"]


async def test_idle_workers_wake_nobody_and_a_node_does_not_wake_itself(cluster, store, no_polling):
    async def count(changes):
        async for _ in changes():
            wakings.append(1)
            yield

    wakings, policy, database = [], Policy(lease_ms=100), store_at(store)
    database.changes = lambda changes=database.changes: count(changes)
    async with Runtime(None, store=database, worker=False) as web:
        await until(lambda: wakings)
        await web.cancel((await web.submit("chat", "Hi")).id)
        await web.delete("chat")
        async with Runtime(Model(), store=store, policy=policy), Runtime(Model(), store=store):
            await asyncio.sleep(0.5)
    assert wakings == [1]


@pytest.fixture
def pooler(cluster):
    try:
        with Pooler(cluster) as pooler:
            yield pooler
    except Missing as missing:
        pytest.skip(f"needs PgBouncer: {missing}")


async def test_everything_works_behind_pgbouncer_in_transaction_mode(cluster, pooler, store):
    def respond(request):
        if request.messages[-1].role == "tool":
            return Model().play(["Do", 5, "ne"], request)
        return Model().play([ToolCall("refund", {"order": request.conversation})], request)

    def refund(order):
        refunds.append(order)

    async def converse(number):
        turn = await reaches(web, await web.submit(str(number), "Hi"), status="waiting")
        reading = asyncio.create_task(frames_of(web, turn))
        await (
            web.decide(turn.id, turn.pending[0].key, approve=True)
            if number
            else web.cancel(turn.id)
        )
        return (await reading)[-1].status

    refunds, pooled, tools = [], through(pooler, store), [Tool(refund, needs_approval=True)]
    async with (
        Runtime(respond, store=pooled, tools=tools, concurrency=3),
        Runtime(respond, store=pooled, tools=tools, concurrency=3),
        Runtime(Model(), store=through(pooler, cluster.new_store())) as neighbour,
        Runtime(None, store=pooled, worker=False) as web,
        asyncio.timeout(60),
    ):
        *endings, other = await asyncio.gather(*map(converse, range(10)), ask(neighbour))
    assert (endings, other.text) == (["cancelled"] + ["completed"] * 9, "Hello")
    assert sorted(refunds) == list("123456789")
    assert await verify_store(pooled) == []
    left = "SELECT current_setting('search_path'), ARRAY(SELECT pg_listening_channels())"
    assert [pooler.sql(left) for _ in range(6)] == [[('"$user", public', [])]] * 6
