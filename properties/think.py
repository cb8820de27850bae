"""The retry, continue and skip decisions of `@cloudflare/think`, as edits of the default design.

They claim nothing about the rest of Think. docs/think.md says which recordings back them.
"""

from ..model import DEFAULT, Design, Frame, Step, Transition
from ..model.budget import charge
from ..model.incident import report, report_charge
from ..model.reply import choose_continue
from ..model.table import Guard
from ..model.turn import announce, owe_nothing


def stream_exists(s: Step) -> bool:
    return s.turn.state != "starting"


def newer_is_last(s: Step) -> bool:
    """Think stores a queued message at once, so the turn's own is no longer the last."""
    return s.event.newer_message


def nothing_to_continue(s: Step) -> bool:
    return s.turn.kind == "continue" and not s.turn.has_text


def incident_skipped(s: Step) -> bool:
    return s.turn.incident == "skipped"


def incident_failed(s: Step) -> bool:
    return s.turn.incident == "failed"


def close_stream(s: Step) -> None:
    """The client sees a clean, empty reply."""
    s.effects.append(Frame("end", status="completed"))


def continue_anyway(design: Design, name: str, on: str, *when: Guard) -> Design:
    """Where the default would retry, plan to continue."""
    updates = (choose_continue, charge, report_charge)
    row = design.transition("plan_retry").but(name=name, on=on, when=when, do=updates)
    return design.add(row, before="plan_retry")


_misjudging = continue_anyway(DEFAULT, "continue_any_stall", "stall")
_misjudging = continue_anyway(_misjudging, "continue_any_stream", "crash", stream_exists)
_misjudging = continue_anyway(_misjudging, "continue_behind_message", "crash", newer_is_last)

# fmt: off
THINK_0_15 = (
    _misjudging.named("think-0.15")
    .add(Transition("skip_user_leaf", on="wake", source="scheduled", dest="skipped",
                    when=nothing_to_continue, do=report))
    .add(Transition("close_silently", on="wake", source="recovering", dest="completed",
                    when=incident_skipped, do=(close_stream, owe_nothing)))
)
THINK_0_19 = THINK_0_15.named("think-0.19").remove("continue_any_stream")
THINK_0_23 = THINK_0_19.named("think-0.23").remove("continue_any_stall")

# Without the skip, the default's second look at the kind turns the continue into a retry.
THINK_0_15_FALLBACK = _misjudging.named("think-0.15-fallback")

THINK_0_15_ERROR = (
    THINK_0_15.named("think-0.15-error")
    .replace("skip_user_leaf", name="fail_user_leaf", dest="failed", reason="no_assistant_leaf")
    .replace("close_silently", name="show_error", dest="failed", when=incident_failed, do=announce)
)
# fmt: on

THINK_DESIGNS = (THINK_0_15, THINK_0_19, THINK_0_23, THINK_0_15_FALLBACK, THINK_0_15_ERROR)
