"""A conversation within some bounds, as a model for the checker."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property
from typing import Any

from ...checker.model import Model, ModelRun, Part, RestartSearch, Successor
from ...checker.rules import Condition, Rule
from ...model import Design
from ..counterexample import TurnStory
from ..language import State
from ..prover.lasso import never_arrives
from . import world
from .bounds import Bounds
from .compiled import Compiled
from .replay import ConversationReplay
from .turns import MoveResult, Turns
from .world import CHANGE_POLICY, LEAP, NEW_MESSAGE, SUPERSEDING_MESSAGE, TurnMove, WorldAction

Node = tuple[bool, tuple[int, ...], bool]
"""`continue_partial`, each turn's number in `Turns`, and, in a model of one message, whether
another has arrived outside it."""


class Conversation(Model[Node, WorldAction]):
    bounds: Bounds
    finite_faults = frozenset(["handover"])  # deploys by assumption, the others by a safety rule

    def __init__(
        self,
        design: Design,
        rules: Sequence[Rule],
        bounds: Bounds,
        compiled: Compiled | None = None,
        after: "Conversation | None" = None,
    ) -> None:
        """Without `compiled`, the real machines take every step.

        It builds on what the search of `after` has worked out by the time that its own starts.
        """
        self.design, self.bounds, self.actors = design, bounds, bounds.messages
        self._rules, self._compiled, self._after = rules, compiled, after
        self._across_turns = [r for r in rules if r.kind == "conversation" and self.actors > 1]
        self._moves = cache(self._moves_of)

    @cached_property
    def turns(self) -> Turns:
        if not (after := self._after):
            return self._new_turns(frozenset())
        is_alike = after.bounds.of_one_turn == self.bounds.of_one_turn
        return after.turns if is_alike else self._new_turns(after.turns.tracked)

    def refine(self, restart: RestartSearch) -> None:
        self.turns = self._new_turns(self.turns.tracked.union(restart.args))
        self._moves.cache_clear()

    def _new_turns(self, tracked: frozenset[str]) -> Turns:
        return Turns(self.design, self._rules, self._compiled, tracked, *self.bounds.of_one_turn)

    def states(self, node: Node) -> list[State]:
        return [self.turns.state(turn, node[0]) for turn in node[1]]

    def initial_states(self) -> list[Node]:
        return [(flag, (self.turns.new,), False) for flag in self.bounds.continue_partial]

    def successors(self, state: Node) -> Iterator[Successor[WorldAction, Node]]:
        (flag, turns, followed), states = state, self.states(state)
        for at in range(len(states)):
            newer = self.turns.reads_newer_message and (followed or at < len(states) - 1)
            earlier, later, blocked = turns[:at], turns[at + 1 :], world.is_blocked(states, at)
            may_ask = self.bounds.both_wait or all(s.turn.ended for s in states[:at])
            for action, target, fired, broken in self._moves(at, turns[at], flag, blocked, newer):
                if may_ask or action.name != "call_tools":
                    yield action, (flag, (*earlier, target, *later), followed), fired, broken
            by = "2" if self.actors == 1 else world.queued_behind(states, at)
            for o in self.turns.with_a_newer(turns[at], flag, blocked, by) if by else ():
                after = (*earlier, self._kept(o), *later)
                yield _action(at, o.move), (flag, after, followed), o.fired, o.broken
        if self.actors == 1 or len(states) < self.actors:
            yield from self._arrivals(state, states)
        if (aged := tuple(map(self.turns.after_leap, turns))) != turns:
            yield LEAP, (flag, aged, followed), (), ()
        has_a_choice = len(self.bounds.continue_partial) > 1
        is_idle = all(s.seen.call == "none" for s in states)
        if has_a_choice and is_idle and not all(s.turn.ended for s in states):
            yield CHANGE_POLICY, (not flag, turns, followed), (), ()

    def _moves_of(self, at: int, *situation: Any) -> list[Successor[WorldAction, int]]:
        outcomes = self.turns.outcomes(*situation)
        return [(_action(at, o.move), self._kept(o), o.fired, o.broken) for o in outcomes]

    def _arrivals(
        self, node: Node, states: Sequence[State]
    ) -> Iterator[Successor[WorldAction, Node]]:
        """Yields the arrivals of a further message.

        A search of one message does not add its turn.
        """
        (flag, turns, followed), alone = node, self.actors == 1
        unended = [at for at, s in enumerate(states) if not s.turn.ended]
        joining = () if alone else (self.turns.new,)
        if not alone:
            yield NEW_MESSAGE, (flag, (*turns, *joining), followed), (), ()
        elif self.turns.reads_newer_message and unended and not followed:
            yield NEW_MESSAGE, (flag, turns, True), (), ()
        if unended:
            by = str(len(states) + 1)
            ends = {
                at: self.turns.outcome(turns[at], flag, False, True, world.SUPERSEDE, by)
                for at in unended
            }
            after = (self._kept(ends[at]) if at in ends else n for at, n in enumerate(turns))
            fired = tuple(name for outcome in ends.values() for name in outcome.fired)
            broken = tuple(rule for outcome in ends.values() for rule in outcome.broken)
            yield SUPERSEDING_MESSAGE, (flag, (*after, *joining), followed), fired, broken

    def _kept(self, outcome: MoveResult) -> int:
        """Merges equivalent ended turns after their last step, or large graphs would not fit."""
        if self.actors == 1 and not self.bounds.batches:
            return outcome.target
        return self.turns.folded(outcome.target)

    def broken_in(self, state: Node) -> list[Rule]:
        broken = [rule for turn in state[1] for rule in self.turns.broken_in(turn, state[0])]
        if self._across_turns:
            states = self.states(state)
            broken += [rule for rule in self._across_turns if not rule.holds(states)]
        return broken

    def ask(self, rule: Rule, condition: Condition, state: Node, actor: int) -> bool | None:
        flag, turns, _ = state
        return self.turns.answers(turns[actor], flag)[condition] if actor < len(turns) else None

    def replay(
        self, rule: Rule, run: ModelRun[Node, WorldAction], deadline: float
    ) -> TurnStory | None:
        replay = ConversationReplay(
            self.design, self.turns.policies[run.start[0]], alone=self.actors == 1
        )
        replay.play([*run.stem, *(run.loop or ())])
        if run.loop is None:
            return replay.counterexample(rule.statement) if replay.breaks(rule) else None
        story = replay.counterexample(rule.statement, repeats=len(run.loop))
        return story if never_arrives(replay, run.loop, rule, run.actor, deadline) else None

    def reached(self) -> Collection[Part]:
        return self.turns.steps.reached

    def node_data(self, state: Node) -> dict[str, Any]:
        return {"continue_partial": state[0], "turns": tuple(s.turn for s in self.states(state))}


@cache
def _action(at: int, move: TurnMove) -> WorldAction:
    return WorldAction(move.event, move.fault, at, move)
