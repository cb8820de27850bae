"""Tenants take turns, and their limits hold across processes."""

import asyncio
from collections import Counter

import pytest
from controlled import Process, client, controlled, pause
from harness import HANG, Model, Spy, ask, by_message, call, reaches, until

from turnproof.runtime import Busy, Runtime
from turnproof.runtime.commit.lanes import TENANTS, tenant_lane

SLOT_MS = 1_000


async def flood(runtime, tenant, count, text="Hi"):
    return await asyncio.gather(
        *(runtime.submit(f"{tenant}/{text}{n}", text, tenant=tenant) for n in range(count))
    )


def served(model):
    return [request.tenant for request in model.requests]


@controlled
async def test_the_tenant_is_on_the_turn_its_requests_and_its_retry(store):
    model, name = Model([ValueError()], ["Hello"]), "Zo\u00eb\0\ud800"
    async with Process(model, store) as runtime:
        first = await runtime.submit("chat", "Hi", tenant=name)
        failed = await runtime.wait(first.id)
        again = await runtime.wait((await runtime.retry(failed.id)).id)
        plain = await ask(runtime)
        for bad, error in ("", ValueError), (7, TypeError), ("x" * 2_000, ValueError):
            with pytest.raises(error, match="tenant"):
                await runtime.submit("chat", "Hi", tenant=bad)
    assert [turn.tenant for turn in (first, failed, again, plain)] == [name, name, name, None]
    assert served(model) == [name, name, None]


@pytest.mark.parametrize("noisy", ["noisy", None])
@controlled
async def test_a_long_queue_delays_another_tenant_by_one_slots_wait(store, noisy):
    async with Process(Model([SLOT_MS, "ok"]), store, concurrency=2, drain_ms=0) as runtime:
        await flood(runtime, noisy, 100)
        await pause(SLOT_MS * 3 // 2)
        turn = await runtime.submit("quiet", "Hi", tenant="quiet")
        await pause(SLOT_MS)
        assert (await runtime.get(turn.id)).status == "running"


@controlled
async def test_tenants_go_round_and_share_the_slots_with_turns_that_have_none(store):
    model, names = Model([10, "ok"]), [f"t{n}" for n in range(20)]
    async with client(store) as web:
        for name in names:
            await flood(web, name, 2)
        await flood(web, None, 10)
    async with Process(model, store, concurrency=1):
        await until(lambda: len(model.requests) == 50)
    assert served(model)[:20:2] == [None] * 10
    theirs = list(filter(None, served(model)))
    assert theirs[:20] == theirs[20:]


@controlled
async def test_free_slots_are_filled_at_once_from_lanes_of_any_length(store):
    model = Model([HANG])
    async with client(store) as web:
        for name, count in ("a", 30), ("b", 1), ("c", 2):
            await flood(web, name, count)
    async with Process(model, store, concurrency=20, drain_ms=0):
        await pause(150)
        assert Counter(served(model)) == {"a": 14, "b": 1, "c": 2}  # and three stay free


async def test_the_limit_on_running_turns_is_exact_across_workers(store):
    running, most = Counter(), Counter()

    async def respond(request):
        running[request.tenant] += 1
        most[request.tenant] = max(most[request.tenant], running[request.tenant])
        await until(lambda: most[request.tenant] >= 2)
        await asyncio.sleep(0.005)
        running[request.tenant] -= 1
        yield "ok"

    one, other = (Runtime(respond, store=store, max_running_per_tenant=2) for _ in range(2))
    async with one, other:
        floods = (flood(r, t, 6, text) for r, text in ((one, "x"), (other, "y")) for t in "ab")
        for turns in await asyncio.gather(*floods):
            assert {(await one.wait(turn.id)).status for turn in turns} == {"completed"}
    assert most == {"a": 2, "b": 2}


async def test_the_limit_on_queued_turns_is_exact_across_processes(store):
    webs = [Runtime(None, store=store, worker=False, max_queued_per_tenant=5) for _ in range(2)]
    async with webs[0], webs[1]:
        sent = [(webs[n % 2], f"chat-{n}", "ab"[n // 2 % 2]) for n in range(40)]
        answers = await asyncio.gather(
            *(web.submit(chat, "Hi", key="k", tenant=name) for web, chat, name in sent),
            return_exceptions=True,
        )
        assert Counter((type(each) is Busy, each.tenant) for each in answers) == {
            **{(False, name): 5 for name in "ab"},
            **{(True, name): 15 for name in "ab"},
        }
        kept, web = next(each for each in answers if type(each) is not Busy), webs[1]
        assert (
            await web.submit(kept.conversation, "Hi", key="k", tenant=kept.tenant)
        ).id == kept.id
        await web.cancel(kept.id)
        other = await web.submit("other", "Hi", tenant=kept.tenant)
        with pytest.raises(Busy, match="limit of 5"):
            await web.retry(kept.id)
        await web.delete(other.conversation)
        assert (await web.retry(kept.id)).tenant == kept.tenant


@controlled
async def test_a_turn_leaves_the_queue_when_it_starts_and_not_while_it_is_behind_another(store):
    async with Process(Model([HANG]), store, max_queued_per_tenant=1, drain_ms=0) as runtime:
        await reaches(runtime, await runtime.submit("chat", "Hi", tenant="a"), status="running")
        await runtime.submit("chat", "Behind", tenant="a")
        with pytest.raises(Busy):
            await runtime.submit("other", "Hi", tenant="a")
        assert len(await flood(runtime, None, 3)) == 3


@controlled
async def test_a_recovery_keeps_its_place_through_a_backoff_and_a_crash(store):
    others = Model([HANG])
    respond = by_message(others, first=Model([ConnectionError()], [HANG], ["ok"]))
    async with Process(respond, store, max_running_per_tenant=1) as dying:
        turn = await dying.submit("chat", "first", tenant="a")
        await flood(dying, "a", 3)
        await pause(5_000)
        await dying.crash()
    assert others.requests == []
    async with Process(respond, store, max_running_per_tenant=1, drain_ms=0) as runtime:
        assert (await runtime.wait(turn.id)).text == "ok"
        await pause(5_000)
    assert len(others.requests) == 1


@controlled
async def test_an_approved_call_gets_its_tenants_next_place(store):
    others, tool = Model([SLOT_MS, "ok"]), Spy("refund", needs_approval=True)
    respond = by_message(others, first=Model([call("refund")], ["Done"]))
    async with Process(respond, store, tools=[tool], max_running_per_tenant=1) as runtime:
        turn = await runtime.submit("chat", "first", tenant="b")
        await flood(runtime, "b", 20)
        [pending] = (await reaches(runtime, turn, status="waiting")).pending
        await pause(100)
        await runtime.decide(turn.id, pending.key, True)
        await pause(100)
        assert tool.runs == []
        assert (await runtime.wait(turn.id)).text == "Done"
        assert served(others).count("b") <= 2


@controlled
async def test_an_approved_suspect_does_not_block_the_suspect_that_holds_its_place(store):
    options = {"tools": [Spy("refund", needs_approval=True)], "max_running_per_tenant": 1}
    asking, other = Model([HANG], [HANG], [call("refund")], ["Done"]), Model([HANG], [HANG], ["ok"])
    respond = by_message(other, first=asking)
    async with client(store) as web:
        turn = await web.submit("a", "first", tenant="a")
        holder = await web.submit("b", "Hi", tenant="a")
        for _ in range(4):
            async with Process(respond, store, **options) as dying:
                await pause(5_000)
                await dying.crash()
        await web.decide(turn.id, (await web.get(turn.id)).pending[0].key, True)
        async with Process(respond, store, **options):
            assert [(await web.wait(each.id)).text for each in (holder, turn)] == ["ok", "Done"]


async def test_finding_the_next_turn_takes_sqlite_as_many_steps_in_a_longer_queue(tmp_path):
    def steps(tx):
        taken = []
        tx._connection.set_progress_handler(lambda: taken.append(1), 1)
        assert len(tx.tenant_lanes(TENANTS, 4)) == 4
        assert len(tx.claim_first(tenant_lane("noisy"), 2)) == 2
        tx._connection.set_progress_handler(None, 1)
        return len(taken)

    async with Runtime(None, store=tmp_path / "turns.db", worker=False) as web:
        costs = []
        for count in 10, 200:
            await flood(web, "noisy", count, text=f"{count}-")
            await asyncio.gather(*(flood(web, f"{count}-{n}", 1) for n in range(count)))
            costs.append(await web._store.write(steps))
    assert costs[0] == costs[1]


@pytest.mark.parametrize(("concurrency", "most"), [(1, 1), (2, 1), (8, 7), (64, 56)])
@controlled
async def test_by_default_one_tenant_leaves_slots_for_the_others(store, concurrency, most):
    async with Process(
        model := Model([HANG]), store, concurrency=concurrency, drain_ms=0
    ) as runtime:
        await flood(runtime, "a", 70)
        await pause(2_000)
        assert Counter(served(model)) == {"a": most}
        await flood(runtime, "b", 1)
        await pause(10)
        assert served(model).count("b") == (concurrency > 1)
