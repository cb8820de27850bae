"""One turn in the explorer's world and abstraction, as guarded commands on the relation's terms."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from ...checker.smt.system import Path, Place
from ...checker.smt.terms import (
    FALSE,
    TRUE,
    Term,
    conjoin,
    constant,
    disjoin,
    largest_number,
    negate,
    substitution,
    variable,
)
from ...model import Design, DesignError
from ...properties.explorer.abstraction import LEAP_MS, Unread
from ...properties.explorer.bounds import exported_bounds
from ...properties.subject import properties_of
from .algebra import shortened
from .guarded_moves import GuardedMove, offers
from .source import cross_checked

K = TypeVar("K")
V = TypeVar("V")

SHORT_LEAP_MS = 10**9  # the explorer's does not fit in 32 bits
NOW_MS = SHORT_LEAP_MS
STATE = variable("turn.state", str)
INCIDENT = variable("turn.incident", str)
TIMER = variable("turn.due_at_ms", int)
CONTINUE_PARTIAL = variable("policy.continue_partial", bool)
FOLLOWED = variable("world.newer_message", bool)
UNHANDLED = ("events", "are_handled")


@dataclass(frozen=True)
class Effect:
    """What a command does: it makes its updates all at once, or it breaks a rule."""

    updates: tuple[tuple[Term, Term], ...] = ()
    fired: tuple[str, ...] = ()
    breaks: tuple[str, str] | None = None  # a property, and its rule


@dataclass(frozen=True)
class Command:
    events: tuple[str, ...]
    when: Term
    effect: Effect

    def ends(self, design: Design) -> bool | None:
        """Returns whether the turn has ended afterwards, or None if this does not move it."""
        state = dict(self.effect.updates).get(STATE)
        return state[1] in design.turn.endings if state else None


Way = tuple[str, Term, Effect]


class BoundedTurn:
    def __init__(self, design: Design) -> None:
        self.design = design
        self.rules = {
            rule: (subject.name, rule.name)
            for subject in properties_of(design)
            for rule in subject.rules
            if rule.kind in ("state", "step")
        }
        subject = cross_checked(design, [exported_bounds(design)])
        self.relation, (self.explored,) = subject.extraction.relation, subject.models
        # Of that search's findings, only one is used: which values there is no need to track.
        turns = self.explored.turns
        first = turns.state(turns.new, False)

        self.initial = dict(_located(self.relation.start)) | {CONTINUE_PARTIAL: FALSE}
        self.ceilings: dict[Term, int] = {}
        self._followed = FOLLOWED if turns.reads_newer_message else FALSE
        self.initial |= {FOLLOWED: FALSE} if turns.reads_newer_message else {}
        self._fixed: dict[Term, Term] = {}
        for var in self.relation.state:
            owner, name = var[1].split(".")
            value = getattr(getattr(first, owner), name)
            if owner == "policy" or isinstance(value, Unread):
                self._fixed[var] = constant(0 if isinstance(value, Unread) else value)
                continue
            self.initial[var] = constant(NOW_MS if value == LEAP_MS else value)
            if var[2] == "int" and not name.endswith("_at_ms"):
                self.ceilings[var] = min(turns.abstraction.ceiling(name), SHORT_LEAP_MS)
        self.clocks = [var for var in self.initial if var[1].endswith("_at_ms")]
        self._bound = substitution(self._fixed)
        if (largest := max(map(largest_number, map(self._bound, self._terms())))) >= SHORT_LEAP_MS:
            raise DesignError(
                f"Promela's numbers have 32 bits, so durations and limits must stay below"
                f" {SHORT_LEAP_MS:,} (11 days), and {design.name} uses {largest:,}"
            )

    def _terms(self) -> Iterator[Term]:
        for path in self.relation.paths:
            yield from (path.condition, *path.updates.values(), *self._breaks(path).values())
        for breaks in self.relation.breaks.values():
            yield from breaks.values()

    def _breaks(self, path: Path) -> dict[Any, Term]:
        """Returns the rules that a path breaks, but for the timers', whose years overflow."""
        return {rule: term for rule, term in path.breaks.items() if rule in self.rules}

    def commands(self, *, ended: bool) -> list[Command]:
        """Lists the commands of an ended or an unended turn, merging those that places share."""
        ways = _grouped(
            ((place, event, effect), when)
            for place, found in self._ways_from.items()
            if (place[0] in self.design.turn.endings) == ended
            for event, when, effect in found
        )
        places = _grouped(
            ((event, shortened(disjoin(conditions)), effect), place)
            for (place, event, effect), conditions in ways.items()
        )
        events = _grouped(
            ((conjoin([_among(where), when]), effect), event)
            for (event, when, effect), where in places.items()
            if when != FALSE
        )
        return [Command(tuple(names), when, effect) for (when, effect), names in events.items()]

    @cached_property
    def _ways_from(self) -> dict[Place, list[Way]]:
        """Returns the steps from each place that the world's events reach without tools."""
        found: dict[Place, list[Way]] = {}
        places = [self.relation.start]
        for place in places:
            if place not in found:
                found[place] = list(self._ways(place))
                after = (dict((*_located(place), *way[2].updates)) for way in found[place])
                places += [(values[STATE][1], values[INCIDENT][1]) for values in after]
        return found

    def _ways(self, place: Place) -> Iterator[Way]:
        for rule, broken in self.relation.breaks[place].items():
            yield "", self._bound(broken), Effect(breaks=self.rules[rule])
        paths = [path for path in self.relation.paths if path.source == place]
        for offer in offers(self.design, place, NOW_MS, self._followed):
            yield from self._answers(place, offer, [p for p in paths if p.event == offer.event])
        yield from self._surroundings(place)

    def _answers(self, place: Place, offer: GuardedMove, paths: list[Path]) -> Iterator[Way]:
        bound = substitution(self._fixed | {var: self._bound(v) for var, v in offer.inputs.items()})
        offered = shortened(bound(offer.when))
        for path in paths:
            if (taken := conjoin([offered, bound(path.condition)])) == FALSE:
                continue
            updates = [(v, bound(_kept(v, new))) for v, new in path.updates.items()]
            changes = [pair for pair in _located(path.target) if pair not in _located(place)]
            changes += [(var, new) for var, new in updates if var in self.initial and new != var]
            yield offer.event, taken, Effect(tuple(changes), path.fired)
            for rule, broken in self._breaks(path).items():
                breach = Effect(breaks=self.rules[rule])
                yield offer.event, conjoin([taken, bound(broken)]), breach
        refused = negate(disjoin(path.condition for path in paths))
        yield offer.event, bound(conjoin([offer.required, refused])), Effect(breaks=UNHANDLED)

    def _surroundings(self, place: Place) -> Iterator[Way]:
        """Yields what happens to a whole conversation, as in the explorer's `_successors`."""
        long_ago = tuple((clock, constant(0)) for clock in self.clocks)
        recent = disjoin(negate(("==", *pair)) for pair in long_ago)
        yield "leap", recent, Effect(long_ago)
        if place[0] in self.design.turn.endings:
            return
        no_call = ("==", variable("seen.call", str), constant("none"))
        flipped = ((CONTINUE_PARTIAL, negate(CONTINUE_PARTIAL)),)
        yield "change_policy", no_call, Effect(flipped)
        if FOLLOWED in self.initial:
            yield "new_message", negate(FOLLOWED), Effect(((FOLLOWED, TRUE),))


def _kept(var: Term, value: Term) -> Term:
    """Returns the value to store. The world waits for a timer, so none lies in the future."""
    now = constant(NOW_MS)
    return ("if", ("<", now, value), now, value) if var == TIMER else value


def _located(place: Place) -> list[tuple[Term, Term]]:
    return [(STATE, constant(place[0])), (INCIDENT, constant(place[1]))]


def _among(places: list[Place]) -> Term:
    def one_of(var: Term, names: Iterable[str]) -> Term:
        return disjoin(("==", var, constant(name)) for name in names)

    by_state = _grouped((state, incident) for state, incident in places)
    blocks = _grouped((tuple(incidents), state) for state, incidents in by_state.items())
    return disjoin(
        conjoin([one_of(STATE, states), one_of(INCIDENT, incidents)])
        for incidents, states in blocks.items()
    )


def _grouped(pairs: Iterable[tuple[K, V]]) -> dict[K, list[V]]:
    groups: dict[K, list[V]] = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups
