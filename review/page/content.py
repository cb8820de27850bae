"""What a page holds, for a design and for a plain machine alike."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...checker.result import Result
from ..cases import BrokenProperty
from ..diff.edits import Edit

Pairs = tuple[tuple[str, str], ...]


class Facts(NamedTuple):
    """The values shown for one moment, in two groups that are deduplicated separately."""

    states: tuple[tuple[str, str, str], ...]  # a machine, a state that it is in, and its `token`
    record: Pairs = ()
    budget: Pairs = ()


class TableLine(NamedTuple):
    """A row of a table."""

    key: str
    name: str
    on: str
    source: str
    guards: str
    dest: str
    reason: str
    does: str
    edit: Edit | None = None
    leaves: str = ""
    """The `token` of its source, where rows share a name."""


class Machine(NamedTuple):
    name: str
    about: str
    picture: str
    lines: Sequence[TableLine]


@dataclass(frozen=True, eq=False)
class PageSubject:
    """A design or a plain machine, and how it differs from its `base`."""

    name: str
    machines: Sequence[Machine]
    base: str = ""
    edits: Mapping[str, Sequence[Edit]] = field(default_factory=dict)


class SequenceMessage(NamedTuple):
    source: int  # a lane
    target: int
    label: str


class PageStep(NamedTuple):
    sentence: str
    state: str
    fired: Sequence[TableLine]
    is_fault: bool = False
    messages: Sequence[SequenceMessage] = ()


class Position(NamedTuple):
    """What lights up at the start of a run, or after a step."""

    facts: Facts
    fired: Sequence[str] = ()  # the keys of lines
    since: int = 0  # the position to show changes against
    caption: str = ""


class Divergence(NamedTuple):
    """What the base does on the same events."""

    at: int | None  # the index of the first step that differs
    steps: Sequence[PageStep] = ()  # from that one on
    differences: Sequence[tuple[str, str, str]] = ()  # a field, its value here, and in the base
    outcome: str = ""
    breaks: Sequence[str] = ()


@dataclass(frozen=True)
class Walkthrough:
    """A counterexample to step through."""

    name: str
    title: str
    subject: PageSubject
    claims: Sequence[BrokenProperty]
    steps: Sequence[PageStep]
    positions: Sequence[Position]
    repeats: int | None
    sequel: str
    parting: Divergence | None
    start: str
    report: str = ""
    lanes: Sequence[str] = ()
    policy: Pairs = ()
    from_z3: bool = False

    @property
    def loop_from(self) -> int | None:
        """Returns the number of the first step that repeats."""
        return len(self.steps) - self.repeats + 1 if self.repeats else None


class Figure(NamedTuple):
    """A picture of the README."""

    title: str
    picture: str
    caption: str = ""


@dataclass(frozen=True)
class Content:
    result: Result
    subjects: Sequence[PageSubject]
    """The first is the one under review."""
    walks: Sequence[Walkthrough]
    diagrams: Mapping[str, str]
    """DOT, by the name of the picture."""
    figures: Sequence[Figure]
    assumed: Sequence[str]
    """By every verdict."""
    assumed_of_progress: Sequence[str] = ()
    meanings: Mapping[str, str] = field(default_factory=dict)
    """Of fields and policy values."""
    fields: str = ""
    """What the fields are, if a moment has any."""
    is_design: bool = False
    diff: Any = None
    games: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @property
    def limits(self) -> Pairs:
        """Returns the policy values that the searches' bounds name, each without a value."""
        names = re.findall(r"(\w+)=", " ".join(search.bounds for search in self.result.searches))
        return tuple((name, "") for name in dict.fromkeys(names) if name in self.meanings)

    @property
    def data(self) -> dict[str, Any]:
        """Returns the data that the page's scripts read."""
        stories = {
            walk.name: {
                "subject": self.subjects.index(walk.subject),
                "claims": [claim.name for claim in walk.claims],
                "loopFrom": walk.loop_from,
                "positions": [position._asdict() for position in walk.positions],
            }
            for walk in self.walks
        }
        return {"stories": stories, "games": self.games, "meanings": self.meanings}
