"""The counterexamples that a review shows."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from ..checker.counterexample import minimal
from ..checker.result import Result
from ..checker.search import Graph
from ..checker.violations import findings
from ..model import DEFAULT
from ..properties.counterexample import TurnStory
from ..properties.explorer.bounds import Bounds, small_policy
from ..properties.explorer.conversation import Conversation
from ..properties.spec.answers import no_skip_while_unanswered
from ..properties.think import THINK_0_15
from .alternative import Alternative, alternative
from .variant import Variant

REPORTS = {
    "crash": (
        "2105",
        "the worker dies before anything is stored",
        "In issue 2105 of cloudflare/agents, a team reported losing 30 to 40 messages a day:"
        " a worker was lost just after the stream opened, and the user got neither an answer nor"
        " an error.",
    ),
    "stall": (
        "1941",
        "the model stalls before its first chunk",
        "In issue 1941 of cloudflare/agents, a user reported that a model which stalls before its"
        " first chunk leaves a clean, empty reply, with no retry and no error.",
    ),
}
NEAR_THE_START = 1_000  # states; the search is breadth-first, and both runs are short


class BrokenProperty(NamedTuple):
    """A property that a run breaks."""

    name: str
    statement: str
    rule: str
    """The part of it that is broken."""


@dataclass(frozen=True)
class Case:
    name: str  # of its picture
    title: str
    variant: Variant
    story: TurnStory
    claims: list[BrokenProperty]
    report: str = ""
    """What was publicly reported, if it was."""
    is_foreign: bool = False
    """It is a run of another design than the one under review."""

    @property
    def breaks(self) -> list[str]:
        return [claim.name for claim in self.claims]

    @cached_property
    def alternative(self) -> Alternative | None:
        base = self.variant.base
        return alternative(self.story, base, self.breaks) if base else None


def cases_in(result: Result[Any], variant: Variant) -> list[Case]:
    """Lists each counterexample once, however many properties it breaks."""
    cases: dict[object, Case] = {}
    for verdict, story in ((v, story) for v in result.verdicts for story in v.counterexamples):
        if not isinstance(story, TurnStory):
            continue
        title = f"{verdict.name} through {' + '.join(story.faults) or 'no fault at all'}"
        is_reported = variant.design == THINK_0_15 and verdict.subject is no_skip_while_unanswered
        report = REPORTS[story.way][2] if is_reported and story.way in REPORTS else ""
        new = Case(f"counterexample-{len(cases) + 1}", title, variant, story, [], report)
        claim = BrokenProperty(verdict.name, verdict.subject.statement, story.breaks)
        cases.setdefault((story.title, *story.steps, story.sequel), new).claims.append(claim)
    return list(cases.values())


def reported_cases() -> Iterable[Case]:
    """Yields the two public reports, as the explorer finds them in `think-0.15`."""
    subject, think = no_skip_while_unanswered, Variant(THINK_0_15, DEFAULT)
    model = Conversation(THINK_0_15, subject.rules, Bounds(1, small_policy(THINK_0_15)))
    found = findings(Graph(model).grow(NEAR_THE_START), subject.rules).values()
    stories = minimal(each for told in found for each in told if isinstance(each, TurnStory))
    by_faults = {story.way: story for story in stories}
    for fault, (number, what, report) in REPORTS.items():
        story = by_faults[fault]
        claims = [BrokenProperty(subject.name, subject.statement, story.breaks)]
        title = f"Report {number}: {what}"
        yield Case(f"report-{number}", title, think, story, claims, report, is_foreign=True)
