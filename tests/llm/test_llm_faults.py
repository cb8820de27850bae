"""What providers really do, and what a model and an agent must each make of it."""

import asyncio
import json
import warnings
from contextlib import asynccontextmanager

import pytest
from anyio.to_thread import current_default_thread_limiter, run_sync
from harness import ask
from provider import Refusal
from provider_hosted import TOKENS, HostedProvider, call_delta, chunk
from provider_wires import INPUT_TOKENS, OUTPUT_TOKENS, Call, Reply, Thought, anthropic, signature
from pydantic_ai import Agent
from pydantic_ai.capabilities import ModelFallback, RetryOnModelErrors
from pydantic_ai.exceptions import ModelRateLimitError, UnsupportedSettingWarning
from pydantic_ai.models.fallback import FallbackModel

from turnproof.runtime import Message, Policy, Runtime, Usage
from turnproof.runtime.llm import AgentResponder, ModelResponder

ANSWER, BAD = Reply("The answer."), "invalid_request_error"
OLD = [Message(role, f"old-{n} " * 30) for n in range(20) for role in ("user", "assistant")]


async def book(day: str) -> str:
    return f"booked {day}"


def booking(day):
    return Call("book", json.dumps({"day": day}), f"call_{day}")


def raw(*events):
    return Reply(end="raw", events=list(events))


@pytest.fixture(params=["model", "agent"])
def respond(request):
    return ModelResponder if request.param == "model" else lambda m: AgentResponder(Agent(m))


@pytest.fixture
def serving(respond, tmp_path):
    @asynccontextmanager
    async def serving(wire, *script, model=HostedProvider.model, **options):
        async with HostedProvider(wire) as provider:
            provider.script += script
            options.setdefault("policy", Policy(retry_delay_ms=1))
            options |= {"store": tmp_path / "turns.db", "tools": [book], "drain_ms": 0}
            async with Runtime(respond(model(provider)), **options) as runtime:
                yield provider, runtime

    return serving


async def test_an_overflow_is_recovered_however_it_is_worded(serving):
    async with serving("chat", ANSWER, ANSWER) as (provider, runtime):
        provider.screen = lambda body: len(json.dumps(body)) > 3_000 and Refusal(400, message="No.")
        await runtime.import_history("chat", OLD)
        assert (await ask(runtime)).text == "The answer."
        assert "old-19" in json.dumps(provider.requests[-1])
        provider.screen = lambda body: None
        await ask(runtime)
    assert "old-0" in json.dumps(provider.requests[-1]), "a guess costs later turns nothing"


async def test_a_refusal_of_the_settings_blames_nobody_and_costs_no_history(serving):
    refusals = Refusal(400, BAD, message="Temperature is not supported in this region.")
    async with serving("chat", ANSWER) as (provider, runtime):
        await runtime.import_history("chat", OLD[:4])
        provider.screen = lambda body: refusals
        for text in "first", "second", "third":
            turn = await ask(runtime, text)
            assert (turn.reason, turn.finish_reason) == ("model_error", None)
        provider.screen = lambda body: None
        await ask(runtime)
    assert all(w in json.dumps(provider.requests[-1]) for w in ("old-0", "first", "third"))


async def test_a_refusal_that_names_a_setting_is_not_tried_again(serving):
    error = {"type": BAD, "code": "invalid_request", "param": "temperature", "message": "No."}
    async with serving("chat", raw({"error": error})) as (provider, runtime):
        await runtime.import_history("chat", OLD)
        turn = await ask(runtime)
    assert (turn.reason, turn.finish_reason, len(provider.requests)) == ("model_error", None, 1)


@pytest.mark.parametrize("index", [0, None])
async def test_calls_that_share_an_index_run_apart(serving, index):
    first, second = Call("book", '{"day": ', "a"), Call("book", '{"day": ', "b")
    rest = [{"index": index, "id": "a", "function": {"arguments": '"Mon"}'}}]
    deltas = [call_delta(first, index), call_delta(second, index)]
    deltas += [{"tool_calls": [{"index": index, "function": {"arguments": '"Tue"}'}}]}]
    step = raw(*map(chunk, [*deltas, {"tool_calls": rest}]), chunk({}, "tool_calls"))
    async with serving("chat", step, ANSWER, model=lambda p: FallbackModel(p.model())) as (
        _,
        runtime,
    ):
        turn = await ask(runtime)
    assert [call.result for call in turn.calls] == ["booked Mon", "booked Tue"]


async def test_totals_in_every_chunk_count_once_and_cached_tokens_apart(serving):
    usage = TOKENS | {"prompt_tokens_details": {"cached_tokens": 8}}
    chunks = [chunk({"content": "a"}, usage=usage | {"completion_tokens": n}) for n in (1, 2)]
    async with serving("chat", raw(*chunks, chunk({}, "stop", usage=usage))) as (_, runtime):
        assert (await ask(runtime)).usage == Usage(INPUT_TOKENS, OUTPUT_TOKENS, 8)


async def test_tokens_that_are_written_to_a_cache_are_part_of_the_input(serving):
    start, *rest = anthropic(ANSWER)
    start["message"]["usage"] |= {"cache_read_input_tokens": 50, "cache_creation_input_tokens": 30}
    async with serving("anthropic", raw(start, *rest)) as (_, runtime):
        assert (await ask(runtime)).usage == Usage(INPUT_TOKENS + 80, OUTPUT_TOKENS, 50, 30)


GROQ_ERROR = {"type": BAD, "message": "Failed.", "failed_generation": "Hm"}
PASSING = {
    "a model's error": (
        "bedrock",
        Refusal(424, headers={"x-amzn-errortype": "ModelErrorException"}),
    ),
    "a broken stream": ("bedrock", Reply("Half", end="error")),
    "no capacity": ("groq", Refusal(498)),
    "unparsed output": ("groq", raw({"error": GROQ_ERROR | {"code": "output_parse_failed"}})),
    "a call that never comes": ("chat", Reply("Let me look.", reason="tool_calls")),
    **{f"a cut at {w}": (w, Reply("Half", end="cut")) for w in ("google", "mistral", "openrouter")},
}


@pytest.mark.parametrize(("wire", "fault"), PASSING.values(), ids=PASSING)
async def test_a_passing_fault_is_recovered(serving, wire, fault):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UnsupportedSettingWarning)
        async with serving(wire, fault, ANSWER) as (provider, runtime):
            assert ((await ask(runtime)).text, len(provider.requests)) == ("The answer.", 2)


async def test_the_model_is_told_of_a_call_that_groq_refuses(serving):
    written = json.dumps({"name": "book", "arguments": {"date": "Monday"}})
    error = GROQ_ERROR | {"code": "tool_use_failed", "failed_generation": written}
    async with serving("groq", raw(chunk({}), {"error": error}), ANSWER) as (provider, runtime):
        turn = await ask(runtime)
    assert (turn.text, [call.status for call in turn.calls]) == ("The answer.", ["error"])
    assert provider.requests[-1]["messages"][-1]["role"] == "tool"


@pytest.mark.parametrize("model", [HostedProvider.model, lambda p: FallbackModel(p.model())])
async def test_a_paused_reply_goes_back_and_is_continued(serving, model):
    paused = list(anthropic(Reply(Thought("Hm"), "Searching. ", reason="pause_turn")))
    paused[0]["message"]["id"] = "msg_0"
    async with serving("anthropic", raw(*paused), ANSWER, ANSWER, model=model) as (
        provider,
        runtime,
    ):
        turn = await ask(runtime)
        await ask(runtime)
    assert turn.text == "Searching. The answer."
    assert (turn.usage, turn.output) == (Usage(2 * INPUT_TOKENS, 2 * OUTPUT_TOKENS), None)
    _, resumed, later = (body["messages"] for body in provider.requests)
    assert [block["type"] for block in resumed[-1]["content"]] == ["thinking", "text"]
    assert [block["type"] for block in later[1]["content"]] == ["thinking", "text", "text"]


async def test_a_reply_that_pauses_for_ever_fails(serving):
    async with serving("anthropic") as (provider, runtime):
        provider.screen = lambda body: Reply("More. ", reason="pause_turn")
        assert ((await ask(runtime)).reason, len(provider.requests)) == ("model_error", 11)


async def test_the_reasoning_of_an_answer_goes_back(serving):
    async with serving("anthropic", Reply(Thought("Hm"), "Yes."), ANSWER) as (provider, runtime):
        await ask(runtime)
        await ask(runtime)
    assert signature("Hm") in json.dumps(provider.requests[-1])


@pytest.mark.filterwarnings("ignore:.*rejected a replayed thinking block")
async def test_stale_thinking_is_refused_only_once(serving):
    def dropping(reply):
        start, *rest = anthropic(reply)
        dropped = {"type": "thinking_dropped", "reason": "prefix_binding_mismatch", "path": "m"}
        start["message"]["input_transformations"] = [dropped]
        return raw(start, *rest)

    stale = Refusal(400, BAD, message="The block is bound to a different conversation")
    script = Reply(Thought("Hm"), "Yes."), stale, dropping(Reply(booking("Mon"))), ANSWER, ANSWER
    async with serving("anthropic", *script) as (provider, runtime):
        assert [(await ask(runtime)).status for _ in range(3)] == ["completed"] * 3
    assert ["drop_block" in json.dumps(b) for b in provider.requests] == [False] * 2 + [True] * 3


def pair(provider):
    return provider.model(name="first"), provider.model(name="second")


def first_breaks(end):
    return lambda body: Reply("Half", end=end) if body["model"] == "first" else ANSWER


@pytest.mark.parametrize("end", ["cut", "reset", "error"])
async def test_a_fallback_is_tried_when_the_first_keeps_breaking_off(serving, end):
    async with serving("chat", model=lambda p: FallbackModel(*pair(p))) as (provider, runtime):
        provider.screen = first_breaks(end)
        assert (await ask(runtime)).text == "The answer."
    assert [body["model"] for body in provider.requests] == ["first", "first", "second"]


async def test_a_fallback_is_tried_only_for_the_errors_that_it_names(serving):
    def model(provider):
        return FallbackModel(*pair(provider), fallback_on=(ModelRateLimitError,))

    policy = Policy(retry_delay_ms=1, max_recoveries=3)
    async with serving("chat", model=model, policy=policy) as (provider, runtime):
        provider.screen = first_breaks("cut")
        assert (await ask(runtime)).status == "failed"
    assert {body["model"] for body in provider.requests} == {"first"}


@pytest.mark.parametrize("respond", [AgentResponder])
@pytest.mark.parametrize("end", ["cut", "error"])
async def test_an_agents_fallback_capability_is_tried_too(serving, end):
    def agent(provider):
        first, second = pair(provider)
        return Agent(first, capabilities=[ModelFallback(second), RetryOnModelErrors()])

    async with serving("chat", model=agent) as (provider, runtime):
        provider.screen = first_breaks(end)
        assert (await ask(runtime)).text == "The answer."
    assert [body["model"] for body in provider.requests] == ["first", "first", "second"]


@pytest.mark.parametrize("respond", [AgentResponder])
async def test_an_agents_own_retries_keep_within_the_budget(serving):
    def agent(provider):
        return Agent(provider.model(), capabilities=[RetryOnModelErrors(initial_delay=30)])

    policy = Policy(retry_delay_ms=1, max_attempts=2)
    async with serving("chat", model=agent, policy=policy) as (provider, runtime):
        provider.screen = lambda body: Refusal(503)
        assert ((await ask(runtime)).status, len(provider.requests)) == ("failed", 3)


@pytest.mark.parametrize("respond", [ModelResponder])
async def test_bedrocks_streams_leave_anyios_threads_to_the_routes(serving):
    limiter = current_default_thread_limiter()
    limiter.total_tokens = 2
    async with serving("bedrock", *[Reply("Half", end="hang")] * 5) as (_, runtime):
        turns = [await runtime.submit(f"chat-{n}", "Hi") for n in range(5)]
        async with asyncio.timeout(60):
            for turn in turns:
                async for frame in runtime.follow(turn.id):
                    if frame.text:
                        break
            assert await run_sync(str, "a route") == "a route"


@pytest.mark.parametrize("wire", ["chat", "anthropic"])
async def test_half_a_character_from_the_model_breaks_no_later_request(serving, wire):
    odd = Thought("Hm \ud800" if wire == "chat" else "Hm"), "So \ud800"
    script = Reply(*odd, Call("book", '{"day": "\ud800"}')), Reply(*odd), ANSWER
    async with serving(wire, *script) as (_, runtime):
        assert [(await ask(runtime)).status for _ in range(2)] == ["completed"] * 2
