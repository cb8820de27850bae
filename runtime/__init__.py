"""Runs the checked machines durably: every accepted message ends in an answer or a visible error.

The shell decides nothing. It turns what happened into an event, calls `step`, commits the result
with its frames and a journal entry, and only then acts on its effects or shows them.
docs/architecture.md has the map.
"""

from ..model import Policy
from .errors import (
    Busy,
    Closed,
    Conflict,
    Deleted,
    NotFound,
    Rejected,
    StoreError,
    TooLarge,
    ToolError,
    Transient,
    TurnproofError,
)
from .prompts.openai import chat_messages, response_items
from .runtime import FAILURE_MESSAGE, Runtime
from .sync.client import BlockingClient
from .tools.bridge import Bridge
from .tools.context import CallContext, current_call
from .tools.delegation import delegate
from .tools.tool import Tool
from .transcript.calls import INTERRUPTED_RESULT
from .values import (
    Attachment,
    CallInfo,
    Checkpoint,
    ConversationInfo,
    Exchange,
    Finish,
    Frame,
    HistoryUpdate,
    Message,
    ModelStep,
    Output,
    Part,
    Reasoning,
    Recovery,
    Request,
    Send,
    ToolCall,
    TurnInfo,
    TurnOutline,
    Usage,
)

__all__ = [
    "FAILURE_MESSAGE",
    "INTERRUPTED_RESULT",
    "Attachment",
    "BlockingClient",
    "Bridge",
    "Busy",
    "CallContext",
    "CallInfo",
    "Checkpoint",
    "Closed",
    "Conflict",
    "ConversationInfo",
    "Deleted",
    "Exchange",
    "Finish",
    "Frame",
    "HistoryUpdate",
    "Message",
    "ModelStep",
    "NotFound",
    "Output",
    "Part",
    "Policy",
    "Reasoning",
    "Recovery",
    "Rejected",
    "Request",
    "Runtime",
    "Send",
    "StoreError",
    "TooLarge",
    "Tool",
    "ToolCall",
    "ToolError",
    "Transient",
    "TurnInfo",
    "TurnOutline",
    "TurnproofError",
    "Usage",
    "chat_messages",
    "current_call",
    "delegate",
    "response_items",
]
