"""A user's designs with the smallest of budgets, so that checking them is quick."""

from dataclasses import dataclass, replace
from pathlib import Path

from turnproof.model import DEFAULT, Policy, Transition
from turnproof.properties import always, load_design
from turnproof.properties.language import across_turns

MARKUP = "</script><img src=x> | *b* & [a](b)"


@dataclass(frozen=True, kw_only=True)
class Small(Policy):
    max_attempts: int = 1
    max_recoveries: int = 0


@always
def reason_is_plain(s):
    """</script><img src=x> | *b* & [a](b)"""
    return s.turn.reason != MARKUP


# A refusal's reason is never stored, but a property may name only one that some row has.
small = DEFAULT.using(policy=Small).replace("refuse_undue", reason=MARKUP).require(reason_is_plain)
broken = small.replace("fail", reason=MARKUP).named("broken")

# A turn fails as its stream opens, which leaves far less to prove.
failing = small.transition("fail")
plain = small.replace("open_stream", dest="failed", reason="closed", do=failing.do).named("plain")
marked_up = plain.replace("fail", reason=MARKUP).named("marked_up")


@dataclass(frozen=True, kw_only=True)
class OneRecovery(Policy):
    max_recoveries: int = 1
    max_recovery_work: int = 0
    nap_after_ms: int = 2_000
    """Idle time after which a recovery <b>dozes</b> off."""


def is_scheduled(s):
    return s.turn.incident == "scheduled"


def idled_a_while(s):
    """The search's clock leaps over this second, so only z3 finds it."""
    return s.policy.nap_after_ms < s.turn.idle_ms < s.policy.nap_after_ms + 1_000


def wake_in_a_second(s):
    s.turn.due_at_ms = s.now_ms + 1_000


def first_is_answered_first(turns):
    """No second message is completed once the first has failed."""
    return [s.turn.state for s in turns] != ["failed", "completed"]


# One check gives every kind of story: own states, two messages, and a loop from z3 alone.
moderated = load_design(f"{Path(__file__).parents[2]}/examples/moderation.py:right")
moderated = replace(moderated, properties=()).using(policy=OneRecovery)
dozing = (
    moderated.add(Transition("doze", on="wake", source="scheduled", when=idled_a_while))
    .add(
        Transition(
            "nap",
            on="wake",
            source="recovering",
            when=(is_scheduled, idled_a_while),
            do=wake_in_a_second,
        )
    )
    .require(across_turns(first_is_answered_first))
    .named("dozing")
)
