"""The record in which each check reports a problem."""

from types import FunctionType
from typing import NamedTuple


class CodeProblem(NamedTuple):
    what: str
    """Words that follow a function's name: `uses time.time`."""
    where: FunctionType | None
    """The function or the helper that does it, if that is known."""
    word: str = ""
    """A name or an instruction by which to find its line."""
