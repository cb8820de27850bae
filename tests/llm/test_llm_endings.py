"""What each way of ending a reply or refusing a request does to the turn, and to the next one."""

import json

import pytest
from harness import ask
from llm_support import chat as chat
from llm_support import on
from provider import Refusal
from provider_wires import Call, Reply, Source, Thought
from pydantic_ai.models.fallback import FallbackModel

from turnproof.runtime import Attachment, Message, Part, Rejected, Request, Tool, Transient
from turnproof.runtime.llm import ModelResponder

ANSWER, LOOK = Reply("The answer."), Call("look", "{}")
BAD = "invalid_request_error"
PER_MINUTE = "for gpt-4o on tokens per min (TPM): Limit 30000,"
OVERFLOW = Refusal(400, BAD, message="prompt is too long: 210000 tokens > 200000 maximum")
FILTER = Refusal(
    400, "content_filter", message="The prompt triggered our content management policy"
)
WITH_A_FILE = Message("user", "Hi", attachments=[Attachment(b"picture", "image/png")])
REFUSALS = [
    ("too_large", 400, "context_length_exceeded", "Your input exceeds the context window"),
    ("too_large", 400, "string_above_max_length", "Invalid 'messages[1].content': string too long"),
    ("too_large", 400, BAD, OVERFLOW.message),
    ("too_large", 400, BAD, "input length and `max_tokens` exceed context limit: 9 + 9 > 10"),
    ("too_large", 400, "INVALID_ARGUMENT", "The input token count (9) exceeds the maximum"),
    ("too_large", 400, BAD, "Prompt contains 9 tokens, too large for model with 8 maximum"),
    ("too_large", 400, BAD, "The prompt (length 9) is longer than the maximum model length of 8"),
    ("too_large", 400, "exceed_context_size_error", "the request exceeds the available context"),
    ("too_large", 413, "error", "Request Entity Too Large"),
    ("too_large", 429, "rate_limit_exceeded", f"Request too large {PER_MINUTE} Requested 40000."),
    ("too_large", 429, "rate_limit_exceeded", f"Reached {PER_MINUTE} Used 0, Requested 30001."),
    ("passing", 429, "rate_limit_exceeded", f"Reached {PER_MINUTE} Used 29000, Requested 2000."),
    ("passing", 429, "rate_limit_error", "Too many tokens, please wait before trying again."),
    ("passing", 500, "server_error", "the content filter is down"),
    ("content_filter", 400, FILTER.code, FILTER.message),
    ("content_filter", 400, "invalid_prompt", "flagged as potentially violating our usage policy"),
    ("content_filter", 400, BAD, "Output blocked by content filtering policy"),
    ("malformed", 400, BAD, "Could not process image"),
    ("unexplained", 422, "error", "Input should be a valid string"),
    ("unexplained", 400, BAD, "Your organization must be verified to stream this model."),
    ("unexplained", 400, BAD, "Retry with the ID of an inference profile that has this model."),
    ("malformed", 500, "server_error", "image input is not supported - hint: provide the mmproj"),
    *(("hopeless", status, "error", "flagged") for status in (401, 402, 403, 404)),
]


async def look():
    return "seen"


async def verdict(responder, message=WITH_A_FILE):
    with pytest.raises(Exception) as raised:
        [item async for item in responder(Request("turn", "chat", [message]))]
    if isinstance(raised.value, Rejected):
        return raised.value.kind
    return "passing" if isinstance(raised.value, Transient) else "hopeless"


@on("chat", "anthropic")
async def test_refusals_are_sorted_by_what_would_help(chat):
    responder = ModelResponder(chat.provider.model())
    for expected, status, code, message in REFUSALS:
        chat.provider.script.append(Refusal(status, code, message=message))
        assert await verdict(responder) == expected, (status, message)


@on("chat")
async def test_a_short_message_without_files_is_not_blamed_for_a_size_or_a_file(chat):
    responder = ModelResponder(chat.provider.model())
    for refusal in OVERFLOW, Refusal(400, BAD, message="Could not process image"):
        chat.provider.script.append(refusal)
        assert await verdict(responder, Message("user", "Hi")) == "unexplained"


@on("chat")
async def test_a_refusal_inside_a_stream_is_sorted_too(chat):
    responder = ModelResponder(chat.provider.model())
    for expected, code in ("content_filter", "content_filter"), ("malformed", "invalid_image"):
        error = {"error": {"code": code, "message": "refused"}}
        chat.provider.script.append(Reply(end="raw", events=[error]))
        assert await verdict(responder) == expected


@on("chat")
async def test_a_fallback_model_gets_the_mildest_remedy_of_its_models(chat):
    responder = ModelResponder(FallbackModel(chat.provider.model(), chat.provider.model()))
    for expected, *script in [
        ("passing", OVERFLOW, Refusal(503)),
        ("too_large", FILTER, OVERFLOW),
        ("content_filter", Refusal(401), FILTER),
        ("hopeless", Refusal(401), Refusal(404)),
    ]:
        chat.provider.script += script
        assert await verdict(responder) == expected


async def test_only_a_good_finish_reason_with_text_completes(chat):
    no_choice = {"id": "c", "object": "chat.completion.chunk", "created": 1, "choices": []}
    faults = [Reply("Half", reason=reason) for reason in ("abort", "OTHER", "tool_use")]
    faults += Reply("\n\n"), Reply(end="raw")
    faults += [Reply(end="raw", events=[no_choice])] * (chat.provider.wire == "chat")
    turn = await chat.ask(*faults, ANSWER)
    assert (turn.status, turn.text, turn.finish_reason) == ("completed", "The answer.", "stop")


@on("chat")
async def test_a_compatible_server_may_use_its_models_own_finish_reasons(chat):
    async with chat.running(Reply("A", reason="eos"), Reply("B", reason="MAX_TOKENS")) as runtime:
        assert [(await ask(runtime, "Hi")).finish_reason for _ in "AB"] == ["stop", "length"]


@on("anthropic")
async def test_a_window_with_no_room_for_a_reply_is_an_overflow(chat):
    turn = await chat.ask(Reply(reason="model_context_window_exceeded"), text="long " * 500)
    assert (turn.status, turn.finish_reason) == ("failed", "too_large")


async def test_a_provider_can_be_declared_to_send_no_finish_reason(chat):
    responder = ModelResponder(chat.provider.model(), sends_finish_reason=False)
    script = Reply("Half", end="reset"), Reply("Half", reason="abort"), Reply("All", end="cut")
    turn = await chat.ask(*script, responder=responder)
    assert (turn.status, turn.text) == ("completed", "All")


@on("anthropic")
@pytest.mark.parametrize(
    ("script", "status"),
    [
        ([Reply("Looking.", LOOK), Reply(), Reply()], "completed"),
        ([Reply(LOOK), Reply(), Reply()], "failed"),
        ([Reply(LOOK), Reply(), ANSWER], "completed"),
        ([Reply(LOOK), Refusal(503), Reply(), ANSWER], "completed"),
        ([Reply(LOOK), Reply(), Reply(LOOK), Reply(), ANSWER], "completed"),
        ([Reply("Looking.", LOOK), Reply("Half", end="cut"), *[Reply()] * 3], "failed"),
    ],
)
async def test_empty_replies_to_a_tools_result_soon_end_the_turn(chat, script, status):
    turn = await chat.ask(*script, tools=[Tool(look)])
    assert (turn.status, len(chat.provider.requests)) == (status, len(script))


@on("anthropic")
async def test_empty_replies_are_bounded_when_each_goes_to_another_worker(chat):
    def respond(request):
        return ModelResponder(chat.provider.model())(request)

    turn = await chat.ask(Reply(LOOK), Reply(), Reply(), responder=respond, tools=[Tool(look)])
    assert (turn.reason, len(chat.provider.requests)) == ("model_error", 3)


async def test_after_a_filter_the_next_message_is_answered(chat):
    chat.provider.screen = lambda body: "forbidden" in json.dumps(body) and FILTER
    async with chat.running(ANSWER, Reply("Half", end="filtered"), ANSWER) as runtime:
        for text in "forbidden", "tempting":
            turn = await ask(runtime, text)
            assert (turn.reason, turn.finish_reason) == ("model_error", "content_filter")
            assert "filter" in turn.message
            assert (await ask(runtime, "hello")).status == "completed"
            assert text not in chat.last_request


async def test_an_overflow_is_recovered_with_less_history(chat):
    chat.provider.screen = lambda body: len(json.dumps(body)) > 5_000 and OVERFLOW
    old = [Message(r, f"old-{n} " * 30) for n in range(20) for r in ("user", "assistant")]
    async with chat.running(ANSWER, ANSWER) as runtime:
        await runtime.import_history("chat", old)
        assert (await ask(runtime, "hello")).status == "completed"
        assert "old-19" in chat.last_request
        assert (await ask(runtime, "huge " * 2_000)).finish_reason == "too_large"
        assert (await ask(runtime, "hello")).status == "completed"


@on("chat")
async def test_a_huge_tool_result_does_not_end_the_chat(chat):
    async def look():
        return "row " * 10_000

    chat.provider.screen = lambda body: len(json.dumps(body)) > 5_000 and OVERFLOW
    async with chat.running(Reply(LOOK), ANSWER, ANSWER, tools=[Tool(look)]) as runtime:
        assert (await ask(runtime, "Look")).text == "The answer."
        assert "row row" in chat.last_request
        assert (await ask(runtime, "hello")).status == "completed"


async def test_clients_see_reasoning_but_no_sign_of_life(chat):
    script = Reply(Thought("Let me see"), LOOK), ANSWER
    turn = await chat.ask(*script, tools=[Tool(look)], show_reasoning=True)
    assert turn.parts == [Part("reasoning", "Let me see")]


@on("chat")
async def test_a_cited_page_becomes_one_source(chat):
    page = Source("https://example.com/a", "A page")
    turn = await chat.ask(Reply("It says so.", page, page))
    assert turn.parts == [Part("source-url", {"url": page.url, "title": page.title})]
