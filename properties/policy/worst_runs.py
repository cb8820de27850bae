"""Finds the worst runs of the real machines under one policy, by trial and with no budget rule."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ...model import Call, Design, Event, Frame, Policy, Refused, step
from ...model.events import INTERRUPTIONS
from ..explorer import world
from ..explorer.replay import take
from ..history import TurnHistory
from ..language import Change, State

MOST_CALLS = 1_000  # where a run is given up
LOOKAHEAD = 8  # steps; enough to make progress with a tool, be interrupted and be called again


def most_calls(design: Design, policy: Policy, *, tools: bool, backoff: bool) -> list[Change]:
    """Returns a run in which faults cause as many model calls as a greedy search can get.

    Each fault comes as soon as it can, unless the turn must first make progress to survive it.
    """

    def changes(s: State, now_ms: int) -> Iterator[Change]:
        batches = [(Call(),)] if tools else []
        now_ms = max(now_ms, s.turn.due_at_ms)
        for move in world.moves(s, blocked=False, timer_just_set=False, batches=batches):
            if move.fault not in ("", *INTERRUPTIONS):
                continue
            event = move.to_event(s.turn, blocked=False, newer_message=False, by="")
            if backoff and event.name == "allow":
                delay_ms = policy.backoff_ms(s.turn.attempt, jitter=0)
                event = Event("allow", lease=event.lease, delay_ms=delay_ms)
            if change := take(design, s, event, now_ms):
                yield change

    run: list[Change] = []
    s, now_ms = State(design.turn_type(), TurnHistory(), policy), 0
    while s.seen.calls_after_faults < MOST_CALLS and (way := _to_next_call(s, now_ms, changes)):
        run += way
        s, now_ms = way[-1].state_after, way[-1].now_ms
    return run


def _to_next_call(
    start: State, now_ms: int, changes: Callable[[State, int], Iterator[Change]]
) -> list[Change]:
    queue: deque[tuple[State, int, list[Change]]] = deque([(start, now_ms, [])])
    known = set()
    while queue:
        s, now_ms, way = queue.popleft()
        for change in changes(s, now_ms):
            after = change.state_after
            if after.seen.calls_after_faults > start.seen.calls_after_faults:
                return [*way, change]
            key = (after.turn.to_json(), after.seen)
            if key not in known and not after.turn.ended and len(way) < LOOKAHEAD:
                known.add(key)
                queue.append((after, change.now_ms, [*way, change]))
    return []


@dataclass(frozen=True, order=True)
class Silence:
    """What becomes of a turn whose model never says anything."""

    wait_ms: int
    calls: int
    status: str
    """That of the client's `end` frame, or empty if none came."""
    reason: str

    @property
    def is_lost(self) -> bool:
        """Returns whether the turn gave no error, unless the run was abandoned first."""
        return self.status != "failed" and (bool(self.status) or self.calls < MOST_CALLS)


def silences(design: Design, policy: Policy) -> tuple[Silence, Silence]:
    """Returns the shortest and the longest wait that the backoff's jitter allows.

    Those need not be the runs with the least and the most backoff, because less backoff can leave
    time for one more call. So the runs on either side of that edge are tried as well.
    """
    least = _silence(design, policy, extra_ms=0)
    plenty_ms = MOST_CALLS * policy.backoff_ms(MOST_CALLS)
    most = _silence(design, policy, plenty_ms)
    runs = [least, most]
    if most.calls != least.calls:
        below_ms, above_ms = 0, plenty_ms
        while above_ms - below_ms > 1:
            middle_ms = (below_ms + above_ms) // 2
            if _silence(design, policy, middle_ms).calls == least.calls:
                below_ms = middle_ms
            else:
                above_ms = middle_ms
        runs.append(_silence(design, policy, above_ms))
        runs.append(_silence(design, policy, below_ms, late_call=least.calls))
    return min(runs), max(runs)


def _silence(design: Design, policy: Policy, extra_ms: int, late_call: int = 0) -> Silence:
    """Runs a turn whose model is silent. Jitter adds `extra_ms` in all, as early as it can."""
    turn, now_ms, calls = design.turn_type(), 0, 0
    while calls < MOST_CALLS:
        for name in ("wake", "stall", "allow"):
            delay_ms = 0
            if name == "wake":
                now_ms = max(now_ms, turn.due_at_ms)
            elif name == "stall":
                now_ms, calls = now_ms + policy.stall_timeout_ms, calls + 1
            else:
                least_ms, most_ms = (policy.backoff_ms(turn.attempt, jitter) for jitter in (0, 1))
                spent_ms = min(extra_ms, most_ms - least_ms)
                extra_ms -= spent_ms
                delay_ms = most_ms if calls + 1 == late_call else least_ms + spent_ms
            event = Event(name, lease=turn.lease, delay_ms=delay_ms)
            try:
                turn, effects = step(turn, event, now_ms, policy, design)
            except Refused:
                return Silence(now_ms, calls, "", "")
            if ends := [e for e in effects if isinstance(e, Frame) and e.kind == "end"]:
                return Silence(now_ms, calls, ends[0].status, ends[0].reason)
    return Silence(now_ms, calls, "", "")
