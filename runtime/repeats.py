"""Logs an error once, and then how often it came again: an outage is one event."""

import asyncio
import logging
import re
import threading
import traceback
from collections.abc import Hashable
from dataclasses import dataclass

from .errors import chain_of, describe
from .log_safety import keep_as_text

COUNT_EVERY_MS = 60_000
REMEMBERED_ERRORS = 1_024
# A number that is called a status or a code says which error this is, so it is no id.
CODE_OR_ID = re.compile(
    r"((?:(?:status|code|errno|error|http)\W{0,4}|:\ ) \d{1,5} (?![\w.-]*\w))"
    r"| \b [\da-f]{8} (?:-[\da-f]{4,12}){4}"
    r"| (?<![a-z\d]) (?: (?=[a-z]*\d) [a-z\d]{6,} | \d+ )",
    re.IGNORECASE | re.VERBOSE,
)

_logger = logging.getLogger("turnproof")
log = logging.LoggerAdapter(_logger, {"repeats_are_counted": True})
"""For what the application's code may cause in every turn."""


@dataclass
class _Tally:
    level: int
    latest: str = ""
    repeats: int = 0
    is_recent: bool = True


class Repeats(logging.Filter):
    """Holds back the repeats in `log` from now until `close`, and keeps the rest as text."""

    def __init__(self) -> None:
        self._tallies: dict[Hashable, _Tally] = {}
        self._lock = threading.RLock()  # `failure_message` is called on the store's threads
        self._count_later()
        _logger.addFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        is_news = not hasattr(record, "repeats_are_counted") or self._is_first(record)
        return is_news and keep_as_text(record)

    def _is_first(self, record: logging.LogRecord) -> bool:
        errors = list(chain_of(record.exc_info[1] if record.exc_info else None))
        lines = [record.getMessage(), *map(describe, errors)]
        key = hash((_without_ids(lines[0]), frozenset(map(_kind, errors, lines[1:]))))
        with self._lock:
            if tally := self._tallies.pop(key, None):
                tally.latest, tally.repeats = ": ".join(lines[:2]), tally.repeats + 1
            elif len(self._tallies) >= REMEMBERED_ERRORS:
                _report(self._tallies.pop(next(iter(self._tallies))))
            self._tallies[key] = tally or _Tally(record.levelno)
        return tally is None

    def close(self) -> None:
        self._count()
        _logger.removeFilter(self)
        self._timer.cancel()

    def _count_later(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(COUNT_EVERY_MS / 1000, self._count)

    def _count(self) -> None:
        """An error that has not come since the last count is forgotten, and so news again."""
        self._timer.cancel()
        self._count_later()
        with self._lock:
            tallies = self._tallies
            self._tallies = {
                key: _Tally(tally.level, is_recent=False)
                for key, tally in tallies.items()
                if tally.repeats or tally.is_recent
            }
        for tally in tallies.values():
            _report(tally)


def _report(tally: _Tally) -> None:
    if tally.repeats:
        _logger.log(tally.level, "%d more like this, the last: %s", tally.repeats, tally.latest)


def _without_ids(text: str) -> str:
    return CODE_OR_ID.sub(r"\1", text)


def _kind(error: BaseException, description: str) -> Hashable:
    places = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    # A group's own words only count its members.
    words = "" if isinstance(error, BaseExceptionGroup) else _without_ids(description)
    return type(error), words, *places[-1:]
