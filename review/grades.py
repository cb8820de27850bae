"""How far each verdict can be trusted, in words for someone who knows no model checking."""

from typing import NamedTuple

from ..checker.result import Basis, Result, Verdict


class Grade(NamedTuple):
    key: str
    sign: str
    title: str
    meaning: str


BROKEN = Grade("broken", "✗", "Broken", "The check found a case in which it does not hold.")
OPEN = Grade("open", "?", "No verdict", "It was neither shown nor refuted. Do not count on it.")
PROVED = Grade(
    "proved",
    "✓",
    "Proved",
    "The solver z3 has shown that no run of any length breaks it, given what is assumed.",
)
COMPLETE = Grade(
    "complete",
    "✓",
    "Checked in full",
    "The machine has only so many states, and the search visited them all.",
)
CONDITIONAL = Grade(
    "conditional",
    "→",
    "Proved if work goes on",
    "It promises that something happens in the end (liveness). That holds only while the"
    " assumptions about progress do.",
)
BOUNDED = Grade(
    "bounded",
    "≈",
    "Checked within bounds",
    "Every run of some small cases was tried. A part may be proved as well, but a larger case"
    " could still break the rest.",
)
STRUCTURAL = Grade(
    "structural",
    "≈",
    "Checked without data",
    "It holds of the states and arrows, if each condition can go either way. Real data may still"
    " close a way that is open here.",
)
ON_THE_BASIS: dict[Basis, Grade] = {
    "proof": PROVED,
    "all_states": COMPLETE,
    "progress": CONDITIONAL,
    "bounds": BOUNDED,
    "structure": STRUCTURAL,
}
GRADES = BROKEN, OPEN, *ON_THE_BASIS.values()

ASSUMED_OF_A_DESIGN = (
    "A step is committed whole or not at all.",
    "The facts in an event are true, such as that an earlier turn has not ended.",
    "The runtime changes a turn only through these machines, and does what their effects say."
    " That is tested, not proved.",
    "A turn that replaces another is sent every step that it should inherit. That too is tested.",
)


def grade_of(verdict: Verdict) -> Grade:
    if verdict.outcome != "holds":
        return BROKEN if verdict.outcome == "violated" else OPEN
    return ON_THE_BASIS[verdict.basis]


def graded(result: Result) -> dict[Grade, list[Verdict]]:
    groups = {grade: [v for v in result.verdicts if grade_of(v) is grade] for grade in GRADES}
    return {grade: verdicts for grade, verdicts in groups.items() if verdicts}


def grade_change(verdict: Verdict, before: Result) -> str:
    """Says how a verdict's grade has changed since an earlier check, or returns ""."""
    was = next((grade_of(old) for old in before.verdicts if old.name == verdict.name), None)
    return "new" if was is None else "" if was is grade_of(verdict) else f"was: {was.title}"
