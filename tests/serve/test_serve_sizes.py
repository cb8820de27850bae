"""Long requests and replies leave the event loop free, and no refusal echoes a long id."""

import asyncio
import threading

from harness import Model, ask
from serving import approval, body, served

from turnproof.runtime import Part, Runtime
from turnproof.runtime.serve import bodies, streams


async def test_a_long_body_is_looked_through_off_the_event_loop(tmp_path, monkeypatch):
    def finite(text):
        threads.add(threading.current_thread())
        return float(text)

    threads, model, numbers = set(), Model(), [0.5] * 20_000
    async with served(model, tmp_path / "turns.db") as http:
        assert (await http.post_json(body(field=[*numbers, float("inf")]))).status_code == 400
        monkeypatch.setattr(bodies, "_finite", finite)
        assert (await http.say(field=numbers)).text == "Hello"
    assert model.requests[0].context["body"] == {"field": numbers}
    assert threads
    assert threading.current_thread() not in threads


async def test_others_run_while_a_long_reply_is_replayed_to_a_fast_client(tmp_path):
    async def send(message):
        if written := message.get("body", b"").count(b"data-row"):
            writes.append((written, rounds))

    model, writes, rounds = Model([*(Part("data-row", n) for n in range(500)), "Done"]), [], 0
    async with Runtime(model, store=tmp_path / "turns.db") as runtime:
        await ask(runtime)
        turn = await runtime.exchange("chat")
        stream = streams.TurnStream(runtime, "chat", turn, 0, "v7", 600_000, None, asyncio.Lock())
        streaming = asyncio.create_task(stream({}, asyncio.Event().wait, send))
        while not streaming.done():
            rounds += 1
            await asyncio.sleep(0)
    counts, written_in = zip(*writes, strict=True)
    assert sum(counts) == 500
    assert len(set(written_in)) == len(writes) > 1


async def test_no_refusal_echoes_a_long_id(tmp_path, caplog):
    long = "a" * 20_000
    async with served(Model(), tmp_path / "turns.db") as http:
        reply = await http.say()
        for response in (
            await http.post_json(body(chat=long)),
            await http.post_json(body(id=long)),
            await http.post_json(approval(long, {"key": True})),
            await http.post_json(approval(reply.id, {long: True})),
            await http.post_json({"id": "c", "trigger": "regenerate-message", "messageId": long}),
            await http.get(f"/api/chat/{long}/messages"),
            await http.get(f"/api/chat/c/messages?before={long}"),
        ):
            assert (response.is_client_error, len(response.text) < 200) == (True, True)
    assert long not in caplog.text
