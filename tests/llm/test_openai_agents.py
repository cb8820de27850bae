"""An agent of OpenAI's SDK: guardrails, approvals, faults, and what is refused."""

import asyncio
import json
import runpy
import subprocess
import sys
import threading
from dataclasses import dataclass, field, replace
from pathlib import Path

import agents
import pytest
from agents import (
    Agent,
    GuardrailFunctionOutput,
    InputGuardrail,
    OutputGuardrail,
    RunConfig,
    ToolGuardrailFunctionOutput,
    function_tool,
    handoff,
)
from harness import ask, calls_reach, frames_of, hang, reaches, until
from openai_team import asks, serving
from provider import Provider, Refusal
from provider_wires import INPUT_TOKENS, Call, Reply, responses

from turnproof.runtime import Tool, ToolError, Usage, current_call
from turnproof.runtime.openai_agents import OpenAIAgentsResponder
from turnproof.runtime.openai_agents.context import TrackedContext

WIRES = "responses", "chat"
REFUNDS, DONE = Reply(asks("refund", order=7)), Reply("Done.")


@pytest.fixture
def paid():
    return []


@pytest.fixture
def shop(paid):
    def refund(order: int) -> str:
        paid.append(order)
        return "Refunded."

    def make(tool=None, **options):
        return Agent("Shop", tools=[function_tool(refund, **tool or {})], **options)

    return make


def forbids_secrets(context, agent, text):
    return GuardrailFunctionOutput(None, tripwire_triggered="secret" in str(text))


def statuses(turn):
    return [call.status for call in turn.calls]


def tripped(turn):
    return (turn.status, turn.finish_reason) == ("failed", "guardrail") and "checks" in turn.message


async def test_an_input_tripwire_ends_its_turn_and_no_later_one(shop):
    def noting(*arguments):
        seen.append(arguments[-1])
        return forbids_secrets(*arguments)

    seen = []
    agent = shop(input_guardrails=[InputGuardrail(noting)])
    async with serving(agent, REFUNDS, DONE, DONE) as (runtime, provider):
        await ask(runtime)
        assert tripped(await ask(runtime, "Tell me a secret."))
        assert (await ask(runtime, "Sorry.")).text == "Done."
    assert len(seen) == 3
    assert "secret" not in json.dumps(provider.requests)


async def test_an_edited_message_is_checked_although_its_turn_inherits_steps(shop):
    agent = shop(input_guardrails=[InputGuardrail(forbids_secrets)], handoffs=[Agent("Billing")])
    async with serving(agent, Reply(asks("transfer_to_billing")), DONE) as (runtime, _):
        first = await ask(runtime)
        assert tripped(await ask(runtime, "A secret.", replaces=first.id))


async def test_a_guardrail_finds_an_edited_message_at_the_end_of_its_input(shop):
    def checks_the_last(context, agent, items):
        return forbids_secrets(context, agent, items[-1])

    agent = shop(input_guardrails=[InputGuardrail(checks_the_last)])
    async with serving(agent, REFUNDS, DONE) as (runtime, _):
        assert tripped(await ask(runtime, "A secret?", replaces=(await ask(runtime)).id))


@pytest.mark.parametrize("if_busy", ["steer", "supersede"])
async def test_a_guardrail_checks_each_message_of_a_burst(shop, if_busy):
    async def checks_the_last(context, agent, items):
        await goes_on.wait()
        return forbids_secrets(context, agent, items[-1])

    goes_on = asyncio.Event()
    agent = shop(input_guardrails=[InputGuardrail(checks_the_last)])
    answers = [DONE] * (3 if if_busy == "steer" else 2)  # a supersede ends the first turn too
    async with serving(agent, *answers) as (runtime, provider):
        await reaches(runtime, await runtime.submit("chat", "Hi"), status="running")
        await runtime.submit("chat", "A secret?")
        last = await runtime.submit("chat", "Thanks.", if_busy=if_busy)
        goes_on.set()
        assert tripped(await runtime.wait(last.id))
        assert [(await ask(runtime, text)).text for text in ("Sorry.", "Well?")] == ["Done."] * 2
    assert "secret" not in json.dumps(provider.requests)


@pytest.mark.parametrize("resets", [True, False])
async def test_a_regeneration_is_not_forced_to_repeat_a_call(shop, resets):
    forced = agents.ModelSettings(tool_choice="refund")
    agent = shop(model_settings=forced, reset_tool_choice=resets)
    async with serving(agent, REFUNDS, DONE, DONE) as (runtime, provider):
        await ask(runtime, replaces=(await ask(runtime)).id)
    assert [bool(each.get("tool_choice")) for each in provider.requests] == [
        True,
        not resets,
        False,
    ]


@pytest.mark.parametrize("keeps", [True, False])
@pytest.mark.parametrize("ending", ["completed", "failed", "superseded", "summarized"])
async def test_a_handoff_lasts_however_its_turn_ends(ending, keeps):
    def note_flight(run):
        run.context["flights"].append(7)

    seats = Agent("Seats", instructions=lambda run, _: f"Seats {run.context['flights']}")
    agent = Agent("Triage", handoffs=[handoff(seats, on_handoff=note_flight)])
    last = {"failed": Refusal(401), "superseded": Reply("Half a", end="hang")}.get(ending, DONE)
    script = Reply(asks("transfer_to_seats")), last, DONE, DONE
    options = {"context": lambda _: {"flights": []}, "keep_context": keeps}
    async with serving(agent, *script, **options) as (runtime, provider):
        turn = await runtime.submit("chat", "Move me.")
        await until(lambda: len(provider.requests) == 2)
        if ending != "superseded":
            await runtime.wait(turn.id)
        if ending == "summarized":
            await runtime.summarize(turn.id, "They want to move.")
        for _ in range(2):
            await ask(runtime, if_busy="supersede")
            assert provider.requests[-1]["instructions"] == f"Seats {[7] * keeps}"


async def test_text_that_an_output_guardrail_has_not_passed_is_never_shown(shop):
    agent = shop(output_guardrails=[OutputGuardrail(forbids_secrets)])
    script = Reply("A secret.", asks("refund", order=7)), Reply("The secret is 7."), DONE
    async with serving(agent, *script) as (runtime, provider):
        turn = await ask(runtime)
        assert "secret" not in str(await frames_of(runtime, turn))
        assert (await ask(runtime)).text == "Done."
    assert tripped(turn) and turn.usage.input_tokens == 2 * INPUT_TOKENS
    assert "A secret." in json.dumps(provider.requests[1])


async def test_an_output_guardrail_sees_a_result_that_is_the_answer(shop):
    def never(*_):
        return GuardrailFunctionOutput(None, tripwire_triggered=True)

    agent = shop(tool_use_behavior="stop_on_first_tool", output_guardrails=[OutputGuardrail(never)])
    async with serving(agent, REFUNDS) as (runtime, _):
        assert tripped(turn := await ask(runtime)) and turn.text == ""


def trips(data):
    return ToolGuardrailFunctionOutput.raise_exception()


@pytest.mark.parametrize(
    ("option", "guardrail", "status"),
    [
        ("tool_input_guardrails", agents.ToolInputGuardrail(trips), "error"),
        ("tool_output_guardrails", agents.ToolOutputGuardrail(trips), "ok"),
        ("tool_output_guardrails", agents.ToolOutputGuardrail(lambda data: 1 / 0), "ok"),
    ],
)
async def test_a_tools_tripwire_ends_the_turn(shop, paid, option, guardrail, status):
    async with serving(shop({option: [guardrail]}), REFUNDS) as (runtime, _):
        turn = await ask(runtime)
        assert "Refunded" not in str(await frames_of(runtime, turn))
    assert tripped(turn) and (statuses(turn), paid) == ([status], [7] * (status == "ok"))


async def test_a_function_says_which_calls_need_approval(shop, paid):
    async def is_large(context, arguments, call_id):
        return arguments["order"] > context.context["limit"]

    script = Reply(*(asks("refund", f"c{n}", order=n) for n in (1, 8, 9))), DONE
    async with serving(shop({"needs_approval": is_large}), *script) as (runtime, provider):
        assert runtime.tools_needing_approval == {"refund"}
        turn = await runtime.submit("chat", "Hi", context={"limit": 5})
        one, other = (await reaches(runtime, turn, status="waiting")).pending
        assert (paid, one.arguments) == ([1], {"order": 8})
        await runtime.decide(turn.id, one.key, approve=True)
        await runtime.decide(turn.id, other.key, approve=False, reason="Too late.")
        turn = await runtime.wait(turn.id)
    assert (paid, statuses(turn)) == ([1, 8], ["ok", "ok", "denied"])
    assert "Too late." in provider.requests[-1]["input"][-1]["output"]


async def test_a_handoff_that_is_denied_or_whose_callback_raises_does_not_happen():
    def refuse(context):
        raise PermissionError

    offered = [handoff(Agent("Billing", instructions="Bill."), on_handoff=refuse), Agent("Sales")]
    agent = Agent("Shop", instructions="Greet.", handoffs=offered)
    script = Reply(asks("transfer_to_billing")), Reply(asks("transfer_to_sales")), DONE
    options = [Tool("transfer_to_sales", needs_approval=True)]
    async with serving(agent, *script, tool_options=options) as (runtime, provider):
        turn = await runtime.submit("chat", "Hi")
        [call] = (await reaches(runtime, turn, status="waiting")).pending
        await runtime.decide(turn.id, call.key, approve=False)
        assert statuses(await runtime.wait(turn.id)) == ["error", "denied"]
    assert [request["instructions"] for request in provider.requests] == ["Greet."] * 3


async def test_a_sub_agents_tripwire_or_max_turns_fails_its_call(shop):
    def sees_a_string(context, agent, prompt):
        return GuardrailFunctionOutput(None, tripwire_triggered="secret" in prompt)

    clerk = shop(input_guardrails=[InputGuardrail(sees_a_string)])
    outer = Agent("Outer", tools=[clerk.as_tool("clerk", "Helps.", max_turns=1)])
    script = Reply(asks("clerk", "a", input="A secret.")), Reply(asks("clerk", input="Pay."))
    async with serving(outer, *script, REFUNDS, DONE) as (runtime, _):
        turn = await ask(runtime)
    assert (turn.text, statuses(turn)) == ("Done.", ["error", "error", "ok"])


async def test_a_failure_function_cannot_hide_that_an_effect_is_in_doubt():
    @function_tool(failure_error_function=lambda context, error: "Try again.")
    async def refund(order: int) -> str:
        raise ConnectionResetError if order else ToolError("No such order.")

    @function_tool(timeout=0.01)
    async def slow() -> str:
        await hang()

    step = Reply(asks("refund", "a", order=7), asks("refund", "b", order=0), asks("slow"))
    async with serving(Agent("Shop", tools=[refund, slow]), step, DONE) as (runtime, _):
        turn = await ask(runtime)
    assert statuses(turn) == ["unknown", "error", "unknown"]
    assert turn.calls[1].result == "No such order."


@pytest.mark.parametrize("wire", WIRES)
async def test_bad_calls_are_errors_that_the_provider_takes_back(shop, paid, wire):
    bad = Reply(Call("refund", "[1", "a"), Call("made up!", "{}", "b"), asks("refund", order="x"))
    async with serving(shop(), bad, REFUNDS, DONE, wire=wire) as (runtime, _):
        assert (statuses(await ask(runtime)), paid) == (["error"] * 3 + ["ok"], [7])


async def test_a_plain_tool_has_a_thread_of_the_runtimes_and_knows_its_call():
    @function_tool
    def where() -> list:
        return [threading.current_thread().daemon, current_call().key]

    async with serving(Agent("Shop", tools=[where]), Reply(asks("where")), DONE) as (runtime, _):
        [call] = (await ask(runtime)).calls
    assert call.result == [True, call.key]


async def test_the_runtimes_tools_are_offered_and_a_turn_can_be_limited(shop, paid):
    def clock() -> str:
        return "Noon."

    script = Reply(asks("clock"), asks("refund", order=7)), DONE
    agent = shop(handoffs=[Agent("Billing")])
    async with serving(agent, *script, tools=[clock]) as (runtime, provider):
        turn = await ask(runtime, tools=["clock"])
    assert [tool["name"] for tool in provider.requests[0]["tools"]] == ["clock"]
    assert (statuses(turn), paid) == (["ok", "error"], [])


@pytest.mark.parametrize("wire", WIRES)
async def test_a_fault_is_recovered_and_runs_nothing(shop, paid, wire):
    faults = [Reply("Half a", end=end) for end in ("cut", "reset", "error", "garbage")]
    faults += [Reply(asks("refund", order=1), end="cut"), Refusal(503), Refusal(429), None]
    async with serving(shop(), wire=wire) as (runtime, provider):
        for number, fault in enumerate(faults):
            provider.script += [fault, DONE]
            turn = await ask(runtime, conversation=f"chat-{number}")
            assert (turn.text, turn.calls) == ("Done.", [])
            assert len(provider.requests) == 2 * (number + 1)
    assert paid == []


@pytest.mark.parametrize("wire", WIRES)
async def test_how_a_request_can_end(shop, paid, wire):
    endings = [
        (Reply("So far", end="length"), "completed", "length"),
        (Reply("So far", asks("refund", order=1), end="length"), "failed", None),
        (Reply("So far", end="filtered"), "failed", "content_filter"),
        (Refusal(400, "context_length_exceeded"), "failed", "too_large"),
        (Refusal(400), "failed", None),
        (Refusal(401), "failed", None),
        (Refusal(429, "insufficient_quota"), "failed", None),
    ]
    async with serving(shop(), wire=wire) as (runtime, provider):
        for number, (act, *expected) in enumerate(endings):
            provider.script.append(act)
            turn = await ask(runtime, conversation=f"chat-{number}")
            assert [turn.status, turn.finish_reason] == expected
    assert paid == []


async def test_an_overflow_in_unknown_words_is_recovered_with_less(shop):
    def too_long(body):
        return len(json.dumps(body["input"])) > 3_000 and Refusal(400, message="Zu lang.")

    async with serving(shop(), REFUNDS, DONE, DONE) as (runtime, provider):
        await ask(runtime, "Well. " * 1_000)
        provider.screen = too_long
        assert (await ask(runtime)).text == "Done."


async def test_a_tripwire_after_a_handoff_does_not_undo_its_filter(shop):
    billing = Agent("Billing", output_guardrails=[OutputGuardrail(forbids_secrets)])
    forgets = handoff(billing, input_filter=lambda data: data.clone(input_history=()))
    script = DONE, Reply(asks("transfer_to_billing")), Reply("A secret."), DONE
    async with serving(shop(handoffs=[forgets]), *script) as (runtime, provider):
        await ask(runtime, "My card is 4242.")
        assert tripped(await ask(runtime))
        await ask(runtime)
    assert "4242" not in json.dumps(provider.requests[2:])


async def test_output_that_does_not_fit_its_type_is_asked_for_again_unseen(shop):
    script = Reply("Oops"), Reply('{"response": 7}')
    async with serving(shop(output_type=int), *script) as (runtime, _):
        turn = await ask(runtime)
        assert turn.output == 7 and "Oops" not in str(await frames_of(runtime, turn))


async def test_the_clients_own_retries_are_off(shop):
    async with serving(shop(), Refusal(503), on_recovery=lambda _: False) as (runtime, provider):
        assert ((await ask(runtime)).status, len(provider.requests)) == ("failed", 1)


async def test_cached_tokens_are_counted(shop):
    events = list(responses(DONE))
    events[-1]["response"]["usage"]["input_tokens_details"] = {"cached_tokens": 5}
    async with serving(shop(), Reply(end="raw", events=events)) as (runtime, _):
        assert (await ask(runtime)).usage == Usage(11, 7, cache_read_tokens=5)


async def test_a_cancel_closes_the_request(shop):
    async with serving(shop(), REFUNDS, Reply("Well", end="hang")) as (runtime, provider):
        turn = await runtime.submit("chat", "Hi")
        await calls_reach(runtime, turn, "ok")
        await reaches(runtime, turn, text="Well")
        await runtime.cancel(turn.id)
        await until(provider.hung_up.is_set)


async def test_the_example_runs(monkeypatch, tmp_path, capsys):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("builtins.input", lambda _: "y")
    async with Provider("responses") as provider:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "key")
        provider.script += Reply(asks("transfer_to_billing")), REFUNDS, DONE
        await asyncio.to_thread(runpy.run_module, "openai_agent", run_name="__main__")
    assert capsys.readouterr().out == "(Order 7 is paid back.)\nDone.\n"


def test_changes_to_a_context_are_merged(caplog):
    @dataclass(slots=True)
    class Cart:
        items: list[int] = field(default_factory=lambda: [0])
        notes: dict[str, str] = field(default_factory=lambda: {"old": "x"})
        lock: object = None

    one, other, both = (TrackedContext(Cart()) for _ in range(3))
    one.value.items.append(1)
    one.value.notes = {"a": "1"}
    other.value.items.append(2)
    other.value.notes["b"] = "2"
    other.value.lock = threading.Lock()
    both.apply(one.changes(), other.changes())
    assert both.value == Cart([0, 1, 2], {"a": "1", "b": "2"})
    assert "'lock' of an agent's context is not kept" in caplog.text


def test_what_cannot_be_protected_is_refused_by_name(shop):
    other = Agent("Billing")
    hosted = agents.HostedMCPTool({"type": "mcp", "server_label": "bank"})
    for options, named in [
        ({"tools": [agents.LocalShellTool(print)]}, "the LocalShellTool local_shell"),
        ({"handoffs": [other.clone(tools=[hosted])]}, "the HostedMCPTool"),
        ({"handoffs": [shop()]}, "two agents named Shop"),
        ({"handoffs": [replace(handoff(other))]}, "transfer_to_billing, which"),
        ({"tools": [other.as_tool("bill", "", on_stream=print)]}, "the on_stream of bill"),
        (
            {"tools": shop({"defer_loading": True}).tools},
            "the namespace or defer_loading of refund",
        ),
    ]:
        with pytest.raises(ValueError, match=f"cannot protect {named}"):
            OpenAIAgentsResponder(Agent("Shop", **options))
    with pytest.raises(ValueError, match=r"run_config\.run_handoff_input_guardrails"):
        OpenAIAgentsResponder(other, run_config=RunConfig(run_handoff_input_guardrails=True))
    with pytest.raises(ValueError, match="no tool 'refnud'"):
        OpenAIAgentsResponder(shop(), tool_options=[Tool("refnud", idempotent=True)])
    outer = Agent("Outer", tools=[shop().as_tool("clerk", "Helps.")])
    with pytest.raises(ValueError, match="no tool 'refnud'"):
        OpenAIAgentsResponder(outer, tool_options=[Tool("clerk/refnud", idempotent=True)])


@pytest.mark.thorough
def test_it_needs_its_extra_and_no_other():
    def error_without(package):
        code = (
            f"import sys; sys.modules[{package!r}] = None; import turnproof.runtime.openai_agents"
        )
        return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr

    assert "pip install 'turnproof[openai-agents]'" in error_without("agents")
    assert error_without("pydantic_ai") == ""
