"""One reply of a model, and its stream as what a responder yields."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import AsyncExitStack, aclosing
from dataclasses import astuple, dataclass, field
from operator import sub

from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import UnexpectedModelBehavior
from pydantic_ai.models import Model, StreamedResponse
from pydantic_ai.models import _continuation as pauses
from pydantic_ai.models.instrumented import InstrumentedModel
from pydantic_ai.settings import ModelSettings

from ..errors import Rejected
from ..values import Finish, Output, Part, Reasoning, Request, ToolCall, Usage
from .endings import EmptyReplies, check_finished
from .fitter import MessageFitter, label_of
from .parts import signed, text_in, with_text
from .refusals import translated

Item = str | Reasoning | ToolCall | Usage | Part | Finish | Output
KEEP_ALIVE = Reasoning(" ", shown=False)
NO_TOKENS = astuple(Usage())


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
    """The whole reply once `items` has ended, with what earlier attempts have shown of it."""
    was_cut: bool

    def __init__(self, request: Request, options: ProviderOptions, fitter: MessageFitter) -> None:
        self._request, self._options, self._fitter = request, options, fitter
        self._empty_replies = options.empty_replies.begin(request)
        self._paused: ai.ModelResponse | None = None

    async def items(self, model: Model, settings: ModelSettings | None) -> AsyncGenerator[Item]:
        """Yields all but the calls. The provider's errors are raised as they come."""
        partial = self._request.partial
        # A prefill goes without its trailing white space, which the model then writes again.
        sent = partial.rstrip() if self._options.prefill else partial
        reader, resumed = _StreamReader(partial.removeprefix(sent)), 0
        try:
            while True:
                async with aclosing(self._stream(model, settings, reader)) as items:
                    async for item in items:
                        yield item
                if not self._paused:
                    break
                model = self._fitter.last_model.wrapped  # of a fallback, no other could go on
                if delay := model.continuation_delay(self._paused):  # it is a job that is polled
                    await asyncio.sleep(delay)
                elif (resumed := resumed + 1) > pauses.MAX_GENERATION_CONTINUATIONS:
                    raise UnexpectedModelBehavior("the model keeps pausing its reply")
        finally:
            if self._paused:
                await pauses.cancel_suspended_job(self._fitter.last_model, self._paused)
        response = with_text(self.response, sent + text_in(self.response))
        self.response = signed(response, label_of(self._fitter.last_model))
        for item in _sources(self.response):
            yield item

    def ended_empty(self) -> None:
        """Raises if more tries would bring the same."""
        self._options.empty_replies.ended_empty(self._request, self._empty_replies)

    async def _stream(
        self, model: Model, settings: ModelSettings | None, reader: "_StreamReader"
    ) -> AsyncGenerator[Item]:
        async with AsyncExitStack() as stack:
            stream, reader.counted = await self._open(stack, model, settings), NO_TOKENS
            try:
                async for event in stream:
                    for item in (*reader.usage(stream), *reader.content(event)):
                        yield item
            except Exception:
                for item in reader.usage(stream):
                    yield item
                raise
        for item in reader.usage(stream):
            yield item
        response = stream.get()
        self.response = pauses.merge_responses(self._paused, response) if self._paused else response
        self._paused = self.response if response.state == "suspended" else None
        if not self._paused:
            self.was_cut = check_finished(
                stream,
                self.response,
                has_text=bool(self._request.partial),
                sends_finish_reason=self._options.sends_finish_reason,
            )

    async def _open(
        self, stack: AsyncExitStack, model: Model, settings: ModelSettings | None
    ) -> StreamedResponse:
        fitter = self._fitter
        try:
            fitted, messages = await fitter.for_model(model)
            return await stack.enter_async_context(
                model_request_stream(
                    fitted,
                    [*messages, self._paused] if self._paused else messages,
                    model_settings=settings,
                    model_request_parameters=fitter.parameters,
                    instrument=not isinstance(model, InstrumentedModel) and fitter.instrument,
                )
            )
        except Exception as error:
            # A server need not say what it reads, and what is old must not end the chat.
            ours = translated(error)
            is_unread = isinstance(ours, Rejected) and ours.kind in ("malformed", "unexplained")
            if is_unread and fitter.make_plainer():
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
        self._shown, self.counted = shown, NO_TOKENS

    def usage(self, stream: StreamedResponse) -> Iterator[Usage]:
        """Told as soon as known, since a stalled or cancelled attempt is billed too."""
        told = stream.usage
        now = told.input_tokens, told.output_tokens, told.cache_read_tokens, told.cache_write_tokens
        if now != self.counted:
            was, self.counted = self.counted, now
            yield Usage(*map(sub, now, was))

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
