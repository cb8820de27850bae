"""Tool calls and approvals over HTTP."""

import asyncio
from pathlib import Path

import pytest
from harness import Model, Spy, call, reaches, results
from serving import SECRET, approval, body, served, texts

from turnproof.properties import load_design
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
            assert (rest.id, rest.text, rest.statuses[-1]) == (asked.id, "\n\nDone", "completed")
            assert rest.all("tool-output-available", "output") == [{"refunded": 1}]
            assert rest.all("tool-output-denied", "toolCallId") == [second]
        replay = await http.resume()
        await http.runtime.prune(0)
        assert (await http.resume()).chunks == replay.chunks
    assert (made, replay.text) == ([1], "May I?\n\nDone")


async def test_a_request_with_one_bad_decision_stores_none(store):
    async with served(Model(TWO_REFUNDS), store, tools=refunding(made := [])) as http:
        asked = await http.say()
        first, second = asked.approvals
        await http.chat(approval(asked.id, {second: False}))
        for bad, status in ({"no-such-key": True}, 404), ({second: True}, 409):
            refused = await http.post_json(approval(asked.id, {first: True} | bad))
            assert refused.status_code == status
        assert [each.key for each in (await http.runtime.get(asked.id)).pending] == [first]
        await http.post("/api/chat/c/cancel")
        assert (await http.post_json(approval(asked.id, {first: True}))).status_code == 409
    assert not made


async def test_a_new_message_does_not_queue_behind_an_unanswered_question(store):
    async with served(Model(TWO_REFUNDS, ["Fine"]), store, tools=refunding(made := [])) as http:
        await http.say()
        assert (await http.say("Never mind", "m2")).text == "Fine"
        history = await http.history()
    assert texts(history) == ["Hi", "May I?", "Never mind", "Fine"]
    assert [part["state"] for part in history[1]["parts"][2:]] == ["approval-requested"] * 2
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
    assert [r["metadata"]["status"] for r in replies] == ["waiting", "completed", "completed"]
    assert not made


def with_outputs(value, outputs):
    for key, output in outputs.items():
        part = {"state": "output-available", "toolCallId": key, "output": output}
        value["messages"][0]["parts"].append(part)
    return value


async def test_a_client_answers_only_its_own_tools_and_its_first_answer_counts(store):
    tools = [Spy("locate", client=True), refund := Spy("refund", needs_approval=True)]
    async with served(
        model := Model([call("locate"), call("refund")], ["Done"]), store, tools=tools
    ) as http:
        asked = await http.say()
        own, servers = asked.all("tool-input-available", "toolCallId")
        assert asked.approvals == [servers]
        for approvals, outputs, status in (
            ({}, {own: 1, servers: "paid"}, 409),
            ({servers: True}, {own: 1, "no-such-key": 1}, 404),
            ({own: True}, {}, 409),
        ):
            refused = await http.post_json(with_outputs(approval(asked.id, approvals), outputs))
            assert refused.status_code == status
        assert len((await http.runtime.get(asked.id)).pending) == 2
        for output in "first", "second":
            reply = await http.chat(
                with_outputs(approval(asked.id, {servers: True}), {own: output})
            )
            assert set(reply.all("tool-output-available", "output")) == {"first", "done"}
    assert results(model.requests[1].messages) == [("ok", "first"), ("ok", "done")]
    assert (len(model.requests), len(refund.runs)) == (2, 1)


async def test_the_service_chooses_a_turns_tools_afresh_for_a_retry(store):
    def offer(caller, request):
        return allowed[caller]

    allowed, tools = {"ann": ["lookup", "refund"]}, [Spy("lookup"), refund := Spy("refund")]
    model = Model([ValueError()], [call("refund")], ["Sorry"])
    async with served(model, store, tools=tools, authorize=lambda _: "ann", offer=offer) as http:
        await http.say()
        allowed["ann"] = ["lookup"]
        await http.say(trigger="regenerate-message", tools=["refund"])
        allowed["ann"] = []
        await http.say(id="m2", tools=["refund"])
    assert ([len(request.tools) for request in model.requests], refund.runs) == ([2, 1, 1, 0], [])


@pytest.mark.parametrize(("verdict", "ending"), [("pass", "completed"), ("block", "blocked")])
async def test_a_designs_own_states_reach_the_client(store, verdict, ending):
    design = load_design(f"{Path(__file__).parents[2] / 'examples/moderation.py'}:right")
    options = {"design": design, "duties": {"moderate": lambda _: verdict}}
    async with served(Model(), store, **options) as http:
        live, resumed = await http.say(), await http.resume()
    assert live.statuses[-2:] == ["moderating", ending]
    expected = ("Hello", "finish") if verdict == "pass" else ("", "error")
    assert {(each.text, each.chunks[-1]["type"]) for each in (live, resumed)} == {expected}
