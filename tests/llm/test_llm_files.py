"""Attachments reach a model that reads them, and break nothing for one that does not."""

import json
from base64 import b64encode

from harness import ask
from llm_support import chat as chat
from llm_support import on
from provider import Refusal
from provider_wires import Reply
from pydantic_ai.models.concurrency import ConcurrencyLimitedModel
from pydantic_ai.models.fallback import FallbackModel

from turnproof.runtime import Attachment
from turnproof.runtime.llm import ModelResponder

ANSWER = Reply("The answer.")
IMAGE = Attachment(b"\x89PNG picture", "image/png", "cat.png")
PDF = Attachment(b"%PDF pages", "application/pdf")
TABLE = Attachment(b"order,total", "Text/CSV; charset=utf-8", "orders.csv")
SOUND = Attachment(b"RIFF sound", "audio/wav", "call.wav")
LISTENER = "gpt-audio-1.5"


def encoded(file):
    return b64encode(file.data).decode()


async def test_files_go_out_without_made_up_text_and_stay_in_the_history(chat):
    async with chat.running(ANSWER, ANSWER) as runtime:
        await ask(runtime, "", attachments=[IMAGE, PDF])
        await ask(runtime, "And this?", attachments=[TABLE])
    assert all(part in chat.last_request for part in (encoded(IMAGE), encoded(PDF), "order,total"))
    assert "empty message" not in chat.last_request


async def test_an_unreadable_file_fails_only_its_own_turn(chat):
    unreadable = "application/zip", "image/x-unknown", "video/mp4", "text/plain"
    async with chat.running(ANSWER) as runtime:
        for media_type in unreadable:
            turn = await ask(runtime, "Read it", attachments=[Attachment(b"\xff", media_type)])
            assert (turn.status, turn.finish_reason) == ("failed", "malformed"), media_type
        assert (await ask(runtime, "hello")).status == "completed"
    assert len(chat.provider.requests) == 1


@on("chat")
async def test_after_a_change_of_provider_an_unreadable_file_is_a_note(chat):
    responder = ModelResponder(chat.provider.model(name=LISTENER))
    await chat.ask(ANSWER, attachments=[SOUND], responder=responder)
    assert encoded(SOUND) in chat.last_request
    turn = await chat.ask(ANSWER, responder=ModelResponder(chat.provider.model("anthropic")))
    assert turn.status == "completed"
    assert "call.wav of type audio/wav is left out" in chat.last_request


@on("chat")
async def test_an_earlier_file_that_only_the_server_refuses_is_a_note_too(chat):
    async with chat.running(ANSWER, ANSWER) as runtime:
        await ask(runtime, "My cat", attachments=[IMAGE])
        refusal = Refusal(400, message="Images are not supported")
        chat.provider.screen = lambda body: "image_url" in json.dumps(body) and refusal
        assert (await ask(runtime, "hello")).status == "completed"
        assert all(words in chat.last_request for words in ("My cat", "cat.png"))
        assert (await ask(runtime, "Again", attachments=[IMAGE])).finish_reason == "malformed"
    assert len(chat.provider.requests) == 5


@on("chat")
async def test_each_model_of_a_fallback_gets_what_it_can_read(chat):
    both = FallbackModel(chat.provider.model("anthropic"), chat.provider.model(name=LISTENER))
    responder = ModelResponder(ConcurrencyLimitedModel(both, 1))
    async with chat.running(ANSWER, Refusal(503), ANSWER, responder=responder) as runtime:
        await ask(runtime, "Listen", attachments=[SOUND])
        await ask(runtime, "hello")
    heard = [(b["model"][:3], encoded(SOUND) in json.dumps(b)) for b in chat.provider.requests]
    assert heard == [("gpt", True), ("cla", False), ("gpt", True)]
