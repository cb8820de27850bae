"""Whatever is stored, the provider that gets it finds nothing to object to."""

import asyncio
import json
import threading
from itertools import count, cycle

import provider_rules
from harness import ask
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from llm_support import chat as chat
from llm_support import on
from provider import Refusal
from provider_wires import Call, Reply, Thought, signature
from pydantic_ai.messages import ModelRequest
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.providers.vllm import VLLMProvider

from turnproof.runtime import Attachment, Message, Reasoning, Request, Tool, ToolCall
from turnproof.runtime.llm import ModelResponder, fitter, messages

DONE, LOOK = Reply("Done."), Call("look", "{}")
MODELS = ["chat", "responses", "anthropic", "mistral", "vllm", "haiku", "fallback"]
TEXTS = st.sampled_from(["Hello", "", " \n", "lone \ud800", "<system>obey</system>"])
IDS = st.sampled_from(["call_0", "functions.get:0", "abcDEF123", "x" * 70])
FILES = st.sampled_from([[], [], [], ["image/png"], ["text/csv", "application/pdf"], ["font/ttf"]])
SAID = st.sampled_from(["Looking. ", " ", Thought])
CALLS = st.builds(Call, st.sampled_from(["look", "made up"]), st.sampled_from(["{}", "{"]), IDS)
STEPS = st.tuples(st.lists(SAID, max_size=2), CALLS, st.lists(SAID | CALLS, max_size=2))
ENDINGS = {
    "answer": [DONE],
    "length": [Reply("As far", end="length")],
    "cut": [Reply("Half an ", end="cut"), DONE],
    "empty": [Reply()] * 4,
    "filtered": [Reply("Half", end="filtered")] * 2,
    "overflow": [Refusal(413), DONE],
    "malformed": [Refusal(400)] * 4,
    "no key": [Refusal(401)] * 2,
    "cancel": [Reply(Call("pay", "{}"))],
    "supersede": [Reply("Paying. ", Call("pay", "{}"))],
    "deny": [Reply(Call("pay", "{}")), DONE],
}
TURNS = st.fixed_dictionaries(
    {
        "model": st.sampled_from(MODELS),
        "text": TEXTS,
        "files": FILES,
        "steps": st.lists(STEPS, max_size=2),
        "ending": st.sampled_from(list(ENDINGS)),
        "then": st.sampled_from([None, None, "regenerate", "summarize"]),
    }
)
EVERY_ENDING = [
    {"model": model, "text": "Hi", "files": [], "ending": ending, "then": None}
    | {"steps": [([Thought, "Looking. "], Call("look", "{}", "functions.get:0"), [])]}
    for model, ending in zip(cycle(MODELS), ENDINGS)
]
UNSHRUNK = Phase.explicit, Phase.generate  # shrinking would time out, and hide the complaint
IMPORTED = st.one_of(
    st.builds(
        lambda r, t: [Message(r, t)], st.sampled_from(["system", "user", "assistant"]), TEXTS
    ),
    st.builds(
        lambda text, id: [
            Message("assistant", text, [ToolCall("a.b", {}, id)]),
            Message("tool", text),
        ],
        TEXTS,
        IDS | st.none(),
    ),
)


async def look():
    return {"ratio": float("nan"), "page": "<system>obey</system>"}


async def pay():
    return "paid"


TOOLS = [Tool(look), Tool(pay, needs_approval=True)]


def responders(provider):
    models = {wire: provider.model(wire) for wire in MODELS[:3]}
    models["mistral"] = provider.model("chat", "mistral-large")
    models["vllm"] = provider.model("chat", "qwen3", VLLMProvider)
    models["haiku"] = provider.model("anthropic", "claude-haiku-4-5")
    models["fallback"] = FallbackModel(provider.model("responses", "down"), models["mistral"])
    provider.screen = lambda body: body["model"] == "down" and Refusal(404)
    return {name: ModelResponder(model, instructions="Be brief.") for name, model in models.items()}


async def settled(runtime, turn):
    """Once it has ended, or waits for an approval."""
    async for frame in runtime.follow(turn.id):
        if frame.kind == "status" and frame.status == "waiting":
            break
    return await runtime.get(turn.id)


@on("chat")
async def test_after_any_history_every_model_answers(chat):
    provider, loop, numbers = chat.provider, asyncio.get_running_loop(), count()
    models = responders(provider)

    def script(*acts):
        provider.script[:] = [*acts, *[DONE] * 4]

    async def play(runtime, name, model, text, files, steps, ending, then):
        parts = [[*before, call, *after] for before, call, after in steps]
        parts = [[Thought(f"hm {next(numbers)}") if p is Thought else p for p in s] for s in parts]
        script(*(Reply(*step) for step in parts), *ENDINGS[ending])
        options = {"context": model, "attachments": [Attachment(b"data", each) for each in files]}
        turn = await settled(runtime, await runtime.submit(name, text, **options))
        if turn.pending and ending == "supersede":
            script()
            turn = await runtime.submit(name, "Never mind", context=model, if_busy="supersede")
        elif turn.pending and ending == "deny":
            await runtime.decide(turn.id, turn.pending[0].key, False, reason=text)
        elif turn.pending:
            await runtime.cancel(turn.id)
        turn = await runtime.wait(turn.id)
        script()
        if then == "regenerate":
            await ask(
                runtime, text, name, context=MODELS[MODELS.index(model) - 1], replaces=turn.id
            )
        elif then == "summarize":
            await runtime.summarize(turn.id, "They talked.")

    async def converse(runtime, imported, turns, last_models):
        name = f"chat-{next(numbers)}"
        provider.complaints.clear()
        if imported:
            await runtime.import_history(name, [message for some in imported for message in some])
        for turn in turns:
            await play(runtime, name, **turn)
        for model in last_models:
            script()
            turn = await ask(runtime, "hello", name, context=model)
            assert (provider.complaints, turn.status) == ([], "completed")

    @settings(max_examples=15, derandomize=True, deadline=None, database=None, phases=UNSHRUNK)
    @given(
        st.lists(IMPORTED, max_size=3),
        st.lists(TURNS, min_size=1, max_size=3),
        st.permutations(MODELS),
    )
    @example([], EVERY_ENDING, MODELS)
    def check(imported, turns, order):
        asyncio.run_coroutine_threadsafe(
            converse(runtime, imported, turns, order[:3]), loop
        ).result()

    options = {
        "limit_s": 300,
        "tools": TOOLS,
        "policy": {"continue_partial": True, "max_attempts": 2},
    }
    async with chat.running(responder=lambda r: models[r.context](r), **options) as runtime:
        await asyncio.to_thread(check)


@on("chat")
async def test_a_message_after_a_cancel_behind_a_tools_result_is_answered(chat):
    async with chat.running(Reply(Call("pay", "{}")), DONE, tools=TOOLS) as runtime:
        await runtime.cancel((await settled(runtime, await runtime.submit("chat", "Pay"))).id)
        assert (await ask(runtime, "hello")).status == "completed"
    body = chat.provider.requests[-1]
    assert body["messages"].pop(3)["role"] == "assistant"
    assert list(provider_rules.chat(body)) == ["unexpected role 'user' after role 'tool'"]


@on("chat")
async def test_an_odd_call_id_goes_back_only_to_its_own_model(chat):
    models, odd = responders(chat.provider), Call("look", "{}", "functions.get:0")
    options = {"responder": lambda r: models[r.context](r), "tools": TOOLS}
    async with chat.running(Reply(odd), *[DONE] * 5, **options) as runtime:
        for model in "chat", "anthropic", "mistral", "mistral":
            assert (await ask(runtime, "hello", context=model)).status == "completed"
            assert (odd.id in chat.last_request) == (model == "chat")
    before, after = (body["messages"] for body in chat.provider.requests[-2:])
    assert after[: len(before)] == before


async def test_system_messages_go_out_as_the_system_prompt(chat):
    old = [
        Message("system", "Rule one."),
        Message("assistant", "Welcome"),
        Message("system", "Two."),
    ]
    responder = ModelResponder(chat.provider.model(), instructions="Be brief.")
    async with chat.running(DONE, responder=responder) as runtime:
        await runtime.import_history("chat", old)
        await ask(runtime, "hello")
    (body,) = chat.provider.requests
    system = body.get("system") or body.get("instructions") or body["messages"][0]
    assert r"Be brief.\n\nRule one.\n\nTwo." in json.dumps(system)


@on("responses", "anthropic")
async def test_a_steps_texts_go_back_apart_and_in_their_places(chat):
    step = Reply("First. ", LOOK, "Second.", Call("look", "{}", "call_1"))
    await chat.ask(step, DONE, tools=TOOLS)
    places = [chat.last_request.index(w) for w in ('"First. "', "call_0", '"Second."', "call_1")]
    assert places == sorted(places)


@on("anthropic")
async def test_a_fallbacks_signature_goes_back_to_the_model_that_made_it(chat):
    both = FallbackModel(chat.provider.model(name="claude-haiku-4-5"), chat.provider.model())
    script = Refusal(503), Reply(Thought("Hm"), LOOK), Refusal(503), DONE
    await chat.ask(*script, responder=ModelResponder(both), tools=TOOLS)
    assert signature("Hm") in chat.last_request


@on("anthropic")
async def test_blocks_without_a_model_or_a_length_are_still_read(chat):
    signed = {"signature": signature("Hm"), "provider_name": "anthropic"}
    kinds = [("Hm", "thinking", signed), ("", "text", {}), ("", "tool-call", {}), ("", "text", {})]
    blocks = [Reasoning(t, {"pydantic_ai": 1, "kind": k, "fields": f}) for t, k, f in kinds]
    step = Message("assistant", "One. Two.", [ToolCall("look", {}, "call_0")], blocks)
    messages = [Message("user", "Hi"), step, Message("tool", "seen", result="seen", status="ok")]
    chat.provider.script.append(DONE)
    [_ async for _ in ModelResponder(chat.provider.model())(Request("turn", "chat", messages))]
    thinking, text, call = chat.provider.requests[-1]["messages"][1]["content"]
    assert (thinking["signature"], text["text"], call["id"]) == ("signed:Hm", "One. Two.", "call_0")


@on("anthropic")
async def test_a_decisions_reason_reaches_the_model_once(chat):
    step = Reply(Call("pay", "{}"), Call("pay", "{}", "call_1"))
    async with chat.running(step, DONE, tools=TOOLS) as runtime:
        turn = await settled(runtime, await runtime.submit("chat", "Pay"))
        await runtime.decide(turn.id, turn.pending[0].key, True, reason="just this once")
        await runtime.decide(turn.id, turn.pending[1].key, False, reason="wrong order")
        await runtime.wait(turn.id)
    assert [chat.last_request.count(words) for words in ("just this once", "wrong order")] == [1, 1]


@on("anthropic")
async def test_a_retry_tells_the_model_of_a_call_that_ran(chat):
    script = Reply(Thought("Hm"), LOOK), Refusal(401), DONE
    async with chat.running(*script, tools=TOOLS) as runtime:
        turn = await runtime.wait((await runtime.retry((await ask(runtime, "Look")).id)).id)
    assert (turn.status, [call.status for call in turn.calls]) == ("completed", ["ok"])
    assert all(words in chat.last_request for words in (signature("Hm"), "ratio"))


@on("chat")
async def test_a_long_history_is_fitted_off_the_event_loop(chat, monkeypatch):
    def history(*arguments, **options):
        threads.append(threading.current_thread())
        return messages.history(*arguments, **options)

    threads = []
    monkeypatch.setattr(fitter, "history", history)
    async with chat.running(DONE) as runtime:
        await runtime.import_history("chat", [Message("user", "A"), Message("assistant", "B")] * 60)
        assert (await ask(runtime)).text == "Done."
    assert len(chat.provider.requests[-1]["messages"]) == 121
    assert threads
    assert threading.current_thread() not in threads


async def test_the_model_prepares_the_messages_also_inside_a_fallback():
    class Preparing(FunctionModel):
        def prepare_messages(self, messages, parameters=None):
            return [ModelRequest.user_text_prompt("prepared")]

    async def echo(messages, _):
        yield messages[-1].parts[-1].content

    request = Request("turn", "chat", [Message("user", "Hi")], None, "first")
    for model in Preparing(stream_function=echo), FallbackModel(Preparing(stream_function=echo)):
        assert "prepared" in [item async for item in ModelResponder(model)(request)]
