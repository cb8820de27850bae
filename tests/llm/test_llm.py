"""The pydantic-ai responder, through the real OpenAI and Anthropic clients."""

import json

import pytest
from llm_support import chat as chat
from provider import Refusal
from provider_wires import INPUT_TOKENS, OUTPUT_TOKENS, Reply, Thought
from pydantic_ai.exceptions import UserError
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.test import TestModel

from turnproof.runtime import Runtime, Usage
from turnproof.runtime.llm import ModelResponder

ANSWER = Reply("The whole answer.")
PASSING = {
    "a dropped connection": None,
    "a timeout": Refusal(408),
    "a conflict": Refusal(409),
    "a rate limit": Refusal(429, "rate_limit_error"),
    "a server error": Refusal(500),
    "an overload": Refusal(529, "overloaded_error"),
    "an empty reply": Reply(),
    "reasoning alone": Reply(Thought("Let me see")),
    "a cut before any text": Reply(end="cut"),
    **{end: Reply("Half an", end=end) for end in ("cut", "reset", "error", "garbage")},
}
HOPELESS = {
    "a bad request": Refusal(400, "context_length_exceeded"),
    "a bad key": Refusal(401, "authentication_error"),
    "no credit": Refusal(402, "billing_error"),
    "an unknown model": Refusal(404, "model_not_found"),
    "an unknown refusal": Refusal(418),
    "the content filter": Reply("Half an", end="filtered"),
    "the token limit inside reasoning": Reply(Thought("Let me see"), end="length"),
}


async def test_a_reply_is_streamed_without_its_reasoning_and_its_tokens_are_counted(chat):
    settings = {"max_tokens": 1234}
    responder = ModelResponder(chat.provider.model(), instructions="Be brief.", settings=settings)
    turn = await chat.ask(Reply(Thought("Let me see"), "Hello there"), responder=responder)
    assert (turn.status, turn.text) == ("completed", "Hello there")
    assert turn.usage == Usage(INPUT_TOKENS, OUTPUT_TOKENS)
    (request,) = chat.provider.requests
    assert "Be brief." in json.dumps(request)
    assert 1234 in request.values()


@pytest.mark.parametrize("fault", PASSING.values(), ids=PASSING)
async def test_a_passing_fault_costs_one_attempt_and_the_sdk_never_retries(chat, fault):
    recoveries = []
    turn = await chat.ask(fault, ANSWER, on_recovery=recoveries.append)
    assert (turn.status, turn.text) == ("completed", "The whole answer.")
    assert (len(recoveries), len(chat.provider.requests)) == (1, 2)


@pytest.mark.parametrize("fault", HOPELESS.values(), ids=HOPELESS)
async def test_a_hopeless_fault_fails_the_turn_at_once(chat, fault):
    turn = await chat.ask(fault)
    assert (turn.status, turn.reason, len(chat.provider.requests)) == ("failed", "model_error", 1)


@pytest.mark.parametrize("chat", ["chat", "responses"], indirect=True)
async def test_an_exhausted_quota_is_not_taken_for_a_rate_limit(chat):
    assert (await chat.ask(Refusal(429, "insufficient_quota"))).reason == "model_error"


async def test_text_up_to_the_token_limit_is_an_answer_that_says_so(chat):
    turn = await chat.ask(Reply("As far as", end="length"))
    assert (turn.status, turn.text, turn.finish_reason) == ("completed", "As far as", "length")


@pytest.mark.parametrize("chat", ["chat", "anthropic"], indirect=True)
async def test_retry_after_is_honoured(chat):
    await chat.ask(Refusal(429, "rate_limit_error", {"retry-after": "1"}), ANSWER)
    first, second = chat.provider.times
    assert second - first > 0.99


async def test_pings_do_not_hide_a_stall_and_the_stalled_request_is_closed(chat):
    recoveries = []
    script = Reply("Half an", end="hang"), ANSWER, ANSWER, ANSWER
    options = {"policy": {"stall_timeout_ms": 1_000}, "on_recovery": recoveries.append}
    async with chat.running(*script, **options) as runtime:
        turn = await runtime.wait((await runtime.submit("chat", "Hi")).id)
        await chat.provider.hung_up.wait()
    assert (turn.text, recoveries[0].cause) == ("The whole answer.", "stall")


@pytest.mark.parametrize("chat", ["anthropic"], indirect=True)
async def test_reasoning_that_outlasts_the_stall_timeout_is_no_stall(chat):
    thinking = Reply(Thought("hm " * 45), "Done", pause_s=0.1)
    turn = await chat.ask(thinking, policy={"stall_timeout_ms": 3_500})
    assert (turn.text, len(chat.provider.requests)) == ("Done", 1)


@pytest.mark.parametrize("chat", ["anthropic"], indirect=True)
async def test_the_tokens_of_a_broken_attempt_are_counted_too(chat):
    turn = await chat.ask(Reply(end="error"), Reply("Half an", end="cut"), ANSWER)
    assert turn.usage == Usage(3 * INPUT_TOKENS, 2 + OUTPUT_TOKENS)


async def test_a_partial_reply_is_continued_by_asking_for_the_rest(chat):
    script = Reply("Half an", end="cut"), Reply(" answer.")
    turn = await chat.ask(*script, policy={"continue_partial": True})
    *_, partial, plea = sent(chat)
    assert turn.text == "Half an answer."
    assert (partial["role"], plea["role"]) == ("assistant", "user")
    assert "Half an" in json.dumps(partial)


async def test_a_prefill_neither_ends_in_white_space_nor_doubles_it(chat):
    responder = ModelResponder(chat.provider.model(), prefill=True)
    script = Reply("Half an ", end="cut"), Reply(" answer or two.")
    turn = await chat.ask(*script, responder=responder, policy={"continue_partial": True})
    assert turn.text == "Half an answer or two."
    assert '"Half an"' in json.dumps(sent(chat)[-1])


async def test_odd_messages_do_not_spoil_the_conversation(chat):
    await chat.ask(ANSWER, text="")
    await chat.ask(Refusal(401), text="lone \ud800 and \0")
    turn = await chat.ask(ANSWER, text="Still there?")
    assert turn.status == "completed"
    assert r"lone \ufffd and \u0000" in json.dumps(sent(chat))


async def test_a_fallback_model_is_recovered_if_any_of_its_models_may_heal(chat):
    responder = ModelResponder(FallbackModel(chat.provider.model(), chat.provider.model()))
    script = Refusal(401), Refusal(503), Reply("Half an", end="cut"), Refusal(401), Refusal(401)
    turn = await chat.ask(*script, responder=responder)
    assert (turn.reason, len(chat.provider.requests)) == ("model_error", 5)


async def test_a_model_is_found_by_name(chat, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{chat.provider.url}/v1")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", chat.provider.url)
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    names = {"chat": "openai-chat:gpt-4o", "responses": "openai:gpt-6.1-sol"}
    responder = ModelResponder(names.get(chat.provider.wire, "anthropic:claude-sonnet-5-5"))
    recoveries = []
    turn = await chat.ask(Refusal(500), ANSWER, responder=responder, on_recovery=recoveries.append)
    assert (turn.status, len(recoveries)) == ("completed", 1)


def test_an_unknown_provider_is_refused_before_any_turn():
    with pytest.raises((UserError, ValueError), match="nobody"):
        ModelResponder("nobody:model")


async def test_a_model_in_this_process_needs_no_finish_reason(tmp_path):
    responder = ModelResponder(TestModel(custom_output_text="From a test"))
    async with Runtime(responder, store=tmp_path / "turns.db") as runtime:
        turn = await runtime.wait((await runtime.submit("chat", "Hi")).id)
    assert (turn.status, turn.text) == ("completed", "From a test")


def sent(chat):
    request = chat.provider.requests[-1]
    return request.get("messages") or request["input"]
