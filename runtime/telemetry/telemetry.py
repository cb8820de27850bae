"""OpenTelemetry spans and metrics (extra `otel`). None holds a message, an argument or a result."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import suppress

from opentelemetry import metrics, trace

from ...model import Frame, Report
from ...model.events import DESIGN_ERROR
from ..commit.hook_crashes import calls_set_aside
from ..commit.journal import StepTaken
from ..errors import StoreError
from ..hooks.observer import Observer, Span
from ..read.backlog import WAITS_FOR, Backlog, backlog
from ..store.base import Store
from ..store.rows import TurnRow
from .spans import PROVIDER, PROVIDER_NAMES, SpanRegistry

__all__ = ["Telemetry"]


class Telemetry(Observer):
    """`Runtime(respond, telemetry=Telemetry())` reports to the global providers, or to these."""

    def __init__(
        self,
        *,
        tracer_provider: trace.TracerProvider | None = None,
        meter_provider: metrics.MeterProvider | None = None,
        poll_ms: int = 5_000,
    ) -> None:
        self._roots = SpanRegistry(tracer_provider)
        meter = metrics.get_meter("turnproof", meter_provider=meter_provider)
        self._endings = meter.create_counter("turnproof.endings", "{turn}", "Turns that ended.")
        self._recoveries = meter.create_counter(
            "turnproof.recoveries", "{interruption}", "Interruptions charged to a turn's budget."
        )
        self._design_errors = meter.create_counter(
            "turnproof.design_errors", "{refusal}", "Events that the design should have taken."
        )
        self._given_up = meter.create_counter(
            "turnproof.hooks.given_up", "{call}", "Calls given up, as they kept killing a worker."
        )
        meter.create_observable_gauge(
            "turnproof.oldest_unanswered.age",
            [self._ages],
            "s",
            "The age of the oldest message in the store that has no ending yet.",
        )
        for name, observe, unit, description in [
            ("queue.depth", self._depths, "{turn}", "Turns in the store that wait."),
            ("oldest_waiting.age", self._waits, "s", "The age of the oldest turn that waits."),
            ("outcomes.owed", self._owed, "{turn}", "Endings that on_outcome has yet to take."),
            ("hooks.set_aside", self._aside, "{call}", "Calls of hooks that wait to be put back."),
        ]:
            meter.create_observable_gauge(f"turnproof.{name}", [observe], unit, description)
        self._backlog: tuple[Backlog, float] | None = None  # and when it was read
        self._set_aside: int | None = None
        self._poll_ms = poll_ms
        self._oldest_since: dict[bool, float] | None = None  # on `time.monotonic`

    def attempt(self, row: TurnRow, kind: str, respond: object) -> Span:
        about = {"turnproof.attempt.kind": kind}
        if isinstance(provider := getattr(respond, "provider_name", None), str):
            about[PROVIDER] = PROVIDER_NAMES.get(provider, provider)
        return self._start("invoke_agent", row, about)

    def tool_call(self, row: TurnRow, name: str, key: str, call_id: str) -> Span:
        about = {
            "gen_ai.tool.name": name,
            "gen_ai.tool.call.id": call_id,
            "turnproof.call.key": key,
        }
        return self._start("execute_tool", row, about, name)

    def committed(self, steps: list[StepTaken]) -> None:
        for taken in steps:
            if taken.event.name == DESIGN_ERROR:
                self._design_errors.add(1)
            for effect in taken.effects:
                if isinstance(effect, Frame) and effect.kind == "end":
                    ending = {"turnproof.status": effect.status, "turnproof.reason": effect.reason}
                    self._endings.add(1, ending)
                elif isinstance(effect, Report) and effect.type == "chat:recovery:attempt":
                    self._recoveries.add(1, {"turnproof.cause": taken.row.cause})

    def hook_set_aside(self, hook: str) -> None:
        self._given_up.add(1, {"turnproof.hook": hook})

    async def watch(self, store: Store) -> None:
        try:
            while True:
                with suppress(StoreError):  # the ages then go on rising, as they should
                    ages_ms = await store.read(lambda tx: tx.oldest_unended())
                    now = time.monotonic()
                    self._oldest_since = {held: now - age / 1000 for held, age in ages_ms.items()}
                    self._backlog = await store.read(backlog), now
                    self._set_aside = len(await store.read(calls_set_aside))
                await asyncio.sleep(self._poll_ms / 1000)
        finally:
            self._oldest_since = self._backlog = self._set_aside = None

    def _ages(self, _: metrics.CallbackOptions) -> Iterator[metrics.Observation]:
        if (since := self._oldest_since) is not None:
            now = time.monotonic()
            for held in (False, True):
                yield metrics.Observation(now - since.get(held, now), {"turnproof.held": held})

    def _depths(self, _: metrics.CallbackOptions) -> Iterator[metrics.Observation]:
        if read := self._backlog:
            for what, depth in read[0].depths.items():
                yield metrics.Observation(depth, {"turnproof.waits_for": what})

    def _waits(self, _: metrics.CallbackOptions) -> Iterator[metrics.Observation]:
        if read := self._backlog:
            ages_ms, since_s = read[0].ages_ms, time.monotonic() - read[1]
            for what in WAITS_FOR:
                age_s = ages_ms[what] / 1000 + since_s if what in ages_ms else 0.0
                yield metrics.Observation(age_s, {"turnproof.waits_for": what})

    def _owed(self, _: metrics.CallbackOptions) -> Iterator[metrics.Observation]:
        if read := self._backlog:
            yield metrics.Observation(read[0].owed_outcomes)

    def _aside(self, _: metrics.CallbackOptions) -> Iterator[metrics.Observation]:
        if (count := self._set_aside) is not None:
            yield metrics.Observation(count)

    def _start(self, operation: str, row: TurnRow, about: dict[str, str], *subject: str) -> Span:
        attributes = {
            "gen_ai.operation.name": operation,
            "gen_ai.conversation.id": row.conversation,
            "turnproof.turn.id": row.id,
        }
        lacks_provider = operation == "invoke_agent" and PROVIDER not in about
        name = " ".join((operation, *subject))
        return self._roots.start(name, attributes | about, lacks_provider=lacks_provider)
