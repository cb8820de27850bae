"""The bounds of each search: how many messages, calls and recoveries it allows."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations_with_replacement

from ...model import Call, Design, DesignError, Policy
from ..counterexample import own_choices
from .turns import counts
from .world import HOLD_MS, Batch

PLAIN, IDEMPOTENT, GATED = Call(), Call(idempotent=True), Call(needs_approval=True)
KINDS = (PLAIN, IDEMPOTENT, GATED, Call(idempotent=True, needs_approval=True))
REPEAT, LOOP = Call(repeats="unknown"), Call(repeats="same_result")
DUPLICATE = Call(needs_approval=True, repeats="pending")
TIMED, TIMED_LONGER = (Call(needs_approval=True, approval_timeout_ms=ms) for ms in (1_000, 2_000))


@dataclass(frozen=True)
class Bounds:
    messages: int
    policy: Policy
    batches: tuple[tuple[Batch, ...], ...] = ()
    """What the model may ask for at its first step, at its second, and so on."""
    continue_partial: tuple[bool, ...] = (False, True)
    extras: bool = False
    """With parts, inherited steps and the text of earlier steps, which multiply the states."""
    both_wait: bool = False
    """A turn that has overtaken another may ask for tools too, which squares the states."""
    remark: str = field(default="", compare=False)
    """What tells its title from that of a search which differs only in its policy."""

    @property
    def of_one_turn(self) -> tuple[Policy, tuple[bool, ...], tuple[tuple[Batch, ...], ...], bool]:
        return self.policy, self.continue_partial, self.batches, self.extras

    def __str__(self) -> str:
        limits: dict[str, object] = {}
        limits |= counts(self.policy) | {"debounce_ms": self.policy.debounce_ms}
        limits |= own_choices(self.policy)
        what = "1 message" if self.messages == 1 else f"{self.messages} messages"
        if self.extras:
            what += " with parts and inherited steps"
        if self.policy.max_hold_ms:
            limits["max_hold_ms"] = self.policy.max_hold_ms
        if not self.policy.max_tokens:
            del limits["max_tokens"]
        if self.batches and TIMED in self.batches[0][0]:
            what += " with two calls whose approvals can time out"
        elif self.batches and self.extras:
            what += ", and one call, which may run a sub-agent"
        elif self.batches:
            mixes = "1 mix" if len(self.batches[0]) == 1 else f"{len(self.batches[0])} mixes"
            what += f" with a batch of two calls ({mixes} of kinds)"
        else:
            del limits["max_steps"]
        what += " in an outage" if self.policy.max_hold_ms else ""
        what += f" ({self.remark})" if self.remark else ""
        if len(self.continue_partial) == 1:
            limits["continue_partial"] = self.continue_partial[0]
        return f"{what}, " + ", ".join(f"{name}={value}" for name, value in limits.items())


def small_policy(design: Design, *, deep: bool = False) -> Policy:
    """Returns the smallest limits that reach every reason, or larger ones for a deep check."""
    policy = design.policy_type()
    small = {name: min(value, 2) for name, value in counts(policy).items()}
    small["max_free_restarts"] = 0  # each one repeats the whole graph, so they are left to z3
    small["max_hold_ms"] = small["max_tokens"] = 0  # these have searches of their own
    if deep:
        larger = {"max_attempts": 3, "max_recoveries": 4, "max_recovery_work": 2}
        return _with(policy, **small | larger | {"max_oom_retries": 1, "debounce_ms": 30_000})
    return _with(policy, **small | {"max_recovery_work": 1, "max_oom_retries": 0})


def _with(policy: Policy, **values: int) -> Policy:
    try:
        return replace(policy, **values)
    except ValueError as error:
        raise DesignError(
            f"the search needs small limits, which {type(policy).__name__} refuses: {error}."
            " Enforce that rule where the service reads its policy."
        ) from error


def tool_bounds(design: Design, *, deep: bool = False) -> Bounds:
    """Allows two calls, then one that needs approval or two repeats, then one step too many.

    Calls multiply the budget's states, so the budget is smaller than in the searches without them.
    """
    pairs = tuple(combinations_with_replacement(KINDS, 2))
    later = ((GATED,), (REPEAT, LOOP)), ((PLAIN,),)
    policy = _with(small_policy(design), max_steps=3)
    if deep:
        return Bounds(1, policy, (pairs, *later))
    mixes = ((PLAIN, IDEMPOTENT), (IDEMPOTENT, GATED), KINDS[2:])
    return Bounds(1, _with(policy, max_recoveries=1), (mixes, *later), (False,))


def queue_bounds(design: Design, *, deep: bool = False) -> Bounds:
    """Allows two messages with tools, so one can steer a turn, or overtake one that waits."""
    bounds = replace(tool_bounds(design), messages=2)
    if deep:
        return replace(bounds, policy=_with(bounds.policy, max_free_restarts=1))
    return replace(_without_recovery(bounds), batches=(((PLAIN, GATED),),))


def exported_bounds(design: Design) -> Bounds:
    """Returns the bounds for SPIN, which allow every event but those of tools."""
    return Bounds(1, small_policy(design), extras=True)


def extras_bounds(design: Design, *, deep: bool = False) -> Bounds:
    """Allows one call that needs approval, which ends a step and brings the turn back to the queue.

    A handover leads to a retry or a continuation even if recovery is off.
    """
    bounds = Bounds(1, _with(small_policy(design), max_steps=3), (((GATED,),),), extras=True)
    return bounds if deep else _without_recovery(bounds)


def outage_bounds(design: Design, *, deep: bool = False) -> Bounds:
    """Allows outages. The first hold uses up the limit, unless the search is deep."""
    policy = _with(small_policy(design), max_hold_ms=HOLD_MS)
    if deep:
        policy = _with(policy, max_hold_ms=2 * HOLD_MS, max_steps=2)
        return Bounds(1, policy, (((TIMED, TIMED_LONGER), (TIMED, GATED), (TIMED, PLAIN)),))
    return Bounds(1, _with(policy, max_recoveries=1), continue_partial=(False,))


def timeout_bounds(design: Design) -> Bounds:
    """Allows two approvals that owe a notice.

    They time out one after the other, or only one does.
    """
    policy, mixes = _with(small_policy(design), max_steps=2), (TIMED_LONGER, GATED)
    return _without_recovery(Bounds(1, policy, (tuple((TIMED, each) for each in mixes),), (False,)))


def spending_bounds(design: Design) -> Bounds:
    """Allows a request that spends all the tokens, before a recovery or a call."""
    policy = _with(small_policy(design), max_tokens=1, max_recoveries=1, max_steps=3)
    return Bounds(1, policy, (((PLAIN, GATED), (DUPLICATE,)),), (False,), remark="spending")


def _without_recovery(bounds: Bounds) -> Bounds:
    with suppress(DesignError):  # a policy class that insists on recovery gets a longer search
        bounds = replace(bounds, policy=_with(bounds.policy, max_recoveries=0))
    return bounds


def searches(design: Design, *, deep: bool = False) -> list[Bounds]:
    small = small_policy(design)
    bounds = [Bounds(1, small), Bounds(2, small), tool_bounds(design), queue_bounds(design)]
    bounds += [extras_bounds(design), outage_bounds(design), timeout_bounds(design)]
    bounds.append(spending_bounds(design))
    flags = {name: value for name, value in own_choices(small).items() if type(value) is bool}
    for name, value in flags.items():
        remark = f"{name} {'off' if value else 'on'}"
        bounds.append(Bounds(1, _with(small, **{name: not value}), remark=remark))
    if deep:
        larger = [Bounds(2, small_policy(design, deep=True)), Bounds(3, small)]
        larger += [tool_bounds(design, deep=True), queue_bounds(design, deep=True)]
        larger += [extras_bounds(design, deep=True), outage_bounds(design, deep=True)]
        bounds += [replace(each, remark="deep") for each in larger]
        bounds.append(replace(queue_bounds(design), both_wait=True, remark="both may wait"))
    return bounds
