"""How a reply ends, what it carries beside its text, and what a turn may do with its tools."""

import asyncio

import pytest
from controlled import FaultyStore, Process, client, controlled, pause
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
    reaches,
    results,
)

from turnproof.runtime import Conflict, Finish, Part, Policy, Reasoning, Tool
from turnproof.runtime.replay import verify_store

SOURCE = Part("source-url", {"url": "https://example.com"})


@controlled
async def test_blank_text_is_no_answer_but_is_kept_in_front_of_one(store):
    async with Process(model := Model(["\n", 5, "\u2003"], ["\n", 5, " a", " "]), store) as runtime:
        assert await ending(runtime, await ask(runtime)) == answered("\n a ")
    assert model.kinds == ["first", "retry"]


@controlled
async def test_a_reply_that_was_cut_says_so(store):
    async with Process(Model(["Hal", Finish("length")], ["Hello"]), store) as runtime:
        cut, whole = await ask(runtime), await ask(runtime)
        assert (await frames_of(runtime, cut))[-2].data == {"type": "finish", "data": "length"}
        await pause(10)
        await runtime.prune(0)
        assert await runtime.get(cut.id) == cut
    assert (cut.status, cut.finish_reason, whole.finish_reason) == ("completed", "length", "stop")


@controlled
async def test_nothing_new_after_a_step_with_text_gets_one_more_try(store):
    model = Model(["Paid. ", call("pay")], [])
    async with Process(model, store, tools=[Spy("pay")]) as runtime:
        assert await ending(runtime, await ask(runtime)) == answered("Paid. ")
    assert model.kinds == ["first", "first", "retry"]


@controlled
async def test_half_a_reply_does_not_become_an_answer_that_way(store):
    model = Model(["Paid. ", call("pay")], ["Hal", ConnectionError()], [], ["Done"])
    async with Process(model, store, tools=[Spy("pay")]) as runtime:
        assert await ending(runtime, await ask(runtime)) == answered("Paid. Done")


@pytest.mark.parametrize("shown", [False, True])
@controlled
async def test_parts_are_stored_and_reasoning_only_if_the_service_says_so(store, shown):
    thinking = [Reasoning("Hm"), 5, Reasoning(" ", shown=False), Reasoning("m.")]
    model = Model([*thinking, call("look")], ["a", SOURCE, "b", Part("data-n", [1])])
    async with Process(model, store, tools=[Spy("look")], show_reasoning=shown) as runtime:
        turn = await ask(runtime)
        assert await ending(runtime, turn) == answered("ab")
        assert (await runtime.exchange("chat")).parts == turn.parts
        streamed = [f.data["data"] for f in await frames_of(runtime, turn) if f.kind == "part"]
    last = [Part(SOURCE.type, SOURCE.data, step=1), Part("data-n", [1], step=1)]
    assert turn.parts == [Part("reasoning", "Hmm.")] * shown + last
    assert streamed == ["Hm", "m."] * shown + [SOURCE.data, [1]]
    assert await verify_store(FaultyStore(store)) == []


@pytest.mark.parametrize("continues", [False, True])
@controlled
async def test_an_attempts_parts_last_as_long_as_its_text(store, continues):
    policy = Policy(continue_partial=continues)
    async with Process(Model([SOURCE, "a", HANG]), store, policy=policy) as dying:
        turn = await reaches(dying, await dying.submit("chat", "Hi"), text="a", parts=[SOURCE])
        await dying.crash()
    async with Process(Model([Part("data-n", 2), "b"]), store, policy=policy) as runtime:
        turn = await runtime.wait(turn.id)
    assert turn.parts == [SOURCE] * continues + [Part("data-n", 2)]


@pytest.mark.parametrize("part", [Part("finish", "x"), Part("source-url", {}), Part("data-a", {1})])
@controlled
async def test_a_part_that_no_client_could_take_fails_its_turn(store, part):
    async with Process(Model(["a", part]), store) as runtime:
        assert await ending(runtime, await ask(runtime)) == ("failed", "model_error", "a")


@controlled
async def test_a_tool_that_a_turn_was_not_given_is_not_offered_and_does_not_run(store):
    tools, model = [Spy("look"), Spy("pay")], Model([HANG], [call("pay"), call("look")], ["Done"])
    async with Process(model, store, tools=tools) as dying:
        with pytest.raises(ValueError, match="no tool 'lock'"):
            await dying.submit("chat", "Hi", tools=["lock"])
        turn = await dying.submit("chat", "Hi", tools=["look"])
        await pause(100)
        await dying.crash()
    async with Process(model, store, tools=tools) as runtime:
        assert [each.status for each in (await runtime.wait(turn.id)).calls] == ["error", "ok"]
        await ask(runtime, tools=[])
    assert [[tool.name for tool in r.tools] for r in model.requests] == [*[["look"]] * 3, []]
    assert tools[1].runs == []


@controlled
async def test_a_decisions_reason_reaches_the_model_and_the_client(store):
    model, tool = Model([call("pay")] * 2, ["Done"]), Spy("pay", needs_approval=True)
    async with Process(model, store, tools=[tool]) as runtime:
        turn = await reaches(runtime, await runtime.submit("chat", "Hi"), status="waiting")
        await runtime.decide(turn.id, turn.calls[0].key, False, reason="wrong order")
        await runtime.decide(turn.id, turn.calls[1].key, True, reason="just once")
        turn, frames = await runtime.wait(turn.id), await frames_of(runtime, turn)
    reasons, (denied, approved) = ["wrong order", "just once"], model.requests[-1].messages[-2:]
    assert "wrong order" in denied.text
    assert (approved.text, approved.decision_reason) == ("done", "just once")
    assert [each.decision_reason for each in turn.calls] == reasons
    assert [
        f.data["decision_reason"] for f in frames if "decision_reason" in (f.data or ())
    ] == reasons


@controlled
async def test_approval_can_depend_on_the_arguments_and_is_asked_for_in_doubt(store):
    async def pay(cents: int):
        return cents

    tool = Tool(pay, needs_approval=lambda arguments: 1_000 // arguments["cents"] < 10)
    model = Model([call("pay", cents=cents) for cents in (5, "500", 0)])
    async with Process(model, store, tools=[tool]) as runtime:
        turn = await reaches(runtime, await runtime.submit("chat", "Hi"), status="waiting")
    assert [each.status for each in turn.calls] == ["ok", *["awaiting_approval"] * 2]


@controlled
async def test_a_result_with_numbers_that_json_lacks_is_ok(store):
    tool = Spy("rate", {"ratio": float("nan"), "most": [float("-inf")], "word": "NaN"})
    async with Process(model := Model([call("rate")], ["Done"]), store, tools=[tool]) as runtime:
        await ask(runtime)
    told = {"ratio": "NaN", "most": ["-Infinity"], "word": "NaN"}
    assert results(model.requests[-1].messages) == [("ok", told)]


@controlled
async def test_a_clients_tool_waits_for_its_answer_from_any_process(store):
    go = asyncio.Event()
    tools = [Spy("locate", client=True), Spy("slow", go.wait), Spy("pay", needs_approval=True)]
    model = Model([*[call("locate")] * 3, call("slow"), call("pay")], ["Done"])
    async with Process(model, store, tools=tools) as runtime, client(store) as web:
        waits = "awaiting_approval"
        turn = await calls_reach(
            web, await web.submit("chat", "Hi"), *[waits] * 3, "running", waits
        )
        here, broken, unwanted, _, payment = (each.key for each in turn.calls)
        assert [each.client for each in turn.pending] == [True, True, True, False]
        with pytest.raises(Conflict, match="takes an answer"):
            await web.decide(turn.id, here, True)
        with pytest.raises(Conflict, match="takes no answer"):
            await web.answer(turn.id, payment, "paid")
        await web.answer(turn.id, here, {"city": "Oslo"})
        await calls_reach(web, turn, "ok", waits, waits, "running", waits)
        go.set()
        await reaches(web, turn, status="waiting")
        await web.answer(turn.id, here, {"city": "Rome"})
        await web.answer(turn.id, broken, error="No signal")
        await web.decide_all(turn.id, {unwanted: False, payment: False})
        assert await ending(runtime, turn) == answered("Done")
    told = results(model.requests[-1].messages)
    assert told[:2] == [("ok", {"city": "Oslo"}), ("error", "No signal")]
    assert tools[0].runs == tools[2].runs == []
    assert await verify_store(FaultyStore(store)) == []
