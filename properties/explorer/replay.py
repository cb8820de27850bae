"""A conversation played through `step` with real clocks, leases and counters."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

from ...checker.rules import Rule
from ...model import Design, Event, Policy, Refused, Step
from ...model.machines import fire_all
from ..counterexample import Moment, TurnStory
from ..history import TurnHistory
from ..language import HANDLED, Change, State
from . import world
from .abstraction import LEAP_MS, NOW_MS
from .world import TurnMove, WorldAction


class ConversationReplay:
    def __init__(
        self, design: Design, policy: Policy, *, alone: bool = False, now_ms: int = NOW_MS
    ) -> None:
        """With `alone`, further messages stay outside, as they do in a one-turn graph."""
        self.design, self.policy, self.now_ms = design, policy, now_ms
        self.states: list[State] = []
        self.moments: list[Moment] = []
        self.actions: list[WorldAction] = []
        self.strayed = False
        """A move came that the world does not offer in the state that was really reached."""
        self._alone = alone
        self._accepted_at_ms: list[int] = []
        self._messages = 0
        self._first_policy = policy
        self._latest: list[Change] = []
        self._accept()
        self.trail = [tuple(self.states)]
        """The states before each action, and after the last."""

    def play(self, actions: Iterable[WorldAction]) -> Self:
        for action in actions:
            self.actions.append(action)
            self._latest = []
            self._act(action)
            self.trail.append(tuple(self.states))
        return self

    def heal(self, most_steps: int = 20) -> Self:
        """Carry on without faults until every turn has ended."""
        for _ in range(most_steps):
            for at, s in enumerate(self.states):
                moves = world.moves(
                    s, blocked=world.is_blocked(self.states, at), timer_just_set=False
                )
                healthy = [move for move in moves if not move.fault and not s.turn.ended]
                if healthy:  # the last is the one that gets furthest: a finish before a chunk
                    self.play([WorldAction(healthy[-1].event, "", at, healthy[-1])])
                    break
        return self

    def moves(
        self, states: Sequence[State], at: int, action: WorldAction | None = None
    ) -> list[TurnMove]:
        """Lists the moves that are open to one turn, with the calls that `action` asks for."""
        move, chosen = action and action.move, action and action.choices
        blocked = world.is_blocked(states, at) or dict(chosen.fields if chosen else ()).get(
            "blocked", False
        )
        return list(world.every_move(states[at], blocked, [move.calls] if move else []))

    def breaks(self, rule: Rule) -> bool:
        """Returns whether the latest action, or the state that it left, violates a safety rule."""
        if rule is HANDLED:
            return self._refused_due_work()
        cases = {"state": self.states, "conversation": [self.states]}.get(rule.kind, ())
        return not all(map(rule.holds, cases)) or any(c.breaks(rule) for c in self._latest)

    def _refused_due_work(self) -> bool:
        action = self.actions[-1]
        if self.strayed or (action.move and not action.move.required):
            return False
        unended = sum(not s.turn.ended for s in self.trail[-2])
        return len(self._latest) < (1 if action.move else unended * (action.name == "supersede"))

    def counterexample(self, breaks: str, repeats: int | None = None) -> TurnStory:
        moments, actions = tuple(self.moments), tuple(self.actions)
        from_z3, accepted = any(action.choices for action in actions), (*self._accepted_at_ms,)
        return TurnStory(
            breaks,
            repeats,
            policy=self._first_policy,
            moments=moments,
            actions=actions,
            from_z3=from_z3,
            accepted_at_ms=accepted,
        )

    def _act(self, action: WorldAction) -> None:
        wait_ms, chosen = action.choices or (0, ())
        if (move := action.move) and (at := action.turn) is not None:
            self.strayed = self.strayed or move not in self.moves(self.states, at, action)
            if move.waits_for_timer:
                self.now_ms = max(self.now_ms, self.states[at].turn.due_at_ms)
            self.now_ms += wait_ms
            self._send(at, move, self.now_ms - (move.early and not action.choices), dict(chosen))
            return
        self.now_ms += wait_ms
        self.moments.append(Moment(action.name, action.fault, self.policy, self.now_ms))
        if action.name == "leap":
            self.now_ms += LEAP_MS
        elif action.name == "change_policy":
            self.policy = replace(self.policy, continue_partial=not self.policy.continue_partial)
            self.states = [State(s.turn, s.seen, self.policy) for s in self.states]
        else:
            unended = [at for at, s in enumerate(self.states) if not s.turn.ended]
            self._accept()
            for at in unended if action.name == "supersede" else ():
                self._send(at, world.SUPERSEDE, self.now_ms, {})

    def _accept(self) -> None:
        self._messages += 1
        if not (self._alone and self.states):
            turn = self.design.turn_type(accepted_at_ms=self.now_ms)
            self.states.append(State(turn, TurnHistory(), self.policy))
            self._accepted_at_ms.append(self.now_ms)

    def _send(self, at: int, move: TurnMove, now_ms: int, chosen: dict[str, Any]) -> None:
        s, newer = self.states[at], at + 1 < self._messages
        blocked, by = world.is_blocked(self.states, at), str(self._messages)
        if move.if_waiting or move.steered:
            by = "2" if self._alone else world.queued_behind(self.states, at) or by
        event = replace(
            move.to_event(s.turn, blocked=blocked, newer_message=newer, by=by), **chosen
        )
        if change := take(self.design, s, event, now_ms):
            self.states[at] = change.state_after
            self._latest.append(change)
        self.moments.append(Moment(event.name, move.fault, self.policy, now_ms, at, event, change))


def take(design: Design, s: State, event: Event, now_ms: int) -> Change | None:
    """Takes one step of the real machines, or returns None if they refuse it."""
    try:
        taken = fire_all(Step(s.turn, s.turn.copy(), event, s.policy, now_ms), design)
    except Refused:
        return None
    return Change.of(taken, s.seen)
