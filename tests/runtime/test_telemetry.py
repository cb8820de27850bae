"""Spans and metrics, read back from the real OpenTelemetry SDK."""

import asyncio
from contextlib import suppress

import pytest
from harness import HANG, Model, Spy, ask, by_message, hang, reaches, until
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.instrumented import InstrumentationSettings, InstrumentedModel
from pydantic_ai.models.test import TestModel

from turnproof.model import DEFAULT
from turnproof.runtime import Policy, Runtime, Tool, ToolCall, Transient, Usage
from turnproof.runtime.llm import ModelResponder
from turnproof.runtime.telemetry.telemetry import Telemetry

QUICK = Policy(retry_delay_ms=0)


class Collector:
    def __init__(self):
        self.exporter, self.reader = InMemorySpanExporter(), InMemoryMetricReader()
        self.traces = traces = TracerProvider()
        traces.add_span_processor(SimpleSpanProcessor(self.exporter))
        self.tracer = traces.get_tracer("the application")
        meters = MeterProvider([self.reader])
        self.telemetry = Telemetry(tracer_provider=traces, meter_provider=meters, poll_ms=10)

    @property
    def spans(self):
        return self.exporter.get_finished_spans()

    @property
    def outcomes(self):
        return [(s.name, s.attributes["turnproof.outcome"], s.status.is_ok) for s in self.spans]

    def metric(self, name):
        data = self.reader.get_metrics_data()
        metrics = data.resource_metrics[0].scope_metrics[0].metrics if data else ()
        points = (p for metric in metrics if metric.name == name for p in metric.data.data_points)
        return {tuple(point.attributes.values()): point.value for point in points}


@pytest.fixture
def otel():
    return Collector()


async def test_each_attempt_and_call_has_a_span_without_any_text(store, otel):
    async def lookup(order):
        return "secret result"

    model = Model(
        ["secret text", Transient("secret error")],
        [ToolCall("lookup", {"order": "secret argument"}, "call_7")],
        ["secret answer", Usage(12, 3)],
    )
    options = {"tools": [lookup], "policy": QUICK, "telemetry": otel.telemetry}
    async with Runtime(model, store=store, **options) as runtime:
        turn = await ask(runtime, "secret question", context="secret context")
    assert otel.outcomes == [
        ("invoke_agent", "transient_error", False),
        ("invoke_agent", "call_tools", True),
        ("execute_tool lookup", "tool_ok", True),
        ("invoke_agent", "finish", True),
    ]
    assert dict(otel.spans[-1].attributes) == {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.conversation.id": "chat",
        "gen_ai.usage.input_tokens": 12,
        "gen_ai.usage.output_tokens": 3,
        "turnproof.turn.id": turn.id,
        "turnproof.attempt.kind": "first",
        "turnproof.outcome": "finish",
    }
    assert otel.spans[2].attributes["gen_ai.tool.call.id"] == "call_7"
    assert otel.spans[2].attributes["turnproof.call.key"] == turn.calls[0].key
    assert not any("secret" in span.to_json() for span in otel.spans)


async def test_a_span_ends_even_if_its_work_ignores_cancellation(store, otel):
    released = asyncio.Event()

    async def stubborn(*_):
        while not released.is_set():
            with suppress(asyncio.CancelledError):
                await released.wait()

    model = Model([ToolCall("stubborn_tool")], ["Hel", stubborn])

    async def stubborn_tool():
        await stubborn()

    tools = [Tool(stubborn_tool, timeout_ms=20)]
    async with Runtime(model, store=store, tools=tools, telemetry=otel.telemetry) as runtime:
        turn = await runtime.submit("chat", "Hi")
        await reaches(runtime, turn, text="Hel")
        await runtime.cancel(turn.id)
        outcomes = otel.outcomes
        released.set()
    assert outcomes[1:] == [
        ("execute_tool stubborn_tool", "tool_timeout", False),
        ("invoke_agent", "stopped", True),
    ]


async def test_a_deploy_ends_the_spans_of_what_it_hands_over(store, otel):
    started = asyncio.Event()

    async def slow():
        started.set()
        await hang()

    model = by_message(text=Model(["Hel", HANG]), tool=Model([ToolCall("slow")]))
    options = {"tools": [Tool(slow, idempotent=True)], "drain_ms": 0, "telemetry": otel.telemetry}
    async with Runtime(model, store=store, **options) as runtime:
        await runtime.submit("a", "tool")
        await until(lambda: otel.spans)
        await reaches(runtime, await runtime.submit("b", "text"), text="Hel")
        await until(started.is_set)
    assert sorted(outcome for _, outcome, _ in otel.outcomes) == [
        "call_tools",
        "handover",
        "interrupted",
    ]


async def test_the_responders_own_spans_nest_in_the_attempt(store, otel):
    model = Model([lambda _: otel.tracer.start_span("chat").end(), "Hello"])
    async with Runtime(model, store=store, telemetry=otel.telemetry) as runtime:
        with otel.tracer.start_as_current_span("a request"):
            await ask(runtime)
    inner, attempt, _ = otel.spans
    assert (inner.parent.span_id, attempt.parent) == (attempt.context.span_id, None)


@pytest.mark.parametrize("wrapped", ["not", "instrumented", "fallback"])
async def test_an_attempt_names_its_provider_and_tokens_are_counted_once(tmp_path, otel, wrapped):
    model = TestModel()
    model._system = "bedrock"
    if wrapped == "fallback":
        model = FallbackModel(model)
    if wrapped != "not":
        model = InstrumentedModel(model, InstrumentationSettings(tracer_provider=otel.traces))
    options = {"store": tmp_path / "turns.db", "telemetry": otel.telemetry}
    async with Runtime(ModelResponder(model), **options) as runtime:
        turn = await ask(runtime)
    counted = sum(span.attributes.get("gen_ai.usage.output_tokens", 0) for span in otel.spans)
    assert counted == turn.usage.output_tokens > 0
    assert otel.spans[-1].attributes["gen_ai.provider.name"] == "aws.bedrock"
    assert otel.traces.force_flush()


async def test_a_call_that_is_set_aside_is_counted(store, otel):
    async def on_outcome(_):
        asyncio.current_task().cancel()
        await hang()

    options = {"on_outcome": on_outcome, "telemetry": otel.telemetry}
    async with Runtime(Model(), store=store, **options) as runtime:
        await ask(runtime)
        await until(lambda: otel.metric("turnproof.hooks.set_aside") == {(): 1})
    assert otel.metric("turnproof.hooks.given_up") == {("on_outcome",): 1}


async def test_endings_are_counted_by_reason_and_recoveries_by_cause(store, otel):
    model = by_message(good=Model([MemoryError()], [], ["Hello"]), bad=Model([KeyError()]))
    async with Runtime(model, store=store, policy=QUICK, telemetry=otel.telemetry) as runtime:
        for text in ("good", "bad", "bad"):
            await ask(runtime, text)
    assert otel.metric("turnproof.endings") == {("completed", ""): 1, ("failed", "model_error"): 2}
    assert otel.metric("turnproof.recoveries") == {("out_of_memory",): 1, ("transient_error",): 1}


async def test_the_oldest_unanswered_message_ages_until_it_ends(store, otel):
    def ages():
        return otel.metric("turnproof.oldest_unanswered.age")

    async with Runtime(None, store=store, worker=False, telemetry=otel.telemetry) as runtime:
        turn = await runtime.submit("chat", "nobody works")
        await until(lambda: ages().get((False,), 0) > 0.1)
        assert ages()[True,] == 0
        await runtime.cancel(turn.id)
        await until(lambda: ages() == {(False,): 0, (True,): 0})


@pytest.mark.parametrize("on_waiting", [None, hang])
async def test_a_wait_for_a_person_is_held_though_a_timer_or_a_hook_watches_it(
    store, otel, on_waiting
):
    def only_held():
        ages = otel.metric("turnproof.oldest_unanswered.age")
        return ages.get((True,)) and not ages[False,]

    tools = [Spy("pay", needs_approval=True, approval_timeout_ms=3_600_000)]
    options = {"tools": tools, "on_waiting": on_waiting, "telemetry": otel.telemetry}
    async with Runtime(Model([ToolCall("pay")]), store=store, drain_ms=0, **options) as runtime:
        await runtime.submit("chat", "Hi")
        await until(only_held)


async def test_turns_are_counted_by_what_they_wait_for_and_so_are_owed_outcomes(store, otel):
    def values(name):
        return {what: value for what, value in otel.metric(f"turnproof.{name}").items() if value}

    model = by_message(
        Model(),
        pay=Model([ToolCall("pay")]),
        busy=Model([Transient(retry_after_ms=100_000)]),
        slow=Model([HANG]),
    )
    tools = [Spy("pay", needs_approval=True)]
    options = {"tools": tools, "on_outcome": hang, "concurrency": 1, "drain_ms": 0}
    async with Runtime(model, store=store, telemetry=otel.telemetry, **options) as runtime:
        statuses = {"Hi": "completed", "pay": "waiting", "busy": "recovering", "slow": "running"}
        for text, status in statuses.items():
            await reaches(runtime, await runtime.submit(text, text), status=status)
        for conversation in "a", "b", "slow":
            await runtime.submit(conversation, "Hi")
        depths = {("worker",): 2, ("turn",): 1, ("recovery",): 1, ("person",): 1}
        await until(lambda: values("queue.depth") == depths)
        ages = values("oldest_waiting.age")
        assert ages.keys() == depths.keys() and ages["person",] > ages["worker",]
        assert values("outcomes.owed") == {(): 1}
    async with Runtime(None, store=store, worker=False, telemetry=otel.telemetry):
        await until(lambda: values("outcomes.owed") == {(): 1})


async def test_a_healthy_turn_logs_nothing_at_info(store, caplog):
    caplog.set_level("INFO")
    async with Runtime(Model(), store=store) as runtime:
        assert (await ask(runtime)).text == "Hello"
    assert caplog.records == []


async def test_a_design_that_refuses_due_work_is_counted(store, otel):
    design = DEFAULT.remove("start")
    async with Runtime(Model(), store=store, design=design, telemetry=otel.telemetry) as runtime:
        await ask(runtime)
    assert otel.metric("turnproof.design_errors") == {(): 1}
    assert otel.metric("turnproof.endings") == {("failed", "design_error"): 1}
