"""The counterexamples that a review shows."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..model import Design
from ..properties.counterexample import Counterexample, minimal
from ..properties.explorer.bounds import Bounds, small_policy
from ..properties.explorer.graph import Explorer, Limits
from ..properties.explorer.violations import violations
from ..properties.result import Result
from ..properties.spec.answers import no_skip_while_unanswered
from ..properties.think import THINK_0_15

REPORTS = {
    "crash": ("2105", "the worker dies before anything is stored"),
    "stall": ("1941", "the model stalls before its first chunk"),
}
NEAR_THE_START = Limits(max_states=1_000)  # the search is breadth-first, and both runs are short


@dataclass(frozen=True)
class Case:
    name: str  # of its picture
    title: str
    design: Design
    story: Counterexample
    breaks: list[str]  # the names of properties


def cases_in(result: Result, design: Design) -> list[Case]:
    """Each run once, however many properties it breaks."""
    cases: dict[tuple[str, ...], Case] = {}
    for broken, story in ((v.name, story) for v in result.verdicts for story in v.counterexamples):
        title = f"{broken} through {' + '.join(story.faults) or 'no fault at all'}"
        new = Case(f"counterexample-{len(cases) + 1}", title, design, story, [])
        cases.setdefault((*story.steps, story.sequel), new).breaks.append(broken)
    return list(cases.values())


def reported_cases() -> Iterable[Case]:
    """The two public reports, as the explorer finds them in `think-0.15`."""
    subject = no_skip_while_unanswered
    explorer = Explorer(THINK_0_15, subject.rules, NEAR_THE_START)
    run = explorer.explore(Bounds(1, small_policy(THINK_0_15)))
    stories = minimal(story for rule in subject.rules for story in violations(run, rule) if story)
    by_faults = {" + ".join(story.faults): story for story in stories}
    for fault, (number, what) in REPORTS.items():
        title = f"Report {number}: {what}"
        yield Case(f"report-{number}", title, THINK_0_15, by_faults[fault], [subject.name])
