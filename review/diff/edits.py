"""How two designs differ as written: their rows, their fields and their properties."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from itertools import combinations
from typing import Any, Literal

from ...checker.rules import Property
from ...model import Design, Policy, Transition, Turn
from ...model.table import ANY
from ...properties.subject import properties_of
from .code import Definitions, definitions, members, patches

Kind = Literal["added", "removed", "changed"]
MARKS: dict[str, str] = {"added": "+", "removed": "-", "changed": "~"}


@dataclass(frozen=True)
class Edit:
    kind: Kind
    name: str
    details: list[str] = field(default_factory=list)
    code: Definitions = field(default_factory=dict)
    """A patch for each function whose body changed."""

    def __str__(self) -> str:
        lines = [f"{MARKS[self.kind]} {self.name}", *(f"    {line}" for line in self.details)]
        for name, patch in self.code.items():
            lines += [f"    the body of {name}:", *(f"      {line}" for line in patch.splitlines())]
        return "\n".join(lines)


def all_edits(old: Design, new: Design) -> dict[str, list[Edit]]:
    return {
        "Transitions": list(transition_edits(old, new)),
        "States and events": list(declaration_edits(old, new)),
        "Fields": list(field_edits(old, new)),
        "Properties": list(property_edits(old, new)),
    }


def transition_edits(old: Design, new: Design) -> Iterator[Edit]:
    before, after = ({row.name: row for row in design.transitions} for design in (old, new))
    overtaken = list(_overtaken(old, new))
    for name in after | before:
        if name not in before or name not in after:
            kind, row = ("added", after[name]) if name in after else ("removed", before[name])
            yield Edit(
                kind, name, [f"{key}: {value}" for key, value in _columns(row).items() if value]
            )
            continue
        was, now = _columns(before[name]), _columns(after[name])
        details = [
            f"{c}: {was[c] or 'none'} -> {now[c] or 'none'}" for c in now if was[c] != now[c]
        ]
        details += [f"now ahead of {other}" for one, other in overtaken if one == name]
        code = patches(_row_code(before[name]), _row_code(after[name]))
        if details or code:
            yield Edit("changed", name, details, code)


def declaration_edits(old: Design, new: Design) -> Iterator[Edit]:
    """Yields the edits of declared states and events, which alone can change a verdict."""
    before, after = (
        {
            f"{kind} {each.name}": [f"{key}: {value}" for key, value in _declared(each)]
            for kind, own in (("state", words.states), ("event", words.events))
            for each in own
        }
        for words in (old.vocabulary, new.vocabulary)
    )
    for name in after | before:
        if name not in before or name not in after:
            yield Edit("added" if name in after else "removed", name, (before | after)[name])
        elif changes := [line for line in after[name] if line not in before[name]]:
            yield Edit("changed", name, changes)


def _declared(own: object) -> Iterator[tuple[str, object]]:
    for key, value in list(vars(own).items())[1:]:
        yield key, (_names(value) if isinstance(value, tuple) else value) if value != "" else "none"


def field_edits(old: Design, new: Design) -> Iterator[Edit]:
    before, after = (
        members(d.turn_type, Turn) | members(d.policy_type, Policy) for d in (old, new)
    )
    changed = patches(before, after)
    for name in after | before:
        if name in changed:
            yield Edit("changed", name, changed[name].splitlines())
        elif name not in before:
            yield Edit("added", name, after[name].splitlines())
        elif name not in after:
            yield Edit("removed", name, before[name].splitlines())


def property_edits(old: Design, new: Design) -> Iterator[Edit]:
    return edits_between(properties_of(old), properties_of(new))


def edits_between(old: Iterable[Property], new: Iterable[Property]) -> Iterator[Edit]:
    """Yields the edits of rules, since a weakened property still holds and so would not show."""
    before, after = ({p.name: p for p in subjects} for subjects in (old, new))
    for name, subject in (before | after).items():
        if name not in before or name not in after:
            yield Edit("added" if name in after else "removed", name, [subject.statement])
            continue
        if subject == before[name] or subject.rules[0].kind == "graph":
            continue
        was, now = _rules(before[name]), _rules(subject)
        code = patches(_rule_code(before[name]), _rule_code(subject))
        if was != now or code:
            yield Edit("changed", name, [f"rules: {was} -> {now}"] if was != now else [], code)


def _columns(row: Transition) -> dict[str, str]:
    values = {column.name: getattr(row, column.name) for column in fields(row)[1:]}
    values |= {"on": tuple(sorted(row.on)), "source": tuple(sorted(row.source))}
    return {c: _names(v) if isinstance(v, tuple) else v or "" for c, v in values.items()}


def _names(items: Iterable[Any]) -> str:
    return ", ".join(getattr(item, "__name__", item) for item in items)


def _overtaken(old: Design, new: Design) -> Iterator[tuple[str, str]]:
    """Yields rows that changed places and compete for a state and an event. The first wins."""
    place = {row.name: at for at, row in enumerate(old.transitions)}
    for table in new.tables:
        for one, other in combinations((r for r in table.rows if r.name in place), 2):
            columns = (one.on, other.on), (one.source, other.source)
            compete = all({*a} & {*b} or ANY in (*a, *b) for a, b in columns)
            if compete and place[one.name] > place[other.name]:
                yield one.name, other.name


def _row_code(row: Transition) -> Definitions:
    return definitions((*row.when, *row.unless, *row.do))


def _rule_code(subject: Property) -> Definitions:
    return definitions(f for rule in subject.rules for f in (rule.holds, rule.given) if f)


def _rules(subject: Property) -> str:
    return "; ".join(
        f"{rule.kind} {rule.name}"
        + (f" given {rule.given.__name__}" if rule.given else "")
        + (f" unless {_names(sorted(rule.excused_by))}" if rule.excused_by else "")
        for rule in subject.rules
    )
