"""The runtime's log. A repeated error is counted, and text from outside cannot forge a line."""

import asyncio
import logging
import re
import threading
import traceback
from collections.abc import Hashable
from dataclasses import dataclass

from .errors import chain_of, describe

COUNT_EVERY_MS = 60_000
REMEMBERED_ERRORS = 1_024
# A number that is called a status or a code says which error this is, so it is no id.
CODE_OR_ID = re.compile(
    r"((?:(?:status|code|errno|error|http)\W{0,4}|:\ ) \d{1,5} (?![\w.-]*\w))"
    r"| \b [\da-f]{8} (?:-[\da-f]{4,12}){4}"
    r"| (?<![a-z\d]) (?: (?=[a-z]*\d) [a-z\d]{6,} | \d+ )",
    re.IGNORECASE | re.VERBOSE,
)

log = logging.getLogger("turnproof")
counted_log = logging.LoggerAdapter(log, {"repeats_are_counted": True})
"""This is for errors that the application's code may cause in every turn."""


@dataclass
class _Repeats:
    level: int
    latest: str = ""
    repeats: int = 0
    is_recent: bool = True


class RepeatFilter(logging.Filter):
    """Holds back the repeats in `counted_log` until `close`, and keeps all messages as text."""

    def __init__(self) -> None:
        self._tallies: dict[Hashable, _Repeats] = {}
        self._lock = threading.RLock()  # `failure_message` is called on the store's threads
        self._count_later()
        log.addFilter(self)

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
            self._tallies[key] = tally or _Repeats(record.levelno)
        return tally is None

    def close(self) -> None:
        self._count()
        log.removeFilter(self)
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
                key: _Repeats(tally.level, is_recent=False)
                for key, tally in tallies.items()
                if tally.repeats or tally.is_recent
            }
        for tally in tallies.values():
            _report(tally)


def _report(tally: _Repeats) -> None:
    if tally.repeats:
        log.log(tally.level, "%d more like this, the last: %s", tally.repeats, tally.latest)


def _without_ids(text: str) -> str:
    return CODE_OR_ID.sub(r"\1", text)


def _kind(error: BaseException, description: str) -> Hashable:
    places = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    # A group's own words only count its members.
    words = "" if isinstance(error, BaseExceptionGroup) else _without_ids(description)
    return type(error), words, *places[-1:]


# Controls, line separators, marks that turn the direction of writing, and halves of characters.
UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def keep_as_text(record: logging.LogRecord) -> bool:
    """Keeps a record's message on one line, and indents each line of its traceback."""
    if UNPRINTABLE.search(message := record.getMessage()):
        record.msg, record.args = _escaped(message), None
    if record.exc_info and record.exc_info[1]:
        lines = "".join(traceback.format_exception(record.exc_info[1])).rstrip().split("\n")
        record.exc_text = "\n".join(f"    {_escaped(line)}" for line in lines)
    return True


def _escaped(text: str) -> str:
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
