"""Every single edit of a design's tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...model import Design, Transition
from ...model.table import Table


@dataclass(frozen=True)
class Mutant:
    edit: str
    row: Transition
    edited: Transition | None  # None if the row is dropped

    def of(self, design: Design) -> Design:
        name = self.row.name
        return design.replace(name, **vars(self.edited)) if self.edited else design.remove(name)


def mutants(design: Design) -> list[Mutant]:
    """Lists the design's mutants. Two edits that leave the same row count as one."""
    found: dict[tuple[Transition, Transition | None], Mutant] = {}
    for table in design.tables:
        for row in table.rows:
            for what, edited in _edits(row, table):
                found.setdefault((row, edited), Mutant(f"{row.name}: {what}", row, edited))
    return list(found.values())


def _edits(row: Transition, table: Table) -> Iterator[tuple[str, Transition | None]]:
    yield "drop transition", None
    for column, opposite in ("when", "unless"), ("unless", "when"):
        for name, guard, others in _each(getattr(row, column)):
            dropped = row.but(**{column: others})
            yield f"drop guard {name}", dropped
            yield (
                f"negate guard {name}",
                dropped.but(**{opposite: (*getattr(row, opposite), guard)}),
            )
    for name, _, others in _each(row.do):
        yield f"drop update {name}", row.but(do=others)
    if row.dest in table.endings:
        for ending in (ending for ending in table.endings if ending != row.dest):
            yield f"redirect to {ending}", row.but(dest=ending)


def _each(functions: tuple[Any, ...]) -> Iterator[tuple[str, Any, tuple[Any, ...]]]:
    """Yields each function's name, itself, and the others. A name that repeats gets a number."""
    names = [function.__name__ for function in functions]
    for at, name in enumerate(names):
        number = f" ({names[:at].count(name) + 1})" if name in names[:at] else ""
        yield name + number, functions[at], (*functions[:at], *functions[at + 1 :])
