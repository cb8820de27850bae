"""Guards and updates about the reply's text, which both machines use."""

from .effects import Frame
from .table import Step


def has_answer(s: Step) -> bool:
    """A continuation may have nothing to add. So may a second try at a step whose turn has shown
    text before its tools: more tries would bring the same. Any other reply without text is none."""
    attempt = s.before  # by the time the turn machine asks, the incident may have a new plan
    if attempt.state != "open":
        return attempt.state == "streaming"
    said_it_all = attempt.kind == "retry" and s.event.earlier_text and not attempt.has_text
    return attempt.kind == "continue" or said_it_all


def can_continue(s: Step) -> bool:
    """This looks at what is stored, never at the cause or at whether a stream exists."""
    return s.policy.continue_partial and s.turn.has_text


def old_text_shown(s: Step) -> bool:
    return s.turn.has_text and s.turn.kind != "continue"


def choose_first(s: Step) -> None:
    s.turn.kind = "first"


def choose_continue(s: Step) -> None:
    s.turn.kind = "continue"


def choose_retry(s: Step) -> None:
    s.turn.kind = "retry"
    s.turn.added_text = False


def reset_text(s: Step) -> None:
    s.effects.append(Frame("reset"))


def append_text(s: Step) -> None:
    s.turn.has_text = s.turn.added_text = True
    s.effects.append(Frame("text", text=s.event.text))


def append_part(s: Step) -> None:
    s.turn.has_parts = True
    s.effects.append(Frame("part", text=s.event.text))


def drop_old_parts(s: Step) -> None:
    if s.turn.has_parts and s.turn.kind != "continue":
        s.effects.append(Frame("reset_parts"))
        s.turn.has_parts = False
