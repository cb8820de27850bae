"""The exceptions that cross the runtime's boundary."""

import traceback
from asyncio import CancelledError
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, get_args

DESCRIPTION_CHARACTERS = 2_000
REJECTIONS = {
    "content_filter": "The provider's content filter stopped this. Try putting it another way.",
    "too_large": "This message is too large for the model. Try a shorter one.",
    "malformed": "The provider could not read this message or its files. Try another way.",
    "guardrail": "One of the assistant's own checks stopped this. Try putting it another way.",
}
"""What a user is told if the provider refuses their message."""
OUT_OF_TOKENS = "This reply has reached its spending limit. Try asking for less at once."
REFUSED = "The service has declined to go on with this reply."
RejectionKind = Literal["too_large", "unexplained", "content_filter", "malformed", "guardrail"]
"""The mildest comes first."""


class TurnproofError(Exception):
    """The base of all the runtime's own exceptions."""


class Transient(TurnproofError):
    """Raise this in a responder for an error that another attempt may not meet."""

    retry_after_ms: int | None = None  # also for a subclass with an `__init__` of its own

    def __init__(self, message: str = "", retry_after_ms: int | None = None) -> None:
        super().__init__(message)
        # A Retry-After date that has just passed gives less than 0.
        self.retry_after_ms = None if retry_after_ms is None else max(0, retry_after_ms)


class Rejected(TurnproofError):
    """Raise this in a responder if the provider refuses what it was sent, and would do so again.

    Every kind but `unexplained` blames the user's message, unless a smaller request is accepted.
    """

    def __init__(self, kind: RejectionKind, message: str = "") -> None:
        if kind not in (kinds := get_args(RejectionKind)):
            raise ValueError(f"kind must be one of {', '.join(kinds)}, not {kind!r:.80}")
        super().__init__(kind, message)
        self.kind: RejectionKind = kind

    def __str__(self) -> str:
        return ": ".join(filter(None, self.args))


class ToolError(TurnproofError):
    """Raise this in a tool, with words for the model. Of other errors it learns only the type."""


class StoreError(TurnproofError):
    """The store is locked, full, unreachable or not ours. A write may or may not have happened."""


class Closed(TurnproofError, RuntimeError):
    """The runtime has left its `async with` block, or never entered it."""


class NotFound(TurnproofError, LookupError):
    """There is no such turn, or no longer."""


class Conflict(TurnproofError):
    """The request does not fit what is stored. Nothing has changed."""


class Busy(Conflict):
    """The conversation has an unfinished turn and `if_busy="reject"`, or a queue is full."""

    tenant: str | None = None
    """Whose queue it is, unless it is the conversation's."""

    def __init__(self, *arguments: object, tenant: str | None = None) -> None:
        super().__init__(*arguments)
        self.tenant = tenant


class Deleted(Conflict):
    """The message with this key has been deleted, and does not come back by being sent again."""


class TooLarge(TurnproofError, ValueError):
    """The input is past one of the stated limits. Nothing was stored."""


PASSING = (Transient, TimeoutError, ConnectionError, CancelledError)


def gravity(error: BaseException) -> tuple[int, int]:
    """Orders errors by what would mend them: a wait, more memory, a smaller request, nothing."""
    if isinstance(error, Rejected):
        return 2, get_args(RejectionKind).index(error.kind)
    if isinstance(error, MemoryError):
        return 1, 0
    if isinstance(error, PASSING):
        return 0, (error.retry_after_ms or 0) if isinstance(error, Transient) else 0
    return 3, 0


def gravest(error: BaseException) -> BaseException:
    """Returns a group's worst member, since another attempt must get past all of them."""
    if isinstance(error, BaseExceptionGroup) and not isinstance(error, (Rejected, *PASSING)):
        return max(map(gravest, error.exceptions), key=gravity)
    return error


def chain_of(error: BaseException | None, seen: set[int] | None = None) -> Iterator[BaseException]:
    """Yields the error, its causes and its members."""
    seen = set() if seen is None else seen
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        for member in error.exceptions if isinstance(error, BaseExceptionGroup) else ():
            yield from chain_of(member, seen)
        error = error.__cause__ or error.__context__


def for_the_model(error: BaseException) -> str:
    """An exception's text may hold a key, a query or another user's data."""
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    if isinstance(error, ToolError):
        return describe(error).partition(": ")[2]
    return f"The tool failed with {type(error).__name__}."


@contextmanager
def without_exit() -> Iterator[None]:
    """Turns a tool's `SystemExit` into an error, since it would end the event loop."""
    try:
        yield
    except SystemExit as error:
        raise RuntimeError(f"the tool raised {describe(error)}") from error


def describe(error: BaseException) -> str:
    message = str(traceback.TracebackException(type(error), error, None))  # even if `str` raises
    return f"{type(error).__name__}: {message}"[:DESCRIPTION_CHARACTERS]
