"""What only some turns have. Each is JSON in the table `extras`, under one of these names."""

from base64 import b64decode, b64encode
from collections.abc import Iterable
from typing import Any

from .. import limits
from ..errors import TooLarge
from ..text import to_json
from ..values import Attachment, Message, ToolCall

ATTACHMENTS, METADATA, TOOLS = "attachments", "metadata", "tools"  # given to `submit`
STEERS = "steers"  # the message is to be read before the next step of the turn ahead
RESUMED_AFTER = "resumed after"  # its `Place`, if other turns have run as it waited
UNSTEERABLE = "unsteerable"  # its responder must run to the end
PARTS = "parts"  # of an ended turn, whose frames may be pruned
SEPARATED = "separated"  # the steps, from 0, whose text the runtime has begun with a blank line
REASONING = "reasoning"  # the blocks of the step that gave the answer
IMPORTED = "imported"  # the messages of a turn that was answered elsewhere
CRASH_RECORD = "blame"  # of a hook's call that may have killed a worker
# The latest of each of these holds for the turns that follow.
SYSTEM = "system"  # the messages with which an imported history began
SUMMARY = "summary"  # of the conversation up to this turn
CHECKPOINT = "checkpoint"  # the responder's own state; with a call's key behind it, that tool's
WINDOW = "window"  # how little history the provider would take


def of_submission(
    attachments: Iterable[Attachment], metadata: Any, tools: Iterable[str] | None
) -> dict[str, str]:
    extras = {}
    if files := _checked(attachments):
        extras[ATTACHMENTS] = to_json(files)
    if metadata is not None:
        extras[METADATA] = limits.plain_json("metadata", metadata)
    if tools is not None:
        extras[TOOLS] = limits.plain_json("tools", limits.check_names("tools", tools))
    return extras


def file_bytes(attachments: str) -> int:
    """Estimates the size of the files from that of their JSON."""
    return len(attachments) // 4 * 3


def attachments_from(stored: Iterable[list[Any]]) -> list[Attachment]:
    return [Attachment(b64decode(data), *rest) for data, *rest in stored]


def message_to_json(message: Message) -> str:
    """Encodes an imported message without its reasoning, which no provider here has signed."""
    plain = {name: getattr(message, name) for name in ("call_id", "name", "result", "status")}
    plain |= {"role": message.role, "metadata": message.metadata}
    plain["calls"] = [[call.name, call.arguments, call.id] for call in message.calls]
    text, files = limits.check_text("a message", message.text), _checked(message.attachments)
    return f"[{to_json(text)},{to_json(files)},{limits.plain_json('a message', plain)}]"


def message_from(stored: list[Any], turn_id: str | None) -> Message:
    text, files, plain = stored
    plain = plain | {"calls": [ToolCall(*call) for call in plain["calls"]]}
    return Message(text=text, attachments=attachments_from(files), turn_id=turn_id, **plain)


def _checked(attachments: Iterable[Attachment]) -> list[list[Any]]:
    files = list(attachments)
    if len(files) > limits.ATTACHMENTS:
        raise TooLarge(
            f"a message has {len(files):,} attachments; the limit is {limits.ATTACHMENTS}"
        )
    for file in files:
        if not (isinstance(file, Attachment) and isinstance(file.data, bytes)):
            raise TypeError("an attachment must be an Attachment, whose data is bytes")
        if "/" not in limits.check_name("an attachment's media_type", file.media_type):
            raise ValueError(f"a media_type looks like image/png, not {file.media_type!r:.80}")
        if file.name is not None:
            limits.check_name("an attachment's name", file.name)
    if (size := sum(len(file.data) for file in files)) > limits.ATTACHMENT_BYTES:
        raise TooLarge(
            f"a message's attachments have {size:,} bytes; the limit is {limits.ATTACHMENT_BYTES:,}"
        )
    return [[b64encode(file.data).decode(), file.media_type, file.name] for file in files]
