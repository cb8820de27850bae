"""A conversation played through `step` with real clocks, leases and counters."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Self

from ...model import Design, Event, Policy, Refused, Step
from ...model.events import DUTY_ANSWERED_BY
from ...model.machines import fire_all
from ..counterexample import Counterexample, Moment
from ..history import History
from ..language import Change, Rule, State
from . import world
from .abstraction import LEAP_MS, NOW_MS
from .graph import Action


class Replay:
    def __init__(
        self, design: Design, policy: Policy, *, alone: bool = False, now_ms: int = NOW_MS
    ) -> None:
        """With `alone`, further messages stay outside, as they do in a one-turn graph."""
        self.design, self.policy, self.now_ms = design, policy, now_ms
        self.states: list[State] = []
        self.moments: list[Moment] = []
        self.actions: list[Action] = []
        self._alone = alone
        self._messages = 0
        self._first_policy = policy
        self._latest: list[Change] = []
        self._accept()

    def play(self, actions: Iterable[Action]) -> Self:
        for action in actions:
            self.actions.append(action)
            self._latest = []
            if action.move and action.turn is not None:
                self._move(action.turn, action.move)
                continue
            self.moments.append(Moment(action.name, action.fault, self.policy, self.now_ms))
            if action.name == "leap":
                self.now_ms += LEAP_MS
            elif action.name == "change_policy":
                self.set_policy(not self.policy.continue_partial)
            else:
                unended = [at for at, s in enumerate(self.states) if not s.turn.ended]
                self._accept()
                for at in unended if action.name == "supersede" else ():
                    self._move(at, world.SUPERSEDE)
        return self

    def heal(self, most_steps: int = 20) -> Self:
        """Carry on without faults until every turn has ended."""
        for _ in range(most_steps):
            for at, s in enumerate(self.states):
                moves = world.moves(s, blocked=self._blocked(at), timer_just_set=False)
                healthy = [move for move in moves if not move.fault and not s.turn.ended]
                if healthy:  # the last is the one that gets furthest: a finish before a chunk
                    self.play([Action(healthy[-1].event, "", at, healthy[-1])])
                    break
        return self

    def set_policy(self, continue_partial: bool) -> None:
        self.policy = replace(self.policy, continue_partial=continue_partial)
        self.states = [State(s.turn, s.seen, self.policy) for s in self.states]

    def send(
        self,
        at: int,
        event: Event,
        now_ms: int,
        fault: str,
        fire: Callable[[Step, Design], Step] = fire_all,
    ) -> None:
        s, change = self.states[at], None
        try:
            taken = fire(Step(s.turn, s.turn.copy(), event, self.policy, now_ms), self.design)
        except Refused:
            pass
        else:
            change = Change.of(taken, s.seen)
            self.states[at] = State(taken.turn, change.seen_after, self.policy)
            self._latest.append(change)
        self.moments.append(Moment(event.name, fault, self.policy, now_ms, at, event, change))

    def breaks(self, rule: Rule) -> bool:
        """Whether the latest action, or the state that it left, violates a safety rule."""
        cases = {"state": self.states, "conversation": [self.states]}.get(rule.kind, ())
        return not all(map(rule.holds, cases)) or any(c.breaks(rule) for c in self._latest)

    def counterexample(self, breaks: str, repeats: int | None = None) -> Counterexample:
        moments, actions = tuple(self.moments), tuple(self.actions)
        return Counterexample(breaks, self._first_policy, moments, repeats, actions)

    def _accept(self) -> None:
        self._messages += 1
        if not (self._alone and self.states):
            turn = self.design.turn_type(accepted_at_ms=self.now_ms)
            self.states.append(State(turn, History(), self.policy))

    def _blocked(self, at: int) -> bool:
        return not all(s.turn.ended for s in self.states[:at])

    def _move(self, at: int, move: world.Move) -> None:
        if move.event in DUTY_ANSWERED_BY and not move.early:
            self.now_ms = max(self.now_ms, self.states[at].turn.due_at_ms)
        event = move.to_event(
            self.states[at].turn,
            blocked=self._blocked(at),
            newer_message=at + 1 < self._messages,
            by=str(self._messages),
        )
        self.send(at, event, self.now_ms - move.early, move.fault)
