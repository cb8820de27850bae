"""The routes for whole chats, and for requests that may arrive late."""

import asyncio
import json
import re

import pytest
from harness import HANG, Model, ask, by_message, reaches
from sdk import sdk_chat
from serving import body, served, texts

from turnproof.runtime import Message, Tool, ToolCall

KEEP_ALIVE = ": keep-alive\n\n"


@pytest.fixture
def file(tmp_path):
    return str(tmp_path / "turns.db")


async def listed(http, query=""):
    return (await http.get(f"/api/chat{query}")).raise_for_status().json()


async def test_each_caller_lists_and_deletes_only_their_own(store):
    async with served(Model(), store, authorize=lambda request: request.headers["x-user"]) as http:
        for caller, chat in [("a", "1"), ("a", "2"), *(("a/b", n) for n in "123"), ("ab", "1")]:
            http.headers["x-user"] = caller
            reply = await http.say(f"{caller} says {chat}", chat=chat)
        [only] = await listed(http)
        assert only.pop("activeAt") > 0
        assert only == {"id": "1", "title": "ab says 1", "status": "completed", "turnId": reply.id}
        http.headers["x-user"] = "a"
        [newer] = await listed(http, "?limit=1")
        [older] = await listed(http, f"?limit=2&after={newer['turnId']}")
        assert (newer["title"], older["title"]) == ("a says 2", "a says 1")
        assert (await http.get("/api/chat?after=nothing")).status_code == 404
        for deleted in 1, 0:
            assert (await http.delete("/api/chat/1")).json() == {"deleted": deleted}
        assert await listed(http) == [newer]
        assert len(await http.runtime.conversations()) == 5


async def test_a_page_that_one_caller_loaded_cannot_act_as_another(file):
    def by_header(request):
        return request.headers["x-user"]

    async with served(Model(), file, authorize=by_header, page=True) as http:
        session = (await http.get("/chat/session", headers={"x-user": "ann"})).json()
        http.headers["turnproof-caller"] = session["caller"]
        for caller, status in ("bob", 401), ("ann", 200):
            assert (await http.post_json(body(), **{"x-user": caller})).status_code == status
        assert [chat.id for chat in await http.runtime.conversations()] == ["ann/c"]


async def test_without_callers_no_id_is_given_away_unless_that_is_asked_for(file):
    async with served(Model(), file) as http:
        await http.say(), await ask(http.runtime, conversation="ann/c")
        assert (await http.get("/api/chat")).status_code == 403
    async with served(Model(), file, list_to_anyone=True) as http:
        assert [chat["id"] for chat in await listed(http)] == ["c"]


async def test_following_sends_the_history_and_then_only_what_changes(file):
    async with served(
        Model(["Hel", go := asyncio.Event(), "lo"]), file, keep_alive_ms=60_000
    ) as http:
        await http.runtime.import_history("c", [Message("user", "Unanswered")])
        turn = await http.runtime.submit("c", "Hi", key="m1")
        await reaches(http.runtime, turn, text="Hel")
        async with http.following() as next_event:
            history = await http.history()
            assert await next_event() == {"messages": history, "ids": [m["id"] for m in history]}
            go.set()
            await http.runtime.wait(turn.id)
            while (event := await next_event())["messages"][0]["metadata"]["status"] == "running":
                pass
            assert event == {"messages": (await http.history())[-1:]}
            async with http.following("?limit=1") as next_short:
                assert (await next_short())["ids"] == ["m1", turn.id]
            await http.delete("/api/chat/c")
            assert await next_event() == {"messages": [], "ids": []}


async def test_a_follower_must_come_back_and_then_gets_only_what_it_has_missed(file):
    callers, place = ["ann"], ""

    async def missed():
        nonlocal place
        response = await http.get("/api/chat/c/follow?limit=2", headers={"last-event-id": place})
        *events, end, _ = response.raise_for_status().text.replace(KEEP_ALIVE, "").split("\n\n")
        place = re.fullmatch(r"id: (.*)\ndata: \[DONE]", end)[1]
        if not events:
            return None
        [event] = (json.loads(each.removeprefix("data: ")) for each in events)
        assert event["ids"] == [message["id"] for message in await http.history()][-4:]
        return texts(event["messages"])

    respond = by_message(Model(), slow=Model(["Hel", go := asyncio.Event(), "lo"]))
    async with served(respond, file, authorize=lambda _: callers[-1], keep_alive_ms=20) as http:
        assert await missed() == []
        await http.say("One")
        assert [await missed(), await missed()] == [["One", "Hello"], None]
        slow = await http.runtime.submit("ann/c", "slow", key="m2")
        await reaches(http.runtime, slow, text="Hel")
        assert [await missed(), await missed()] == [["Hello", "slow", "Hel"], None]
        go.set()
        await http.runtime.wait(slow.id)
        assert await missed() == ["Hello"]
        await http.say("Three", id="m3")
        assert await missed() == ["Hello", "Three", "Hello"]
        await http.say("Two", id="m2", messageId="m2")  # which brings the first back into view
        assert await missed() == ["One", "Hello", "Two", "Hello"]
        await http.delete("/api/chat/c")
        assert await missed() == []
        callers.append(None)
        assert (await http.get("/api/chat/c/follow")).status_code == 401


async def test_a_cancel_that_names_messages_leaves_the_others(file):
    async with served(model := Model([HANG]), file) as http:
        turns = [await http.runtime.submit("c", key, key=key) for key in ("m1", "m2", "m3")]
        await reaches(http.runtime, turns[0], status="running")
        url = f"/api/chat/c/cancel?message={turns[0].id}&message=m2&message=unknown"
        assert (await http.post(url)).json() == {"cancelled": [turns[1].id, turns[0].id]}
        assert (await http.post(url)).json() == {"cancelled": []}
        await reaches(http.runtime, turns[2], status="running")
    assert turns[1].id not in [request.turn_id for request in model.requests]


async def test_a_regeneration_can_forbid_that_later_messages_are_dropped(file):
    async with served(Model(), file) as http:
        first, _ = await http.say("One"), await http.say("Two", id="m2")
        again = body("One", trigger="regenerate-message", messageId=first.id)
        for value, status in ("no", 400), ("false", 409):
            assert (await http.post(f"/api/chat?rewind={value}", json=again)).status_code == status
        assert texts(await http.history()) == ["One", "Hello", "Two", "Hello"]


@pytest.mark.parametrize("client", ["v7", "v6"])
async def test_the_sdks_clients_follow_each_other_across_servers(file, client):
    slow = Model(["Hel", go := asyncio.Event(), "lo", done := asyncio.Event()])
    respond = by_message(Model(["Two"]), slow=slow, later=Model([last := asyncio.Event(), "End"]))
    async with (
        served(respond, file, client=client) as left,
        served(respond, file, client=client, keep_alive_ms=100) as right,
        sdk_chat(client, left.base_url, following=True) as ann,
        sdk_chat(client, right.base_url, following=True) as bob,
    ):
        await ann.do("send", text="slow")
        await bob.shows("Hel")
        await bob.do("send", text="later")
        await bob.shows(turn="queued")
        go.set(), done.set()
        await bob.has(["slow", "Hello", "later", ""])  # while it reads its own reply
        last.set()
        for chat in ann, bob:
            await chat.answers("End")
            await chat.comes_to(await left.history())
        await ann.do("send", text="edited", messageId=ann.state["messages"][0]["id"])
        await bob.has(["edited", "Two"])


async def test_following_keeps_what_the_sdks_client_has_not_sent(file):
    tools = [Tool(lambda: 7, name="refund", needs_approval=True)]
    respond = by_message(Model(), refund=Model([ToolCall("refund"), ToolCall("refund")]))
    async with (
        served(respond, file, tools=tools) as http,
        sdk_chat("v7", http.base_url, following=True) as chat,
    ):
        await chat.do("send", text=" ")
        await chat.shows(status="error", error="The message has no text.")
        await ask(http.runtime, "Elsewhere", "c")
        await chat.has(["Elsewhere", "Hello", " "])
        await chat.do("send", text="refund")
        await chat.shows(turn="waiting", status="ready")
        await chat.do("decide", id=chat.calls[0]["approval"]["id"], approved=True)
        await http.runtime.submit("c", "Behind")
        await chat.has(["Elsewhere", "Hello", " ", "refund", "", "Behind", "Hello"])
        states = [part.get("state") for part in chat.state["messages"][4]["parts"][1:]]
        assert states == ["approval-responded", "approval-requested"]
