"""The call machine: one tool call, from the model's request to the one result that it gets.

A call hears the events that concern it before the turn does, and the turn's signals afterwards:
`start` when a worker holds the turn, `interrupt` when that worker is gone, `close` at an ending.
"""

from .effects import Frame, RunTool
from .record import SETTLED
from .table import CallStep, Table, Transition

SAME_RESULTS = 3  # in a row, after which the same call `repeats` them


def needs_approval(s: CallStep) -> bool:
    return s.call.needs_approval


def idempotent(s: CallStep) -> bool:
    return s.call.idempotent


def repeats_unknown(s: CallStep) -> bool:
    return s.call.repeats == "unknown"


def repeats_same_result(s: CallStep) -> bool:
    return s.call.repeats == "same_result"


def repeats_pending(s: CallStep) -> bool:
    return s.call.repeats == "pending"


def run_tool(s: CallStep) -> None:
    s.effects.append(RunTool(s.position))


def show_call(s: CallStep) -> None:
    """The frame is where a result is stored."""
    s.effects.append(Frame("call", s.result, s.call.state, s.call.reason, s.position))


# fmt: off
CALL = Table(
    name="call",
    attribute="state",
    states=("requested", "awaiting_approval", "running", *SETTLED),
    endings=SETTLED,
    main_path=("requested", "running", "ok"),
    transitions=(
        # Only a person may risk an effect a second time, and nobody is asked about a loop.
        Transition("decline_loop", on="call_tools", source="requested", dest="error",
                   when=repeats_same_result, unless=idempotent, reason="repeats_same_result",
                   do=show_call),
        Transition("decline_duplicate", on="call_tools", source="requested", dest="error",
                   when=repeats_pending, reason="repeats_pending", do=show_call),
        Transition("ask_approval", on="call_tools", source="requested", dest="awaiting_approval",
                   when=needs_approval, do=show_call),
        Transition("decline_repeat", on="call_tools", source="requested", dest="error",
                   when=repeats_unknown, unless=idempotent, reason="repeats_unknown", do=show_call),
        Transition("accept_call", on="call_tools", source="requested", do=show_call),
        Transition("approve", on="approve", source="awaiting_approval", dest="requested",
                   do=show_call),
        Transition("deny", on="deny", source="awaiting_approval", dest="denied",
                   reason="user_denied", do=show_call),
        Transition("deny_overdue", on="expire", source="awaiting_approval", dest="denied",
                   reason="approval_timeout", do=show_call),

        Transition("run", on="start", source="requested", dest="running", do=(run_tool, show_call)),
        Transition("store_result", on="tool_ok", source="running", dest="ok", do=show_call),
        Transition("store_error", on="tool_error", source="running", dest="error",
                   reason="tool_error", do=show_call),
        Transition("delegate", on="tool_delegate", source="running", dest="delegated",
                   reason="sub_agent", do=show_call),

        # A call that was cut off may have had its effect. Only an idempotent one may be repeated.
        Transition("time_out", on="tool_timeout", source="running", dest="error",
                   when=idempotent, reason="timeout", do=show_call),
        Transition("lose_track", on="tool_timeout", source="running", dest="unknown",
                   reason="timeout", do=show_call),
        Transition("run_again", on="interrupt", source="running", dest="requested",
                   when=idempotent, do=show_call),
        Transition("abandon", on=("interrupt", "close"), source="running", dest="unknown",
                   reason="interrupted", do=show_call),

        Transition("drop_call", on="close", source="requested", dest="error",
                   reason="turn_ended", do=show_call),
        Transition("drop_question", on="close", source="awaiting_approval", dest="denied",
                   reason="turn_ended", do=show_call),
    ),
)
# fmt: on
