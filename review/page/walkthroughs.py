"""A design and its counterexamples, as a page holds them."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict

from ...model import Design, Policy, Transition
from ...model.table import Table
from ...properties.counterexample import Moment, TurnStory
from ...properties.history import TurnHistory
from ...properties.language import State
from ..cases import Case
from ..diagrams.machines import guards
from ..diff.edits import Edit
from ..variant import Variant
from . import sequence
from .content import (
    Divergence,
    Machine,
    PageStep,
    PageSubject,
    Pairs,
    Position,
    TableLine,
    Walkthrough,
)
from .facts import facts, shown

ABOUT = {
    "turn": "One user message and its reply.",
    "incident": "The recovery of a turn that was interrupted.",
    "call": "One tool call.",
}


def subject(variant: Variant, pictures: Mapping[str, str]) -> PageSubject:
    """Returns a design as the page shows it. `pictures` names the picture of each table."""
    machines = [
        Machine(name, about, pictures[name], [*_lines(variant, getattr(variant.design, name))])
        for name, about in ABOUT.items()
    ]
    return PageSubject(variant.design.name, machines, variant.base_name, variant.edits)


def _lines(variant: Variant, table: Table) -> Iterator[TableLine]:
    edits = variant.row_edits
    yield from (_line(row, edits.get(row.name)) for row in table.rows)
    for row in getattr(variant.base, table.name).rows if variant.base else ():
        if (edit := edits.get(row.name)) and edit.kind == "removed":
            yield _line(row, edit)


def _line(row: Transition, edit: Edit | None) -> TableLine:
    on, source, does = map(", ".join, (row.on, row.source, (each.__name__ for each in row.do)))
    return TableLine(
        row.name, row.name, on, source, guards(row), row.dest or "", row.reason, does, edit
    )


def walk(case: Case, of: PageSubject) -> Walkthrough:
    story = case.story
    way = f"Through {story.way}" if story.faults else "With no fault at all"
    return Walkthrough(
        name=case.name,
        title=case.title if case.is_foreign else way,
        subject=of,
        claims=case.claims,
        steps=[*_steps(story, case.variant)],
        positions=_positions(case.variant.design, story),
        repeats=story.repeats,
        sequel=story.sequel,
        parting=_divergence(case),
        start="The user sends a message.",
        report=case.report,
        lanes=sequence.lanes(story),
        policy=_unusual_policy(story),
        from_z3=story.from_z3,
    )


def _steps(story: TurnStory, variant: Variant) -> Iterator[PageStep]:
    told = zip(story.moments, story.sentences, sequence.messages(story), strict=True)
    for moment, sentence, messages in told:
        rows = map(variant.design.transition, dict.fromkeys(moment.fired))
        fired = [_line(row, variant.row_edits.get(row.name)) for row in rows]
        yield PageStep(sentence, moment.state, fired, bool(moment.fault), messages)


def _positions(design: Design, story: TurnStory) -> list[Position]:
    """Lists what each step highlights: its turn, compared with how that turn was last shown."""
    turns = [State(design.turn_type(), TurnHistory(), story.policy) for _ in story.accepted_at_ms]
    last_shown, at = dict.fromkeys(range(len(turns)), 0), 0
    found = [Position(facts(design, turns[0]), caption=_caption(turns, at))]
    for number, moment in enumerate(story.moments, 1):
        at = at if moment.turn is None else moment.turn
        if change := moment.change:
            turns[at] = change.state_after
        now = facts(design, State(turns[at].turn, turns[at].seen, moment.policy))
        found.append(Position(now, moment.fired, last_shown[at], _caption(turns, at)))
        last_shown[at] = number
    return found


def _caption(turns: list[State], at: int) -> str:
    return f"Message {at + 1} of {len(turns)}" if len(turns) > 1 else ""


def _divergence(case: Case) -> Divergence | None:
    if not ((other := case.alternative) and (base := case.variant.base)):
        return None
    if (at := other.parts_at) is None:
        return Divergence(None, breaks=other.breaks)
    here = _fields(case.variant.design, case.story.moments[at])
    there = _fields(base, other.story.moments[at])
    differences = [
        (n, value, there[n]) for n, value in here.items() if there.get(n, value) != value
    ]
    steps = [*_steps(other.story, Variant(base))][at:]
    return Divergence(at, steps, differences, other.outcome, other.breaks)


def _fields(design: Design, moment: Moment) -> dict[str, str]:
    if not moment.change:
        return {}
    after = facts(design, moment.change.state_after)
    return dict(after.record + after.budget)


def _unusual_policy(story: TurnStory) -> Pairs:
    """Returns the policy values to show: those that are unusual, and all of a design's own."""
    usual = asdict(Policy())
    return shown({n: value for n, value in asdict(story.policy).items() if value != usual.get(n)})
