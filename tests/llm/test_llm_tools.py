"""Tools through the real clients. Every test fails if the provider objects to a history."""

import asyncio
import json
from copy import deepcopy

import provider_rules
import pytest
from llm_support import chat as chat
from provider_wires import Call, Reply, Thought, signature

from turnproof.runtime import Tool
from turnproof.runtime.llm import ModelResponder

DONE = Reply("Done.")
ORDER_7 = Call("lookup", '{"order": 7}')


@pytest.fixture
def looked_up():
    return []


@pytest.fixture
def tools(looked_up):
    async def lookup(order: int):
        """Find an order."""
        looked_up.append(order)
        return {"shipped": f"order-{order}"}

    async def refund(order: int):
        return "refunded"

    async def odd(kind: str):
        return {"none": None, "blank": " ", "surrogate": "\ud800"}[kind]

    async def hang():
        await asyncio.Event().wait()

    return [Tool(lookup), Tool(refund, needs_approval=True), Tool(odd), Tool(hang, timeout_ms=1)]


def sent(chat):
    return json.dumps(chat.provider.requests[-1])


async def waiting(runtime, text):
    turn = await runtime.submit("chat", text)
    async for frame in runtime.follow(turn.id):
        if frame.kind == "status" and frame.status == "waiting":
            return await runtime.get(turn.id)
    raise AssertionError("the turn ended without waiting")


async def test_a_tool_is_offered_called_and_answered(chat, tools, looked_up):
    turn = await chat.ask(Reply("Looking. ", ORDER_7), DONE, tools=tools)
    assert (turn.status, turn.text, looked_up) == ("completed", "Looking. Done.", [7])
    offered = json.dumps(chat.provider.requests[0]["tools"])
    assert all(words in offered for words in ("Find an order.", '"order"', "integer"))
    assert all(words in sent(chat) for words in ("Looking.", "order-7", '"call_0"'))


async def test_reused_ids_go_back_unique_and_stay_as_they_were_sent(chat, tools, looked_up):
    twice = Reply(ORDER_7, Call("lookup", '{"order": 8}'))
    await chat.ask(twice, Reply(Call("lookup", '{"order": 9}', "call_1")), DONE, tools=tools)
    await chat.ask(Reply(ORDER_7), DONE, tools=tools)
    assert looked_up == [7, 8, 9, 7]
    *earlier, last = (body.get("messages") or body["input"] for body in chat.provider.requests)
    assert all(history == last[: len(history)] for history in earlier)


@pytest.mark.parametrize("chat", ["responses", "anthropic"], indirect=True)
async def test_reasoning_goes_back_signed_and_in_order_after_a_restart(chat, tools):
    refund = Call("refund", '{"order": 7}', "call_1")
    step = Reply(Thought("First look"), "On it. ", ORDER_7, Thought("Then pay"), refund)
    responder = ModelResponder(chat.provider.model(), settings={"thinking": True})
    async with chat.running(step, DONE, responder=responder, tools=tools) as runtime:
        turn = await waiting(runtime, "Refund order 7")
    async with chat.running(responder=responder, tools=tools) as runtime:
        await runtime.decide(turn.id, turn.pending[0].key, approve=True)
        assert (await runtime.wait(turn.id)).text == "On it. Done."
    order = signature("First look"), "On it.", "call_0", signature("Then pay"), "call_1", "refunded"
    places = [sent(chat).index(words) for words in order]
    assert places == sorted(places)


@pytest.mark.parametrize(
    "cut",
    [
        Reply(Thought("UNFINISHED thought"), end="cut"),
        Reply(Thought("UNFINISHED step"), ORDER_7, end="cut"),
        Reply(ORDER_7, Call("lookup", '{"UNFINISHED": ', "call_1"), end="reset"),
    ],
    ids=["in reasoning", "after whole arguments", "in arguments"],
)
async def test_nothing_of_a_cut_step_runs_or_goes_back(chat, tools, looked_up, cut):
    turn = await chat.ask(cut, DONE, tools=tools, policy={"continue_partial": True})
    assert (turn.text, looked_up) == ("Done.", [])
    assert "UNFINISHED" not in sent(chat)


async def test_calls_that_the_token_limit_cut_short_never_run(chat, tools, looked_up):
    turn = await chat.ask(
        Reply(ORDER_7, Call("lookup", '{"or', "call_1"), end="length"), tools=tools
    )
    assert (turn.reason, looked_up) == ("model_error", [])


async def test_a_step_that_was_continued_goes_back_whole(chat, tools):
    script = Reply("Looking", end="cut"), Reply(Thought("Go on"), ORDER_7), Reply(" Done.")
    turn = await chat.ask(*script, tools=tools, policy={"continue_partial": True})
    assert turn.text == "Looking Done."
    assert sent(chat).index("Looking") < sent(chat).index("call_0")


async def test_bad_calls_and_odd_results_still_make_a_valid_history(chat, tools, looked_up):
    calls = [("lookup", "{broken"), ("lookup", "[7]"), ("lookup", ""), ("made up.name", "{}")]
    calls += [("odd", json.dumps({"kind": kind})) for kind in ("none", "blank", "surrogate", "?")]
    step = Reply(*(Call(*call, f"id{n}") for n, call in enumerate([*calls, ("hang", "{}")])))
    async with chat.running(step, DONE, tools=tools) as runtime:
        turn = await runtime.wait((await runtime.submit("chat", "Hi")).id)
        statuses = [m.status for m in await runtime.messages("chat") if m.role == "tool"]
    assert (turn.status, looked_up) == ("completed", [])
    assert statuses == [*["error"] * 4, *["ok"] * 3, "error", "unknown"]


async def test_a_denied_or_superseded_call_leaves_a_valid_history(chat, tools):
    step = Reply(Call("refund", '{"order": 7}'))
    async with chat.running(step, step, DONE, tools=tools) as runtime:
        turn = await waiting(runtime, "Refund order 7")
        await runtime.decide(turn.id, turn.pending[0].key, approve=False)
        while (await runtime.get(turn.id)).status != "waiting":
            await asyncio.sleep(0.01)
        newer = await runtime.submit("chat", "Never mind", if_busy="supersede")
        assert (await runtime.wait(newer.id)).status == "completed"
    assert "refunded" not in sent(chat)


async def test_the_providers_rules_can_object(chat, tools):
    await chat.ask(Reply(Thought("Let me look"), ORDER_7), DONE, tools=tools)
    rules, good = getattr(provider_rules, chat.provider.wire), chat.provider.requests[-1]
    field = "messages" if "messages" in good else "input"
    unanswered, doubled = deepcopy(good), deepcopy(good)
    unanswered[field].pop()
    doubled[field] += good[field]
    forged = json.loads(json.dumps(good).replace("signed:", "forged:"))
    assert list(rules(unanswered))
    assert list(rules(doubled))
    assert list(rules(forged)) or chat.provider.wire == "chat"
