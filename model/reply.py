"""Guards and updates about the reply's text, which both machines use."""

from typing import Any

from .effects import CallModel, Frame
from .table import Step, TurnT


def has_answer(s: Step) -> bool:
    """A continuation may have nothing to add. Any other reply without text is no answer."""
    attempt = s.before  # by the time the turn machine asks, the incident may have a new plan
    return attempt.state == "streaming" or (attempt.state == "open" and attempt.kind == "continue")


def finished_attempt(s: Step[TurnT, Any]) -> TurnT:
    """What guards see as `s.before` on a `finish`.

    A second try that brings nothing, after a step with text, counts as a continuation of that text
    with nothing to add: more tries would bring the same. No guard has to know, so the two machines
    agree even if a design has given one of them a test of its own for an answer.
    """
    attempt = s.before
    if attempt.state != "open" or not s.event.earlier_text:
        return attempt
    if attempt.kind == "retry" and not attempt.has_text:
        attempt = attempt.copy()
        attempt.kind, attempt.has_text = "continue", True
    return attempt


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


def restore_text(s: Step) -> None:
    """A Stop may come after a retry has replaced the text that the user had read."""
    if s.event.text != "":
        s.effects += (Frame("reset"), Frame("text", text=s.event.text))


def hold_text(s: Step) -> None:
    """In the place of `append_text`: it is stored, but no client sees it until `release_text`."""
    s.turn.has_text = s.turn.added_text = True
    s.effects.append(Frame("held", text=s.event.text))


def release_text(s: Step) -> None:
    s.effects.append(Frame("release"))


def append_part(s: Step) -> None:
    s.turn.has_parts = True
    s.effects.append(Frame("part", text=s.event.text))


def drop_old_parts(s: Step[Any, Any]) -> None:
    """A model call starts without an abandoned attempt's parts, unless it continues that one."""
    for at, effect in enumerate(s.effects):
        if type(effect) is Frame and effect.kind in ("step", "end"):
            s.turn.has_parts = False  # they stay
        elif type(effect) is CallModel and effect.kind != "continue" and s.turn.has_parts:
            s.turn.has_parts = False
            s.effects.insert(at, Frame("reset_parts"))
