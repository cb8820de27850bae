"""What a few clients and servers need beyond pydantic-ai's own handling."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext
from typing import Any

from anyio.to_thread import current_default_thread_limiter
from pydantic_ai import RunContext
from pydantic_ai.messages import ModelMessage
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings


class TolerantModel(WrapperModel):
    """Asks one model once, and reads a loose copy of OpenAI's API as it is meant."""

    @asynccontextmanager
    async def request_stream(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
        run_context: RunContext[Any] | None = None,
    ) -> AsyncGenerator[StreamedResponse]:
        model, settings = innermost(self), model_settings
        if "max_retries" not in model.unsupported_settings:  # they would multiply the budget
            settings = ModelSettings(settings or {}) | ModelSettings(max_retries=0)
        with _extra_thread(model) if model.system == "bedrock" else nullcontext():
            async with self.wrapped.request_stream(
                messages, settings, model_request_parameters, run_context
            ) as stream:
                if hasattr(stream, "validate_chunks"):
                    _read_loosely(stream)
                yield stream


def innermost(model: Model) -> Model:
    return innermost(model.wrapped) if isinstance(model, WrapperModel) else model


def _read_loosely(stream: Any) -> None:
    """Takes usage as a total, which some servers repeat, and tells calls apart by their ids."""
    chunks = stream.validate_chunks
    stream.validate_chunks = lambda: _with_calls_apart(chunks())
    stream._model_settings = (stream._model_settings or {}) | {
        "openai_continuous_usage_stats": True
    }


async def _with_calls_apart(chunks: AsyncIterable[Any]) -> AsyncIterator[Any]:
    """Gives each call an index of its own. Some servers give all the same one, or none."""
    places: dict[tuple[int | None, str | None], int] = {}
    latest: dict[int | None, str | None] = {}
    async for chunk in chunks:
        for choice in chunk.choices or ():
            for call in (choice.delta and choice.delta.tool_calls) or ():
                begins = call.id and call.function and call.function.name
                if begins or (call.id and (call.index, call.id) in places):
                    latest[call.index] = call.id
                call.index = places.setdefault((call.index, latest.get(call.index)), len(places))
        yield chunk


@contextmanager
def _extra_thread(model: Any) -> Iterator[None]:
    """Adds to anyio's threads the one in which boto3 waits, since web routes share those 40."""

    def give_back() -> None:
        limiter.total_tokens -= 1

    limiter, blocked_s = current_default_thread_limiter(), 0
    limiter.total_tokens += 1
    try:
        yield
    except asyncio.CancelledError:  # the thread may wait on, until its socket times out
        blocked_s = model.client.meta.config.read_timeout or 0
        raise
    finally:
        asyncio.get_running_loop().call_later(blocked_s, give_back)
