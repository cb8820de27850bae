"""The exceptions that cross the runtime's boundary."""

import traceback

DESCRIPTION_CHARACTERS = 2_000


class Transient(Exception):
    """Raise this in a responder for an error that another attempt may not meet."""

    retry_after_ms: int | None = None  # also for a subclass with an `__init__` of its own

    def __init__(self, message: str = "", retry_after_ms: int | None = None) -> None:
        super().__init__(message)
        # A Retry-After date that has just passed gives less than 0.
        self.retry_after_ms = None if retry_after_ms is None else max(0, retry_after_ms)


class StoreError(Exception):
    """The store is locked, full, unreachable or not ours. A write may or may not have happened."""


class Closed(RuntimeError):
    """The runtime has left its `async with` block, or never entered it."""


class NotFound(LookupError):
    """There is no such turn, or no longer."""


class Conflict(Exception):
    """The request does not fit what is stored. Nothing has changed."""


class Busy(Conflict):
    """The conversation has an unfinished turn and `if_busy="reject"`, or its queue is full."""


class TooLarge(ValueError):
    """The input is past one of the stated limits. Nothing was stored."""


def describe(error: BaseException) -> str:
    message = str(traceback.TracebackException(type(error), error, None))  # even if `str` raises
    return f"{type(error).__name__}: {message}"[:DESCRIPTION_CHARACTERS]
