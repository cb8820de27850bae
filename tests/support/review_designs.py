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


small = DEFAULT.using(policy=Small).require(reason_is_plain)
broken = small.replace("fail", reason=MARKUP).named("broken")

# A turn fails as its stream opens, which leaves far less to prove.
failing = small.transition("fail")
plain = small.replace("open_stream", dest="failed", reason="closed", do=failing.do).named("plain")
marked_up = plain.replace("fail", reason=MARKUP).named("marked_up")
