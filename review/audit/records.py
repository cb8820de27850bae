"""Splits a stream of text into JSON records.

No format is detected. Between records, brackets and commas are only punctuation, so JSON Lines,
arrays and pretty-printed objects are one grammar, and all stream a record at a time.
"""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from .text import CHUNK_SIZE, Warn

MAX_RECORD_CHARS = 32_000_000
MAX_OPEN_ARRAYS = 16
TOO_DEEP = "JSON nested too deeply"

# Joining files with `cat` leaves byte-order marks in the middle.
_GAP = re.compile(r"[\s,\ufeff]*")
_PRETTY_START = re.compile(r'\{\s*\n([ \t]+)"')
_LOOKAHEAD_CHARS = 256
_LONGEST_TOKEN_CHARS = len(r"\ud83d\ude00")
_decode = json.JSONDecoder().raw_decode


class RecordTooLong(Exception):
    def __init__(self, line: int) -> None:
        super().__init__(f"the record at line {line} is over {MAX_RECORD_CHARS:,} characters long")


class _Broken(Exception):
    """The text at the cursor is no record. The message says why."""


def read_records(chunks: Iterable[str], warn: Warn) -> Iterator[tuple[int, Any]]:
    """Yield each record with the line it starts on, and warn of what lies between them."""
    cursor = _Cursor(chunks)
    open_arrays: list[int] = []
    while first := cursor.skip_gap():
        line = cursor.line
        try:
            if first == "[":
                if len(open_arrays) == MAX_OPEN_ARRAYS:
                    raise _Broken(TOO_DEEP)
                open_arrays.append(line)
                cursor.advance(1)
            elif first == "]":
                del open_arrays[-1:]
                cursor.advance(1)
            elif first == "{" or open_arrays:
                yield line, _take_value(cursor)
            else:
                raise _Broken("not a JSON object")
        except _Broken as problem:
            warn(line, f"{problem}; skipped {_skip_broken(cursor)}")
            open_arrays.clear()  # Their closing brackets may be in what was skipped.
    if open_arrays:
        warn(open_arrays[0], "this array is never closed; the log may be cut short")


def _take_value(cursor: "_Cursor") -> Any:
    while True:
        try:
            value, end = _decode(cursor.text, cursor.position)
        except json.JSONDecodeError as error:
            if not _ran_out_of_text(error):
                raise _Broken(f"broken JSON ({_describe(error)})") from None
            if not cursor.read_more():
                raise _Broken("broken JSON (the log ends inside this record)") from None
        except RecursionError:
            raise _Broken(TOO_DEEP) from None
        except ValueError:
            raise _Broken("a number has too many digits") from None
        else:
            cursor.advance(end - cursor.position)
            return value


def _ran_out_of_text(error: json.JSONDecodeError) -> bool:
    in_last_token = len(error.doc) - error.pos <= _LONGEST_TOKEN_CHARS
    if in_last_token and "\n" not in error.doc[error.pos :]:
        return True
    return error.msg.startswith("Unterminated string")


def _describe(error: json.JSONDecodeError) -> str:
    if error.doc.startswith(("\r", "\n"), error.pos):
        return "the line ends inside a string"
    return error.msg.removesuffix(" at")


def _skip_broken(cursor: "_Cursor") -> str:
    """Move to where the next record can start, and say what was passed over."""
    cursor.shrink()
    first_line = cursor.line
    pretty = _PRETTY_START.match(cursor.peek())
    cursor.skip_line()
    if not pretty:
        return "the rest of the line"
    # What is indented as far as the broken record's fields is still inside it.
    next_record = re.compile(rf"[ \t]{{0,{len(pretty[1]) - 1}}}[{{\[]")
    last_line = first_line
    while (ahead := cursor.peek()) and not next_record.match(ahead):
        last_line = cursor.line
        cursor.skip_line()
    return f"lines {first_line} to {last_line}"


class _Cursor:
    """A place in a stream of text. It holds only the text near that place."""

    def __init__(self, chunks: Iterable[str]) -> None:
        self.text = ""
        self.position = 0
        self.line = 1
        self._chunks = filter(None, chunks)
        self._put_back: deque[str] = deque()

    def advance(self, chars: int) -> None:
        self.line += self.text.count("\n", self.position, self.position + chars)
        self.position += chars

    def skip_gap(self) -> str:
        """Move to the next character that matters and return it, or "" at the end."""
        while True:
            if gap := _GAP.match(self.text, self.position):
                self.advance(gap.end() - self.position)
            if self.position < len(self.text):
                return self.text[self.position]
            if not self.read_more():
                return ""

    def skip_line(self) -> None:
        while (newline := self.text.find("\n", self.position)) < 0:
            self.position = len(self.text)
            if not self.read_more():
                return
        self.advance(newline + 1 - self.position)

    def peek(self) -> str:
        while len(self.text) - self.position < _LOOKAHEAD_CHARS and self.read_more():
            pass
        return self.text[self.position : self.position + _LOOKAHEAD_CHARS]

    def read_more(self) -> bool:
        """Double the text ahead, so that parsing a long record again and again stays linear."""
        held = len(self.text) - self.position
        if held > MAX_RECORD_CHARS:
            raise RecordTooLong(self.line)
        parts, size = [self.text[self.position :]], held
        while size <= min(2 * held, MAX_RECORD_CHARS) and (chunk := self._next_chunk()):
            parts.append(chunk)
            size += len(chunk)
        self.text, self.position = "".join(parts), 0
        return size > held

    def shrink(self) -> None:
        """Put back what a long record pulled in: each JSON error scans all the text held."""
        if len(self.text) > 4 * CHUNK_SIZE:
            starts = reversed(range(self.position, len(self.text), CHUNK_SIZE))
            self._put_back.extendleft(self.text[start : start + CHUNK_SIZE] for start in starts)
            self.text, self.position = "", 0

    def _next_chunk(self) -> str:
        return self._put_back.popleft() if self._put_back else next(self._chunks, "")
