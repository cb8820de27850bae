"""Checks a machine as it is, with none of its callbacks or conditions run."""

import time
from collections.abc import Callable, Iterator
from inspect import getdoc
from typing import NamedTuple

from ..result import Result, Search, Verdict
from .callbacks import callbacks_exist
from .faults import Doubt, Fault
from .outline import Outline
from .overrides import steering
from .reach import Reach
from .shadows import warnings
from .story import Story
from .structure import Check, checks_of, states_exist

MOST_PATHS = 20  # for each property. A thousand paths of a thousand steps would help nobody.
ASSUMPTIONS = (
    "any trigger may be called at any time, and each condition may go either way",
    "a condition that is asked twice, with no callback in between, gives the same answer",
    "callbacks do not raise, and change the state only through triggers",
)


class Claim(NamedTuple):
    name: str
    statement: str


def check_structure(
    outline: Outline, *, max_states: int, timeout_ms: int, progress: Callable[[str], None]
) -> Result[Story]:
    reach = Reach(outline, max_states, time.monotonic() + timeout_ms / 1000, progress)
    override = steering(outline)
    starts = " or ".join(map(outline.spell_all, outline.starts))
    search = Search(f"from {starts}", len(reach.nodes), len(reach.steps), reach.stopped_by)
    return Result(
        outline.name,
        search.states,
        search.edges,
        (search,),
        tuple(_verdict(check, reach, override) for check in checks_of(outline)),
        searched="Searched, with no callback or condition run",
        assuming="The search assumes",
        assumptions=ASSUMPTIONS,
        warnings=tuple(warnings(reach)),
        notes=tuple(_notes(outline)),
    )


def _verdict(check: Check, reach: Reach, override: str) -> Verdict[Story]:
    claim = Claim(check.__name__, getdoc(check) or "")
    if override and check not in (states_exist, callbacks_exist):
        return Verdict(claim, "unknown", None, (), f"{override} may change where a trigger leads")
    found = list(check(reach))
    if faults := [each for each in found if isinstance(each, Fault)]:
        told = [_story(fault, reach) for fault in faults[:MOST_PATHS]]
        named = [Story(fault.words) for fault in faults[MOST_PATHS:]]
        return Verdict(claim, "violated", None, (*told, *named))
    doubt = next((each.why for each in found if isinstance(each, Doubt)), "")
    return Verdict(claim, "unknown" if doubt else "holds", None, (), doubt)


def _story(fault: Fault, reach: Reach) -> Story:
    words = fault.words + fault.hint()
    return Story(words) if fault.at is None else reach.story(words, fault.at, fault.by)


def _notes(outline: Outline) -> Iterator[str]:
    if outline.left_out:
        yield (
            "The `to_<state>()` transitions that `auto_transitions` adds are left out."
            " They lead anywhere from anywhere."
        )
    if not any(node.final for node in outline.states.values()):
        yield "No state is marked `final=True`, so nothing is checked about how it ends."
