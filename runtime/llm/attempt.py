"""One request to a model, and its stream as what a responder yields."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model, StreamedResponse
from pydantic_ai.settings import ModelSettings

from ..errors import Rejected
from ..values import Finish, Output, Part, Reasoning, Request, ToolCall, Usage
from .endings import EmptyReplies, check_finished
from .fitter import MessageFitter
from .refusals import translated

Item = str | Reasoning | ToolCall | Usage | Part | Finish | Output
KEEP_ALIVE = Reasoning(" ", shown=False)


@dataclass(frozen=True)
class ProviderOptions:
    """How a responder treats its provider."""

    prefill: bool
    sends_finish_reason: bool
    empty_replies: EmptyReplies = field(default_factory=EmptyReplies)


def provider_of(model: object) -> str | None:
    """Names the model's provider for telemetry."""
    if isinstance(model, Model) and not model.system.startswith("fallback:"):
        return model.system
    return None


class Attempt:
    response: ai.ModelResponse
    """Once `items` has ended, as is `was_cut`."""
    was_cut: bool

    def __init__(self, request: Request, options: ProviderOptions, fitter: MessageFitter) -> None:
        self._request, self._options, self._fitter = request, options, fitter
        self._empty_replies = options.empty_replies.begin(request)

    async def items(self, model: Model, settings: ModelSettings | None) -> AsyncGenerator[Item]:
        """Yields all but the calls. The provider's errors are raised as they come."""
        partial = self._request.partial
        # A prefill goes without its trailing white space, which the model then writes again.
        reading = _StreamReader(partial[len(partial.rstrip()) :] if self._options.prefill else "")
        async with AsyncExitStack() as stack:
            stream = await self._open(stack, model, {**(settings or {}), "max_retries": 0})
            try:
                async for event in stream:
                    for item in (*reading.usage(stream), *reading.content(event)):
                        yield item
            except Exception:
                for item in reading.usage(stream):
                    yield item
                raise
        for item in reading.usage(stream):
            yield item
        self.response, self.was_cut = check_finished(
            stream, has_text=bool(partial), sends_finish_reason=self._options.sends_finish_reason
        )
        for item in _sources(self.response):
            yield item

    def ended_empty(self) -> None:
        """Raises if more tries would bring the same."""
        self._options.empty_replies.ended_empty(self._request, self._empty_replies)

    async def _open(
        self, stack: AsyncExitStack, model: Model, settings: ModelSettings
    ) -> StreamedResponse:
        fitter = self._fitter
        try:
            fitted, messages = await fitter.for_model(model)
            return await stack.enter_async_context(
                model_request_stream(
                    fitted,
                    messages,
                    model_settings=settings,
                    model_request_parameters=fitter.parameters,
                    instrument=fitter.instrument,
                )
            )
        except Exception as error:
            # A server need not say what it reads, and what is old must not end the chat.
            ours = translated(error)
            if isinstance(ours, Rejected) and ours.kind == "malformed" and fitter.make_plainer():
                return await self._open(stack, model, settings)
            raise


def _sources(response: ai.ModelResponse) -> list[Part]:
    titles = {
        source.url: source.title
        for part in response.parts
        if isinstance(part, ai.TextPart)
        for citation in part.citations or ()
        for source in citation.sources
        if isinstance(source, ai.WebCitationSource)
    }
    return [
        Part("source-url", {"url": url} | ({"title": title} if title else {}))
        for url, title in titles.items()
    ]


class _StreamReader:
    """One stream's events as what a responder yields."""

    def __init__(self, shown: str) -> None:
        self._shown, self._counted = shown, Usage()

    def usage(self, stream: StreamedResponse) -> Iterator[Usage]:
        """Told as soon as known, since a stalled or cancelled attempt is billed too."""
        was, now = self._counted, Usage(stream.usage.input_tokens, stream.usage.output_tokens)
        if now != was:
            self._counted = now
            yield Usage(now.input_tokens - was.input_tokens, now.output_tokens - was.output_tokens)

    def content(self, event: ai.ModelResponseStreamEvent) -> Iterator[str | Reasoning]:
        if not isinstance(event, ai.PartStartEvent | ai.PartDeltaEvent):
            return
        match event.part if isinstance(event, ai.PartStartEvent) else event.delta:
            case ai.TextPart(content=text) | ai.TextPartDelta(content_delta=text):
                yield self._unshown(text)
            case ai.ThinkingPart(content=text) | ai.ThinkingPartDelta(content_delta=text) if text:
                yield Reasoning(text)
            case _:  # hidden reasoning, or a call's arguments: no text, but life all the same
                yield KEEP_ALIVE

    def _unshown(self, text: str) -> str:
        while text and self._shown:
            if text[0] != self._shown[0]:
                self._shown = ""
            else:
                text, self._shown = text[1:], self._shown[1:]
        return text
