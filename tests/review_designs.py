"""A user's designs with the smallest of budgets, so that checking them is quick."""

from dataclasses import dataclass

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


sound = DEFAULT.using(policy=Small).require(reason_is_plain).named("sound")
broken = sound.replace("fail", reason=MARKUP).named("broken")
