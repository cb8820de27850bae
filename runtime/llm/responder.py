"""The responder for a bare model."""

from collections.abc import AsyncIterator
from contextlib import aclosing

from pydantic_ai.models import Model, infer_model
from pydantic_ai.settings import ModelSettings

from ..values import Finish, Request
from .attempt import Attempt, Item, ProviderOptions, provider_of
from .endings import has_words
from .fitter import MessageFitter
from .messages import parameters
from .parts import blocks_of, call_of
from .refusals import translating


class ModelResponder:
    """Streams a model's reply, as in `Runtime(ModelResponder("openai:gpt-6.1-sol"))`.

    Each attempt is one request: the SDK's own retries are off, since they would multiply the
    budget. `prefill` says how a partial reply is continued: True for a server that carries on from
    a trailing assistant message, False to ask for the rest in a user message. With
    `sends_finish_reason=False`, a stream that just stops counts as finished.
    """

    def __init__(
        self,
        model: Model | str,
        *,
        instructions: str | None = None,
        settings: ModelSettings | None = None,
        prefill: bool = False,
        sends_finish_reason: bool = True,
    ) -> None:
        self._model = infer_model(model)  # a wrong name or a missing key fails now, not in a turn
        self._settings, self._instructions = settings, instructions
        self._options = ProviderOptions(prefill, sends_finish_reason)
        self.provider_name = provider_of(self._model)

    async def __call__(self, request: Request) -> AsyncIterator[Item]:
        if request.call:  # of an agent that a deploy has replaced
            return
        offered = parameters(request, self._instructions)
        fitter = MessageFitter(request, offered, prefill=self._options.prefill)
        attempt = Attempt(request, self._options, fitter)
        with translating(request):
            async with aclosing(attempt.items(self._model, self._settings)) as items:
                async for item in items:
                    yield item
        response = attempt.response  # only now, so that nothing unfinished is stored or run
        for item in (*blocks_of(response), *map(call_of, response.tool_calls)):
            yield item
        if attempt.was_cut:
            yield Finish("length")
        elif not (has_words(response) or response.tool_calls):
            attempt.ended_empty()
