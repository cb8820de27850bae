"""Guards and updates about a batch, the tool calls that one model step asks for.

The turn machine never looks at a single call. It sees the batch's outlook, and sends it signals.
That is what lets z3 prove the turn's properties for batches of any size.
"""

from collections.abc import Iterable

from .effects import Frame, RunBatch
from .events import RESULTS
from .outage import forget_hold
from .record import Call
from .reply import old_text_shown, reset_text
from .table import Step


def outlook(calls: Iterable[Call]) -> str:
    states = {call.state for call in calls}
    if states & {"requested", "running"}:
        return "busy"
    return "undecided" if "awaiting_approval" in states else "settled"


def calls_to_run(s: Step) -> bool:
    return s.event.outlook == "busy"


def decision_missing(s: Step) -> bool:
    return s.event.outlook == "undecided"


def batch_settled(s: Step) -> bool:
    return s.event.outlook == "settled"


def other_batch(s: Step) -> bool:
    return s.event.batch != s.turn.batches


def out_of_steps(s: Step) -> bool:
    """No step is left in which the model could read the results, so the calls do not run."""
    return s.turn.batches + 1 >= s.policy.max_steps


def close_step(s: Step) -> None:
    """The step's text is kept from now on: no `reset` reaches back past this frame."""
    if s.before.state == "open" and old_text_shown(s):
        reset_text(s)
    s.effects.append(Frame("step", text=s.event.text))
    s.turn.has_text = s.turn.added_text = False
    s.turn.batches += 1
    forget_hold(s)


def never_started(s: Step) -> bool:
    return s.turn.lease == 0


def show_inherited(s: Step) -> None:
    """Calls that a replaced turn has settled. They are no batch of this turn's, so none can run."""
    s.effects.append(Frame("step", text=s.event.text))


def credit_result(s: Step) -> None:
    if s.event.name in RESULTS:
        s.turn.progress += 1


def credit_checkpoint(s: Step) -> None:
    """An attempt's checkpoints are one unit of progress, however many they are."""
    if s.turn.progress <= s.turn.progress_seen:
        s.turn.progress += 1


def show_progress(s: Step) -> None:
    s.effects.append(Frame("progress", text=s.event.text))


def sub_agents_at_work(s: Step) -> bool:
    return s.turn.delegated > 0


def count_delegation(s: Step) -> None:
    s.turn.delegated += 1


def count_resumed(s: Step) -> None:
    s.turn.delegated -= s.event.resumed


def clear_crashes(s: Step) -> None:
    """The process has lived through a model step and its tools."""
    s.turn.crashes = 0


def hold_batch(s: Step) -> None:
    s.effects.append(RunBatch(s.turn.lease))


def start_calls(s: Step) -> None:
    s.signals.append("start")


def interrupt_calls(s: Step) -> None:
    s.signals.append("interrupt")
