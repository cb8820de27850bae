"""Looks beyond the explorer's bounds for a run that breaks a rule which z3 could not prove.

It goes best first through runs whose values are left to z3. What it finds counts only once it has
been replayed through `step`; that it finds nothing proves nothing.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from itertools import chain, count
from typing import Any, NamedTuple

from ...checker.rules import Rule
from ...checker.smt.merging import when_true
from ...checker.smt.solving import Solver
from ...checker.smt.system import Place
from ...checker.smt.terms import FALSE, TRUE, Term
from ...model import DEFAULT
from ..counterexample import TurnStory
from ..explorer.bounds import GATED, IDEMPOTENT, PLAIN, REPEAT, TIMED
from ..explorer.replay import ConversationReplay
from ..explorer.world import WorldAction
from .heuristic import FAR, Estimate, SearchHeuristic, known_values
from .lasso import never_arrives
from .relation import Relation
from .runs import SymbolicRun
from .search_targets import SearchTarget
from .termination import PendingEdge

SMALL_BATCHES = ((PLAIN,), (IDEMPOTENT,), (GATED,), (GATED, PLAIN), (TIMED,), (REPEAT,))
TRIES = 100  # for one rule, of runs that z3 allows and a replay does not bear out
BUILT_IN = frozenset(row.name for row in DEFAULT.transitions)


# At which step a run took each of a design's own rows, and came to each threshold.
Landmarks = Mapping[Hashable, int]


class QueueEntry(NamedTuple):
    standing: tuple[bool, int]
    """Runs that show something new, such as a count at a new height, go before all others."""
    order: int
    run: SymbolicRun
    known: dict[str, Any]
    features: frozenset[Hashable]
    landmarks: Landmarks


def _rank(run: SymbolicRun, estimate: Estimate, landmarks: Landmarks) -> int:
    """Ranks a run in the queue, not counting the steps up to its latest landmark."""
    return len(run.steps) - max(landmarks.values(), default=0) + 2 * estimate.steps


class GuidedSearch:
    def __init__(
        self,
        relation: Relation,
        targets: Mapping[Rule, SearchTarget],
        aims: Sequence[tuple[Place, Term]],
        deadline: float,
        *,
        odd: bool = False,
    ) -> None:
        """`aims` are further steps to steer to. With `odd`, any event may come at any time."""
        self.found: dict[Rule, TurnStory] = {}
        self._relation, self._targets, self._deadline, self._odd = relation, targets, deadline, odd
        self._batches = [*dict.fromkeys(chain(*(target.batches for target in targets.values())))]
        self._tries = dict.fromkeys(targets, TRIES)
        self._solver = Solver(deadline, relation.valid_start)
        self._heuristic = SearchHeuristic(
            relation, [*chain(aims, *(target.examples for target in targets.values()))]
        )
        self._queue: list[QueueEntry] = []
        self._order, self._expanded, self._met = count(), set(), set()
        self._thresholds = len(aims)
        self._push(SymbolicRun.new(relation.design), {})

    def go_on(self, most_runs: int, stop_at_first: bool = False) -> dict[Rule, TurnStory]:
        while self._queue and len(self._expanded) < most_runs and any(self._tries.values()):
            if stop_at_first and self.found:
                break
            if entry := self._next():
                self._examine_state(entry.run)
                for longer in self._continuations(entry.run):
                    self._examine_step(entry.run, longer)
                    if longer.change:
                        own = dict.fromkeys(set(longer.fired) - BUILT_IN, len(longer.steps))
                        self._push(longer, {**own, **entry.landmarks})
        return self.found

    def _next(self) -> QueueEntry | None:
        """Pops the best run that is possible, is no repeat, and still deserves its rank."""
        entry = heappop(self._queue)
        if entry.features in self._expanded:
            return None
        estimate = self._heuristic.estimate(entry.run, entry.known)
        stage = frozenset(entry.landmarks), estimate.gap, entry.run.place
        news = {(stage, feature) for feature in entry.features} - self._met
        if (standing := (not news, _rank(entry.run, estimate, entry.landmarks))) > entry.standing:
            heappush(self._queue, entry._replace(standing=standing))
            return None
        if not self._solver.allows(*entry.run.facts):
            return None
        self._expanded.add(entry.features)
        self._met |= news
        self._heuristic.note(estimate)
        if estimate.has_arrived and estimate.aim < self._thresholds:
            return entry._replace(landmarks={estimate.aim: len(entry.run.steps), **entry.landmarks})
        return entry

    def _continuations(self, run: SymbolicRun) -> Iterator[SymbolicRun]:
        batches = [*self._batches, *SMALL_BATCHES]
        for offer in run.offered(batches):
            yield from run.continuations(*offer)
        if self._odd:
            yield from run.with_any_event(batches[0])

    def _push(self, run: SymbolicRun, landmarks: Landmarks) -> None:
        known, s = known_values(run), run.state
        batch = enumerate(zip(s.turn.calls, s.seen.calls, strict=False))
        features = self._heuristic.features(known) | {run.place, *batch, *landmarks}
        if (
            features not in self._expanded
            and (estimate := self._heuristic.estimate(run, known)).gap < FAR
        ):
            standing = False, _rank(run, estimate, landmarks)
            heappush(
                self._queue,
                QueueEntry(standing, next(self._order), run, known, features, landmarks),
            )

    def _sought(self, *kinds: str) -> list[Rule]:
        return [rule for rule, tries in self._tries.items() if tries and rule.kind in kinds]

    def _examine_state(self, run: SymbolicRun) -> None:
        for rule in self._sought("state"):
            self._try(run, rule, when_true(lambda rule=rule: not rule.is_true_of(run.state)))
        for rule in self._sought("eventually"):
            for loop in self._targets[rule].loops:
                for at in (at for at, edge in enumerate(loop) if edge.source == run.place):
                    self._try_lap(run, rule, [*loop[at:], *loop[:at]])

    def _examine_step(self, run: SymbolicRun, longer: SymbolicRun) -> None:
        if (change := longer.change) is None:
            for rule in self._sought("handled"):
                self._try(longer, rule, TRUE)
            return
        for rule in self._sought("step", "call"):
            if rule.kind == "call" or run.place in self._targets[rule].places:
                broken = when_true(lambda rule=rule: change.breaks(rule), longer.decisions)
                self._try(longer, rule, broken)

    def _try(self, run: SymbolicRun, rule: Rule, broken: Term) -> None:
        if broken == FALSE or not self._solver.allows(*run.facts, broken):
            return
        self._tries[rule] -= 1
        if chosen := self._chosen(run, broken):
            replay = chosen[0].play(chain(*chosen[1]))
            if replay.breaks(rule):
                self._found(rule, replay.counterexample(rule.statement))

    def _try_lap(self, run: SymbolicRun, rule: Rule, loop: Sequence[PendingEdge]) -> None:
        edges = [edge for edge in loop if edge.event]
        if not self._tries[rule] or (ahead := self._along(run, rule, edges * 2)) is None:
            return
        if chosen := self._chosen(ahead, TRUE):
            (replay, steps), cut = chosen, len(ahead.steps) - len(edges)
            again = [actions[-1] for actions in steps[cut:]]
            story = replay.play(chain(*steps)).counterexample(rule.statement, len(again))
            if never_arrives(replay, again, rule, 0, self._deadline):
                self._found(rule, story)
            elif edges:
                self._tries[rule] -= 1

    def _along(
        self, run: SymbolicRun, rule: Rule, edges: Sequence[PendingEdge]
    ) -> SymbolicRun | None:
        if not edges:
            return run
        # A loop is fair only if it does the due work, so the moves that do so are tried first.
        for move, when, blocked in sorted(run.offered(()), key=lambda each: not each[0].discharges):
            if move.event == edges[0].event and move.fault not in rule.excused_by:
                for longer in run.continuations(move, when, blocked):
                    fits = longer.fired[: len(edges[0].fired)] == edges[0].fired
                    possible = fits and longer.change and self._solver.allows(*longer.facts)
                    if possible and (ahead := self._along(longer, rule, edges[1:])):
                        return ahead
        return None

    def _chosen(
        self, run: SymbolicRun, wanted: Term
    ) -> tuple[ConversationReplay, list[list[WorldAction]]] | None:
        try:
            return run.chosen(Solver(self._deadline, self._relation.valid_start, wanted))
        except ValueError:  # a team's policy class refuses the values, by a rule that z3 lacks
            return None

    def _found(self, rule: Rule, story: TurnStory) -> None:
        self.found[rule], self._tries[rule] = story, 0
