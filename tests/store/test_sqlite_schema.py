"""Packed chunks, the view over them, and the migration."""

import asyncio
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from harness import Model, ask, frames_of
from hypothesis import given, settings
from hypothesis import strategies as st

from turnproof.model import Event
from turnproof.runtime import Runtime
from turnproof.runtime.commit.journal import encode_chunk, encode_event
from turnproof.runtime.replay import verify_store

CHUNKS = [*"abcdefghijklmnopqrst", "\0", '\N{FAMILY} "\\\n', "x" * 5_000, "],[", "chunk", "lease"]
OWN_QUERIES = (
    "SELECT * FROM frames WHERE turn IN (?) ORDER BY turn, seq",
    "SELECT * FROM frames WHERE turn = ? AND seq > 0 ORDER BY seq LIMIT 1000",
    "SELECT frames.* FROM (VALUES (?, 0), ('', 0)) AS wanted CROSS JOIN frames"
    " WHERE turn = wanted.column1 AND seq > wanted.column2 ORDER BY turn, seq",
)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "turns.db"


@pytest.fixture
def old_file(tmp_path):
    with closing(sqlite3.connect(file := tmp_path / "old.db")) as connection:
        connection.executescript((Path(__file__).parents[1] / "data/store-cdc63de.sql").read_text())
    return file


def sql(file, statement, *values):
    with closing(sqlite3.connect(file)) as connection, connection:
        return connection.execute(statement, values).fetchall()


async def chunk_by_chunk(file):
    """A turn with a frame for each of `CHUNKS`."""

    async def respond(request):
        frames = runtime.follow(request.turn_id)
        await anext(frames)
        for chunk in CHUNKS:
            yield chunk
            await anext(frames)

    async with Runtime(respond, store=file) as runtime:
        return await ask(runtime)


async def test_chunks_share_rows_and_come_back_from_any_cursor(file):
    turn = await chunk_by_chunk(file)
    assert sql(file, "SELECT count(*) FROM chunks") == [(2,)]
    async with Runtime(None, store=file, worker=False) as web:
        for after in range(1, len(CHUNKS) + 2):
            assert [f.text for f in await frames_of(web, turn, after)] == [*CHUNKS, ""][after - 1 :]
    assert (turn.text, await verify_store(file)) == ("".join(CHUNKS), [])


@given(st.text(st.characters(), min_size=1), st.integers(1), st.booleans())
@settings(derandomize=True, max_examples=50)
def test_a_chunk_is_encoded_like_any_event(text, lease, newer_message):
    event = Event("chunk", text=text, lease=lease, newer_message=newer_message)
    assert encode_chunk(event) == encode_event(event)


@pytest.mark.parametrize("query", OWN_QUERIES)
async def test_a_query_of_ones_own_reads_packed_chunks_as_frames(file, query):
    turn = await chunk_by_chunk(file)
    assert [row[3].decode() for row in sql(file, query, turn.id)] == ["", *CHUNKS, ""]
    plan = str(sql(file, f"EXPLAIN QUERY PLAN {query}", turn.id))
    assert not re.search("SCAN (turns|chunks|other|frames)", plan)


async def test_many_that_start_at_once_migrate_a_store_to_the_schema_of_a_new_one(file, old_file):
    async def use(store):
        async with Runtime(Model(), store=store) as runtime:
            return (await ask(runtime, conversation=str(id(runtime)))).text

    assert await asyncio.gather(use(file), *(use(old_file) for _ in range(8))) == ["Hello"] * 9
    schema = "SELECT type, name, sql FROM sqlite_master ORDER BY name"
    assert sql(old_file, schema) == sql(file, schema)
    assert sql(old_file, "PRAGMA user_version") == [(5,)]


async def test_an_audit_leaves_an_older_store_as_it_is(old_file):
    before = old_file.read_bytes()
    assert await verify_store(old_file) == []
    assert old_file.read_bytes() == before
