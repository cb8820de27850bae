"""What one writer at a time would hide: races, lost connections, frozen clients and outages."""

import asyncio
import logging
import random
import threading
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace

import pytest
import test_store
from cluster import PASSWORD, through
from harness import Hook, Model, answered, ending, reaches, recovery_events, until
from proxy import Proxy
from test_store import ids, save, turn

from turnproof.runtime import Policy, Runtime, StoreError, Tool, ToolCall
from turnproof.runtime.replay import verify_store
from turnproof.runtime.store import store_at
from turnproof.runtime.store.postgres import store as postgres

db, other = test_store.db, test_store.other


@pytest.fixture
def store(cluster):
    return cluster.new_store()


@asynccontextmanager
async def in_the_middle(database, work):
    """A write that has done `work`, and commits as the block ends. Gives what `work` returned."""
    results, go = [], threading.Event()

    def work_and_wait(tx):
        results.append((work(tx), tx.run("clock"))[0])  # the clock sends what was held back
        go.wait(60)

    writing = database.write(work_and_wait)
    try:
        yield (await until(lambda: results))[0]
    finally:
        go.set()
        await writing


@pytest.fixture
def patient(monkeypatch):
    monkeypatch.setattr(postgres, "FROZEN_WRITER_MS", 60_000)


async def test_a_claim_passes_over_a_conversation_that_another_writer_holds(db, other, patient):
    due = [turn(name, lane="start", due_at_ms=at) for at, name in enumerate("abcd")]
    await save(db, *due, turn("ended", "a", 2, ended_at_ms=1))

    async with in_the_middle(other, lambda tx: tx.claim_due("start", 1)) as [first]:
        assert first.id == "a"
        assert await ids(db, lambda tx: tx.claim_due("start", 2)) == ["b", "c"]
        assert await ids(db, lambda tx: tx.claim(["a", "b", "ended"])) == ["b"]
        assert await ids(db, lambda tx: tx.claim_prunable(9, 9)) == []
    async with in_the_middle(other, lambda tx: tx.lock(["b"])):
        assert await ids(db, lambda tx: tx.claim_due("start", 9)) == ["a", "c", "d"]


async def test_claims_side_by_side_take_each_turn_once(db, other):
    def take(tx):
        rows = tx.claim_due("start", 3)
        tx.save_turns([replace(row, lane=None) for row in rows])
        return [row.id for row in rows]

    names = [f"{number:03}" for number in range(300)]
    await save(db, *(turn(name, lane="start") for name in names))
    taken = await asyncio.gather(*(store.write(take) for store in (db, other) * 100))
    assert sorted(name for some in taken for name in some) == names


async def test_writers_that_name_conversations_in_any_order_do_not_deadlock(db, other):
    names = [str(number) for number in range(200)]

    def lock(order):
        return lambda tx: tx.lock(order)

    writes = [s.write(lock(order)) for s, order in [(db, names), (other, names[::-1])] * 50]
    assert await asyncio.gather(*writes) == [None] * 100


async def test_a_worker_is_not_buried_while_it_renews_and_outlives_its_burial(db, other, patient):
    def renew(tx):
        tx.run("renew_worker", "w", 2**45)

    def bury(tx):
        if lapsed := tx.workers()["w"] < tx.now_ms:
            tx.run("remove_worker", "w")
        return lapsed

    await db.write(lambda tx: tx.run("renew_worker", "w", 1))
    async with in_the_middle(other, renew):
        assert not await db.write(bury)
    await db.write(lambda tx: tx.run("renew_worker", "w", 1))
    async with in_the_middle(db, bury) as buried:
        renewing = other.write(renew)
    await renewing
    assert (buried, await db.read(lambda tx: tx.workers())) == (True, {"w": 2**45})


async def test_nodes_that_fight_over_two_conversations_lose_nothing(store, caplog):
    async def act(rng):
        for _ in range(25):
            node, if_busy = rng.choice(nodes), rng.choice(("queue", "queue", "supersede"))
            turns.append(await node.submit(rng.choice("ab"), "Hi", if_busy=if_busy))
            await asyncio.sleep(rng.random() / 50)
            if rng.random() < 0.3:
                await rng.choice(nodes).cancel(rng.choice(turns[-4:]).id)

    turns, outcomes, model = [], Hook(), Model(["a", 1, "b"])
    async with AsyncExitStack() as stack, asyncio.timeout(60):
        nodes = [Runtime(model, store=store, on_outcome=outcomes) for _ in range(4)]
        await asyncio.gather(*map(stack.enter_async_context, nodes))
        await asyncio.gather(*(act(random.Random(seed)) for seed in range(4)))
        endings = {await ending(nodes[0], turn) for turn in turns}
        await until(lambda: len(outcomes.calls) >= len(turns))
    assert {text for status, _, text in endings if status == "completed"} == {"ab"}
    assert sorted(turn.id for turn in outcomes.calls) == sorted(turn.id for turn in turns)
    assert len({request.turn_id for request in model.requests}) == len(model.requests)
    assert (await verify_store(store), caplog.messages) == ([], [])


async def test_a_writer_frozen_between_statements_loses_its_locks(db, other, monkeypatch):
    def hold(tx):
        tx.lock(["a"])
        tx.save_turns([turn("a", lane="start", steps=1)])

    await save(db, turn("a", lane="start"))
    monkeypatch.setattr(postgres, "FROZEN_WRITER_MS", 3_000)
    with pytest.raises(StoreError):
        async with in_the_middle(other, hold):
            monkeypatch.undo()
            await db.write(lambda tx: tx.lock(["a"]))
    assert (await other.read(lambda tx: tx.turns(["a"])))[0].steps == 0


async def test_a_writer_frozen_in_a_long_result_loses_its_locks(cluster, store, db, monkeypatch):
    def hold(tx):
        tx.lock(["a"])
        tx.turns(["a"])

    def holders():
        return cluster.sql("SELECT FROM pg_locks WHERE locktype = 'advisory'")

    await save(db, turn("a", reply="x" * 16_000_000))  # more than the sockets hold
    async with Proxy(cluster) as proxy:
        await (frozen := store_at(through(proxy, store))).open()
        monkeypatch.setattr(postgres, "FROZEN_WRITER_MS", 3_000)
        proxy.flowing.clear()
        writing = frozen.write(hold)
        await until(holders)
        await until(lambda: not holders())
    with pytest.raises(StoreError):
        await writing
    await frozen.close()


@pytest.mark.parametrize("by", ["a waiting writer", "a sweep"])
async def test_a_writer_frozen_in_a_pipeline_is_ended(cluster, store, db, monkeypatch, by):
    def is_held():
        return cluster.sql("SELECT FROM pg_locks WHERE locktype = 'advisory'")

    async def is_freed():
        with suppress(StoreError):
            await db.write(lambda tx: tx.workers() if by == "a sweep" else tx.lock(["a"]))
        return not is_held()

    def hold(tx):
        tx.lock(["a"])
        tx.turns(["a"])
        tx.turns(["frozen here"])

    async with Proxy(cluster) as proxy:
        await (frozen := store_at(through(proxy, store))).open()
        monkeypatch.setattr(postgres, "FROZEN_WRITER_MS", 60_000)
        proxy.cut_short_at = b"frozen here"
        writing = frozen.write(hold)
        await until(is_held)
        monkeypatch.setattr(postgres, "FROZEN_WRITER_MS", 200)
        await until(is_freed)
        with pytest.raises(StoreError, match="administrator command"):
            await writing
    await frozen.close()


async def test_a_connection_that_was_cut_while_unused_fails_nothing(cluster, store):
    async with (
        Proxy(cluster) as proxy,
        Runtime(None, store=through(proxy, store), worker=False) as web,
    ):
        for text in "abc":
            proxy.cut()
            accepted = await web.submit("chat", text)
            proxy.cut()
            assert await web.get(accepted.id) == accepted
        assert len(await web.messages("chat")) == 3


async def test_whichever_commit_loses_its_acknowledgement_nothing_is_doubled(cluster):
    def respond(request):
        first = ["One ", 5, ToolCall("charge", {})]
        return Model().play(["two."] if request.messages[-1].role == "tool" else first, request)

    async def submit(runtime):
        with suppress(StoreError):
            return await runtime.submit("chat", "Hi", key="once")

    async def run(lost):
        def charge():
            charges.append(1)

        charges, events, store = [], [], cluster.new_store()
        async with Proxy(cluster) as proxy:
            proxy.unacknowledged = {lost}
            options = {"tools": [Tool(charge)], "on_event": events.append}
            async with Runtime(respond, store=through(proxy, store), **options) as runtime:
                accepted = await until(lambda: submit(runtime))
                assert await ending(runtime, accepted) == answered("One two.")
        assert (charges, recovery_events(events), await verify_store(store)) == ([1], [], [])
        return proxy.commits

    commits = await run(None)
    assert commits >= 4
    for lost in range(1, commits + 1):
        await run(lost)


@pytest.mark.parametrize("outage_ms", [2_500, 3_500])
async def test_a_crash_of_postgresql_costs_running_turns_nothing(cluster, store, caplog, outage_ms):
    caplog.set_level(logging.DEBUG)
    model, events = Model(["Hel", go := asyncio.Event(), "lo"]), []
    policy = Policy(lease_ms=3_000, max_recoveries=0)
    options = {"policy": policy, "concurrency": 1, "on_event": events.append}
    async with (
        Proxy(cluster) as proxy,
        Runtime(model, store=store, **options) as near,
        Runtime(model, store=through(proxy, store), **options),
    ):
        turns = [await reaches(near, await near.submit(c, "Hi"), text="Hel") for c in "ab"]
        proxy.down = True
        outage = asyncio.create_task(asyncio.sleep(outage_ms / 1000))
        await asyncio.to_thread(cluster.stop)
        try:
            go.set()
            with pytest.raises(StoreError):
                await near.submit("c", "Hi")
            await outage
        finally:
            await asyncio.to_thread(cluster.start)
        async with Runtime(model, store=store, **options):
            await asyncio.sleep(0.2)
            proxy.down = False  # one of the workers is the last to be back
            assert [await ending(near, turn) for turn in turns] == [answered("Hello")] * 2
    assert (model.kinds, recovery_events(events)) == (["first", "first"], [])
    assert "cannot write" in caplog.text
    assert PASSWORD not in caplog.text
