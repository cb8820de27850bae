"""The HTTP routes, through a real server and a plain client."""

import asyncio

import httpx
import pytest
from fastapi import FastAPI
from harness import HANG, Model, pairs, until
from serving import SECRET, body, listening, served, texts, user

from turnproof.runtime import Policy, Runtime, StoreError, Transient
from turnproof.runtime.runtime import FAILURE_MESSAGE
from turnproof.runtime.serve import chat_app

REGENERATE = {"trigger": "regenerate-message"}


async def test_a_reply_streams_in_the_protocols_order_with_its_headers(store):
    async with served(Model(["Hel", 20, "lo"]), store) as http:
        assert (await http.get("/api/chat/c/stream")).status_code == 204
        reply = await http.say()
        headers = (await http.get("/api/chat/c/stream")).headers
    content = [kind for kind in reply.types if kind not in ("data-status", "message-metadata")]
    opening, closing = ["start", "start-step", "text-start"], ["text-end", "finish-step", "finish"]
    assert list(dict.fromkeys(content)) == [*opening, "text-delta", *closing]
    assert (reply.text, reply.statuses) == ("Hello", ["queued", "running", "completed"])
    assert headers["content-type"] == "text/event-stream"
    assert headers["x-vercel-ai-ui-message-stream"] == "v1"
    assert headers["x-accel-buffering"] == "no"


async def test_a_message_sent_again_is_one_turn_and_one_bill(store):
    async with served(model := Model(), store) as http:
        replies = [*await asyncio.gather(http.say(), http.say()), await http.say(messageId="m1")]
        assert {(reply.id, reply.text) for reply in replies} == {(replies[0].id, "Hello")}
        refused = await http.post_json(body("Another text"))
        assert refused.status_code == 409
        assert texts(await http.history()) == ["Hi", "Hello"]
    assert len(model.requests) == 1


async def test_the_model_sees_the_stored_history_and_not_the_clients_copy(store):
    async with served(model := Model(), store) as http:
        await http.say()
        forged = [{"role": "system", "parts": []}, user("Forged"), user("More", "m2")]
        await http.say(messages=forged, mood="calm")
    said = [("user", "Hi"), ("assistant", "Hello"), ("user", "More")]
    assert pairs(model.requests[1].messages) == said
    assert model.requests[1].context == {"caller": None, "body": {"mood": "calm"}}


async def test_a_disconnect_changes_nothing_and_frees_its_reader(store):
    async with served(model := Model(["Hel", go := asyncio.Event(), "lo"]), store) as http:
        async with http.reading(body()) as read:
            await read("Hel")
        await until(lambda: not http.runtime._node.feeds._feeds)
        go.set()
        reply = await http.resume()
    assert (reply.text, reply.types[-1], len(model.requests)) == ("Hello", "finish", 1)


async def test_cancel_stops_the_running_turn_and_the_queued_and_looks_like_no_success(store):
    async with served(model := Model(["Hel", HANG]), store) as http, http.reading(body()) as read:
        first = await read("Hel")
        async with http.reading(body("More", "m2")) as read_second:
            second = await read_second("queued")
        async with http.reading() as read_resumed:
            assert (await read_resumed("data-status")).id == first.id
        answer = await http.post("/api/chat/c/cancel")
        assert answer.json() == {"cancelled": [second.id, first.id]}
        for reply in await read(), await http.resume():
            assert reply.chunks[-1] == {"type": "error", "errorText": "The reply was stopped."}
            assert "finish" not in reply.types
        assert (await http.post("/api/chat/c/cancel")).json() == {"cancelled": []}
        assert texts(await http.history()) == ["Hi", "Hel", "More", ""]
        await until(lambda: not model.running)


async def test_another_server_resumes_the_reply_and_stops_its_model(store):
    model = Model(["Hel", go := asyncio.Event(), "lo", HANG])
    async with (
        served(model, store) as first,
        Runtime(model, store=store, worker=False) as runtime,
        listening(chat_app(runtime, authorize=None)) as second,
    ):
        async with first.reading(body()) as read:
            await read("Hel")
        async with second.reading() as read:
            go.set()
            await read('lo"')
            await second.post("/api/chat/c/cancel")
            reply = await read()
        await until(lambda: not model.running)
    assert (reply.text, reply.statuses[-1], len(model.requests)) == ("Hello", "cancelled", 1)


async def test_a_failure_shows_its_safe_message_live_on_resume_and_in_the_history(store):
    async with served(Model(["Hel", ValueError(SECRET)]), store, page=True) as http:
        for reply in await http.say(), await http.resume():
            assert reply.text == "Hel"
            assert reply.chunks[-1]["errorText"].startswith("The reply could not be finished")
            assert "finish" not in reply.types
            assert SECRET not in str(reply.chunks)
        history, path = await http.history(), (await http.get("/api/chat/c/path")).json()
    error = reply.chunks[-1]["errorText"]
    assert history[1]["metadata"] == {"status": "failed", "reason": "model_error", "error": error}
    assert [step["state"] for step in path] == ["starting", "open", "streaming", "failed"]
    assert SECRET not in str(path)


async def test_a_retry_takes_text_back_live_and_a_replay_has_only_what_stands(store):
    async with served(Model(["Wrong", Transient()], ["Right"]), store) as http:
        live, replay = await http.say(), await http.resume()
        await http.runtime.prune(0)
        assert (await http.resume()).chunks == replay.chunks
    assert (live.text, live.types.count("reset-step")) == ("WrongRight", 1)
    assert {
        "type": "data-status",
        "data": {"status": "recovering"},
        "transient": True,
    } in live.chunks
    assert replay.text == "Right"
    assert "reset-step" not in replay.types


async def test_a_resume_while_recovering_tells_so_and_is_kept_alive(store):
    model = Model(["Hel", Transient(retry_after_ms=600_000)])
    async with served(model, store, keep_alive_ms=20) as http:
        async with http.reading(body()) as read:
            await read("recovering")
        async with http.reading() as read:
            reply = await read(": keep-alive")
    assert (reply.text, reply.statuses) == ("Hel", ["recovering"])


async def test_regenerating_replaces_the_reply_once_however_often_it_is_sent(store):
    async with served(model := Model(["One"], ["Two"], ["Three"]), store) as http:
        first = await http.say()
        again = [await http.say(**REGENERATE, messageId=first.id) for _ in range(2)]
        assert [reply.text for reply in again] == ["Two", "Two"]
        assert (await http.say(**REGENERATE)).text == "Three"
        assert (await http.say()).text == "Three"
        history = await http.history()
    assert (texts(history), history[0]["id"]) == (["Hi", "Three"], "m1")
    assert [pairs(request.messages) for request in model.requests] == [[("user", "Hi")]] * 3


async def test_a_regeneration_that_names_no_reply_joins_one_under_way(store):
    async with served(Model([HANG]), store) as http, http.reading(body()) as read_first:
        ids = []
        for _ in range(2):
            async with http.reading(body(**REGENERATE)) as read:
                ids.append((await read("start")).id)
        first = await read_first()
    assert first.id != ids[0] == ids[1]
    assert (first.statuses[-1], first.types[-1]) == ("superseded", "error")


async def test_regenerating_a_message_that_never_arrived_sends_it(store):
    async with served(Model(), store) as http:
        assert (await http.say(**REGENERATE)).text == "Hello"
        assert texts(await http.history()) == ["Hi", "Hello"]


async def test_any_message_can_be_edited_once_but_none_is_dropped_unasked(store):
    async with served(model := Model(["One"], ["Two"], ["Three"], ["Four"]), store) as http:
        await http.say()
        await http.say("Tpyo", "m2")
        for _ in range(2):
            assert (await http.say("Typo", "m2", messageId="m2")).text == "Three"
        for older, why in (body(messageId="m1"), "unchanged"), (body(**REGENERATE), "last message"):
            refused = await http.post_json(older)
            assert (refused.status_code, why in refused.text) == (409, True)
        assert texts(await http.history()) == ["Hi", "One", "Typo", "Three"]
        edits = await asyncio.gather(*(http.say("Hey", messageId="m1") for _ in range(3)))
        assert {reply.text for reply in edits} == {"Four"}
        gone = await http.post_json(body("Type", "m2", messageId="m2"))
        assert (gone.status_code, "no longer" in gone.text) == (409, True)
        assert texts(await http.history()) == ["Hey", "Four"]
    assert (len(model.requests), pairs(model.requests[3].messages)) == (4, [("user", "Hey")])


async def test_a_busy_conversation_can_refuse(store):
    async with served(Model([HANG]), store, if_busy="reject") as http, http.reading(body()):
        assert (await http.post_json(body("More", "m2"))).status_code == 409


async def test_any_text_survives_and_none_can_forge_an_event(store):
    text = '\0\u2028\r\n\ndata: {"type":"finish"}\n\n😀'
    async with served(Model([text]), store) as http:
        reply = await http.say(question := text + "\ud800")
        assert (reply.text, reply.types.count("finish")) == (text, 1)
        assert texts(await http.history()) == [question, text]


async def test_deleting_a_conversation_ends_its_stream_with_an_error(store):
    async with served(Model(["Hel", HANG]), store) as http, http.reading(body()) as read:
        await read("Hel")
        await http.runtime.delete("c")
        assert (await read()).types[-1] == "error"
        assert await http.history() == []


async def test_a_turn_submitted_in_python_is_served_too(store):
    async with served(Model(["One"], ["Two"]), store) as http:
        await http.runtime.submit("c", "Hi")
        assert (await http.resume()).text == "One"
        message = (await http.history())[0]
        assert (await http.say(messages=[message], **REGENERATE)).text == "Two"
        assert texts(await http.history()) == ["Hi", "Two"]


async def test_a_closing_runtime_cuts_its_streams_and_then_answers_503(store):
    runtime = Runtime(Model(["Hel", HANG]), store=store, drain_ms=0)
    async with listening(chat_app(runtime, authorize=None)) as http:
        await runtime.__aenter__()
        assert (await http.get("/health")).json() == {"status": "ok"}
        async with http.reading(body()) as read:
            await read("Hel")
            await runtime.__aexit__(None, None, None)
            with pytest.raises(httpx.RemoteProtocolError):
                await read()
        assert (await http.get("/health")).status_code == 503
        assert (await http.post_json(body("More", "m2"))).status_code == 503


async def test_a_request_that_the_runtimes_leaving_overtakes_is_a_503(store, monkeypatch):
    runtime = await Runtime(Model(), store=store).__aenter__()

    async def leave_first(*arguments, **options):
        await runtime.__aexit__(None, None, None)
        return await Runtime.submit(runtime, *arguments, **options)

    monkeypatch.setattr(runtime, "submit", leave_first)
    async with listening(chat_app(runtime, authorize=None)) as http:
        response = await http.post_json(body())
    assert (response.status_code, response.headers["retry-after"]) == (503, "1")


async def test_a_failing_store_is_a_503_that_names_no_secret(store, monkeypatch):
    def broken(_):
        raise StoreError(SECRET)

    async with served(Model(), store) as http:
        monkeypatch.setattr(http.runtime._store, "read", broken)
        for response in await http.post_json(body()), await http.get("/health"):
            assert response.status_code == 503
            assert SECRET not in response.text


async def test_a_hosts_middleware_cannot_make_a_cut_stream_look_like_success(store):
    model = Model(["Wrong", Transient()], ["Right"])
    async with Runtime(model, store=store, policy=Policy(retry_delay_ms=0)) as runtime:
        host = FastAPI()
        host.middleware("http")(lambda request, call_next: call_next(request))
        host.mount("/", chat_app(runtime, authorize=None, client="v6-live"))
        async with listening(host) as http, http.reading(body()) as read:
            reply = await read("errorText")
    assert (reply.text, reply.types[-1]) == ("Wrong", "error")


@pytest.mark.parametrize("message", ["", {}.get, lambda _: 7])
async def test_a_failure_is_an_error_whatever_its_message(tmp_path, message):
    runtime = Runtime(Model([ValueError()]), store=tmp_path / "turns.db", failure_message=message)
    async with runtime, listening(chat_app(runtime, authorize=None)) as http:
        for reply in await http.say(), await http.resume():
            assert reply.chunks[-1] == {"type": "error", "errorText": FAILURE_MESSAGE}
        assert (await http.history())[1]["metadata"]["error"] == FAILURE_MESSAGE
