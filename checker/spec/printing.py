"""Lets code print a number that z3 does not know."""

import builtins
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..smt.symbolic import Symbol


@contextmanager
def printing_no_symbols() -> Iterator[None]:
    """Makes `print` skip symbols. It still formats the rest, whose `__str__` may have effects."""
    real = builtins.print

    def without_symbols(*values: Any, **options: Any) -> None:
        if options.get("file") is None:  # a file could hand the text back to the model
            values = tuple(value for value in values if type(value) is not Symbol)
        real(*values, **options)

    with _replaced(builtins, "print", without_symbols):
        yield


@contextmanager
def symbols_as_zero() -> Iterator[None]:
    """Makes symbols format as 0, so no verdict may rest on what is found within."""
    with (
        _replaced(Symbol, "__format__", lambda _, spec: format(0, spec)),
        _replaced(Symbol, "__str__", lambda _: "0"),
        _replaced(Symbol, "__repr__", lambda _: "0"),
    ):
        yield


@contextmanager
def _replaced(owner: object, name: str, value: object) -> Iterator[None]:
    was = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, was)
