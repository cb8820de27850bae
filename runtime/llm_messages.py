"""A request as pydantic-ai's messages, in a form that every provider accepts.

One message that a provider refuses would fail every later turn of its conversation.
"""

from pydantic_ai import messages as ai
from pydantic_ai.models import ModelRequestParameters

from .values import Request

BLANK = "(empty message)"
CARRY_ON = (
    "Your reply was cut off, and I have all of it so far. Write only the rest, starting exactly"
    " where it stops, even inside a word. Repeat nothing, and do not mention the cut."
)


def parameters(request: Request, instructions: str | None) -> ModelRequestParameters:
    return ModelRequestParameters(
        instruction_parts=[ai.InstructionPart(content=instructions)] if instructions else None,
    )


def history(request: Request, *, prefill: bool) -> list[ai.ModelMessage]:
    messages: list[ai.ModelMessage] = []
    for message in request.messages:
        if message.role == "user":
            messages.append(_user(message.text))
        elif message.text.strip():
            messages.append(_assistant(message.text))
    if request.partial.strip():
        partial = request.partial
        messages += (
            [_assistant(partial.rstrip())] if prefill else [_assistant(partial), _user(CARRY_ON)]
        )
    return messages


def _user(text: str) -> ai.ModelRequest:
    return ai.ModelRequest([ai.UserPromptPart(_encodable(text) if text.strip() else BLANK)])


def _assistant(text: str) -> ai.ModelResponse:
    return ai.ModelResponse([ai.TextPart(text)])


def _encodable(text: str) -> str:
    """The store keeps a lone surrogate, but UTF-8 has no way to send one."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
