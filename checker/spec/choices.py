"""Enumerates every outcome of a step's choices, by running the step again and again."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count

from ..smt.symbolic import MOST_BRANCHES, MOST_PATHS, Symbol, Unfollowable
from ..smt.terms import Term, variable

Choose = Callable[[Sequence[str]], str]
"""Takes one of the ways that a step can go. The first is the plainest."""


def every_way() -> Iterator[Callable[[], Choose]]:
    """Yields a chooser for each run. Each must be used before the next is asked for."""
    scripts: list[tuple[int, ...]] = [()]
    for script in scripts:
        widths: list[int] = []

        def way(script: tuple[int, ...] = script, widths: list[int] = widths) -> Choose:
            def choose(options: Sequence[str]) -> str:
                widths.append(len(options))
                return options[script[len(widths) - 1] if len(widths) <= len(script) else 0]

            widths.clear()
            return choose

        yield way
        if len(widths) > MOST_BRANCHES:
            raise Unfollowable
        for at in range(len(script), len(widths)):
            plain = script + (0,) * (at - len(script))
            scripts += ((*plain, other) for other in range(1, widths[at]))
        if len(scripts) > MOST_PATHS:
            raise Unfollowable


def unknown_way() -> Choose:
    """Returns a symbolic chooser for one run within `ways_through`, which explores the others."""
    numbers = count()

    def choose(options: Sequence[str]) -> str:
        symbols = (Symbol(variable(f"choice {next(numbers)}", bool), "bool") for _ in options[1:])
        return next((o for o, taken in zip(options, symbols, strict=False) if taken), options[-1])

    return choose


def is_choice(term: Term) -> bool:
    return term[0] == "var" and term[1].startswith("choice ")
