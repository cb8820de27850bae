"""A batch of calls: when each runs, what is stored, and how an ending closes it."""

import asyncio
from contextlib import suppress

import pytest
from controlled import Process, client, controlled, pause
from harness import (
    HANG,
    Model,
    Spy,
    answered,
    ask,
    call,
    calls_reach,
    ending,
    frames_of,
    hang,
    pairs,
    results,
    statuses,
    until,
)

from turnproof.runtime import Policy, Runtime, Tool, ToolCall, Transient, current_call, limits


@controlled
async def test_the_responder_is_called_again_with_one_result_for_each_call_in_order(store):
    slow, quick = Spy("slow", lambda: asyncio.sleep(1, {"a": 1})), Spy("quick", "b")
    model = Model(
        ["One. ", ToolCall("slow", {"n": 7}, id="x"), ToolCall("quick", id="y")], ["Two."]
    )
    async with Process(model, store, tools=[slow, quick]) as runtime:
        assert await ending(runtime, await ask(runtime)) == answered("One. Two.")
        history = await runtime.messages("chat")
    first, second = model.requests
    assert (first.tools, model.kinds) == ((slow, quick), ["first", "first"])
    assert second.messages[1].calls == [ToolCall("slow", {"n": 7}, "x"), ToolCall("quick", {}, "y")]
    assert results(second.messages) == [("ok", {"a": 1}), ("ok", "b")]
    assert pairs(history) == [
        *[("user", "Hi"), ("assistant", "One. "), ("tool", '{"a": 1}'), ("tool", "b")],
        ("assistant", "Two."),
    ]


@pytest.mark.parametrize("cut", [Transient(), HANG, ValueError()])
@controlled
async def test_a_cut_step_runs_nothing(store, cut):
    charge, model = Spy("charge"), Model([call("charge"), 100, cut], ["Hello"])
    async with Process(model, store, tools=[charge]) as runtime:
        assert (await ask(runtime)).calls == []
        assert results(await runtime.messages("chat")) == charge.runs == []


@controlled
async def test_a_call_is_committed_before_it_starts_and_its_result_before_it_is_used(store):
    seen = []

    async def look(*_):
        turn_id = model.requests[0].turn_id
        seen.extend((each.status, each.result) for each in (await web.get(turn_id)).calls)
        return "done"

    model = Model([call("look")], [look, "Hello"])
    async with client(store) as web, Process(model, store, tools=[Spy("look", look)]) as runtime:
        await ask(runtime)
    assert seen == [("running", None), ("ok", "done")]


@controlled
async def test_nothing_starts_while_the_store_cannot_take_the_call(store):
    charge = Spy("charge")
    model = Model([100, lambda _: setattr(runtime.store, "full", True), call("charge")], ["Hello"])
    async with Process(model, store, tools=[charge]) as runtime:
        turn = await runtime.submit("chat", "Hi")
        await pause(2_000)
        assert charge.runs == []
        runtime.store.full = False
        assert await ending(runtime, turn) == answered("Hello")
    assert len(charge.runs) == 1


@controlled
async def test_the_calls_of_a_batch_run_side_by_side(store):
    meet = Spy("meet", asyncio.Barrier(3).wait)
    async with Process(Model([call("meet")] * 3, ["Hello"]), store, tools=[meet]) as runtime:
        assert sorted(each.result for each in (await ask(runtime)).calls) == [0, 1, 2]


@pytest.mark.parametrize("provider_id", ["call_0", "", None])
@controlled
async def test_each_call_has_a_key_of_its_own_whatever_the_provider_calls_it(store, provider_id):
    async def whoami():
        about = current_call()
        about.context["seen"] += 1
        return [about.key, about.turn_id, about.conversation, about.context]

    asked = ToolCall("whoami", id=provider_id)
    model = Model(*([asked, asked], [asked], ["Hello"]) * 2)
    async with Process(model, store, tools=[whoami]) as runtime:
        turns = [await ask(runtime, context={"seen": 0}) for _ in range(2)]
        assert statuses(await runtime.messages("chat")) == ["ok"] * 6
    calls = [(turn, each) for turn in turns for each in turn.calls]
    assert len({each.key for _, each in calls}) == 6
    for turn, each in calls:
        assert each.result == [each.key, turn.id, "chat", {"seen": 1}]
        assert each.id == (provider_id or each.key)


@pytest.mark.parametrize(("idempotent", "status"), [(False, "unknown"), (True, "error")])
@controlled
async def test_a_timeout_settles_a_call_even_if_the_tool_will_not_stop(store, idempotent, status):
    async def stubborn():
        with suppress(asyncio.CancelledError):
            await hang()
        await pause(500)
        return "late"

    tools = [Tool(stubborn, idempotent=idempotent, timeout_ms=1_000)]
    tools.append(Spy("patient", lambda: pause(3_000)))
    model = Model([call("stubborn"), call("patient")], ["Hello"])
    async with Process(model, store, tools=tools) as runtime:
        turn = await ask(runtime)
        assert (await runtime.record(turn)).recoveries == 0
    assert [(c.status, c.reason) for c in turn.calls] == [(status, "timeout"), ("ok", None)]


@controlled
async def test_a_tool_whose_task_is_cancelled_does_not_wait_for_its_timeout(store):
    async def doomed():
        asyncio.current_task().cancel()
        await hang()

    async with Process(Model([call("doomed")], ["Hello"]), store, tools=[doomed]) as runtime:
        turn = await asyncio.wait_for(ask(runtime), 5)
    assert (turn.status, turn.calls[0].status) == ("completed", "unknown")


@controlled
async def test_clients_see_calls_and_results_but_no_exceptions_text(store):
    tools = [Spy("good", 5), Spy("bad", ValueError("secret"))]
    model = Model([call("good", n=1), call("bad")], ["Hello"])
    async with Process(model, store, tools=tools) as runtime:
        frames = await frames_of(runtime, turn := await ask(runtime))
    [step] = [frame.data for frame in frames if frame.kind == "step"]
    assert [(c["name"], c["arguments"]) for c in step["calls"]] == [("good", {"n": 1}), ("bad", {})]
    last = {frame.data["key"]: frame.data["result"] for frame in frames if frame.kind == "call"}
    assert last == {turn.calls[0].key: 5, turn.calls[1].key: "The tool failed."}
    assert "secret" not in repr(frames)
    assert results(model.requests[1].messages)[1] == ("error", "The tool failed with ValueError.")


@pytest.mark.parametrize("continue_partial", [False, True])
@controlled
async def test_a_recovery_keeps_the_text_and_results_of_earlier_steps(store, continue_partial):
    charge, rest = Spy("charge"), "o." if continue_partial else "Two."
    model = Model(["Öne 😀 ", call("charge")], ["Tw", 10, Transient()], [rest])
    policy = Policy(continue_partial=continue_partial)
    async with Process(model, store, tools=[charge], policy=policy) as runtime:
        assert await ending(runtime, await ask(runtime)) == answered("Öne 😀 Two.")
    assert model.requests[2].partial == ("Tw" if continue_partial else "")
    assert (model.requests[2].messages, len(charge.runs)) == (model.requests[1].messages, 1)


@pytest.mark.parametrize("how", ["cancelled", "superseded", "failed"])
@controlled
async def test_an_ending_closes_the_open_calls_and_the_next_history_is_valid(store, how):
    charge, refund = Spy("charge", HANG), Spy("refund", needs_approval=True)
    model = Model([call("lookup"), call("charge"), call("refund")], ["Hello"])
    options = {"tools": [Spy("lookup"), charge, refund], "on_recovery": lambda _: False}
    async with client(store) as web, Process(model, store, **options) as first:
        turn = await web.submit("chat", "Hi")
        await calls_reach(web, turn, "ok", "running", "awaiting_approval")
        if how == "cancelled":
            await web.cancel(turn.id)
        elif how == "failed":
            await first.crash()
        async with Process(model, store, **options):
            await ask(web, "Next", if_busy="supersede" if how == "superseded" else "queue")
        turn = await web.get(turn.id)
        assert (turn.status, turn.pending, charge.running) == (how, [], 0)
    assert statuses(model.requests[1].messages) == ["ok", "unknown", "denied"]
    assert (len(charge.runs), refund.runs) == (1, [])


@controlled
async def test_max_steps_fails_the_turn_visibly_and_runs_no_call_that_nobody_would_read(store):
    charge, model = Spy("charge"), Model([call("charge")])
    async with Process(model, store, tools=[charge], policy=Policy(max_steps=3)) as runtime:
        turn = await ask(runtime)
        assert await ending(runtime, turn) == ("failed", "max_steps_exceeded", "")
        assert statuses(await runtime.messages("chat")) == ["ok", "ok", "error"]
    assert (len(model.requests), len(charge.runs), bool(turn.message)) == (3, 2, True)


async def test_a_batch_past_the_limit_fails_the_turn_and_runs_nothing(store):
    charge, model = Spy("charge"), Model([call("charge")] * (limits.CALLS_IN_A_BATCH + 1))
    async with Runtime(model, store=store, tools=[charge]) as runtime:
        assert ((await ask(runtime)).reason, charge.runs) == ("reply_too_long", [])


@pytest.mark.parametrize("leave", ["error", "tasks_cancelled"])
@controlled
async def test_a_handover_is_free_and_repeats_only_what_is_idempotent(store, leave):
    lookup, charge = Spy("lookup", HANG, "found", idempotent=True), Spy("charge", HANG)
    model, tools = Model([call("lookup"), call("charge")], ["Hello"]), [lookup, charge]
    with suppress(LookupError):
        async with Process(model, store, tools=tools) as first:
            before = asyncio.all_tasks()
            turn = await first.submit("chat", "Hi")
            await until(lambda: charge.running)
            if leave == "error":
                raise LookupError
            for task in asyncio.all_tasks() - before:
                task.cancel()
            await first.wait(turn.id)
    async with Process(model, store, tools=tools) as second:
        assert await ending(second, turn) == answered("Hello")
        assert (await second.record(turn)).recoveries == 0
    assert statuses(model.requests[1].messages) == ["ok", "unknown"]
    assert (len(lookup.runs), len(set(lookup.runs)), len(charge.runs)) == (2, 1, 1)


@controlled
async def test_leaving_lets_a_running_tool_finish_and_starts_none_that_it_might_cut_off(store):
    charge = Spy("charge", lambda: pause(500))
    model = Model([call("charge")], [call("charge")], [call("charge")], ["Hello"])
    async with Process(model, store, tools=[charge]) as first:
        turn = await first.submit("chat", "Hi")
        await until(lambda: charge.running)
    assert len(charge.runs) == 1
    async with Process(model, store, tools=[charge]) as second:
        assert [each.status for each in (await second.wait(turn.id)).calls] == ["ok", "ok"]


@pytest.mark.parametrize("now", [None, {}, {"idempotent": True, "needs_approval": True}])
@controlled
async def test_a_call_does_not_run_on_terms_that_a_deploy_has_withdrawn(store, now):
    old, model = Spy("send", HANG, idempotent=True), Model([call("send")], ["Hello"])
    async with Process(model, store, tools=[old], drain_ms=0) as first:
        turn = await first.submit("chat", "Hi")
        await until(lambda: old.running)
    new = Spy("send", **now or {})
    async with Process(model, store, tools=[] if now is None else [new]) as second:
        [closed] = (await second.wait(turn.id)).calls
    assert (closed.status, "changed or removed" in closed.result, new.runs) == ("error", True, [])


@controlled
async def test_the_late_result_of_a_worker_that_was_taken_for_dead_is_not_stored(store):
    charge = Spy("charge", lambda: pause(100))
    model, policy = Model([call("charge")], ["Hello"]), Policy(lease_ms=1_000)
    async with Process(model, store, tools=[charge], policy=policy) as slow:
        turn = await slow.submit("chat", "Hi")
        await until(lambda: charge.running)
        slow.store.freeze()
        async with Process(model, store, tools=[charge], policy=policy) as other:
            ended = await other.wait(turn.id)
            slow.store.thaw()
            await pause(1_000)
            assert await other.get(turn.id) == ended
    assert (ended.calls[0].status, len(charge.runs), len(model.requests)) == ("unknown", 1, 2)


@controlled
async def test_pruning_keeps_calls_and_results_and_deleting_stops_a_running_tool(store):
    charge = Spy("charge", "paid", HANG)
    model = Model(["One. ", call("charge")], ["Two."], [call("charge")])
    async with Process(model, store, tools=[charge]) as runtime:
        turn, history = await ask(runtime), await runtime.messages("chat")
        await pause(10)
        assert await runtime.prune(0) == 1
        assert (await runtime.get(turn.id), await runtime.messages("chat")) == (turn, history)
        await runtime.submit("chat", "Again")
        await until(lambda: charge.running)
        await runtime.delete("chat")
        await until(lambda: not charge.running)
