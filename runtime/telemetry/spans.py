"""Our OpenTelemetry spans, and what the spans inside them have already said."""

from collections.abc import Callable
from typing import Any
from weakref import WeakValueDictionary

from opentelemetry import context, trace

from ..hooks.observer import Span

NO_ERROR = ("finish", "call_tools", "tool_ok", "tool_delegate", "handover", "stopped")
TOKENS = "input_tokens", "output_tokens", "cache_read.input_tokens", "cache_creation.input_tokens"
PROVIDER = "gen_ai.provider.name"
# Where the conventions' name for a provider is not pydantic-ai's.
PROVIDER_NAMES = {
    "azure": "azure.ai.openai",
    "bedrock": "aws.bedrock",
    "google": "gcp.gemini",
    "google-cloud": "gcp.vertex_ai",
    "mistral": "mistral_ai",
    "moonshotai": "moonshot_ai",
    "xai": "x_ai",
}


class RootSpan(Span):
    def __init__(self, span: trace.Span, *, lacks_provider: bool) -> None:
        self._span, self._lacks_provider = span, lacks_provider
        self._usage = "gen_ai.usage"

    def make_current(self) -> None:
        context.attach(trace.set_span_in_context(self._span))

    def hear_of(self, inner: Any) -> None:
        if inner.context == self._span.get_span_context() or not self._span.is_recording():
            return
        said = inner.attributes or {}
        # A model's span has its tokens only at its end, which may come after ours.
        if "gen_ai.request.model" in said or "gen_ai.usage.input_tokens" in said:
            self._usage = "gen_ai.aggregated_usage"  # pydantic-ai's name, which no backend sums
        if self._lacks_provider and (name := said.get(PROVIDER) or said.get("gen_ai.system")):
            self._span.set_attribute(PROVIDER, PROVIDER_NAMES.get(name, name))

    def end(self, outcome: str, tokens: tuple[int, ...] = ()) -> None:
        if not self._span.is_recording():
            return
        self._span.set_attribute("turnproof.outcome", outcome)
        if any(tokens):
            for name, count in zip(TOKENS, tokens, strict=True):
                if count or not name.startswith("cache"):
                    self._span.set_attribute(f"{self._usage}.{name}", count)
        if outcome not in NO_ERROR:
            self._span.set_attribute("error.type", outcome)
            self._span.set_status(trace.StatusCode.ERROR)
        self._span.end()


class SpanRegistry:
    """Starts our spans. It is also a span processor, by which each hears of those inside it."""

    def __init__(self, provider: trace.TracerProvider | None) -> None:
        self._provider, self._is_listening = provider, False
        self._tracer = trace.get_tracer("turnproof", tracer_provider=provider)
        self._by_trace: WeakValueDictionary[int, RootSpan] = WeakValueDictionary()

    def start(self, name: str, attributes: dict[str, str], *, lacks_provider: bool) -> Span:
        if not self._is_listening:  # the global provider may be set late
            provider = self._provider or trace.get_tracer_provider()
            if add := getattr(provider, "add_span_processor", None):
                add(self)
                self._is_listening = True
        # A root, since the request that happened to wake the worker has nothing to do with it.
        span = self._tracer.start_span(name, context.Context(), attributes=attributes)
        root = RootSpan(span, lacks_provider=lacks_provider)
        self._by_trace[span.get_span_context().trace_id] = root
        return root

    def on_start(self, span: Any, parent_context: object = None) -> None:
        self.on_end(span)

    def on_end(self, span: Any) -> None:
        if root := self._by_trace.get(span.context.trace_id):
            root.hear_of(span)

    def __getattr__(self, name: str) -> Callable[..., bool]:
        """Stands in for the rest of a processor, whose base class only the SDK has."""
        return lambda *_, **__: True
