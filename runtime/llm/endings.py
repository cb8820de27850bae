"""Whether a stream that has ended without an error holds a finished reply."""

from pydantic_ai import exceptions as ai
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import StreamedResponse

from ..errors import Rejected, Transient
from ..values import Request
from .messages import start_of_turn

# pydantic-ai's names, and those that servers with OpenAI's API pass on from their models.
ASKS_FOR_CALLS = ("tool_call", "tool_calls", "tool_use")
FINISHED = (
    *("stop", "end_turn", "stop_sequence", "eos", "eos_token", "end", "complete", "completed"),
    *ASKS_FOR_CALLS,
)
WINDOW_FULL = ("model_length", "model_context_window_exceeded")
CUT_AT_LIMIT = ("length", "max_tokens", "max_output_tokens", *WINDOW_FULL)
REMEMBERED_TURNS = 4_096


def check_finished(
    stream: StreamedResponse, response: ModelResponse, *, has_text: bool, sends_finish_reason: bool
) -> bool:
    """Returns whether its token limit cut the response. Raises for a bad ending."""
    if stream._parts_manager.get_part_by_vendor_id("tool_use_failed") and response.tool_calls:
        return False  # Groq ends with an error for a call that is invalid, which the model is told
    given = str((response.provider_details or {}).get("finish_reason") or "").lower()
    reason = response.finish_reason or given
    if reason == "content_filter":
        raise Rejected("content_filter", "the provider's content filter stopped the reply")
    if _ended_unannounced(stream) or (response.state != "complete" and not reason):
        if sends_finish_reason:
            raise Transient("the stream was cut: it ended without a finish reason")
    elif response.state != "complete" or (reason and reason not in FINISHED + CUT_AT_LIMIT):
        raise Transient(f"the provider ended the reply with {given or reason!r:.80}")
    if reason in ASKS_FOR_CALLS and not response.tool_calls:
        raise Transient("the reply ended for a tool call, which did not come")
    if reason in CUT_AT_LIMIT and (response.tool_calls or not (has_text or has_words(response))):
        if given in WINDOW_FULL:
            raise Rejected("too_large", "the context window has no room for a reply")
        raise ai.OutputTokenLimitExceeded(
            "the model reached its token limit inside its reasoning or its tool calls;"
            " raise max_tokens in the settings"
        )
    return reason in CUT_AT_LIMIT


def has_words(response: ModelResponse) -> bool:
    return bool((response.text or "").strip())


def _ended_unannounced(stream: StreamedResponse) -> bool:
    # The OpenAI chat model makes up "stop" for a cut stream, and only this tells the two apart.
    if (announced := getattr(stream, "_has_finish_reason", None)) is not None:
        return not announced
    remote = stream.provider_url is not None  # a model in this process gives no finish reason
    return remote and not (
        stream.finish_reason or "finish_reason" in (stream.provider_details or {})
    )


class EmptyReplies:
    """Counts a turn's empty replies in a row to a tool's result, since more tries bring the same.

    A request does not say why it is a retry. Where this process has not seen the attempt before,
    that one counts as empty, so the bound holds however the attempts are spread over workers.
    """

    def __init__(self) -> None:
        self._in_a_row: dict[str, int] = {}

    def begin(self, request: Request) -> int:
        """Returns how many empty replies came just before this attempt."""
        before = self._in_a_row.pop(request.turn_id, 1)
        if _answers_a_tool(request):
            self._remember(request, 0)  # which stands if the attempt is interrupted
        return 0 if request.kind == "first" else before

    def ended_empty(self, request: Request, before: int) -> None:
        if not _answers_a_tool(request):
            return
        self._remember(request, before + 1)
        own = request.messages[start_of_turn(request) :]
        spoke = any(message.role == "assistant" and message.text.strip() for message in own)
        if before >= (2 if spoke else 1):  # the runtime completes a turn that spoke, if it can
            raise ai.UnexpectedModelBehavior(
                "the model keeps answering a tool's result with nothing"
            )

    def _remember(self, request: Request, count: int) -> None:
        self._in_a_row[request.turn_id] = count
        if len(self._in_a_row) > REMEMBERED_TURNS:
            del self._in_a_row[next(iter(self._in_a_row))]


def _answers_a_tool(request: Request) -> bool:
    return not request.partial and any(last.role == "tool" for last in request.messages[-1:])
