"""Draws any machine as a diagram, alone or with its edits in colour."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from graphviz import Digraph

from ...checker.machine.outline import Outline, Path, TransitionRow, lineage
from ..diff.edits import MARKS
from ..diff.machines import MachineEdits
from .chart import Arrow, Chart, States
from .layout import CannotDraw
from .machines import COLOURS
from .panels import stacked
from .style import BLUE, GREY, INK, RED, TINT, cell, table, text

MOST_PARTS = 1000  # states and arrows. Nobody could read more, and the layout gets slow.
KEY = (
    "● the start.  Double border: final.  ↻ stays in its state.  Red: a fault.\n"
    "An arrow from a dashed box leaves every state in it.  A label reads: trigger, [conditions],"
    " / callbacks."
)
FAULTS = {
    "states_exist": "names no state",
    "callbacks_exist": "a callback is missing",
    "triggers_are_bound": "cannot be called",
    "every_state_is_reachable": "cannot be reached",
    "no_transition_is_shadowed": "never taken",
    "no_trigger_crashes": "crashes",
    "final_states_are_never_left": "leaves a final state",
    "a_final_state_can_be_reached": "no way to a final state",
}


class EditMark(NamedTuple):
    colour: str = GREY
    words: str = ""


Marks = Mapping[Path | TransitionRow, EditMark]


def machine(
    outline: Outline,
    blamed: Mapping[Path | TransitionRow, str],
    taken: Collection[object],
    edits: MachineEdits | None,
) -> Digraph:
    """Draws a machine. Of the `to_<state>()` transitions, it shows only those that were `taken`."""
    faults = {part: EditMark(RED, FAULTS[name]) for part, name in blamed.items()}
    rows = tuple(row for row in outline.rows if not row.automatic or row in taken)
    drawn = chart(replace(outline, rows=rows), {**(_marks(edits) if edits else {}), **faults})
    key = cell(text(KEY, GREY, width=110), align="left", balign="left")
    return stacked([drawn], label=table([key], padding=4), labelloc="b")


def changes(edits: MachineEdits, heading: Sequence[str]) -> Digraph:
    old, new = edits.old, edits.new
    states, separator = {**old.states, **new.states}, new.separator or old.separator
    both = replace(new, states=states, rows=edits.rows, separator=separator)
    return stacked([chart(both, _marks(edits))], label=table(heading, 3), labelloc="t")


def _marks(edits: MachineEdits) -> Marks:
    kinds = {part: edit.kind for part, edit in (edits.of_states | edits.of_rows).items()}
    return {part: EditMark(COLOURS[kind], f"{MARKS[kind]} {kind}") for part, kind in kinds.items()}


def chart(outline: Outline, marks: Marks) -> Chart:
    """Returns a machine's chart, in which a state shares a box with its substates."""
    spell = outline.spell
    ends = (path for row in outline.rows for path in (row.origin, outline.target(row)))
    paths = list(dict.fromkeys([outline.starts[0][0][:1], *outline.states, *ends]))
    within: dict[Path, set[str]] = defaultdict(set)
    for path in outline.states:
        for around in lineage(path):
            within[around].add(spell(path))

    inside = {spell(path): _about(path, outline, marks) for path in paths}
    sources: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    for row in outline.rows:
        mark, target = marks.get(row, EditMark()), outline.target(row)
        if target == row.origin:
            inside[spell(target)].append(_label(row, mark, "↻ "))
            continue
        leaves_box = row.origin in outline.states and row.origin not in lineage(target)
        tails = within[row.origin] if leaves_box else {spell(row.origin)}
        sources[spell(target), _label(row, mark), mark.colour] |= tails
    arrows = [Arrow(States(tails), *rest) for rest, tails in sources.items()]
    arrows += _entries(outline)
    if len(paths) + len(arrows) > MOST_PARTS:
        raise CannotDraw(
            f"{outline.name} has {len(paths):,} states and {len(arrows):,} arrows, too many for"
            " one picture; `turnproof export --format graphml` serves a graph viewer"
        )
    finals = [spell(path) for path, node in outline.states.items() if node.final]
    nests = [States(names) for names in within.values() if len(names) > 1]
    return Chart("machine", outline.name, list(inside), finals, (), arrows, inside, nests=nests)


def _entries(outline: Outline) -> Iterable[Arrow]:
    for path, node in outline.states.items():
        label = cell(text("in parallel" if len(node.initial) > 1 else "starts in", GREY, tag="I"))
        for child in ((*path, name) for name in node.initial):
            if child in outline.states:
                yield Arrow(States([outline.spell(path)]), outline.spell(child), label)


def _about(path: Path, outline: Outline, marks: Marks) -> list[str]:
    node = outline.states.get(path)
    lines = [text(f"{c.slot} / {c.name}", GREY) for c in node.callbacks] if node else []
    cells = list(map(cell, lines))
    if mark := marks.get(path) if node else EditMark(RED, "no such state"):
        cells.append(cell(text(mark.words, mark.colour, tag="B"), bgcolor=TINT[mark.colour]))
    return cells


def _label(row: TransitionRow, mark: EditMark, prefix: str = "") -> str:
    marked = mark.colour != GREY
    calls = ", ".join(each.name for each in row.callbacks)
    lines = [
        text(prefix + row.trigger, mark.colour if marked else INK, tag="B"),
        row.guard and text(f"[{row.guard}]", BLUE, width=30),
        calls and text(f"/ {calls}", GREY, width=30),
        mark.words and text(mark.words, mark.colour, tag="I"),
    ]
    fill = {"bgcolor": TINT[mark.colour]} if marked else {}
    return cell("<BR/>".join(filter(None, lines)), **fill)
