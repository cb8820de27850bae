"""How long a turn waits before it tries again. The proofs hold for any delay."""

import random

from ...model import Policy, Turn
from ...model.policy import LONGEST_BACKOFF_MS

SHORTEST_HOLD_MS = 1_000
WIDEST_SPREAD_MS = 10_000


def backoff_ms(turn: Turn, policy: Policy, retry_after_ms: int) -> int:
    return max(policy.backoff_ms(turn.attempt, random.random()), _spread(retry_after_ms))


def hold_ms(turn: Turn, retry_after_ms: int) -> int:
    """About as long as it has been held already, so that a short outage means a short wait."""
    full_ms = min(max(turn.held_ms, SHORTEST_HOLD_MS), LONGEST_BACKOFF_MS)
    return max(random.randint(full_ms // 2, full_ms), _spread(retry_after_ms))


def _spread(retry_after_ms: int) -> int:
    """A provider gives every turn the same time, and none may come back before it."""
    return retry_after_ms + random.randint(0, min(retry_after_ms // 2, WIDEST_SPREAD_MS))
