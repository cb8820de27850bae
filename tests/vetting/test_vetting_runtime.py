"""A runtime says when it runs what cannot be checked, and its journal knows the code that ran."""

import asyncio
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from replay_support import edit, fill, respond, turnproof

from turnproof.model import DEFAULT, DesignError
from turnproof.runtime import Runtime
from turnproof.runtime.replay import verify_store

A_LIE = "UPDATE other_frames SET status = 'lie' WHERE kind = 'end'"
AN_OLDER_LIE = "UPDATE frames SET text = CAST('lie' AS BLOB) WHERE kind = 'text'"


@pytest.fixture
def store(tmp_path):
    return tmp_path / "turns.db"


@pytest.fixture
def old_store(store):
    with closing(sqlite3.connect(store)) as connection:
        connection.executescript((Path(__file__).parents[1] / "data/store-cdc63de.sql").read_text())
    return store


def selected(store, query):
    with closing(sqlite3.connect(store)) as connection:
        return [value for (value,) in connection.execute(query)]


async def kinds(store, *designs):
    return [problem.kind for problem in await verify_store(store, designs=designs)]


def before_time(s):
    return time.time() < 0


def rewinds(s):
    s.now_ms = 0


class Unreadable:
    def __getattribute__(self, name):
        raise RuntimeError("working outside of a request")


PROXY = Unreadable()


def asks_a_proxy(s):
    return s.now_ms < 0 and PROXY.strict


IMPURE = DEFAULT.replace("start", unless=before_time).replace("abort", do=rewinds).named("impure")
OPAQUE = DEFAULT.replace("start", unless=asks_a_proxy)


@pytest.mark.parametrize("if_impure", ["warn", "refuse"])
async def test_the_default_design_opens_without_a_word(store, caplog, if_impure):
    assert await fill(store, "fine", if_impure=if_impure)
    assert caplog.messages == []


async def test_an_impure_design_runs_with_a_warning_for_each_function(store, caplog):
    assert await fill(store, "fine", design=IMPURE, if_impure="warn")
    assert [(r.name, r.levelname) for r in caplog.records] == [("turnproof", "WARNING")] * 2
    assert "abort: the update rewinds" in caplog.messages[0]
    assert "start: the guard before_time" in caplog.messages[1]
    assert "time.time" in caplog.messages[1]


@pytest.mark.parametrize(
    ("design", "message"), [(IMPURE, r"(?s)rewinds.*before_time"), (OPAQUE, "could not be vetted")]
)
async def test_a_refused_design_writes_nothing(store, design, message):
    with pytest.raises(DesignError, match=message):
        await fill(store, "fine", design=design)
    assert list(store.parent.iterdir()) == []


def test_a_misspelt_choice_is_refused():
    with pytest.raises(ValueError, match="if_impure must be warn or refuse, not 'reject'"):
        Runtime(respond, if_impure="reject")


async def test_a_design_that_breaks_the_vetting_still_runs_and_replays(store, caplog):
    await fill(store, "fine", design=OPAQUE, if_impure="warn")
    assert "could not be vetted: RuntimeError" in caplog.text
    assert await kinds(store, OPAQUE) == []
    edit(store, A_LIE)
    assert await kinds(store, OPAQUE) == ["unverified"]  # nothing says that its code is the same


def allowing(most):
    """The default's very rows, with another body behind one name."""

    def too_many_attempts(s):
        return s.turn.attempt > most

    return DEFAULT.replace("exhaust_attempts", when=too_many_attempts).named("mine")


async def test_other_code_behind_the_same_rows_is_not_tampering(store):
    _, down = await fill(store, "flaky", "down", design=allowing(1))
    [problem] = await verify_store(store, designs=[allowing(3)])
    assert (problem.turn, problem.kind) == (down, "unverified")
    assert "is not at hand: one with the same rows has other code" in problem.what
    assert (await turnproof("audit", store)).exit_code == 3
    assert await kinds(store, allowing(3), allowing(1)) == []


async def test_the_same_rows_stand_in_ahead_of_the_same_name(store):
    await fill(store, "broken", design=allowing(1))
    assert await kinds(store, DEFAULT.replace("fail", reason="other").named("mine")) == []


async def test_an_edit_is_tampering_under_the_very_code_and_a_checksum_under_any(store):
    await fill(store, "fine", design=allowing(1))
    edit(store, A_LIE)
    assert await kinds(store, allowing(1)) == ["tampered"]
    edit(store, "UPDATE journal SET at_ms = at_ms + 1")
    assert await kinds(store, allowing(3)) == ["tampered"]


async def test_an_older_store_audits_clean_and_an_edit_of_it_does_not(old_store):
    result = await turnproof("audit", old_store)
    assert result.exit_code == 0
    assert "2 replayed, 0 tampered, 0 unverified" in result.stdout
    edit(old_store, AN_OLDER_LIE)
    assert await kinds(old_store) == ["unverified"] * 2


async def test_an_older_stores_unfinished_turn_goes_on(old_store):
    [turn_id] = selected(old_store, "SELECT id FROM turns WHERE ended_at_ms IS NULL")
    async with asyncio.timeout(60), Runtime(respond, store=old_store) as runtime:
        assert (await runtime.wait(turn_id)).status == "completed"
    assert len(selected(old_store, "SELECT fingerprint FROM setups")) == 2
    assert await kinds(old_store) == []
