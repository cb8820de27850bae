"""Stores that earlier releases wrote and died on, seen through the public interface alone."""

import asyncio
import json
import signal
import sqlite3
import sys
from contextlib import AsyncExitStack, closing
from dataclasses import fields
from operator import itemgetter

import pytest
from cluster import schema_of
from released_stores import CONTEXT, FOLDER, view
from replay_support import turnproof

from turnproof.runtime import Policy, Runtime, StoreError, Tool
from turnproof.runtime.replay import verify_store
from turnproof.runtime.store.migration import SCHEMA_VERSION
from turnproof.runtime.store.rows import TurnRow
from turnproof.runtime.worker import lease

PATIENCE_S = 120
SCHEMAS = {1: "", 2: "-4166257", 3: "-ae1fdcc", 4: "-fc0d121"}
BEFORE_THE_CALL = "Nul \0, emoji 🎉, "
UNFINISHED = {
    "waiting": (f"{BEFORE_THE_CALL}New.", ["ok"]),
    "killed in the text": ("New.", []),
    "killed in a tool": (f"{BEFORE_THE_CALL}New.", ["unknown"]),
    "queued": ("New.", []),
}


@pytest.fixture(params=["sqlite", "postgres"])
def backend(request):
    return request.param


@pytest.fixture(params=SCHEMAS, ids="schema {}".format)
def schema(request):
    return request.param


@pytest.fixture
def stem(backend, schema):
    return backend + SCHEMAS[schema]


@pytest.fixture(autouse=True)
def no_patience_with_the_dead_worker(monkeypatch):
    monkeypatch.setattr(lease, "NEWCOMER_PATIENCE_MS", 0)


@pytest.fixture
def released(backend, stem, request, tmp_path):
    """The location of a fresh copy."""
    dump = (FOLDER / f"{stem}.sql").read_text(encoding="utf-8")
    if backend == "sqlite":
        with closing(sqlite3.connect(tmp_path / "turns.db")) as file:
            file.executescript(dump)
        return str(tmp_path / "turns.db")
    cluster = request.getfixturevalue("cluster")
    schema = schema_of(location := cluster.new_store())
    cluster.sql(f"CREATE SCHEMA {schema}; SET search_path = {schema}; {dump}")
    return location


@pytest.fixture
def recorded(stem):
    """What the release gave for each turn, by the turn's message."""
    return json.loads((FOLDER / f"{stem}.json").read_text().replace(', "_memo": null', ""))


def as_released(now, then):
    """`now` without the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: as_released(now[name], then[name]) for name in now if name in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [*map(as_released, now, then)]
    return now


async def assert_reads_as_recorded(runtime, recorded):
    for name, then in recorded.items():
        now = await view(runtime, then["get"]["id"], len(then["follow"]))
        assert as_released(now, then) == then, name


class Service:
    """The new deploy. It notes what it is asked to do."""

    def __init__(self):
        self.answered, self.effects, self.outcomes = [], [], asyncio.Queue()

    def runtime(self, store):
        async def charge(order: int):
            self.effects.append("charge")

        async def refund(order: int):
            self.effects.append("refund")

        return Runtime(
            self.respond,
            store=store,
            policy=Policy(continue_partial=False, retry_delay_ms=0),
            tools=[Tool(charge), Tool(refund, needs_approval=True)],
            on_outcome=self.outcomes.put,
        )

    async def respond(self, request):
        self.answered.append(request.turn_id)
        yield "New."

    async def assert_finishes(self, runtime, recorded):
        ids = {name: then["get"]["id"] for name, then in recorded.items()}
        [call] = (await runtime.get(ids["waiting"])).pending
        await runtime.decide(ids["waiting"], call.key, approve=True)

        owed, heard = {ids[name] for name in (*UNFINISHED, "owed")}, set()
        while not heard >= owed:
            heard.add((await self.outcomes.get()).id)
        assert heard == owed

        for name, ending in UNFINISHED.items():
            turn, then = await runtime.get(ids[name]), recorded[name]["follow"]
            assert turn.status == "completed", name
            assert (turn.text, [call.status for call in turn.calls]) == ending
            frames = [frame async for frame in runtime.follow(turn.id)]
            seqs = [frame.seq for frame in frames]
            assert seqs == sorted(set(seqs))  # a restored dump is another server, so they may skip
            assert as_released((await view(runtime, turn.id, len(then)))["follow"], then) == then
            assert shown(frames) == turn.text
        assert self.effects == ["refund"]
        assert set(self.answered) == {ids[name] for name in UNFINISHED}
        assert self.answered.index(ids["killed in a tool"]) < self.answered.index(ids["queued"])
        await assert_reads_as_recorded(runtime, {n: recorded[n] for n in ids.keys() - UNFINISHED})


def shown(frames):
    text = ""
    for frame in frames:
        if frame.kind == "text":
            text += frame.text
        elif frame.kind == "reset":
            text = text[: frame.keep]
    return text


async def test_it_verifies_before_any_runtime_has_opened_it(released):
    assert await verify_store(released) == []


async def test_it_is_listed_once_the_command_has_migrated_it(released, schema, recorded):
    async def listed(*arguments):
        result = await turnproof(*arguments, "--json", "--store", released)
        return [each.get("id") or each["key"] for each in json.loads(result.stdout)]

    turns = sorted((then["get"] for then in recorded.values()), key=itemgetter("id"), reverse=True)
    chat = [turn["id"] for turn in turns if turn["conversation"] == "chat"]
    for command in ["turns"], ["calls"], ["cancel", chat[0]]:
        refusal = await turnproof(*command, "--store", released)
        assert refusal.exit_code == 2 and "run `turnproof migrate`" in refusal.output
    for said in f"from schema {schema} to {SCHEMA_VERSION}", f"schema {SCHEMA_VERSION} already":
        assert said in (await turnproof("migrate", "--store", released)).output
    assert await listed("turns", "--prefix", "ch") == chat
    assert await listed("calls") == [recorded["waiting"]["get"]["calls"][0]["key"]]
    async with Runtime(None, store=released, worker=False) as runtime:
        assert [turn.id for turn in await runtime.turns(status="completed", prefix="ch")] == chat
        latest_first = list(dict.fromkeys(turn["conversation"] for turn in turns))
        assert [each.id for each in await runtime.conversations()] == latest_first


async def test_it_reads_as_it_did_in_the_release(released, recorded):
    async with asyncio.timeout(PATIENCE_S), Runtime(None, store=released, worker=False) as runtime:
        await assert_reads_as_recorded(runtime, recorded)
        again = await runtime.submit("chat", "completed", key="completed", context=CONTEXT)
        assert again.id == recorded["completed"]["get"]["id"]
    assert await verify_store(released) == []


async def test_nodes_that_open_it_at_once_finish_every_turn(released, recorded):
    service = Service()
    async with asyncio.timeout(PATIENCE_S), AsyncExitStack() as stack:
        opening = (stack.enter_async_context(service.runtime(released)) for _ in range(6))
        runtimes = await asyncio.gather(*opening, return_exceptions=True)
        assert [error for error in runtimes if not isinstance(error, Runtime)] == []
        await service.assert_finishes(runtimes[-1], recorded)
    assert await verify_store(released) == []


async def test_its_conversations_can_be_continued_pruned_and_deleted(released, recorded):
    history = [message["text"] for message in recorded["completed"]["messages"]]
    async with asyncio.timeout(PATIENCE_S), Service().runtime(released) as runtime:
        await runtime.wait((await runtime.submit("chat", "More")).id)
        assert await runtime.prune(0) > 0
        assert [m.text for m in await runtime.messages("chat")] == [*history, "More", "New."]
        assert await runtime.delete("tools") == 1
        assert await runtime.messages("tools") == []
    assert await verify_store(released) == []


def run_sql(request, store, statement):
    if "://" in store:
        location = f"SET search_path = {schema_of(store)}"
        return request.getfixturevalue("cluster").sql(f"{location}; {statement}")
    with closing(sqlite3.connect(store)) as file, file:
        return file.execute(statement).fetchall()


async def test_it_is_not_migrated_under_an_older_worker_nor_written_by_one_after(
    released, schema, request
):
    run_sql(request, released, f"INSERT INTO workers VALUES ('older', {2**60})")
    with pytest.raises(StoreError, match="a worker of an older release is running"):
        await Runtime(None, store=released, worker=False).__aenter__()
    refusal = await turnproof("migrate", "--store", released)
    assert refusal.exit_code == 2 and "Stop all of those" in refusal.output
    run_sql(request, released, "DELETE FROM workers WHERE id = 'older'")
    async with Runtime(None, store=released, worker=False):
        columns = ", ".join(
            ["'new'", "'new'", *[f.name for f in fields(TurnRow)][2 : 34 if schema == 4 else 24]]
        )
        with pytest.raises(Exception, match=r"4 values were supplied|not-null"):
            run_sql(request, released, f"INSERT INTO turns SELECT {columns} FROM turns LIMIT 1")


KILLED_HALF_WAY = """
import os, signal, sys
from turnproof.cli.main import main
from turnproof.runtime.store.postgres.connection import Connection
from turnproof.runtime.store.sqlite import file

def dying_after(statement, method):
    def run(self, script, *arguments):
        result = method(self, script, *arguments)
        if statement in str(script):
            os.kill(os.getpid(), signal.SIGKILL)
        return result
    return run

class Dying(file.sqlite3.Connection):
    execute = dying_after("DELETE FROM extras", file.sqlite3.Connection.execute)

connect = file.sqlite3.connect
file.sqlite3.connect = lambda *arguments, **options: connect(*arguments, **options, factory=Dying)
Connection.execute = dying_after("DELETE FROM extras", Connection.execute)
main(["migrate", "--store", sys.argv[1]])
"""


async def test_a_kill_in_the_middle_of_its_migration_changes_nothing(released, schema, recorded):
    killed = await asyncio.create_subprocess_exec(sys.executable, "-c", KILLED_HALF_WAY, released)
    assert await killed.wait() == -signal.SIGKILL
    assert f"from schema {schema} " in (await turnproof("migrate", "--store", released)).output
    async with asyncio.timeout(PATIENCE_S), (service := Service()).runtime(released) as runtime:
        await service.assert_finishes(runtime, recorded)
    assert await verify_store(released) == []


async def test_a_tenant_moves_from_the_extras_to_its_column(released, schema, recorded, request):
    turn_id, tenant = recorded["queued"]["get"]["id"], "Zoë \0 \ud83d"
    if schema > 1:
        values = f"id, 'tenant', conversation, position, '{json.dumps(tenant)}'"
        run_sql(
            request,
            released,
            f"INSERT INTO extras SELECT {values} FROM turns WHERE id = '{turn_id}'",
        )
    async with Runtime(None, store=released, worker=False) as runtime:
        tenants = {turn.id: turn.tenant for turn in await runtime.turns() if turn.tenant}
    assert tenants == ({turn_id: tenant} if schema > 1 else {})


async def test_migrate_makes_no_store(tmp_path):
    refusal = await turnproof("migrate", "--store", str(tmp_path / "typo.db"))
    assert (refusal.exit_code, list(tmp_path.iterdir())) == (2, [])


async def test_every_table_on_postgresql_has_a_primary_key(cluster):
    async with Runtime(None, store=(location := cluster.new_store()), worker=False):
        tables = cluster.sql(
            "SELECT EXISTS (SELECT FROM pg_index WHERE indrelid = pg_class.oid AND indisprimary)"
            " FROM pg_class WHERE relkind = 'r'"
            f" AND relnamespace = '{schema_of(location)}'::regnamespace"
        )
    assert len(tables) > 10 and set(tables) == {(True,)}
