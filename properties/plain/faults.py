"""What one structural check finds."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import NamedTuple

from .outline import Path, Row
from .reach import Edge


class Fault(NamedTuple):
    words: str
    at: int | None = None
    """The node that shows it, if a run leads there."""
    by: Edge | None = None
    """The step from there, if that is the fault."""
    hint: Callable[[], str] = str
    """More words, which take too long to work out for each of a thousand faults."""
    about: tuple[Path | Row, ...] = ()
    """What a diagram marks."""


class Doubt(NamedTuple):
    """Why the check cannot tell."""

    why: str


def did_you_mean(name: str, names: Iterable[str]) -> str:
    return "".join(f" Did you mean `{near}`?" for near in get_close_matches(name, list(names), 1))


def some(names: Iterable[str], most: int = 5) -> str:
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(f"`{name}`" for name in names[:most]) + more
