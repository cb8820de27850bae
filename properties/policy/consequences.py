"""What a policy's values mean for the bill and for a waiting user."""

import time
from dataclasses import asdict, dataclass
from typing import Any

from ...checker.checking import TIMEOUT_MS, collector_paused
from ...checker.result import Result
from ...checker.search import Progress
from ...model import Design, Policy
from ..language import Change
from ..prover.extraction import extract
from ..prover.relation import Relation
from .call_bound import CallBound
from .worst_runs import MOST_CALLS, Silence, most_calls, silences

PATIENCE_S = 20  # for a bound below `max_recoveries`; the usual ones take z3 under a second


@dataclass(frozen=True)
class ExtraCalls:
    """The model calls that faults cause in one turn, beyond those that it makes anyway."""

    at_most: int | None
    """Proved by z3 for any faults, timing and backoff. None if z3 proved no bound."""
    reached: int
    """By a run of the machines with the policy's shortest backoffs, which z3 has confirmed."""

    def __str__(self) -> str:
        if self.at_most is None:
            return f"z3 proved no bound; the longest run found makes {self.reached:,}"
        if self.reached == self.at_most:
            return f"at most {self.at_most:,}, proved by z3, and a run makes that many"
        return (
            f"at most {self.at_most:,}, proved by z3; the longest run found makes {self.reached:,}"
        )


@dataclass(frozen=True)
class Consequences:
    policy: Policy
    without_tools: ExtraCalls
    with_tools: ExtraCalls
    shortest_silence: Silence
    longest_silence: Silence

    @property
    def outcome(self) -> str:
        if self.shortest_silence.is_lost or self.longest_silence.is_lost:
            return "violated"
        bounds = (self.without_tools.at_most, self.with_tools.at_most)
        return "unknown" if None in bounds else "holds"

    def __str__(self) -> str:
        return "\n".join(
            [
                "Under this policy, the further model calls that faults can cause in one turn:",
                f"  without tools  {self.without_tools}",
                f"  with tools     {self.with_tools}",
                "If the model stays silent, given a live worker and no queue, the user gets:",
                f"  at the soonest {_told(self.shortest_silence)}",
                f"  at the latest  {_told(self.longest_silence)}",
            ]
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "values": asdict(self.policy),
            "calls_after_faults": {
                "without_tools": asdict(self.without_tools),
                "with_tools": asdict(self.with_tools),
            },
            "silent_model": {
                "shortest": asdict(self.shortest_silence),
                "longest": asdict(self.longest_silence),
            },
        }


def outcome_of(result: Result, consequences: Consequences | None) -> str:
    """Returns the worse of the check's outcome and the policy's."""
    outcomes = (result.outcome, consequences.outcome if consequences else "holds")
    return max(outcomes, key=("holds", "unknown", "violated").index)


@collector_paused()
def consequences_of(
    design: Design,
    policy: Policy,
    *,
    timeout_ms: int = TIMEOUT_MS,
    progress: Progress = lambda _: None,
) -> Consequences:
    progress("working out what the policy means")
    deadline = time.monotonic() + timeout_ms / 1000
    relation = extract(design, [])
    without_tools, with_tools = (
        calls_of(relation, policy, tools, deadline) for tools in (False, True)
    )
    return Consequences(policy, without_tools, with_tools, *silences(design, policy))


def calls_of(relation: Relation, policy: Policy, tools: bool, deadline: float) -> ExtraCalls:
    """Guesses the bound on model calls from runs, and has z3 prove it."""
    design, pinned = relation.design, CallBound(relation, policy, tools, deadline)
    run = most_calls(design, policy, tools=tools, backoff=True)
    reached, ceiling = _calls_in(run), min(policy.max_recoveries, MOST_CALLS)
    if not pinned.admits(run):
        return ExtraCalls(None, reached)
    if reached < ceiling:
        # The proof is for any backoff, so the guess comes from a run with none.
        guess = _calls_in(most_calls(design, policy, tools=tools, backoff=False))
        if guess < ceiling and pinned.bounds_calls(guess, PATIENCE_S):
            return ExtraCalls(guess, reached)
    bounded = reached <= policy.max_recoveries and pinned.bounds_calls(policy.max_recoveries)
    return ExtraCalls(policy.max_recoveries if bounded else None, reached)


def _calls_in(run: list[Change]) -> int:
    return run[-1].seen_after.calls_after_faults if run else 0


def _told(silence: Silence) -> str:
    calls = "1 call" if silence.calls == 1 else f"{silence.calls:,} calls"
    after = f"{_duration(silence.wait_ms)} and {calls}"
    if silence.status == "failed":
        return f"an error after {after} ({silence.reason or 'no reason'})"
    if silence.status:
        return f"NO ERROR: the turn ends as {silence.status} after {after}"
    return f"{'NOTHING: the turn is stuck' if silence.is_lost else 'still nothing'} after {after}"


def _duration(total_ms: int) -> str:
    hours, rest_ms = divmod(total_ms, 3_600_000)
    minutes, rest_ms = divmod(rest_ms, 60_000)
    parts = [(hours, "h"), (minutes, "min"), (rest_ms / 1000, "s")]
    return " ".join(f"{amount:,g} {unit}" for amount, unit in parts if amount) or "0 s"
