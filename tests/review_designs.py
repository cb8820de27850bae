"""A user's designs with the smallest of budgets, so that checking them is quick."""

from dataclasses import dataclass

from broken_designs import CLOSED

from turnproof.model import DEFAULT, Policy
from turnproof.properties import always

MARKUP = "</script><img src=x> | *b* & [a](b)"


@dataclass(frozen=True, kw_only=True)
class Small(Policy):
    max_attempts: int = 1
    max_recoveries: int = 0


@always
def reason_is_plain(s):
    """</script><img src=x> | *b* & [a](b)"""
    return s.turn.reason != MARKUP


small = DEFAULT.using(policy=Small).require(reason_is_plain)
broken = small.replace("fail", reason=MARKUP).named("broken")

plain = CLOSED.require(reason_is_plain).named("plain")
marked_up = plain.replace("start", reason=MARKUP).named("marked_up")
