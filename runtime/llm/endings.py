"""Sorts the ways a model's stream can end: an answer, worth another attempt, or hopeless."""

from pydantic_ai import exceptions as ai
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import StreamedResponse

from ..errors import Transient

HOPELESS = (ai.ModelRequestRejectedError, ai.ModelQuotaExceededError)
PASSING_CLIENT_ERRORS = (408, 409, 429)  # as the providers' own SDKs judge them


def transient(error: Exception) -> Transient | None:
    """A provider's error that fits no known kind gets another attempt: the budget bounds those."""
    if isinstance(error, ai.FallbackExceptionGroup):
        passing = filter(None, map(transient, error.exceptions))
        return min(passing, key=lambda each: each.retry_after_ms or 0, default=None)
    if isinstance(error, ai.ConcurrencyLimitExceeded):
        return Transient(str(error))
    if not isinstance(error, ai.ModelAPIError) or isinstance(error, HOPELESS):
        return None
    status = error.status_code if isinstance(error, ai.ModelHTTPError) else 0
    if 400 <= status < 500 and status not in PASSING_CLIENT_ERRORS:
        return None
    return Transient(str(error), round(error.retry_after * 1000) if error.retry_after else None)


def check_finished(stream: StreamedResponse, *, has_text: bool) -> ModelResponse:
    """Raises unless the provider said that the model had finished."""
    response = stream.get()
    if response.finish_reason == "content_filter":
        raise ai.ContentFilterError("the provider's content filter stopped the reply")
    if response.state != "complete" or _ended_unannounced(stream):
        raise Transient("the stream was cut: it ended without a finish reason")
    if response.finish_reason == "error":
        raise Transient("the provider ended the reply with an error")
    if response.finish_reason == "length" and (
        response.tool_calls or not (has_text or response.text)
    ):
        raise ai.OutputTokenLimitExceeded(
            "the model reached its token limit inside its reasoning or its tool calls;"
            " raise max_tokens in the settings"
        )
    return response


def _ended_unannounced(stream: StreamedResponse) -> bool:
    # The OpenAI chat model makes up "stop" for a cut stream, and only this tells the two apart.
    if hasattr(stream, "_has_finish_reason"):
        return not vars(stream)["_has_finish_reason"]
    remote = stream.provider_url is not None  # a model in this process gives no finish reason
    return remote and not (
        stream.finish_reason or "finish_reason" in (stream.provider_details or {})
    )
