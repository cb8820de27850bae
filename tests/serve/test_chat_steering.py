"""The real AI SDK clients, while messages steer a reply or go ahead of one that waits."""

import asyncio

import pytest
from harness import HANG, Model, Spy, ask, by_message, call, reaches, until
from sdk import sdk_chat
from serving import approval, served

pytestmark = pytest.mark.parametrize("client", ["v7", "v6-live"])
ASKING = ["May I? ", call("refund", order=7)]


@pytest.fixture
def file(tmp_path):
    return str(tmp_path / "turns.db")


def statuses(messages):
    return [each.get("metadata", {}).get("status") for each in messages[1::2]]


async def has_statuses(chat, *wanted):
    await chat._until(lambda: statuses(chat.state["messages"]) == list(wanted))


def first_call(chat):
    return next(part for part in chat.state["messages"][1]["parts"] if "toolCallId" in part)


async def overtaken(chat, status="completed"):
    """Returns the id of an approval that the reply before the last asks for."""
    await chat.finishes("send", text="refund")
    await chat.do("send", text="When?")
    await has_statuses(chat, "waiting", status)
    return first_call(chat)["approval"]["id"]


@pytest.mark.parametrize("following", [False, True])
@pytest.mark.parametrize("during", ["text", "tool"])
async def test_messages_steer_a_reply_and_nothing_is_an_error(file, client, during, following):
    writes, returns = asyncio.Event(), asyncio.Event()
    model = Model(["On ", writes, "it.", call("look")], ["Do", "ne."])
    look = Spy("look", returns.wait)
    async with (
        served(model, file, tools=[look], client=client, if_busy="steer") as http,
        sdk_chat(client, http.base_url, body="one", following=following) as chat,
    ):
        await chat.do("send", text="Look")
        await chat.shows("On ")
        if during == "tool":
            writes.set()
            await until(lambda: look.runs)
        await chat.do("send", text="And mail me")
        await has_statuses(chat, "running", "queued")
        await chat.do("send", text="Thanks")
        await has_statuses(chat, "running", "queued", "queued")
        writes.set(), returns.set()
        await chat.answers("Done.")
        await chat.comes_to(await http.history())
    assert chat.texts == ["Look", "On it.", "And mail me", "", "Thanks", "Done."]
    assert chat.state["messages"][1]["metadata"] == {"status": "superseded", "reason": "steered"}
    assert (chat.errors, len(model.requests)) == (set(), 2)


async def test_a_burst_is_stored_in_order_and_waits_for_quiet_until_it_is_stopped(file, client):
    async with (
        served(Model(), file, client=client, if_busy="steer", quiet_ms=3_600_000) as http,
        sdk_chat(client, http.base_url, body="one", following=True) as chat,
    ):
        await chat.do("burst", texts=["a", "b", "c"])
        await chat._until(lambda: len(chat.texts) == 6)
        await ask(http.runtime, conversation="other")
        await chat.do("stop")
        await has_statuses(chat, "cancelled", "cancelled", "cancelled")
        await chat.comes_to(await http.history())
    assert chat.texts == ["a", "", "b", "", "c", ""]


async def test_a_reload_follows_the_reply_at_work_and_then_the_one_that_steers_it(file, client):
    model = Model(["On ", writes := asyncio.Event(), "it.", call("look")], ["Done."])
    async with served(model, file, tools=[Spy("look")], client=client) as http:
        await reaches(http.runtime, await http.runtime.submit("c", "Look"), text="On ")
        await http.runtime.submit("c", "More", if_busy="steer")
        async with sdk_chat(client, http.base_url) as chat:
            await chat.do("resume")
            await chat.shows(statuses=["running"])
            writes.set()
            await chat.answers("Done.")
            await chat.comes_to(await http.history())
    assert (chat.texts, chat.errors) == (["Look", "On it.", "More", "Done."], set())


async def test_both_replies_are_resumed_after_their_streams_broke(file, client):
    model = Model(["On ", writes := asyncio.Event(), "it.", call("look")], ["Done."])
    options = {"client": client, "if_busy": "steer", "keep_alive_ms": 600_000}
    async with (
        served(model, file, tools=[Spy("look")], **options) as http,
        sdk_chat(client, http.base_url, silence_ms=200) as chat,
    ):
        await chat.do("send", text="Look")
        await chat.shows("On ")
        await chat.do("send", text="More")
        await has_statuses(chat, "running", "queued")
        await chat._until(lambda: len(chat.state["finishes"]) >= 2)
        writes.set()
        await chat.answers("Done.")
        await chat.comes_to(await http.history())


@pytest.mark.parametrize("approved", [True, False])
@pytest.mark.parametrize("meanwhile", ["completed", "running"])
async def test_an_earlier_reply_is_decided_and_goes_on(file, client, approved, meanwhile):
    ends, refund = asyncio.Event(), Spy("refund", needs_approval=True)
    respond = by_message(Model(["Soon", ends]), refund=Model(ASKING, ["Over"]))
    async with (
        served(respond, file, tools=[refund], client=client) as http,
        sdk_chat(client, http.base_url, body="one", following=approved) as chat,
    ):
        if meanwhile == "completed":
            ends.set()
        await chat.do("decide", id=await overtaken(chat, meanwhile), approved=approved)
        ends.set()
        await has_statuses(chat, "completed", "completed")
        await chat.shows(status="ready")
    assert chat.texts == ["refund", "May I? Over", "When?", "Soon"]
    assert first_call(chat)["state"] == ("output-available" if approved else "output-denied")
    assert (len(refund.runs), chat.errors) == (approved, set())


async def test_a_clients_tool_is_answered_though_a_message_came_after_its_reply(file, client):
    asks = asyncio.Event()
    respond = by_message(Model(["Soon"]), where=Model(["So ", asks, call("place")], ["Oslo"]))
    tools, outputs = [Spy("place", client=True)], {"place": {"output": "Oslo"}}
    async with (
        served(respond, file, tools=tools, client=client, if_busy="steer") as http,
        sdk_chat(client, http.base_url, body="one", outputs=outputs) as chat,
    ):
        await chat.do("send", text="where")
        await chat.shows("So ")
        await chat.do("send", text="When?")
        await has_statuses(chat, "running", "queued")
        asks.set()
        await chat._until(lambda: len(chat.state["finishes"]) == 3)
        await chat.comes_to(await http.history())
    assert (first_call(chat)["output"], chat.state["ran"]) == ("Oslo", ["place"])


async def test_what_the_staff_decide_is_followed_up_to_the_next_question(file, client):
    refund = Spy("refund", (pays := asyncio.Event()).wait, needs_approval=True)
    respond = by_message(Model(["Soon"]), refund=Model(ASKING, ["More?", call("refund", order=8)]))
    options = {"authorize": lambda _: "ann", "may_decide": lambda *_: False, "client": client}
    async with (
        served(respond, file, tools=[refund], **options) as http,
        sdk_chat(client, http.base_url, following=True) as chat,
    ):
        key = await overtaken(chat)
        await chat.do("decide", id=key, approved=True)
        await chat.shows(error="Somebody else has to decide on this.")
        turn = await http.runtime.decide(chat.state["messages"][1]["id"], key, True, by="bob")
        await has_statuses(chat, "running", "completed")
        pays.set()
        await reaches(http.runtime, turn, status="waiting")
        await chat.comes_to(await http.history())
    assert (chat.texts[1], len(chat.state["finishes"])) == ("May I? More?", 3)


async def test_stop_spares_an_earlier_reply_that_waits(file, client):
    respond = by_message(Model(["Soon", HANG]), refund=Model(ASKING, ["Ov", HANG]))
    async with (
        served(respond, file, tools=[Spy("refund", needs_approval=True)], client=client) as http,
        sdk_chat(client, http.base_url, body="one") as chat,
    ):
        key = await overtaken(chat, "running")
        await chat.do("stop")
        await chat.shows(turn="cancelled", status="error")
        await chat.do("decide", id=key, approved=True)
        await chat._until(lambda: chat.texts[1] == "May I? Ov")
        await chat.do("stop")
        await has_statuses(chat, "cancelled", "cancelled")


async def test_a_retry_or_an_edit_of_the_last_message_leaves_an_earlier_reply_waiting(file, client):
    respond = by_message(Model(["One", HANG], ["Two"], ["Three"], ["Four"]), refund=Model(ASKING))
    async with (
        served(respond, file, tools=[Spy("refund", needs_approval=True)], client=client) as http,
        sdk_chat(client, http.base_url, body="one") as chat,
    ):
        await overtaken(chat, "running")
        await chat.shows("One")
        await chat.finishes("stop")
        for text in "Two", "Three":
            await chat.do("regenerate")
            await chat.answers(text)
        await chat.do("send", text="And now?", messageId=chat.state["messages"][2]["id"])
        await chat.answers("Four")
        assert statuses(await http.history()) == ["waiting", "completed"]


async def test_a_resume_streams_the_reply_that_it_names_or_that_is_at_work(file, client):
    respond = by_message(Model(["Soon"]), refund=Model(ASKING, [ends := asyncio.Event(), "Over"]))
    tools = [Spy("refund", needs_approval=True)]
    options = {"authorize": lambda _: "ann", "may_decide": lambda *_: True, "client": client}
    async with served(respond, file, tools=tools, **options) as http:
        first, second = await http.say("refund"), await http.say("When?", "m2")
        assert (await http.resume()).id == second.id
        decision = approval(first.id, {first.approvals[0]: True})
        async with http.reading(decision), http.reading() as read:
            assert (await read("running")).id == first.id
            ends.set()
            assert (await read()).text == "May I? Over"
        named = {"turnproof-reply": first.id}
        own, other = [await http.get(f"/api/chat/{id}/stream", headers=named) for id in "cd"]
        assert (await http.runtime.get(first.id)).calls[0].decided_by == "ann"
    assert (own.headers["turnproof-reply"], other.status_code) == (first.id, 204)
