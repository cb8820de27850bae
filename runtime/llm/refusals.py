"""Sorts a provider's errors: worth another attempt, caused by what was sent, or hopeless."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic_ai import exceptions as ai

from ..errors import Rejected, RejectionKind, Transient, gravest, gravity
from ..values import Request
from .messages import start_of_turn

# No other message would fare better, so none is blamed.
HOPELESS = (
    ai.ModelAuthenticationError,
    ai.ModelNotFoundError,
    ai.ModelQuotaExceededError,
    ai.ModelSchemaTooComplexError,
)
PASSING = (
    ai.ModelConnectionError,
    ai.ModelRateLimitError,
    ai.ModelServerError,
    ai.ModelUnavailableError,
)
CONFLICT = 409  # the providers' own SDKs try again after it, and pydantic-ai gives it no class
SHORT_MESSAGE = 1_000  # characters, for which any model has room
# An overflow in other words is recovered too. These only let later turns keep the size that fits.
TOO_LARGE = (
    "context_length_exceeded|exceeds the context window|string_above_max_length",  # OpenAI
    "prompt is too long|exceed context limit|request_too_large",  # Anthropic
    "input token count|payload size exceeds",  # Gemini
    "maximum context length|maximum model length|too large for model",  # vLLM, Mistral
    "exceed_context_size|exceeds the available context size",  # llama.cpp
    "input is too long|too many (input )?tokens",  # Bedrock, Cohere
)
FILTERED = (
    "content[ _](filter|policy|management policy)|usage polic|safety system|flagged",
    "prohibited_content|data_inspection_failed|content exists risk",  # Gemini, Qwen, DeepSeek
)
UNREADABLE = "(image|audio) input is not supported"  # llama.cpp says so with a 500
ABOUT_A_FILE = r"image|audio|video|document|pdf|media|mime|(?<!pro)file"
ABOUT_THE_CONTENT = r"messages|input|prompt|contents|max_"  # as the name of a parameter
NEVER_FITS = re.compile(r"request too large|limit:? (\d+),(?: used:? \d+,)? requested:? (\d+)")


@contextmanager
def translating(request: Request) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        ours = translated(error)
        if isinstance(ours, Rejected) and _is_blameless(request, ours.kind):
            raise Rejected("unexplained", ours.args[1]) from error
        if ours:
            raise ours from error
        raise


def _is_blameless(request: Request, kind: RejectionKind) -> bool:
    """Returns whether the user's message cannot be what such a refusal is about."""
    *earlier, asked = request.messages[: start_of_turn(request) + 1]
    if asked.attachments:
        return False
    is_alone = all(message.role == "system" for message in earlier)
    is_short = len(asked.text) < SHORT_MESSAGE
    return kind == "malformed" or (kind == "too_large" and is_alone and is_short)


def translated(error: Exception) -> BaseException | None:
    """A provider's error that fits no known kind gets another attempt: the budget bounds those."""
    if isinstance(error, ExceptionGroup):
        members = [translated(each) or gravest(each) for each in error.exceptions]
        # Of fallback models, one that answers is enough.
        pick = min if isinstance(error, ai.FallbackExceptionGroup) else max
        chosen = pick(members, key=gravity)
        return None if gravity(chosen) == gravity(error) else chosen  # hopeless: report them all
    if isinstance(error, ai.ConcurrencyLimitExceeded):
        return Transient(str(error))
    if isinstance(error, ai.ContentFilterError):
        return Rejected("content_filter", str(error))
    if not isinstance(error, ai.ModelAPIError) or isinstance(error, HOPELESS):
        return None
    status = error.status_code if isinstance(error, ai.ModelHTTPError) else 0
    body = error.body if isinstance(error.body, dict) else {}
    if "failed_generation" in str(body):  # Groq refuses what its own model has written
        return Transient(str(error))
    if kind := _rejection(error, status):
        is_setting = not re.match(ABOUT_THE_CONTENT, str(body.get("param") or "input"))
        return None if kind == "unexplained" and is_setting else Rejected(kind, str(error))
    refused = isinstance(error, ai.ModelRequestRejectedError) or 400 <= status < 500
    if refused and not (isinstance(error, PASSING) or status == CONFLICT):
        return None
    return Transient(str(error), round(error.retry_after * 1000) if error.retry_after else None)


def _rejection(error: ai.ModelAPIError, status: int) -> RejectionKind | None:
    codes = f"{error.provider_error_code} {error.provider_error_type}"
    words = f"{codes} {error.body or error}".lower()
    if isinstance(error, ai.ModelFeatureUnsupportedError):
        return "malformed" if error.feature.endswith("_input") else None
    if isinstance(error, ai.ModelContextWindowExceededError) or status == 413:
        return "too_large"
    if status == 429:
        return "too_large" if _never_fits(words) else None
    if re.search(UNREADABLE, words):
        return "malformed"
    refused = isinstance(error, ai.ModelRequestRejectedError) or status in (400, 422)
    # An error inside a stream may have neither a status nor a class.
    if not (refused or type(error) is ai.ModelAPIError):
        return None
    if re.search("|".join(TOO_LARGE), words):
        return "too_large"
    if re.search("|".join(FILTERED), words):
        return "content_filter"
    if refused or re.search("invalid_(request|prompt|image)", codes):
        return "malformed" if re.search(ABOUT_A_FILE, words) else "unexplained"
    return None


def _never_fits(words: str) -> bool:
    """This one request is larger than the limit for a whole minute."""
    return any(not m[1] or int(m[2]) > int(m[1]) for m in NEVER_FITS.finditer(words))
