"""Guards and updates about the tokens that a turn may spend."""

from .table import Step


def count_tokens(s: Step) -> None:
    """The event has the total, so one that comes twice or late changes nothing."""
    if s.event.tokens > s.turn.tokens:
        s.turn.tokens = s.event.tokens


def out_of_tokens(s: Step) -> bool:
    return 0 < s.policy.max_tokens <= s.turn.tokens
