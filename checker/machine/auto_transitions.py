"""Tells the `to_<state>()` transitions that `auto_transitions` adds from the user's own.

`transitions` does not mark them, and a user may give a trigger of theirs the same name.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from transitions import Machine

from .discovery import stored
from .outline import Path, StateNode, TransitionRow


def without_automatic(
    machine: Machine,
    states: Mapping[Path, StateNode],
    rows: Sequence[TransitionRow],
    called: Collection[str],
    separator: str | None,
) -> tuple[list[TransitionRow], int]:
    """Returns the rows without unused automatic ones, and how many triggers were left out.

    An automatic row matters if a callback fires it, or if the user has declared its trigger too,
    and so will call that.
    """
    attribute = stored(machine, "model_attribute")
    prefix = "to_" if separator or attribute == "state" else f"to_{attribute}_"
    added = {
        row
        for row in rows
        if row.dest
        and row.trigger == prefix + (separator or "").join(row.dest)
        and row.scope + row.dest in states
        and len(row.source) == 1
        and row.origin in states
        and not row.conditions
        # A machine that is nested in another brings along those to its own substates.
        and (len(row.dest) > 1 if row.scope else stored(machine, "auto_transitions"))
    }
    rivals: dict[tuple[Path, str, Path], list[TransitionRow]] = defaultdict(list)
    for row in rows:
        rivals[row.scope, row.trigger, row.source].append(row)

    again = _added_again(rivals.values(), added)
    whole = _added_whole(rivals.values(), added, states)
    marked: list[TransitionRow] = []
    for (_, _, source), tried in rivals.items():
        first = next((row for row in tried if row in added), None)
        if first is None:
            marked += tried
            continue
        dest = first.dest or ()
        twice = {source, dest[:1]} & again or (
            len(dest) > 1 and dest[:1] == source and (first.scope or source in whole)
        )
        own = [row for row in tried if row is not first and not (twice and _repeats(row, first))]
        if own and all(_repeats(row, first) for row in own):
            marked += own  # it makes no difference which of them runs
        else:
            tried = [row for row in tried if row is first or row in own]
            marked += (replace(row, automatic=True) if row is first else row for row in tried)
    used = {row.trigger for row in marked if not row.automatic}.union(called)
    return [row for row in marked if row.trigger in used], len({r.trigger for r in marked} - used)


def _added_again(rivals: Iterable[Sequence[TransitionRow]], added: set[TransitionRow]) -> set[Path]:
    """Finds the states that were added twice, which doubles their automatic transitions."""
    once: set[Path] = set()
    twice: set[Path] = set()
    for tried in rivals:
        if copies := [row for row in tried if row in added and len(row.dest or ()) == 1]:
            (twice if len(copies) > 1 else once).add(copies[0].source)
    return twice - once


def _added_whole(
    rivals: Iterable[Sequence[TransitionRow]], added: set[TransitionRow], states: Collection[Path]
) -> set[Path]:
    """Finds the states that were added with their substates, which doubles transitions to those."""
    copies = ([row for row in tried if row in added] for tried in rivals)
    doubled = {(rows[0].origin, rows[0].dest) for rows in copies if len(rows) > 1}
    inside: dict[Path, list[Path]] = defaultdict(list)
    for path in (path for path in states if len(path) > 1):
        inside[path[:1]].append(path)
    # Only the first ones tell, since more may have been added later.
    return {top for top, paths in inside.items() if all((top, p) in doubled for p in paths[:2])}


def _repeats(row: TransitionRow, first: TransitionRow) -> bool:
    return (row.dest, row.conditions, row.callbacks) == (first.dest, (), first.callbacks)
