"""One request to a model, and its stream as what a responder yields."""

from collections.abc import AsyncIterator, Iterator

from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model, StreamedResponse, infer_model
from pydantic_ai.settings import ModelSettings

from ..values import Reasoning, Request, ToolCall, Usage
from .endings import check_finished, transient
from .messages import history, parameters
from .parts import step_of

Item = str | Reasoning | ToolCall | Usage


class ModelResponder:
    """Streams a model's reply, as in `Runtime(ModelResponder("openai:gpt-6.1-sol"))`.

    Each attempt is one request: the SDK's own retries are off, since they would multiply the
    budget. `prefill` says how a partial reply is continued: True for a server that carries on from
    a trailing assistant message, False to ask for the rest in a user message.
    """

    def __init__(
        self,
        model: Model | str,
        *,
        instructions: str | None = None,
        settings: ModelSettings | None = None,
        prefill: bool = False,
    ) -> None:
        self._model = infer_model(model)  # a wrong name or a missing key fails now, not in a turn
        self._settings: ModelSettings = {**(settings or {}), "max_retries": 0}
        self._instructions, self._prefill = instructions, prefill

    async def __call__(self, request: Request) -> AsyncIterator[Item]:
        # A prefill goes without its trailing white space, which the model then writes again.
        shown = request.partial[len(request.partial.rstrip()) :] if self._prefill else ""
        reading = _Reading(shown)
        try:
            async with model_request_stream(
                self._model,
                history(request, prefill=self._prefill),
                model_settings=self._settings,
                model_request_parameters=parameters(request, self._instructions),
            ) as stream:
                try:
                    async for event in stream:
                        for item in (*reading.usage(stream), *reading.content(event)):
                            yield item
                except Exception:
                    for item in reading.usage(stream):
                        yield item
                    raise
        except Exception as error:
            if passing := transient(error):
                raise passing from error
            raise
        for item in reading.usage(stream):
            yield item
        response = check_finished(stream, has_text=bool(request.partial))
        if response.tool_calls:  # only now, so that nothing unfinished is ever stored or run
            for item in step_of(response):
                yield item


class _Reading:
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
                yield Reasoning(" ")

    def _unshown(self, text: str) -> str:
        while text and self._shown:
            if text[0] != self._shown[0]:
                self._shown = ""
            else:
                text, self._shown = text[1:], self._shown[1:]
        return text
