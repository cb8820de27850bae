"""Extracts a turn's relation from the real machines, by firing them on symbolic values."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

from ...checker.parallel import ForkPool
from ...checker.rules import Rule
from ...checker.smt.merging import Merger
from ...checker.smt.symbolic import Decisions, lift
from ...checker.smt.system import Path, Place
from ...checker.smt.terms import (
    FALSE,
    Term,
    conjoin,
    constant,
    disjoin,
    negate,
    substitution,
    variable,
)
from ...model import Call, Design, Event, Step, Turn
from ...model.batch import outlook
from ...model.events import FOR_ONE_CALL
from ...vetting import attributes_read
from ..history import TurnHistory
from ..language import OF_STEPS, Change
from .calls import POSITION, broken_by, extract_call
from .opaque import OpaqueCalls
from .policies import valid_policy
from .records import holding, merged_values, symbol, unknown, unknown_state, values_of, variables_of
from .relation import ACCEPTED, EVENT, NOW, Refusal, Relation
from .shapes import Shape, is_effect, merged_effect, ways_of, words_of
from .storable import TextFlow

OUTLOOKS = ("settled", "undecided", "busy")  # a batch has the last that any of its calls has
OUTLOOK = variable("event.outlook", str)
SETTLED = ("==", OUTLOOK, constant("settled"))
BATCH_OPEN = variable("seen.batch_open", bool)
EARLIER_TEXT = variable("seen.earlier_text", bool)
TEXT_READ = conjoin([variable("seen.text_shown", bool), negate(variable("seen.text_held", bool))])

Answer = Path | Refusal


class TurnExtraction:
    """Extracts a turn's relation lazily, so that a search which stops early pays for little."""

    def __init__(
        self, design: Design, rules: Sequence[Rule], like: "TurnExtraction | None" = None
    ) -> None:
        """`like` has the same rules and records, and its results are reused for unchanged rows."""
        self.design, self._like = design, like
        self.call_relation = extract_call(design, [rule for rule in rules if rule.kind == "call"])
        self._state_rules = [rule for rule in rules if rule.kind == "state"]
        self._step_rules = [rule for rule in rules if rule.kind in OF_STEPS]
        self.seeing_calls = like.seeing_calls if like else _seeing_calls(design)
        """The relation has the turn's effects alone, so it judges these only without a batch."""
        self._histories: dict[Hashable, dict[Term, Term]] = like._histories if like else {}
        self.answers = cache(self._answers)
        self.breaks_in = like.breaks_in if like else cache(self._breaks_in)
        self._valid, self._text_flow = cache(self._valid_event), TextFlow()
        self._ahead: dict[tuple[Place, str], tuple[list[Answer], TextFlow]] = {}

    def work_ahead(self, places: Sequence[Place]) -> None:
        """Extracts these places in advance, on several cores.

        What fails is retried when it is needed.
        """
        rules, events = self._step_rules, self.design.events

        def answers_to(at: int) -> dict[tuple[Place, str], tuple[list[Answer], TextFlow]]:
            done = {}
            for place in places:
                with suppress(Exception):
                    answers = self._worked_out(place, events[at], flow := TextFlow())
                    done[place, events[at]] = _with_claims(answers, rules.index), flow
            return done

        with ForkPool(answers_to, range(len(events))) as helpers:
            own = [answers_to(at) for at in helpers.tasks_left()] if helpers.count else []
            for done in (*own, *helpers.results().values()):
                for key, (answers, flow) in done.items():
                    self._ahead[key] = _with_claims(answers, rules.__getitem__), flow

    @cached_property
    def outline(self) -> Relation:
        """Returns the relation's start and variables, without any step."""
        new = self.design.turn_type()
        policy = dict(variables_of("policy", self.design.policy_type))
        flag = policy.pop("continue_partial")
        return Relation(
            design=self.design,
            start=(new.state, new.incident),
            initial=values_of("turn", new)
            | values_of("seen", TurnHistory())
            | {ACCEPTED: ACCEPTED},
            limits=list(policy.values()),
            inputs=[NOW, EVENT, flag, *variables_of("event", Event).values()],
            valid_limits=valid_policy(self.design),
        )

    @cached_property
    def relation(self) -> Relation:
        places = [self.outline.start]
        for place in places:
            targets = dict.fromkeys(path.target for path in self.paths_from(place))
            places += [target for target in targets if target not in places]
        return self.within(places)

    def within(self, places: Collection[Place]) -> Relation:
        """Returns the relation for these places alone, which is exact if no run leaves them."""
        events = self.design.events
        answers = (each for p in places for event in events for each in self.answers(p, event))
        return replace(
            self.outline,
            paths=[path for p in places for path in self.paths_from(p) if path.target in places],
            refusals=[answer for answer in answers if isinstance(answer, Refusal)],
            breaks={place: self.breaks_in(place) for place in places},
        )

    def paths_from(self, place: Place) -> list[Path]:
        answers = (each for on in self.design.events for each in self.answers(place, on))
        return [each for each in answers if isinstance(each, Path)]

    def _breaks_in(self, place: Place) -> dict[Rule, Term]:
        return broken_by(self._state_rules, unknown_state(self.design, place), {})

    def _depends_on(self, place: Place, event: str) -> Hashable:
        tables = zip((self.design.turn, self.design.incident), place, strict=True)
        rows = (r for t, state in tables for r in t.transitions if state in r.source)
        standing = self.design.turn.prepare, self.design.turn.finalize
        return self._valid(event), standing, *(row for row in rows if event in row.on)

    def _answers(self, place: Place, event: str) -> list[Answer]:
        """Lists a place's responses to an event.

        A valid event meets the condition of exactly one.
        """
        if self._like and self._like._depends_on(place, event) == self._depends_on(place, event):
            return self._like.answers(place, event)
        if ahead := self._ahead.pop((place, event), None):
            self._text_flow.join(ahead[1])
            return ahead[0]
        return self._worked_out(place, event, self._text_flow)

    def _worked_out(self, place: Place, event: str, flow: TextFlow) -> list[Answer]:
        if not self.design.turn.listens(Turn(state=place[0]), event):
            return [Refusal(place, event, self._valid(event), None)]
        groups: dict[Shape | str | None, list[tuple[Decisions, Step]]] = {}
        for decisions, (shape, s) in ways_of(self.design, place, event):
            groups.setdefault(shape, []).append((decisions, s))
            if isinstance(shape, Shape):
                flow.note(s)
        return [self._answer(place, shape, ways) for shape, ways in groups.items()]

    def _answer(
        self, place: Place, shape: Shape | str | None, ways: list[tuple[Decisions, Step]]
    ) -> Answer:
        merger, first = Merger(decisions for decisions, _ in ways), ways[0][1]
        event = first.event.name
        condition = conjoin([self._valid(event), merger.condition])
        if not isinstance(shape, Shape):
            return Refusal(place, event, condition, shape)
        turn = merger.record([values_of("turn", s.turn, shape.fired) for _, s in ways])
        state, incident = shape.target
        effects = zip(*(s.effects for _, s in ways), strict=True)
        change = Change(
            first.before,
            first.event,
            holding("turn", self.design.turn_type, turn, state=state, incident=incident),
            [merged_effect(merger, each) for each in effects],
            _SEEN,
            first.policy,
            first.now_ms,
            signals=shape.signals,
            drops_calls=shape.drops_calls and (event == "call_tools" or symbol(BATCH_OPEN)),
        )
        history = self._history(change)
        vars(change).update(call_changes=OpaqueCalls(), calls_seen_after=OpaqueCalls())
        vars(change).update(seen_after=holding("seen", TurnHistory, history))
        return Path(
            source=place,
            event=event,
            condition=condition,
            target=shape.target,
            fired=shape.fired,
            updates={var: value for var, value in (turn | history).items() if value != var},
            breaks=self._breaks(change, merger.shared),
        )

    def _breaks(self, change: Change, given: Decisions) -> dict[Rule, Term]:
        breaks = broken_by(self._step_rules, change, given)
        no_calls = FALSE if change.event.name == "call_tools" else negate(BATCH_OPEN)
        return {
            r: conjoin([no_calls, t]) if r in self.seeing_calls else t for r, t in breaks.items()
        }

    def _history(self, c: Change) -> dict[Term, Term]:
        """Returns the history's updates for a step.

        They are cached, since many paths share them.
        """
        effects = ((type(e), words_of(e, "kind", "status")) for e in c.effects if is_effect(e))
        key = (c.event.name, c.after.ended, lift(c.after.due_at_ms).term, *effects)
        if key not in self._histories:
            self._histories[key] = merged_values("seen", lambda: replace(c).seen_after)
        return self._histories[key]

    def _valid_event(self, event: str) -> Term:
        """Returns the constraints on an event: its checks, a clock from 0, and true facts."""
        e: Any = unknown("event", Event, name=event)
        facts = [symbol(EVENT) == event, symbol(NOW) >= 0, e.delay_ms >= 0, e.timeout_ms >= 0]
        facts += [e.text != ""] if event == "chunk" else []
        facts += [e.by != ""] if event == "supersede" else []
        outlooks = {name: ("==", OUTLOOK, constant(name)) for name in self._outlooks(event)}
        possible = disjoin(outlooks.values())
        if event in FOR_ONE_CALL:
            possible = conjoin([BATCH_OPEN, possible])
        elif event != "call_tools":
            possible = conjoin([possible, disjoin([BATCH_OPEN, SETTLED])])
        possible = conjoin([possible, disjoin([(e.timeout_ms == 0).term, negate(SETTLED)])])
        true = [disjoin([negate(e.earlier_text.term), EARLIER_TEXT])] if event == "finish" else []
        true += [disjoin([(e.text == "").term, TEXT_READ])] if event == "cancel" else []
        return conjoin([*(fact.term for fact in facts), *true, possible])

    def _outlooks(self, event: str) -> Iterable[str]:
        """Lists the outlooks that a batch can have once its calls have received the event."""
        heard_as = (event, "expire") if event == "deny" else (event,)
        paths = [path for path in self.call_relation.paths if path.event in heard_as]
        reached = {path: outlook([Call(state=path.target[1])]) for path in paths}
        if event != "call_tools":
            return OUTLOOKS[min(map(OUTLOOKS.index, reached.values()), default=0) :]
        in_front = substitution({POSITION: constant(0)})  # every batch has a first call
        first = (name for path, name in reached.items() if in_front(path.condition) != FALSE)
        least = min(map(OUTLOOKS.index, first), default=0)
        return [name for name in OUTLOOKS[least:] if name in reached.values()]


_SEEN = unknown("seen", TurnHistory)


def _with_claims(answers: Sequence[Answer], claim: Callable[[Any], Any]) -> list[Answer]:
    """Swaps rules for their numbers or back, as no other process could unpickle a user's rule."""
    return [
        replace(each, breaks={claim(rule): term for rule, term in each.breaks.items()})
        if isinstance(each, Path)
        else each
        for each in answers
    ]


def extract(design: Design, rules: Sequence[Rule]) -> Relation:
    return TurnExtraction(design, rules).relation


def _seeing_calls(design: Design) -> frozenset[Rule]:
    """Returns a design's own rules that can see the effects of tool calls."""
    own = (rule for subject in design.properties for rule in subject.rules if rule.kind == "step")
    return frozenset(r for r in own if attributes_read(r.holds, design) & {"effects", "frames"})
