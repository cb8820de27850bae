"""A copy of a machine with none of the user's code in it.

`transitions` itself fires the copy, so nested and parallel states behave just as they really do.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from types import SimpleNamespace
from typing import Any

from transitions import Machine
from transitions.extensions.nesting import HierarchicalMachine, NestedState

from .answers import Answers
from .finding import stored
from .outline import Configuration, Outline, Path, Row, active


@dataclass(slots=True)
class Firing:
    """One way that a trigger can go."""

    trigger: str
    after: Configuration
    taken: list[Row] = field(default_factory=list)
    """Several in parallel states. None if every transition's conditions failed."""
    refused: list[Row] = field(default_factory=list)
    left: list[Path] = field(default_factory=list)
    entered: list[Path] = field(default_factory=list)
    error: str = ""
    """What `transitions` raised."""
    is_jump: bool = False
    """A callback made this move, so the row that is taken is none of the machine's."""


class StandIn:
    def __init__(self, outline: Outline) -> None:
        self._outline, self._model = outline, SimpleNamespace()
        self._machine: Any = _empty_machine(outline.separator)
        self._answers, self._firing = Answers(), Firing("", ())
        self._triggers: dict[Path, dict[str, None]] = defaultdict(dict)
        # With `send_event`, a condition can tell which transition asks it.
        self._forgetful = stored(outline.machine, "send_event")
        if any(callback.slot == "prepare_event" for callback in outline.callbacks):
            self._machine.prepare_event = lambda: self._answers.forget()

        scopes: dict[Path, Any] = {(): self._machine}
        for path in outline.states:
            scopes[path] = scopes[path[:-1]].states[path[-1]] = self._state(path)
        for row in outline.rows:
            self._add(row, scopes[row.scope].events)

    def firings(self, before: Configuration) -> Iterator[Firing]:
        """Every way to go on, by a trigger that has a transition from here."""
        for trigger in dict.fromkeys(t for path in active(before) for t in self._triggers[path]):
            scripts: list[list[bool]] = [[]]
            while scripts:
                self._answers = Answers(scripts.pop())
                yield self._fire(trigger, before)
                scripts += self._answers.untried

    def _fire(self, trigger: str, before: Configuration) -> Firing:
        firing = self._firing = Firing(trigger, before)
        machine, model, separator = self._machine, self._model, self._outline.separator
        names: Any = [self._outline.spell(path) for path in before]
        model.state = start = names if len(names) > 1 else names[0]
        try:
            if separator:
                machine.trigger_event(model, trigger)
            else:
                machine.events[trigger].trigger(model)
        except Exception as error:
            firing.error = f"{type(error).__name__}: {error}"
        if model.state is not start:
            tree = machine.build_state_tree(model.state, separator) if separator else None
            firing.after = tuple(_leaves(tree)) if tree else ((model.state,),)
        return firing

    def _state(self, path: Path) -> Any:
        node, nested = self._outline.states[path], self._outline.separator
        state = self._machine.state_cls(
            node.value if nested else path[-1],
            on_enter=lambda: self._firing.entered.append(path),
            on_exit=lambda: self._firing.left.append(path),
        )
        state.initial = list(node.initial)
        return state

    def _add(self, row: Row, events: dict[str, Any]) -> None:
        machine, spell = self._machine, self._outline.spell
        if row.trigger not in events:
            events[row.trigger] = machine.event_cls(row.trigger, machine)
        dest = row.dest and spell(row.dest)
        transition = machine.transition_cls(spell(row.source), dest, partial(self._ask, row))
        events[row.trigger].add_transition(transition)
        self._triggers[row.origin][row.trigger] = None

    def _ask(self, row: Row) -> bool:
        if self._forgetful or any(callback.slot == "prepare" for callback in row.callbacks):
            self._answers.forget()
        if not self._answers.passes(row):
            self._firing.refused.append(row)
            return False
        self._firing.taken.append(row)
        self._answers.forget()
        return True


def _empty_machine(separator: str | None) -> Machine:
    kind: Any = Machine
    if separator:
        state_cls = type("State", (NestedState,), {"separator": separator})
        kind = type("Nested", (HierarchicalMachine,), {"state_cls": state_cls})
    return kind(model=None, initial=None, auto_transitions=False)


def _leaves(tree: Mapping[str, Any], above: Path = ()) -> Iterator[Path]:
    for name, below in tree.items():
        yield from _leaves(below, (*above, name)) if below else [(*above, name)]
