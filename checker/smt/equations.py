"""Guesses invariants such as `charged == 5 * items`, which z3's Horn solver seldom finds."""

from collections.abc import Iterable, Iterator, Sequence
from math import gcd

from .terms import Term, constant


def equations(numbers: Sequence[Term], samples: Iterable[Sequence[int]]) -> Iterator[Term]:
    """Yields the linear equations that all the samples meet.

    Each sample has a value for each number.
    """
    size = len(numbers) + 1  # the last is for the constant
    left = [[int(row == column) for column in range(size)] for row in range(size)]
    for sample in samples:
        errors = [sum(a * b for a, b in zip(row, (*sample, 1), strict=True)) for row in left]
        if (at := next((at for at, error in enumerate(errors) if error), None)) is not None:
            # One equation is given up, to cancel what the others are off by.
            spent, error = left.pop(at), errors.pop(at)
            left = [
                _reduced([a * error - b * own for a, b in zip(row, spent, strict=True)])
                for row, own in zip(left, errors, strict=True)
            ]
    for *factors, offset in left:
        products = (("*", n, constant(f)) for n, f in zip(numbers, factors, strict=True) if f)
        if any(factors):
            yield ("==", ("+", constant(offset), *products), constant(0))


def _reduced(row: list[int]) -> list[int]:
    divisor = gcd(*row) or 1
    return [each // divisor for each in row]
