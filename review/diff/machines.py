"""How two machines differ as written."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

from ...checker.machine.bindings import binding_of
from ...checker.machine.calls import resolved
from ...checker.machine.outline import Callback, Outline, Path, TransitionRow
from ...checker.machine.subject import MachineSubject
from .code import Definitions, definitions, patches
from .edits import Edit, edits_between

K = TypeVar("K", bound=Hashable)
Columns = dict[str, str]
Described = Mapping[K, tuple[str, Columns]]  # a name to show, and what is compared


class MachineEdits:
    def __init__(self, old: MachineSubject, new: MachineSubject) -> None:
        self.old, self.new = old.outline, new.outline
        before, after = _keyed(self.old), _keyed(self.new)
        shared, rows = before.keys() & after.keys(), before | after
        self.rows = tuple(rows.values())
        self.of_states = _edits(_states(self.old), _states(self.new))
        edited = _edits(_rows(self.old, before, shared), _rows(self.new, after, shared))
        self.of_rows = {rows[key]: edit for key, edit in edited.items()}
        settings = (
            {"": ("(the Spec)", each.settings)} if each.settings else {} for each in (old, new)
        )
        self.by_heading = {
            "States": list(self.of_states.values()),
            "Transitions": list(self.of_rows.values()),
            "Code": list(_code_edits(*map(_code_of, (old, new)))),
            "Properties": [
                *_edits(*settings).values(),
                *edits_between(old.properties, new.properties),
            ],
        }


def _code_of(subject: MachineSubject) -> Definitions:
    """Returns the source of each callback and all that it calls, without running any."""
    outline = subject.outline
    targets = (resolved(c.target, model) for c in outline.all_callbacks for model in outline.models)
    return definitions(
        [*(getattr(t, "__func__", t) for t in targets if not binding_of(t)), *subject.code]
    )


def _code_edits(old: Definitions, new: Definitions) -> Iterator[Edit]:
    return (Edit("changed", name, code={name: patch}) for name, patch in patches(old, new).items())


def _edits(old: Described[K], new: Described[K]) -> dict[K, Edit]:
    edits = {}
    for key, (name, now) in {**old, **new}.items():
        if key not in old or key not in new:
            details = [f"{column}: {value}" for column, value in now.items()]
            edits[key] = Edit("added" if key in new else "removed", name, details)
        elif (was := old[key][1]) != now:
            differing = (column for column in was | now if was.get(column) != now.get(column))
            details = [f"{c}: {was.get(c, 'none')} -> {now.get(c, 'none')}" for c in differing]
            edits[key] = Edit("changed", name, details)
    return edits


def _states(outline: Outline) -> Described[Path]:
    own = {
        "start": " or ".join(map(outline.spell_all, outline.starts)),
        "auto_transitions": "on" if outline.left_out else "off",
    }
    described: dict[Path, tuple[str, Columns]] = {
        (): ("(the machine)", own | _by_slot(outline.callbacks))
    }
    for path, node in outline.states.items():
        flags = {"final": "yes" * node.final, "initial": ", ".join(node.initial)}
        columns = {column: value for column, value in flags.items() if value}
        described[path] = outline.spell(path), columns | _by_slot(node.callbacks)
    return described


def _keyed(outline: Outline) -> dict[Hashable, TransitionRow]:
    """Keys the transitions by trigger, source and destination, since they have no names."""
    seen: Counter[Hashable] = Counter()
    rows: dict[Hashable, TransitionRow] = {}
    for row in outline.rows:
        seen[ends := (row.trigger, row.origin, row.dest and outline.target(row))] += 1
        rows[ends, seen[ends]] = row
    return rows


def _rows(
    outline: Outline, rows: Mapping[Hashable, TransitionRow], shared: set[Hashable]
) -> Described[Hashable]:
    described: dict[Hashable, tuple[str, Columns]] = {}
    last: dict[tuple[str, Path], str] = {}
    for key, row in rows.items():
        name, columns = outline.arrow(row), _by_slot((*row.conditions, *row.callbacks))
        if key in shared:  # the first whose conditions pass is taken, so order matters
            if rival := last.get((row.trigger, row.origin)):
                columns["tried after"] = f"`{rival}`"
            last[row.trigger, row.origin] = name
        described[key] = name, columns
    return described


def _by_slot(callbacks: Iterable[Callback]) -> Columns:
    names: dict[str, list[str]] = defaultdict(list)
    for callback in callbacks:
        names[callback.slot].append(callback.name)
    return {slot: ", ".join(each) for slot, each in names.items()}
