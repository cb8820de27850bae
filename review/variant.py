"""A design, seen against the one that it came from."""

from dataclasses import dataclass
from functools import cached_property

from ..model import Design
from .diff.edits import Edit, all_edits


@dataclass(frozen=True)
class Variant:
    design: Design
    base: Design | None = None

    @property
    def base_name(self) -> str:
        return distinct_name(self.base.name, self.design.name) if self.base else ""

    @cached_property
    def edits(self) -> dict[str, list[Edit]]:
        return all_edits(self.base, self.design) if self.base else {}

    @cached_property
    def row_edits(self) -> dict[str, Edit]:
        return {edit.name: edit for edit in self.edits.get("Transitions", ())}


def distinct_name(old: str, new: str) -> str:
    """Returns a distinct name for the old design, since two revisions may share one."""
    return f"the old {old}" if old == new else old
