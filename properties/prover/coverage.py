"""Finds which of a design's states, transitions and reasons the lemmas leave reachable."""

from typing import Any

from ...checker.model import Part
from ...checker.smt.lemmas import Lemmas
from ...checker.smt.system import Path
from ...model import Design
from .lemmas import find_lemmas
from .relation import Relation


def parts_of(design: Design) -> dict[Part, str]:
    parts = [(f"{table.name} state", name) for table in design.tables for name in table.states]
    rows = [row for table in design.tables for row in table.transitions]
    parts += (("transition", row.name) for row in rows)
    parts += (("reason", name) for name in sorted({row.reason for row in rows} - {""}))
    return {part: " ".join(part) for part in parts}


def not_ruled_out(
    parts: set[Part], turn: Relation, lemmas: Lemmas, calls: Relation, deadline: float
) -> set[Part]:
    possible = _allowed(turn, lemmas, parts)
    paths = (path for path in turn.paths if path.event == "call_tools")
    if any(lemmas.allow(path.source, path.condition) for path in paths):
        possible |= _allowed(calls, find_lemmas(calls, calls.state, deadline), parts)
    return possible


def _allowed(relation: Relation, lemmas: Lemmas, parts: set[Part]) -> set[Part]:
    possible: set[Part] = set()
    for way in (*relation.paths, *relation.refusals):
        shown = (
            _shown_by(way, relation.design) if isinstance(way, Path) else {("transition", way.by)}
        )
        if (new := (parts - possible) & shown) and lemmas.allow(way.source, way.condition):
            possible |= new
    return possible


def _shown_by(path: Path, design: Design) -> set[Any]:
    first, second = path.target
    states = (
        {("call state", second)}
        if first == "call"
        else {("turn state", first), ("incident state", second)}
    )
    reasons = {("reason", design.transition(name).reason) for name in path.fired}
    return states | reasons | {("transition", name) for name in path.fired}
