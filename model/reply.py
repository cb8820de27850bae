"""Guards and updates about the reply's text, which both machines use."""

from .effects import CallModel, Frame
from .table import Step


def has_answer(s: Step) -> bool:
    """A continuation may have nothing to add. Any other reply without text is no answer."""
    attempt = s.before  # by the time the turn machine asks, the incident may have a new plan
    return attempt.state == "streaming" or (attempt.state == "open" and attempt.kind == "continue")


def is_empty_second_try(s: Step) -> bool:
    """It brings nothing, after a step with text. More tries would bring the same."""
    attempt = s.before
    is_retry = attempt.state == "open" and s.event.earlier_text and attempt.kind == "retry"
    return is_retry and not attempt.has_text


def see_as_continuation(s: Step) -> None:
    """No guard has to know, so the machines agree even if one has its own test for an answer."""
    s.seen_as = attempt = s.before.copy()
    attempt.kind, attempt.has_text = "continue", True


def count_earlier_text(s: Step) -> None:
    s.turn.has_text = True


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
    """Stores a chunk, like `append_text`, that no client sees until `release_text`."""
    s.turn.has_text = s.turn.added_text = True
    s.effects.append(Frame("held", text=s.event.text))


def release_text(s: Step) -> None:
    s.effects.append(Frame("release"))


def append_part(s: Step) -> None:
    s.turn.has_parts = True
    s.effects.append(Frame("part", text=s.event.text))


def closes_a_step(s: Step) -> bool:
    for each in s.effects:  # noqa: SIM110  # a generator would slow every token
        if isinstance(each, Frame) and each.kind in ("step", "end"):
            return True
    return False


def calls_afresh(s: Step) -> bool:
    return any(isinstance(each, CallModel) and each.kind != "continue" for each in s.effects)


def has_parts(s: Step) -> bool:
    return s.turn.has_parts


def forget_parts(s: Step) -> None:
    s.turn.has_parts = False


def reset_parts(s: Step) -> None:
    """A model call starts without the parts of an attempt that was abandoned."""
    calls = [at for at, each in enumerate(s.effects) if isinstance(each, CallModel)]
    s.effects.insert(min(calls, default=0), Frame("reset_parts"))
