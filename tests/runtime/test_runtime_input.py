"""Odd text comes back unchanged, and bad input is refused with its cause."""

import asyncio
from enum import Enum

import pytest
from controlled import Process, client, controlled
from harness import HANG, Model, Spy, answered, ask, call, ending, pairs

from turnproof.runtime import Busy, NotFound, Runtime, TooLarge, Transient, Usage, limits
from turnproof.runtime.replay import verify_store

ODD = "a\0b \N{FAMILY} '); DROP TABLE turns; -- ?list %s $1 \\ \r\n\ufeff"


@pytest.mark.parametrize("text", [ODD, "\0", "lone \ud83d"])
async def test_any_text_may_stand_in_a_message_a_name_or_a_context(store, text):
    model = Model([ODD])
    async with Runtime(model, store=store) as runtime:
        await ask(runtime, text, text, key=text + "\0")
        turn = await ask(runtime, text, text, key=text, context={text: [text]})
        assert await ending(runtime, turn) == answered(ODD)
        assert await runtime.submit(text, text, key=text) == turn
        assert pairs(await runtime.messages(text)) == [("user", text), ("assistant", ODD)] * 2
    assert (turn.conversation, turn.context) == (text, {text: [text]})
    assert (model.requests[1].messages[-1].text, model.requests[1].context) == (text, turn.context)


@pytest.mark.parametrize(
    ("chunks", "text"),
    [
        (["a\ud83d", 10, "", "\ude00b"], "a\N{GRINNING FACE}b"),
        (["a\ude00b"], "a\N{REPLACEMENT CHARACTER}b"),
        (["\ud83d", "b"], "\N{REPLACEMENT CHARACTER}b"),
        (["\ud83d"], "\N{REPLACEMENT CHARACTER}"),
    ],
)
async def test_half_a_character_from_a_model_is_joined_or_replaced(store, chunks, text):
    async with Runtime(Model(chunks), store=store) as runtime:
        assert await ending(runtime, await ask(runtime)) == answered(text)


async def test_a_wild_token_count_does_not_fail_the_turn(store):
    async with Runtime(Model([Usage(10**30, None), "ok"]), store=store) as runtime:
        assert (await asyncio.wait_for(ask(runtime), 60)).text == "ok"


def nested(depth):
    return [nested(depth - 1)] if depth else 0


REFUSED = {
    "long_message": ({"text": "x" * (limits.MESSAGE_CHARACTERS + 1)}, TooLarge, "4,000,000"),
    "long_name": ({"conversation": "é" * 513}, TooLarge, "1,024 bytes"),
    "long_key": ({"key": "k" * 1025}, TooLarge, "key"),
    "large_context": ({"context": ["x" * 1000] * 4000}, TooLarge, "context is larger"),
    "deep_context": ({"context": nested(101)}, TooLarge, "nested"),
    "bytes": ({"text": b"Hi"}, TypeError, "must be a str"),
    "number_as_name": ({"conversation": 7}, TypeError, "conversation must be a str"),
    "no_name": ({"conversation": ""}, ValueError, "empty"),
    "object_in_context": ({"context": {"at": object()}}, TypeError, "plain JSON"),
    "number_as_json_key": ({"context": {1: 2}}, TypeError, "keys are strings"),
    "nan": ({"context": float("nan")}, ValueError, "plain JSON"),
    "if_busy": ({"if_busy": "wait"}, ValueError, "queue, steer, supersede or reject"),
}


@pytest.mark.parametrize("case", REFUSED)
@controlled
async def test_a_bad_message_is_refused_and_nothing_is_stored(store, case):
    arguments, error, cause = REFUSED[case]
    async with client(store) as web:
        with pytest.raises(error, match=cause):
            await web.submit(**{"conversation": "chat", "text": "Hi"} | arguments)
        assert await web.store.read(lambda tx: tx.page("", 1)) == []


async def test_a_message_and_a_reply_may_be_as_long_as_their_limits(store):
    reply = "y" * limits.REPLY_CHARACTERS
    async with Runtime(Model([reply]), store=store) as runtime:
        assert (await ask(runtime, "x" * limits.MESSAGE_CHARACTERS)).text == reply


async def test_an_endless_reply_fails_visibly_and_keeps_its_text(store):
    async def endless(request):
        while True:
            yield "x" * 10_000

    async with Runtime(endless, store=store) as runtime:
        status, reason, text = await ending(runtime, await ask(runtime))
    assert (status, reason, len(text)) == ("failed", "reply_too_long", limits.REPLY_CHARACTERS)


@controlled
async def test_a_full_queue_refuses_until_it_moves(store, monkeypatch):
    monkeypatch.setattr(limits, "QUEUED_TURNS", 3)
    async with Process(Model([HANG]), store, drain_ms=0) as runtime:
        turns = [await runtime.submit("chat", "Hi") for _ in range(4)]
        with pytest.raises(Busy, match="limit of 3"):
            await runtime.submit("chat", "Hi")
        await runtime.cancel(turns[0].id)
        assert (await runtime.submit("chat", "Hi")).status == "queued"


@pytest.mark.parametrize("turn_id", ["abc123", "", "\0\ud83d' OR 1=1"])
async def test_an_unknown_turn_is_not_found(store, turn_id):
    async with Runtime(Model(), store=store) as runtime:
        for method in runtime.get, runtime.wait, runtime.cancel, lambda t: anext(runtime.follow(t)):
            with pytest.raises(NotFound):
                await method(turn_id)


def plain_generator(_):
    yield "Hello"


async def async_generator(_):
    yield "Hello"


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"respond": "gpt"}, "respond must be a function"),
        ({"respond": plain_generator}, "async def"),
        ({"on_outcome": async_generator}, "on_outcome must not yield"),
        ({"on_recovery": False}, "on_recovery must be a function"),
        ({"on_event": []}, "on_event must be a function"),
        ({"failure_message": None}, "failure_message must be a str"),
        ({"failure_message": asyncio.sleep}, "or a plain function"),
        ({"failure_message": plain_generator}, "failure_message must not yield"),
        ({"policy": {"max_attempts": 1}}, "must be a Policy"),
        ({"design": "default"}, "load_design"),
        ({"concurrency": 0}, "concurrency"),
        ({"drain_ms": 1.5}, "drain_ms"),
        ({"store": ":memory:"}, "would not survive"),
        ({"store": "mysql://user:secret@host/db"}, "not a mysql:// URL$"),
    ],
)
def test_a_mistake_in_the_arguments_is_named_before_anything_runs(mistake, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        Runtime(**{"respond": async_generator} | mistake)


async def test_a_responder_that_returns_no_stream_fails_visibly(store, caplog):
    async def respond(request):
        return "Hello"

    async with Runtime(respond, store=store) as runtime:
        assert await ending(runtime, await ask(runtime)) == ("failed", "model_error", "")
    assert "must return an async iterator" in caplog.text


def test_a_responder_that_cannot_take_a_request_is_refused_at_the_start():
    async def respond():
        yield "Hello"

    with pytest.raises(TypeError, match="must take one argument"):
        Runtime(respond)


@pytest.mark.parametrize(
    "location",
    [
        "host=127.0.0.1 user=me password=hunter2",
        "user=me password = 'hunter2://'",
        "postgresql:/me:hunter2@127.0.0.1/chat",
        "postgresql//me:hunter2@127.0.0.1/chat",
        " postgresql://me:hunter2@127.0.0.1/chat",
        "me:hunter2@127.0.0.1/chat",
        "postgresql://me@127.0.0.1/chat&password=hunter2",
        "postgresql://me;password=hunter2@127.0.0.1/chat",
    ],
)
def test_a_near_miss_of_a_url_is_refused_without_being_quoted(location):
    with pytest.raises(ValueError, match="postgresql://user:password@") as raised:
        Runtime(async_generator, store=location)
    assert "hunter2" not in str(raised.value)


async def test_an_enums_member_counts_as_its_text(store):
    word = Enum("Word", {"member": "help"}, type=str).member
    tool = Spy(word)
    async with Runtime(Model([word, call(word)], [word]), store=store, tools=[tool]) as runtime:
        turn = await ask(runtime, word, word, key=word)
        assert (await runtime.submit("help", "help", key="help")).id == turn.id
    assert (turn.text, turn.calls[0].status, f"{tool.name}") == ("help\n\nhelp", "ok", "help")
    assert await verify_store(store) == []


@pytest.mark.parametrize("retry_after_ms", [-5, float("nan")])
@controlled
async def test_a_retry_after_that_has_passed_counts_as_none(tmp_path, retry_after_ms):
    model = Model([Transient(retry_after_ms=retry_after_ms)], ["Hello"])
    async with Process(model, tmp_path / "turns.db") as runtime:
        assert await ending(runtime, await ask(runtime)) == answered("Hello")
