"""A turn spends no more tokens than its policy allows, but for the request that passes them."""

from ...checker.rules import all_of
from ..language import Change, State, on_each_step


def is_spent(s: State | Change) -> bool:
    """Goes by the totals that were reported, and not by the record."""
    return 0 < s.policy.max_tokens <= s.seen.tokens


@on_each_step
def tokens_never_fall(c: Change) -> bool:
    """The count of tokens never falls, and holds each total that is reported."""
    told = c.event.name != "spend" or c.after.tokens >= c.event.tokens
    return told and c.after.tokens >= c.before.tokens


@on_each_step
def no_request_once_spent(c: Change) -> bool:
    """No model call starts once `max_tokens` are spent."""
    return not (c.calls and is_spent(c))


@on_each_step
def tokens_run_out_for_cause(c: Change) -> bool:
    """A turn fails for its tokens only once they are spent."""
    if c.before.ended or c.after.reason != "max_tokens_exceeded":
        return True
    return is_spent(c)


spending_is_bounded = all_of(
    "spending_is_bounded",
    "The count of tokens never falls, and no model call starts once `max_tokens` are spent.",
    tokens_never_fall,
    no_request_once_spent,
    tokens_run_out_for_cause,
)
