"""A copy of a machine with none of the user's code in it.

`transitions` itself fires the copy, so nested and parallel states, queues, state features and
triggers that set off others behave just as they really do.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from types import SimpleNamespace
from typing import Any, NamedTuple

from transitions import Machine
from transitions.extensions.asyncio import AsyncMachine, AsyncState, HierarchicalAsyncMachine
from transitions.extensions.nesting import HierarchicalMachine
from transitions.extensions.states import Error, Retry, Volatile  # type: ignore[attr-defined]

from .async_steps import awaited
from .bindings import binding_of
from .calls import checks_may_first, resolved
from .conditions import ConditionValues
from .discovery import stored
from .firing import Firing
from .outline import (
    SET_STATE,
    Callback,
    Configuration,
    NestedTrigger,
    Outline,
    Path,
    StateNode,
    TransitionRow,
    active,
)

FEATURES = (Error, Retry, Volatile)
MOST_REPEATS = 20  # of one trigger in one state and step, with nothing left to chance in between
TIMEOUT = "on_timeout"
ENDLESS = "fires other triggers without end"
AFTER_ANY_TRIGGER = ("on_exception", "finalize_event")  # also one that has no transition


class StubState(NamedTuple):
    configuration: Configuration
    timers: frozenset[Path] = frozenset()
    """Those that run, and will fire a trigger. An initial state is never entered, so has none."""
    retries: tuple[tuple[Path, int], ...] = ()


class _TriggerCycle(BaseException):
    """Raised when triggers fire each other without end."""


class _Raised(Exception):
    """Simulates an exception in a callback, since any callback may raise."""


@dataclass
class _Trace:
    answers: ConditionValues
    timers: set[Path]
    taken: list[TransitionRow] = field(default_factory=list)
    refused: list[TransitionRow] = field(default_factory=list)
    left: list[Path] = field(default_factory=list)
    entered: list[Path] = field(default_factory=list)
    notes: dict[str, None] = field(default_factory=dict)
    visits: dict[Any, list[int]] = field(default_factory=lambda: defaultdict(list))
    guess: str = ""
    returns: int = 0
    """How many of its choices were only that a callback does not raise."""
    has_circled: bool = False
    is_endless: bool = False
    is_redundant: bool = False
    """It goes round a circle that another way leaves sooner."""


class StubMachine:
    def __init__(self, outline: Outline, triggers: Iterable[str]) -> None:
        """`triggers` are those that the user can call."""
        self._outline, self._model, real = outline, SimpleNamespace(), outline.machine
        self._callable = dict.fromkeys(triggers)
        self.is_lively = any(map(self._calls, outline.all_callbacks))
        """Its callbacks fire triggers."""
        self.has_features = any(map(self._features, outline.states.values()))
        # An async copy is slow, and differs only in what these do.
        self._is_async = isinstance(real, AsyncMachine) and (self.is_lively or self.has_features)
        # Only if a handler moves the machine does it matter that a callback may raise.
        self._may_raise = any(
            c.slot == "on_exception" and self._calls(c) for c in outline.callbacks
        )
        self._without_caching = stored(real, "send_event")  # a condition can then tell who asks it
        self._trace = _Trace(ConditionValues(), set())
        self._machine = machine = self._empty_machine()
        for slot in dict.fromkeys(each.slot for each in outline.callbacks):
            setattr(machine, slot, self._functions(outline.callbacks, slot))
        if any(each.slot == "on_exception" for each in outline.callbacks):
            machine.on_exception.append(lambda _: None)
        machine.prepare_event.insert(0, self._begin)

        self._states: dict[Path, Any] = {(): machine}
        for path, node in outline.states.items():
            self._states[path] = self._states[path[:-1]].states[path[-1]] = self._state(node)
        self._retrying = {path: s for path, s in self._states.items() if isinstance(s, Retry)}
        self._triggers: dict[Path, dict[str, None]] = defaultdict(dict)
        for row in outline.rows:
            self._add(row, self._states[row.scope].events)
        self._tries_all = any(
            each.slot in AFTER_ANY_TRIGGER and self._calls(each) for each in outline.callbacks
        )

    def firings(self, before: StubState) -> Iterator[tuple[Firing, StubState]]:
        """Yields every next step: by a trigger that has a transition from here, or by a timer."""
        triggers = self._callable if self._tries_all else self._near(before.configuration)
        starts = [(t, partial(self._trigger, t)) for t in triggers if t in self._callable]
        starts += ((TIMEOUT, partial(self._time_out, path)) for path in sorted(before.timers))
        for trigger, start in starts:
            scripts: list[list[bool]] = [[]]
            can_end = False
            while scripts:
                self._trace = _Trace(ConditionValues(scripts.pop()), set(before.timers))
                outcome = self._fire(trigger, start, before)
                scripts += self._trace.answers.untried
                if not self._trace.is_redundant:
                    can_end = True
                    yield outcome
                elif not (can_end or scripts):
                    yield outcome[0]._replace(after=before.configuration, error=ENDLESS), before

    def _near(self, configuration: Configuration) -> dict[str, None]:
        """Returns the triggers that have a transition from here."""
        return {t: None for path in active(configuration) for t in self._triggers[path]}

    def _fire(
        self, trigger: str, start: Callable[[], Any], before: StubState
    ) -> tuple[Firing, StubState]:
        trace, model, error = self._trace, self._model, ""
        names: Any = [self._outline.spell(path) for path in before.configuration]
        model.state = first = names if len(names) > 1 else names[0]
        for path, state in self._retrying.items():
            state.retry_counts[id(model)] = dict(before.retries).get(path, 0)
        try:
            awaited(start())
        except (Exception, _TriggerCycle) as raised:
            if trigger == TIMEOUT or trigger in self._near(before.configuration):
                error = f"makes `transitions` raise {type(raised).__name__}: {raised}"
            for state in self._states.values() if self._is_async else ():
                state._scope = []  # which a nested state forgets to reset
        after = before.configuration
        if trace.is_endless:
            error = ENDLESS
        elif model.state is not first:
            after = self._configuration()
        here = active(after)
        retries = tuple(each for each in self._retry_counts() if each[0] in here)
        facts = [*(f"not ({row.guard})" for row in trace.refused), *trace.notes]
        note = f"if {' and '.join(dict.fromkeys(facts))}" if facts else ""
        parts = map(tuple, (trace.taken, trace.refused, trace.left, trace.entered))
        is_step = bool(trace.taken) and not (error and after == before.configuration)
        firing = Firing(trigger, after, *parts, error, note, is_step)  # type: ignore[call-arg]
        return firing._replace(guess=trace.guess), StubState(
            after, frozenset(trace.timers), retries
        )

    def _retry_counts(self) -> Iterator[tuple[Path, int]]:
        limited = ((path, state) for path, state in self._retrying.items() if state.retries)
        return ((path, state.retry_counts[id(self._model)]) for path, state in limited)

    def _trigger(self, name: str) -> Any:
        return self._machine._get_trigger(self._model, name)

    def _time_out(self, path: Path) -> Any:
        self._trace.timers.remove(path)
        functions = self._functions(self._outline.states[path].callbacks, TIMEOUT)
        return self._machine.callbacks(functions, SimpleNamespace(machine=self._machine))

    def _begin(self, event: Any) -> None:
        trace = self._trace
        if any(each.slot == "prepare_event" for each in self._outline.callbacks):
            trace.answers.forget()
        if self.is_lively:
            # One trigger begins anew for each of the nested states that has a transition for it.
            self._visit((event.event.name, id(event.state)))

    def _visit(self, place: Hashable) -> None:
        trace, state = self._trace, self._model.state
        visits = trace.visits[place, str(state), *self._retry_counts()]
        visits.append(trace.answers.choices - trace.returns)
        # Each parallel region begins the same trigger once.
        regions = len(state) if type(state) is list else 1
        trace.has_circled |= len(visits) > 1 + regions
        trace.is_redundant |= len(set(visits)) > 1 + regions
        trace.is_endless |= len(visits) > MOST_REPEATS
        if trace.is_redundant or trace.is_endless:
            raise _TriggerCycle

    def _empty_machine(self) -> Any:
        outline = self._outline
        kind: Any = AsyncMachine if self._is_async else Machine
        if outline.separator:
            kind = HierarchicalAsyncMachine if self._is_async else HierarchicalMachine
            state_cls = type("State", (kind.state_cls,), {"separator": outline.separator})
            kind = type("Nested", (kind,), {"state_cls": state_cls})
        return kind(
            model=None,
            initial=None,
            auto_transitions=False,
            send_event=True,
            queued=bool(stored(outline.machine, "_queued")),
            ignore_invalid_triggers=stored(outline.machine, "ignore_invalid_triggers"),
        )

    def _features(self, node: StateNode) -> list[type]:
        """Selects the feature mixins of a state's copy.

        `Error` takes a state with an automatic transition for one that has a way out.
        """
        has_exits = stored(self._outline.machine, "auto_transitions") and not isinstance(
            self._outline.machine, AsyncMachine
        )
        # An async state calls no feature that comes after it.
        called = takewhile(lambda each: each is not AsyncState, type(node.state).__mro__)
        return [each for each in called if each in FEATURES[bool(has_exits) :]]

    def _state(self, node: StateNode) -> Any:
        path, functions = node.path, partial(self._functions, node.callbacks)
        has_timer = bool(vars(node.state).get("timeout")) and any(
            each.slot == TIMEOUT and self._calls(each) for each in node.callbacks
        )

        def enter(_: object) -> None:
            self._trace.entered.append(path)
            self._trace.timers.update([path] * has_timer)

        def leave(_: object) -> None:
            self._trace.left.append(path)
            self._trace.timers.discard(path)

        kind = self._machine.state_cls
        if features := self._features(node):
            kind = type("Featured", (*features, kind), {})
        state = kind(
            node.value if self._outline.separator else path[-1],
            on_enter=[enter, *functions("on_enter")],
            on_exit=[leave, *functions("on_exit")],
            ignore_invalid_triggers=stored(node.state, "ignore_invalid_triggers"),
            final=node.final,
        )
        state.initial, state.on_final = list(node.initial), functions("on_final")
        state.tags, state.retries = (vars(node.state).get(name, ()) for name in ("tags", "retries"))
        state.on_failure = partial(self._machine.callbacks, functions("on_failure"))
        return state

    def _add(self, row: TransitionRow, events: dict[str, Any]) -> None:
        machine, spell = self._machine, self._outline.spell
        if row.trigger not in events:
            events[row.trigger] = machine.event_cls(row.trigger, machine)
        slots = {
            slot: self._functions(row.callbacks, slot) for slot in ("prepare", "before", "after")
        }
        slots["prepare"] += self._functions(row.conditions, "conditions", "unless")
        ask = partial(self._ask, row, [(each, self._state_test(each)) for each in row.conditions])
        dest = row.dest and spell(row.dest)
        events[row.trigger].add_transition(
            machine.transition_cls(spell(row.source), dest, ask, **slots)
        )
        self._triggers[row.origin][row.trigger] = None

    def _state_test(self, condition: Callback) -> Any:
        """Returns the state that an `is_<state>` condition tests, or None for another condition."""
        models = self._outline.models
        binding = binding_of(resolved(condition.target, models[0])) if models else None
        is_test = (
            binding and binding.machine is self._outline.machine and binding.method == "is_state"
        )
        return binding.arguments[0] if binding and is_test and binding.arguments else None

    def _ask(
        self, row: TransitionRow, conditions: Sequence[tuple[Callback, Any]], _: object
    ) -> bool:
        trace, unknown = self._trace, [each for each, state in conditions if state is None]
        if self._without_caching or any(callback.slot == "prepare" for callback in row.callbacks):
            trace.answers.forget()
        tests = ((each.slot == "unless", state) for each, state in conditions if state is not None)
        is_ruled_out = any(self._is_in(state) == is_unless for is_unless, state in tests)
        if is_ruled_out or not trace.answers.passes(unknown):
            trace.refused.append(row)
            return False
        trace.taken.append(row)
        trace.notes.update(dict.fromkeys([row.guard] * bool(conditions)))
        trace.answers.forget()
        return True

    def _is_in(self, state: Any) -> bool:
        is_nested = bool(self._outline.separator)
        return self._machine.is_state(
            state if is_nested else getattr(state, "name", state), self._model
        )

    def _calls(self, callback: Callback) -> list[NestedTrigger]:
        return [call for call in callback.calls if call.trigger != SET_STATE]

    def _functions(self, callbacks: Iterable[Callback], *slots: str) -> list[Callable[..., Any]]:
        """Returns stubs for the callbacks that can affect a step."""
        run = self._run_async if self._is_async else self._run
        mine = (each for each in callbacks if each.slot in slots)
        return [partial(run, each) for each in mine if self._may_raise or self._calls(each)]

    def _run(self, callback: Callback, _: object) -> None:
        for trigger in self._fired_by(callback):
            self._trigger(trigger)

    async def _run_async(self, callback: Callback, _: object) -> None:
        for trigger in self._fired_by(callback):
            await self._trigger(trigger)

    def _fired_by(self, callback: Callback) -> Iterator[str]:
        trace, models = self._trace, self._outline.models
        if trace.is_redundant or trace.is_endless:  # `on_exception` catches even the cut
            return
        is_own_code = not (models and binding_of(resolved(callback.target, models[0])))
        can_raise = (
            self._may_raise and is_own_code and callback.slot not in ("on_exception", TIMEOUT)
        )
        if can_raise and not trace.has_circled:
            if not trace.answers.either():
                trace.notes[f"{callback.name} raises"] = None
                raise _Raised
            trace.returns += 1
        has_branched = False  # The calls may be those of an `if` and its `else`.
        for trigger, is_certain in self._calls(callback):
            if not is_certain:
                if has_branched or self._is_held_back(callback, trigger) or trace.answers.either():
                    continue
                has_branched, trace.guess = True, f"{callback.name} calls {trigger}()"
                trace.notes[trace.guess] = None
            if callback.slot in AFTER_ANY_TRIGGER:
                self._visit((callback.slot, trigger))
            yield trigger

    def _is_held_back(self, callback: Callback, trigger: str) -> bool:
        is_careful = checks_may_first(callback.target, trigger, self._outline.models)
        return is_careful and trigger not in self._near(self._configuration())

    def _configuration(self) -> Configuration:
        state, separator = self._model.state, self._outline.separator
        tree = self._machine.build_state_tree(state, separator) if separator else None
        return tuple(_leaves(tree)) if tree else ((state,),)


def _leaves(tree: Mapping[str, Any], above: Path = ()) -> Iterator[Path]:
    for name, below in tree.items():
        yield from _leaves(below, (*above, name)) if below else [(*above, name)]
