"""Replays a counterexample's events on another design, and finds where the two diverge."""

from collections.abc import Collection
from dataclasses import dataclass, fields

from ..checker.rules import Rule
from ..model import Design, Policy
from ..properties.counterexample import Moment, TurnStory
from ..properties.explorer.replay import ConversationReplay
from ..properties.explorer.world import WorldAction
from ..properties.language import HANDLED, State
from ..properties.subject import properties_of

MOST_HEALING_STEPS = 20


@dataclass(frozen=True)
class Alternative:
    story: TurnStory
    """The same events as far as they can come, and then no more faults."""
    parts_at: int | None
    """The index of the first moment that differs."""
    outcome: str
    breaks: tuple[str, ...]
    """Those of the given properties that this run breaks as well."""
    is_sound: bool


def alternative(
    story: TurnStory, design: Design, watched: Collection[str] = ()
) -> Alternative | None:
    """Replays a story on a design. Returns None if it has no action, or its policy is refused."""
    if not story.actions or not (policy := _policy_for(design, story.policy)):
        return None
    alone = len(story.accepted_at_ms) == 1
    replay = ConversationReplay(design, policy, alone=alone, now_ms=story.accepted_at_ms[0])
    rules, broken, parts_at = named_rules(design, watched), dict[str, None](), None

    def note_breaks() -> None:
        broken.update((name, None) for rule, name in rules.items() if replay.breaks(rule))

    for action in story.actions:
        if parts_at is None or _can_come(action, replay):
            replay.play([action])
            note_breaks()
        if parts_at is None:
            pairs = enumerate(zip(story.moments, replay.moments, strict=False))
            parts_at = next((at for at, pair in pairs if not _agree(*pair)), None)
    for _ in range(MOST_HEALING_STEPS):
        replay.heal(most_steps=1)
        note_breaks()
    is_sound = not broken and all(s.turn.ended and not s.unanswered for s in replay.states)
    outcome = _outcome(replay.states)
    return Alternative(replay.counterexample(""), parts_at, outcome, (*broken,), is_sound)


def _policy_for(design: Design, policy: Policy) -> Policy | None:
    names = (field.name for field in fields(design.policy_type))
    try:
        return design.policy_type(**{n: getattr(policy, n) for n in names if hasattr(policy, n)})
    except ValueError:
        return None


def named_rules(design: Design, watched: Collection[str]) -> dict[Rule, str]:
    """Maps the rules of these properties to their property's name."""
    rules = {rule: each.name for each in properties_of(design) for rule in each.rules}
    return {r: name for r, name in (rules | {HANDLED: HANDLED.name}).items() if name in watched}


def _can_come(action: WorldAction, replay: ConversationReplay) -> bool:
    return action.turn is None or action.move in replay.moves(replay.states, action.turn, action)


def _agree(one: Moment, other: Moment) -> bool:
    if not (one.change and other.change):
        return one.change is other.change
    a, b = one.change.after, other.change.after
    shared = (field.name for field in fields(a) if hasattr(b, field.name))
    return one.change.effects == other.change.effects and all(
        getattr(a, name) == getattr(b, name) for name in shared
    )


def _outcome(states: list[State]) -> str:
    if len(states) == 1:
        return f"The user {_has(states[0])}."
    return " ".join(f"For message {n}, the user {_has(s)}." for n, s in enumerate(states, 1))


def _has(s: State) -> str:
    if not s.turn.ended:
        return "is still waiting"
    if s.unanswered:
        return "has neither an answer nor an error"
    return "has an answer" if s.turn.state == "completed" else f"sees it end as {s.turn.status}"
