"""The stated limits on what comes in, and the checks that refuse anything past them."""

import inspect
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .errors import NotFound, TooLarge
from .json_size import Measure

MESSAGE_CHARACTERS = 4_000_000
REPLY_CHARACTERS = 4_000_000
NAME_BYTES = 1_024  # a conversation's id, or a key; together they must fit in one index entry
TURN_ID_CHARACTERS = 64  # ours have 32
JSON_CHARACTERS = 4_000_000  # without spaces, and with an escaped character counted as one
JSON_DEPTH = 100
QUEUED_TURNS = 10_000  # in one conversation
CALLS_IN_A_BATCH = 500
RESULT_BYTES_IN_A_TURN = 64_000_000  # as JSON; an ended turn keeps them all in one column
ATTACHMENT_BYTES = 10_000_000  # of one message together
ATTACHMENTS = 100
REASON_CHARACTERS = 10_000
IMPORTED_MESSAGES = 100_000
# Of the earlier turns in one request. Both are more than a provider takes.
HISTORY_CHARACTERS, HISTORY_FILE_BYTES = 16_000_000, 32_000_000
RETRY_AFTER_MS = 3_600_000


plain_str = str.__str__
"""A subclass, such as an enum's member, may print or reach a database as some other text."""


def check_text(what: str, text: object, limit: int = MESSAGE_CHARACTERS) -> str:
    if not isinstance(text, str):
        raise TypeError(f"{what} must be a str, not {type(text).__name__}")
    if len(text) > limit:
        raise TooLarge(f"{what} has {len(text):,} characters; the limit is {limit:,}")
    return plain_str(text)


def check_name(what: str, name: Any) -> str:
    name = check_text(what, name)
    if not name:
        raise ValueError(f"{what} must not be empty")
    if len(name.encode(errors="surrogatepass")) > NAME_BYTES:
        raise TooLarge(f"{what} is longer than the limit of {NAME_BYTES:,} bytes")
    return name


def check_prefix(prefix: Any) -> str:
    """Of what is to be deleted."""
    prefix = check_name("prefix", prefix)
    if prefix[-1].isalnum() or not prefix[-1].isascii():
        raise ValueError(
            f"the prefix {prefix!r:.80} would also match longer names, as user-1 does user-12."
            " End it with your separator, such as /"
        )
    return prefix


def check_turn_id(turn_id: Any) -> str:
    if not could_be_turn_id(turn_id):
        raise NotFound(f"there is no turn {plain_str(turn_id)!r:.80}")
    return plain_str(turn_id)


def could_be_turn_id(text: Any) -> bool:
    """Ours are hexadecimal. Anything else may not even be text that a database takes."""
    text = check_text("turn_id", text)
    return len(text) <= TURN_ID_CHARACTERS and text.isascii() and text.isalnum()


def check_count(what: str, value: object, least: int) -> None:
    if type(value) is not int or value < least:
        raise ValueError(f"{what} must be a whole number, {least} or more, not {value!r:.80}")


def check_responder(respond: object) -> None:
    """Found only when a turn ran, the mistake would fail every turn that is waiting."""
    if not callable(respond):
        raise TypeError(f"respond must be a function, not {type(respond).__name__}")
    if inspect.isgeneratorfunction(respond):
        raise TypeError("respond must be an async generator: write `async def`")
    try:
        with suppress(ValueError):  # compiled code may have no signature
            inspect.signature(respond, follow_wrapped=False).bind(None)
    except TypeError as error:
        raise TypeError(f"respond must take one argument, the request: {error}") from None


def check_hook(name: str, hook: object) -> None:
    if hook is not None and not callable(hook):
        raise TypeError(f"{name} must be a function, not {type(hook).__name__}")
    if inspect.isgeneratorfunction(hook) or inspect.isasyncgenfunction(hook):
        raise TypeError(f"{name} must not yield: calling a generator would not run it")


def check_failure_message(message: object) -> None:
    if not (isinstance(message, str) or callable(message)) or inspect.iscoroutinefunction(message):
        raise TypeError("failure_message must be a str, or a plain function that returns one")
    check_hook("failure_message", message if callable(message) else None)


def plain_json(
    what: str, value: object, convert: Callable[[Any], Any] | None = None, allow_nan: bool = False
) -> str:
    """Encode `value`. What would not come back from the store is refused, or left to `convert`."""
    measure = Measure(convert)
    encode = json.JSONEncoder(
        allow_nan=allow_nan, check_circular=False, separators=(",", ":"), default=measure.converted
    ).encode
    too_large = f"{what} is larger than the limit of {JSON_CHARACTERS:,} characters"
    room = JSON_CHARACTERS + len('""') * isinstance(value, str)  # as much text as in a message
    try:
        for depth, least in measure.walk(value):
            if least > room:
                raise TooLarge(too_large)
            if depth > JSON_DEPTH:
                raise TooLarge(f"{what} is nested deeper than the limit of {JSON_DEPTH} levels")
        if len(encoded := encode(value)) > room and measure.size(encode) > room:
            raise TooLarge(too_large)
    except TooLarge:
        raise
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{what} must be plain JSON: {error}") from None
    return encoded
