"""Steps through a journal again, and compares what comes of it with what is stored."""

import json
import os
import re
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import zip_longest
from typing import NamedTuple

from ... import model
from ...model import DEFAULT, Design, Fired, Turn, step
from ..commit.journal import (
    USAGE,
    Setup,
    StepTaken,
    chained,
    decode_event,
    fingerprint,
    first_checksum,
    numbered,
    same_design,
    same_rows,
)
from ..commit.lanes import is_in_its_lane
from ..errors import NotFound
from ..limits import check_turn_id
from ..store import opened
from ..store.base import Store
from ..store.rows import JournalRow, SetupRow, TurnRow, accepted_at_ms
from ..transcript.steps import steps_of
from ..transcript.text import fold
from ..values import Frame
from .rows import Stored, load, page

Location = str | os.PathLike[str] | Store


class Problem(NamedTuple):
    """What is wrong with a turn. `what` never quotes a message or a reply."""

    turn: str
    kind: str
    """`tampered`, or `unverified` if the design that wrote the journal is not at hand."""
    what: str


class Retaken(NamedTuple):
    entry: JournalRow
    taken: StepTaken
    setup: Setup


@dataclass(slots=True)
class Replay:
    stored: Stored
    steps: list[Retaken] = field(default_factory=list)
    """Those that went as the journal says, up to the first that did not."""
    problem: Problem | None = None


async def verify_store(store: Location, *, designs: Iterable[Design] = ()) -> list[Problem]:
    """Returns the turns that replay under neither the default design nor one of `designs`."""
    return [replay.problem async for replay in replay_store(store, designs) if replay.problem]


async def replay_store(location: Location, designs: Iterable[Design] = ()) -> AsyncIterator[Replay]:
    """Every turn, oldest first. Each page is one snapshot, so the store may be in use."""
    replayer, after = _Replayer(designs), ""
    async with opened(location) as store:
        while turns := await store.read(partial(page, after=after)):
            for stored in turns:
                yield replayer.replay(stored)
            after = turns[-1].id
        for turn_id in await store.read(lambda tx: tx.orphans()):
            yield replayer.replay(Stored(turn_id))


async def replay_turn(location: Location, turn_id: str, designs: Iterable[Design] = ()) -> Replay:
    check_turn_id("turn_id", turn_id)
    async with opened(location) as store:
        found = await store.read(partial(load, ids=[turn_id]))
    if not found:
        raise NotFound(f"there is no turn {turn_id!r}")
    return _Replayer(designs).replay(found[0])


class _Differs(Exception):
    """The replay went another way than the journal."""


class _Replayer:
    def __init__(self, designs: Iterable[Design]) -> None:
        self._designs = [(fingerprint(design), design) for design in (*designs, DEFAULT)]
        self._setups: dict[SetupRow, Setup] = {}

    def replay(self, stored: Stored) -> Replay:
        replay = Replay(stored)
        damage = next(_damage(stored), None)
        try:
            if stored.row and not stored.row.pruned:
                self._retake(stored.row, replay)
        except _Differs as difference:
            replay.problem = self._blame(stored, str(difference))
        except Exception as error:  # an edited row can hold anything, and its text stays unsaid
            what = f"{type(error).__name__} after {len(replay.steps)} steps of the replay"
            replay.problem = self._blame(stored, what)
        if damage:
            replay.problem = Problem(stored.id, "tampered", damage)
        return replay

    def _retake(self, row: TurnRow, replay: Replay) -> None:
        turn = Turn(accepted_at_ms=accepted_at_ms(row.id))
        for entry in replay.stored.journal:
            if entry.event == USAGE:
                continue
            setup = self._setup(replay.stored.setups[entry.setup])
            if type(turn) is not setup.design.turn_type:
                turn = setup.design.turn_type.from_json(turn.to_json())
            event = decode_event(entry.event)
            before, (turn, effects) = (
                turn,
                step(turn, event, entry.at_ms, setup.policy, setup.design),
            )
            if [e.transition for e in effects if type(e) is Fired] != entry.transitions.split():
                raise _Differs(f"step {entry.step} takes other transitions than its journal says")
            replay.steps.append(Retaken(entry, StepTaken(row, event, turn, effects, before), setup))
        if difference := next(_differences(row, turn, replay), None):
            raise _Differs(difference)

    def _setup(self, row: SetupRow) -> Setup:
        """Another design stands in for one that is not at hand, and may well agree with it."""
        if row not in self._setups:
            _, design = max(self._designs, key=lambda known: _likeness(row, *known))
            self._setups[row] = Setup(design, design.policy_type(**json.loads(row.policy)))
        return self._setups[row]

    def _blame(self, stored: Stored, what: str) -> Problem:
        for entry in stored.journal:
            setup = stored.setups.get(entry.setup)
            if setup and (missing := self._missing(setup)):
                return Problem(stored.id, "unverified", missing)
        return Problem(stored.id, "tampered", what)

    def _missing(self, row: SetupRow) -> str | None:
        if any(same_design(known, row.fingerprint) for known, _ in self._designs):
            return None
        unknown = f"its design ({row.design}, {row.fingerprint}) is not at hand"
        if any(same_rows(known, row.fingerprint) for known, _ in self._designs):
            return f"{unknown}: one with the same rows has other code, and does not replay it"
        return f"{unknown}, and no other replays it"


def _likeness(row: SetupRow, known: str, design: Design) -> tuple[bool, bool, bool]:
    journalled = row.fingerprint
    return same_design(known, journalled), same_rows(known, journalled), design.name == row.design


def _damage(stored: Stored) -> Iterator[str]:
    """Returns what no design can explain."""
    row = stored.row
    if row is None:
        yield "its rows are missing or cannot be read"
        return
    if stored.message is None:
        yield "its message is missing"
        return
    if row.pruned:
        if row.ended_at_ms is None or row.reply is None:
            yield "it is marked as pruned, but has not ended"
        return
    if len(stored.journal) != row.steps:
        yield f"its journal has {len(stored.journal)} steps, and should have {row.steps}"
    if reduce(chained, stored.journal, first_checksum(row, stored.message)) != row.checksum:
        yield "its message or its journal does not match its checksum"
    if any(entry.setup not in stored.setups for entry in stored.journal):
        yield "the policy that its journal names is missing or was edited"
    if len(stored.frames) != (count := row.last_seq - sum(map(_gap_at, stored.journal))):
        yield f"it has {len(stored.frames)} frames, and should have {count}"


def _gap_at(entry: JournalRow) -> int:
    """Returns how many numbers the entry's frames skip. An edited note breaks the checksum."""
    found = re.search(r'"seq_gap":(\d+)}$', str(entry.note))
    return int(found[1]) if found else 0


def _differences(row: TurnRow, turn: Turn, replay: Replay) -> Iterator[str]:
    steps = replay.steps
    stored = json.loads(row.record)
    if not steps:  # nothing names the turn's design yet, which may have fields of its own
        stored = {name: stored[name] for name in stored.keys() & json.loads(turn.to_json())}
    if turn != turn.from_json(json.dumps(stored)):
        yield "its record is not the one that its journal leads to"
    frames: list[Frame] = []
    gaps = 0
    for entry, taken, _ in steps:
        gaps += _gap_at(entry)
        for effect in (effect for effect in taken.effects if type(effect) is model.Frame):
            seq = gaps + len(frames) + 1
            frames.append(numbered(effect, seq, taken, lambda: frames))
    if frames != replay.stored.frames:
        yield "its frames are not those that its journal leads to"
    if row.reply != (fold(frames) if turn.ended else None):
        yield "its reply is not the text of its frames"
    if steps_of(row.transcript) != steps_of(None, frames if turn.ended else []):
        yield "its calls and results are not those in its frames"
    if row.tokens != _tokens(replay.stored.journal):
        yield "its token counts are not those in its journal"
    ended_at_ms = next((s.entry.at_ms for s in steps if s.taken.turn.ended), None)
    copied = (row.state, row.status, row.reason, row.owes_outcome, row.ended_at_ms, row.running)
    true = (turn.state, turn.status, turn.reason, turn.duty == "announce", ended_at_ms, turn.leased)
    first = 0 if row.state else -2  # an older schema has only the last two
    if copied[first:] != true[first:] or not is_in_its_lane(row, turn):
        yield "the columns by which workers find it do not match its record"


def _tokens(journal: Sequence[JournalRow]) -> tuple[int, ...]:
    spent = [json.loads(entry.note).get("tokens", ()) for entry in journal if entry.note]
    return tuple(map(sum, zip_longest((0, 0, 0, 0), *spent, fillvalue=0)))
