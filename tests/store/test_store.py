"""The contract that every store keeps."""

import asyncio
import time
from dataclasses import replace

import pytest

from turnproof.runtime import Frame, StoreError
from turnproof.runtime.store import store_at
from turnproof.runtime.store.rows import JournalRow, MessageRow, SetupRow, TurnRow

ODD = "a\0\ud83d \N{FAMILY} '; -- ? ?list %s"


async def opened(location):
    await (store := store_at(location)).open()
    return store


@pytest.fixture
async def db(store):
    yield (db := await opened(store))
    await db.close()


@pytest.fixture
async def other(store):
    """The same store, as another process has it."""
    yield (other := await opened(store))
    await other.close()


def turn(turn_id, conversation=None, position=1, key=None, **columns):
    return TurnRow(turn_id, conversation or turn_id, position, key, "{}", **columns)


def save(db, *rows):
    return db.write(lambda tx: tx.save_turns(rows))


async def ids(db, query):
    return [row.id for row in await db.write(query)]


async def test_every_column_of_a_turn_is_stored_and_updated(db, other):
    new = turn("a", ODD, key=ODD)
    flags = dict.fromkeys(("running", "blocked", "followed", "replaced", "pruned"), True)
    times = dict.fromkeys(("ended_at_ms", "due_at_ms", "input_tokens", "output_tokens"), 2**45)
    counts = dict.fromkeys(("last_write", "steps", "last_seq", "retry_after_ms"), 7)
    texts = dict.fromkeys(("record", "lane", "owner", "cause"), "x")
    changed = replace(new, **flags, **times, **counts, **texts, checksum=2**32 - 1, reply=ODD)
    for row in new, changed, replace(new, reply=""):
        await save(db, row)
        assert await other.read(lambda tx: tx.turns(["a", "missing"])) == [row]


async def test_a_turns_steps_come_back_in_order_and_can_be_deleted(db):
    frames = [Frame(1, "text", ODD), Frame(2, "reset", keep=3), Frame(3, "end", "", 0, "s", "r")]
    journal = [
        JournalRow("a", n, 2**45, "{}", "x y", "setup", note) for n, note in ((1, None), (2, "{}"))
    ]
    message = MessageRow("a", ODD, "null")

    def fill(tx):
        tx.save_turns([turn("a", last_seq=3), turn("b")])
        tx.add_messages([message])
        tx.add_frames([("b", frames[0]), *(("a", frame) for frame in reversed(frames))])
        tx.add_journal(journal[::-1])

    def stored(tx):
        return tx.last_seqs(["a"]), tx.messages(["a"]), tx.frames(["a"]), tx.journal(["a"])

    await db.write(fill)
    assert await db.read(stored) == ({"a": 3}, {"a": message}, {"a": frames}, {"a": journal})
    assert await db.read(lambda tx: tx.frames_in([("a", 1, 2)])) == {"a": frames[1:2]}
    assert await db.read(lambda tx: tx.frames_in([("a", 1, 9), ("b", 9, 99)])) == {"a": frames[1:]}
    await db.write(lambda tx: tx.delete_steps(["a"]))
    assert await db.read(stored) == ({"a": 3}, {"a": message}, {}, {})
    await db.write(lambda tx: tx.delete_turns(["a"]))
    assert await db.read(stored) == ({}, {}, {}, {})
    assert await db.read(lambda tx: tx.frames(["b"])) == {"b": frames[:1]}


async def test_a_message_without_its_turn_is_an_orphan(db):
    await save(db, turn("a"))
    await db.write(lambda tx: tx.add_messages([MessageRow(name, "", "null") for name in "ab"]))
    assert await db.read(lambda tx: tx.orphans()) == ["b"]


async def test_a_conversation_is_found_in_order(db):
    rows = turn("c", ODD, 1, ended_at_ms=1), turn("b", ODD, 2, ODD), turn("a", ODD, 3), turn("d")
    await save(db, *rows)
    assert await ids(db, lambda tx: tx.history(ODD)) == ["c", "b", "a"]
    assert await ids(db, lambda tx: tx.history(ODD, before=3)) == ["c", "b"]
    assert await ids(db, lambda tx: tx.unended(ODD)) == ["b", "a"]
    assert await ids(db, lambda tx: tx.unended(ODD, limit=1)) == ["b"]
    assert sorted(await ids(db, lambda tx: tx.latest([ODD, "d", "missing"]))) == ["a", "d"]
    assert await ids(db, lambda tx: tx.by_key(ODD, ODD) + tx.by_key("d", ODD)) == ["b"]
    assert await ids(db, lambda tx: tx.page("a", 2)) == ["b", "c"]


async def test_due_work_is_claimed_oldest_first_by_the_stores_clock(db):
    now_ms = await db.read(lambda tx: tx.now_ms)
    assert abs(now_ms - time.time() * 1000) < 600_000
    due = {"later": now_ms + 3_600_000, "second": 2, "first": 1, "third": 3}
    await save(db, *(turn(name, lane="start", due_at_ms=at) for name, at in due.items()))
    await save(db, turn("hook", lane="review"), turn("idle"))
    assert await ids(db, lambda tx: tx.claim_due("start", 9)) == ["first", "second", "third"]
    assert await ids(db, lambda tx: tx.claim_due("start", 1)) == ["first"]
    assert await ids(db, lambda tx: tx.claim(["idle", "missing"])) == ["idle"]
    assert await db.read(lambda tx: tx.next_due("start")) == due["later"]
    assert await db.read(lambda tx: tx.next_due("review")) is None


async def test_a_claim_sees_what_its_own_transaction_has_saved(db):
    def work(tx):
        before = tx.claim_due("start", 9), tx.next_due("start")
        later = turn("later", "b", lane="start", due_at_ms=2**50)
        tx.save_turns([turn("due", "a", lane="start"), later, turn("other", "c", lane="review")])
        return before, [row.id for row in tx.claim_due("start", 9)], tx.next_due("start")

    assert await db.write(work) == (([], None), ["due"], 2**50)


async def test_only_old_ended_turns_are_offered_for_pruning(db):
    ended = turn("new", ended_at_ms=6), turn("old", ended_at_ms=5)
    await save(db, *ended, turn("done", ended_at_ms=1, pruned=True), turn("unended"))
    assert await ids(db, lambda tx: tx.claim_prunable(5, 9)) == ["old"]


async def test_workers_own_turns_and_renew_their_leases(db):
    await save(db, turn("a", owner="w"), turn("b", owner="w"), turn("c", owner="v"), turn("d"))
    for worker, until_ms in ("w", 1), ("v", 2), ("w", 2**45):
        await db.write(lambda tx, w=worker, ms=until_ms: tx.run("renew_worker", w, ms))
    await db.write(lambda tx: tx.run("remove_worker", "v"))
    found = await db.read(lambda tx: (tx.workers(), tx.owners(), tx.owned_by("w")))
    assert found == ({"w": 2**45}, {"v": 1, "w": 2}, {"a", "b"})


async def test_a_setup_or_a_hook_may_be_added_twice(db):
    setup = SetupRow("id", "default", "print", "{}")
    for _ in range(2):
        await db.write(lambda tx: (tx.add_setup(setup), tx.run("add_hook", "on_outcome")))
    assert await db.read(lambda tx: (tx.setups(), tx.hooks())) == ({"id": setup}, {"on_outcome"})


@pytest.mark.parametrize("count", [0, 1, 129, 3_000])
async def test_a_statement_takes_any_number_of_rows(db, count):
    names = [f"{number:04}" for number in range(count)]
    await save(db, *map(turn, names))
    assert sorted(await ids(db, lambda tx: tx.turns(names))) == names
    assert sorted(await ids(db, lambda tx: tx.latest(names))) == names


@pytest.mark.parametrize(
    "rival", [turn("b", "c", 1), turn("b", "c", 2, "k"), turn("b", "c", 2, running=True)]
)
async def test_the_database_refuses_two_turns_with_one_position_key_or_right_to_run(db, rival):
    await save(db, turn("a", "c", 1, "k", running=True))
    with pytest.raises(StoreError):
        await save(db, turn("bystander"), rival)
    assert await ids(db, lambda tx: tx.page("", 9)) == ["a"]


async def test_one_turn_may_stop_and_the_next_start_in_one_write(db):
    await save(db, turn("a", "c", 1, running=True), turn("b", "c", 2))
    await save(db, turn("b", "c", 2, running=True), turn("a", "c", 1))
    assert [row.running for row in await db.read(lambda tx: tx.history("c"))] == [False, True]


async def test_a_write_that_raises_leaves_nothing_and_the_next_works(db):
    def fail(tx):
        tx.save_turns([turn("a")])
        raise KeyError("ours")

    failing, following = db.write(fail), save(db, turn("b"))
    with pytest.raises(KeyError):
        await failing
    await following
    assert await ids(db, lambda tx: tx.page("", 9)) == ["b"]


async def test_writes_run_in_order(db):
    order = []
    await asyncio.gather(*(db.write(lambda _, n=n: order.append(n)) for n in range(20)))
    assert order == list(range(20))


async def test_writers_that_lock_a_conversation_lose_no_update(db, other):
    def count(tx):
        tx.lock(["a"])
        [row] = tx.turns(["a"])
        tx.save_turns([replace(row, steps=row.steps + 1)])

    await save(db, turn("a"))
    await asyncio.gather(*(store.write(count) for store in (db, other) * 20))
    assert (await db.read(lambda tx: tx.turns(["a"])))[0].steps == 40


async def test_a_read_sees_one_snapshot_and_holds_up_no_write(db, other):
    loop = asyncio.get_running_loop()

    async def write():
        await save(other, turn("a"))

    def read_twice(tx):
        before = tx.page("", 9)
        asyncio.run_coroutine_threadsafe(write(), loop).result(60)
        return before, tx.page("", 9)

    assert await db.read(read_twice) == ([], [])
    assert len(await db.read(lambda tx: tx.page("", 9))) == 1


async def test_a_store_hears_that_another_has_written(db, other):
    async def listen():
        async for _ in db.changes():
            if await db.read(lambda tx: tx.turns(["a"])):
                return

    listening = asyncio.create_task(listen())
    await asyncio.sleep(0.1)
    await save(other, turn("a"))
    await asyncio.wait_for(listening, 60)


async def test_many_may_create_a_store_at_once_and_what_they_write_lasts(store):
    async def join(name):
        await save(db := await opened(store), turn(name))
        await db.close()

    await asyncio.gather(*map(join, "abcdef"))
    db = await opened(store)
    assert await ids(db, lambda tx: tx.page("", 9)) == list("abcdef")
    await db.close()
