"""Tool calls and approvals over HTTP."""

import asyncio

import pytest
from harness import Model, reaches
from serving import SECRET, approval, body, served, texts

from turnproof.runtime import Tool, ToolCall

TWO_REFUNDS = ["May I?", ToolCall("refund", {"order": 1}), ToolCall("refund", {"order": 2})]


def refunding(made):
    def refund(order):
        made.append(order)
        return {"refunded": order}

    return [Tool(refund, needs_approval=True)]


async def test_each_decision_reaches_its_call_and_the_stream_adds_only_what_is_new(store):
    async with served(Model(TWO_REFUNDS, ["Done"]), store, tools=refunding(made := [])) as http:
        asked = await http.say()
        assert (asked.statuses[-1], asked.chunks[-1]["finishReason"]) == ("waiting", "tool-calls")
        assert asked.all("tool-input-available", "providerExecuted") == [True, True]
        assert (await http.resume()).approvals == asked.approvals
        first, second = asked.approvals
        half = await http.chat(approval(asked.id, {second: False}))
        assert (half.statuses, half.approvals, made) == (["waiting"], [], [])
        for _ in range(2):
            rest = await http.chat(approval(asked.id, {first: True, second: False}))
            assert (rest.id, rest.text, rest.statuses[-1]) == (asked.id, "Done", "completed")
            assert rest.all("tool-output-available", "output") == [{"refunded": 1}]
            assert rest.all("tool-output-denied", "toolCallId") == [second]
        replay = await http.resume()
        await http.runtime.prune(0)
        assert (await http.resume()).chunks == replay.chunks
    assert (made, replay.text) == ([1], "May I?Done")


async def test_a_request_with_one_bad_decision_stores_none(store):
    async with served(Model(TWO_REFUNDS), store, tools=refunding(made := [])) as http:
        asked = await http.say()
        first, second = asked.approvals
        await http.chat(approval(asked.id, {second: False}))
        for bad, status in ({"no-such-key": True}, 404), ({second: True}, 409):
            refused = await http.post_json(approval(asked.id, {first: True} | bad))
            assert refused.status_code == status
        assert [call.key for call in (await http.runtime.get(asked.id)).pending] == [first]
        await http.post("/api/chat/c/cancel")
        assert (await http.post_json(approval(asked.id, {first: True}))).status_code == 409
    assert not made


async def test_a_new_message_does_not_queue_behind_an_unanswered_question(store):
    async with served(Model(TWO_REFUNDS, ["Fine"]), store, tools=refunding(made := [])) as http:
        await http.say()
        assert (await http.say("Never mind", "m2")).text == "Fine"
        history = await http.history()
    assert texts(history) == ["Hi", "May I?", "Never mind", "Fine"]
    assert [part["state"] for part in history[1]["parts"][2:]] == ["output-denied"] * 2
    assert not made


async def test_what_a_tool_raises_never_reaches_the_browser(store):
    def lookup():
        raise ValueError(SECRET)

    async with served(
        Model([ToolCall("lookup", {})], ["Sorry"]), store, tools=[Tool(lookup)]
    ) as http:
        replies, history = [await http.say(), await http.resume()], await http.history()
    for reply in replies:
        assert reply.all("tool-output-error", "errorText") == ["The tool failed."]
        assert reply.types.count("start-step") == 2
    assert history[1]["parts"][1]["errorText"] == "The tool failed."
    assert SECRET not in str([history, *(reply.chunks for reply in replies)])


@pytest.mark.parametrize("reads_on", [True, False])
async def test_queued_messages_go_on_when_the_turn_ahead_asks_for_an_approval(store, reads_on):
    model = Model([asks := asyncio.Event(), *TWO_REFUNDS], ["Two"], ["Three"])
    async with served(model, store, tools=refunding(made := [])) as http:
        first = await http.runtime.submit("c", "Hi")
        if reads_on:
            async with http.reading(body("Second", "m2")) as read:
                await read("queued")
                asks.set()
                assert (await read()).text == "Two"
        else:
            await http.runtime.submit("c", "Second")
            asks.set()
            await reaches(http.runtime, first, status="waiting")
        assert (await http.say("Third", "m3")).text == "Three"
        replies = (await http.history())[1::2]
    assert [r["metadata"]["status"] for r in replies] == ["superseded", "completed", "completed"]
    assert not made
