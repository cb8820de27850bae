"""A state and an event of a team's own: a turn waits out a rate limit, and spends no attempt.

    turnproof check examples/rate_limit.py:wrong    # may wait for ever
    turnproof check examples/rate_limit.py:right

With `Runtime(respond, design=right)`, a responder that meets the limit says so:

    yield Send("rate_limit", delay_ms=30_000)
"""

from dataclasses import dataclass

from turnproof.model import DEFAULT, Policy, Step, Transition, Turn
from turnproof.model.incident import report
from turnproof.model.turn import END, STREAM, release_lease, set_timer, show_status
from turnproof.properties import Change, on_each_step


@dataclass(slots=True, kw_only=True)
class PatientTurn(Turn):
    waits: int = 0


@dataclass(frozen=True, kw_only=True)
class Patience(Policy):
    max_waits: int = 20


def count_wait(s: Step[PatientTurn, Patience]) -> None:
    s.turn.waits += 1


def waited_enough(s: Step[PatientTurn, Patience]) -> bool:
    return s.turn.waits >= s.policy.max_waits


@on_each_step
def waiting_is_free(c: Change) -> bool:
    """A rate limit spends nothing of the recovery budget."""
    return c.event.name != "rate_limit" or c.keeps("attempt", "recoveries", "idle_ms")


WAIT = (release_lease, set_timer, show_status)

# fmt: off
waiting = (
    DEFAULT.state("rate_limited", role="timer")
    .event("rate_limit", sender="worker")
    .add(Transition("wait_it_out", on="rate_limit", source=STREAM, dest="rate_limited", do=WAIT))
    .replace("resume_continue", source=("recovering", "rate_limited"))
    .replace("resume_retry", source=("recovering", "rate_limited"))
    .require(waiting_is_free)
)

# Nothing bounds the waits, so a provider that always says no keeps the user waiting for ever.
wrong = waiting.named("wrong")

right = (
    waiting.named("right")
    .using(turn=PatientTurn, policy=Patience)
    .replace("wait_it_out", do=(count_wait, *WAIT))
    .add(Transition("stop_waiting", on="rate_limit", source=STREAM, dest="failed",
                    when=waited_enough, reason="rate_limited", do=END))
    # A recovery that is under way ends with its turn.
    .add(Transition("attempt_limited", on="rate_limit", source="attempting", dest="failed",
                    when=waited_enough, reason="rate_limited", do=report))
    .add(Transition("attempt_waits", on="rate_limit", source="attempting", unless=waited_enough))
)
# fmt: on
