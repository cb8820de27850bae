"""From named SQL and its arguments to what is sent.

Text and bytes go as bound parameters, since a server logs the text of a statement that fails.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from typing import Any, NamedTuple

from psycopg.postgres import types
from psycopg.sql import Literal

from ..transaction import statements

SQL = statements("postgres")
TEXT, BYTEA = types["text"].oid, types["bytea"].oid
TEXTS = str, bytes
WORDS = {None: "NULL", True: "true", False: "false"}


class Statement(NamedTuple):
    text: str
    values: list[bytes]
    types: list[int]


def with_arguments(name: str, arguments: Sequence[Any]) -> Iterator[Statement]:
    places = count(1)
    for text in _one_by_one(name):
        bound = _Parameters()
        yield bound.statement(
            re.sub(
                r"\?(\d?)",
                lambda mark, bound=bound: bound.place(arguments[int(mark[1] or next(places)) - 1]),
                text,
            )
        )


def over(name: str, items: Sequence[Any]) -> Iterator[Statement]:
    bound = _Parameters()
    listed = ",".join(map(bound.place, items))
    for text in _one_by_one(name):
        yield bound.statement(listed.join(re.split(r"\?list|\?rows", text)))


@cache
def _one_by_one(name: str) -> list[str]:
    """Only a single statement can have parameters."""
    return re.split(r";\s*\n", SQL[name])


class _Parameters:
    def __init__(self) -> None:
        self._places: dict[str | bytes, str] = {}

    def place(self, value: Any) -> str:
        """Returns what stands for it in the statement. Equal texts are sent once."""
        if type(value) is int:
            return str(value) if value >= 0 else f"({value})"
        if isinstance(value, TEXTS):
            return self._places.setdefault(value, f"${len(self._places) + 1}")
        if isinstance(value, tuple):
            return f"({','.join(map(self.place, value))})"
        return WORDS[value] if value is None or type(value) is bool else Literal(value).as_string()

    def statement(self, text: str) -> Statement:
        values = [v.encode() if isinstance(v, str) else v for v in self._places]
        return Statement(
            text, values, [TEXT if isinstance(v, str) else BYTEA for v in self._places]
        )
