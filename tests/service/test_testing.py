"""`turnproof.testing`, as a team would use it: on sound services, and on broken ones."""

import asyncio
import threading
import time
from contextlib import closing
from pathlib import Path
from socketserver import StreamRequestHandler, TCPServer

import pytest
from harness import HANG, Model
from provider import Provider
from provider_wires import Reply
from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.test import TestModel

from turnproof.properties import load_design
from turnproof.runtime import Policy, Runtime, Tool, ToolCall, current_call
from turnproof.runtime.llm import ModelResponder
from turnproof.testing import FAULTS, Failure, effect, simulate

ROOT = Path(__file__).parents[2]
CRASH = ["crash_before"]


def refund(order: int) -> str:
    effect(f"refund {order}")
    return "paid"


def refund_with_a_key(order: int) -> str:
    effect(f"refund {order}", key=current_call().key)
    return "paid"


async def respond(request):
    await asyncio.sleep(3)
    last = request.messages[-1]
    yield ToolCall("refund", {"order": 7}) if last.role == "user" else f"It is {last.status}."


def service(respond=respond, function=refund, tool=None, **options):
    tools = [Tool(function, name="refund", **tool or {})]
    return lambda store: Runtime(respond, store=store, tools=tools, **options)


def failure_of(*arguments, **options):
    with pytest.raises(Failure) as caught:
        simulate(*arguments, **options)
    return caught.value


def test_a_sound_service_meets_every_fault_at_every_commit(caplog):
    async def scenario(user):
        turn = await user.ask("Refund order 7")
        assert [call.name for call in turn.pending] == ["refund"]
        texts.add((await user.decide(turn, approve=True)).text)

    texts = set()
    report = simulate(service(tool={"needs_approval": True}), scenario)
    assert report.runs == len(FAULTS) * report.commits >= 20
    assert (report.effects, texts) == ({"refund 7": 1}, {"It is ok.", "It is unknown."})
    assert "The user approves refund." in report.story
    assert caplog.text == ""


def test_a_tool_wrongly_declared_idempotent_gets_the_story_that_the_manual_shows():
    make = service(tool={"idempotent": True})
    failure = failure_of(make, "Refund order 7", faults=CRASH)
    place = f"test_testing.py:{refund.__code__.co_firstlineno + 1}"
    assert str(failure).replace(place, "test_shop.py:6") in (ROOT / "docs/testing.md").read_text()
    again = failure_of(make, "Refund order 7", faults=[failure.fault], commits=[failure.commit])
    assert str(again) == str(failure)


def test_an_idempotency_key_mends_it():
    make = service(function=refund_with_a_key, tool={"idempotent": True})
    assert simulate(make, "Hi", faults=CRASH, commits=[5]).effects == {"refund 7": 1}


async def pays_by_itself(request):
    yield refund(7)


async def asks_until_it_is_ok(request):
    yield "Done." if request.messages[-1].status == "ok" else ToolCall("refund", {"order": 7})


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (service(pays_by_itself), "outside any tool call"),
        (service(asks_until_it_is_ok, tool={"needs_approval": True}), "asked for it again"),
        (service(Model(), on_outcome=lambda _: refund(7), hooks_in_threads=True), "or a hook"),
    ],
)
def test_a_repeated_effect_is_told_with_its_cause(make, why):
    story = str(failure_of(make, "Hi", faults=CRASH))
    assert story.startswith("The effect 'refund 7' happens 2 times, against 1 without a fault.")
    assert (why in story, story.count("EFFECT 'refund 7', in refund")) == (True, 2)


def test_a_design_that_drops_a_message_is_caught_though_the_scenario_asserts_nothing():
    make = service(Model([50, "Hello"]), design=load_design("think-0.15"))
    story = str(failure_of(make, lambda user: user.submit("Hi"), faults=CRASH))
    assert story.startswith("A message is lost: turn 1 is completed, but the responder never")


def test_a_responder_that_repeats_its_text_fails_the_scenario():
    async def scenario(user):
        if (text := (await user.ask("Hi")).text) != "One two":
            pytest.fail(text)

    make = service(Model(["One ", 50, "two"]), policy=Policy(continue_partial=True))
    assert "The scenario fails: Failed: One One two" in str(failure_of(make, scenario))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (service(Model([KeyError("sku")])), "Logged: permanent_error: KeyError: 'sku'"),
        (service(Model([HANG])), "A message is lost: turn 1 is still running."),
        (service(Model(), on_outcome=lambda _: 1 / 0), "still waits for on_outcome to return"),
    ],
)
def test_what_needs_no_fault_to_go_wrong_is_said_to(make, words):
    failure = failure_of(make, "Hi", within_ms=5_000)
    assert (failure.fault, failure.commit) == (None, None)
    assert ("Without any fault:" in str(failure), words in str(failure)) == (True, True)


def test_days_pass_for_an_approval_that_times_out():
    async def scenario(user):
        turn = await user.ask("Hi")
        await user.skip_time(3 * 86_400_000)
        assert (await user.wait(turn)).calls[0].reason == "approval_timeout"

    make = service(tool={"needs_approval": True, "approval_timeout_ms": 2 * 86_400_000})
    assert simulate(make, scenario, faults=CRASH, commits=[5]).effects == {}


def test_a_design_of_ones_own_runs_with_its_duties():
    design = load_design(f"{ROOT / 'examples/moderation.py'}:right")
    make = service(Model(), design=design, duties={"moderate": lambda _: "pass"})
    assert simulate(make, "Hi", faults=CRASH).runs >= 3


def slowly(*_):
    time.sleep(0.3)  # longer than the clock stands still
    return ModelResponse([TextPart("Hello")])


async def asks_an_agent(request):
    yield (await Agent(FunctionModel(slowly)).run("Hi")).output


async def uses_a_thread(request):
    yield (await asyncio.to_thread(slowly)).text


@pytest.mark.parametrize(
    "make",
    [
        service(asks_an_agent),
        service(uses_a_thread),
        service(function=lambda order: slowly().text),
    ],
)
def test_time_does_not_jump_past_a_thread(make):
    story = simulate(make, "Hi", faults=[]).story
    assert ("stalled" in story, "unknown" in story) == (False, False)


def test_time_does_not_jump_while_a_server_is_slow_to_answer():
    class Slow(StreamRequestHandler):
        def handle(self):
            effect("a request")  # from a thread that knows nothing of the run
            time.sleep(0.05)
            self.wfile.write(b"Hello")

    async def asks_the_server(request):
        reader, writer = await asyncio.open_connection(*server.server_address)
        with closing(writer):
            yield (await reader.read()).decode()

    with TCPServer(("127.0.0.1", 0), Slow) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        report = simulate(service(asks_the_server), "Hi", faults=[])
    assert (report.effects, "stalled" in report.story) == ({"a request": 1}, False)


def test_a_provider_in_the_scenario_that_hangs_still_stalls():
    async def scenario(user):
        async with Provider("chat") as provider:
            responders.append(ModelResponder(provider.model()))
            provider.script = [Reply("Hel", end="hang"), *[Reply("Hello")] * 5]
            assert (await user.ask("Hi")).text == "Hello"

    def make_runtime(store):
        policy = Policy(retry_delay_ms=0, stall_timeout_ms=200)
        return Runtime(responders[-1], store=store, policy=policy)

    responders = []
    report = simulate(make_runtime, scenario, faults=CRASH, commits=[2])
    assert (report.runs, "the responder has stalled" in report.story) == (1, True)


async def test_it_works_inside_a_running_loop_and_with_a_test_model():
    report = simulate(service(ModelResponder(TestModel())), "Hi", faults=CRASH)
    assert report.effects == {"refund 0": 1}


@pytest.mark.parametrize(
    ("make", "options", "cause"),
    [
        (Runtime(respond), {}, "lambda store"),
        (lambda store: Runtime(respond, store="production.db"), {}, "with that store"),
        (service(worker=False), {}, "and a worker"),
        (service(), {"faults": ["fire"]}, "no fault 'fire'"),
        (service(), {"commits": [99]}, "no commit 99"),
    ],
)
def test_a_mistake_in_the_call_is_named_and_no_other_store_is_opened(
    make, options, cause, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises((TypeError, ValueError), match=cause):
        simulate(make, "Hi", **options)
    assert list(tmp_path.iterdir()) == []
