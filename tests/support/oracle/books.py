"""What has happened to a turn, counted from its events and effects and never from its record."""

from dataclasses import dataclass

from turnproof.model import CallModel, Frame, RunBatch, RunTool, StopModel
from turnproof.model.events import INTERRUPTIONS, RESULTS
from turnproof.model.record import SETTLED


@dataclass
class CallBook:
    idempotent: bool
    may_run: bool
    status: str = "requested"  # as the client was last told
    running: bool = False
    runs: int = 0

    @property
    def settled(self):
        return self.status in SETTLED


class Budget:
    """The limits, as `Policy` words them."""

    def __init__(self, policy):
        self.policy = policy
        self.attempts = self.recoveries = self.ooms = self.work = self.idle_ms = 0
        self.extra_wait_ms = 0  # a design's longer backoff, which it may count as idle or not
        self.new_progress = 0
        self._interrupted_at_ms = 0

    def charge(self, cause, started_at_ms, now_ms):
        if self.recoveries == 0 or self.new_progress:
            self.work += self.new_progress if self.recoveries else 0
            self.attempts, self.idle_ms, self.extra_wait_ms, self.new_progress = 1, 0, 0, 0
        else:
            self.idle_ms += now_ms - started_at_ms
            self.attempts += now_ms - self._interrupted_at_ms >= self.policy.debounce_ms
        self.recoveries += 1
        self.ooms += cause == "out_of_memory"
        self._interrupted_at_ms = now_ms

    def back_off(self, delay_ms, timer_ms):
        self.idle_ms += delay_ms
        self.extra_wait_ms += max(timer_ms - delay_ms, 0)

    def passed(self, extra_wait_ms=0):
        """For the reason that names each limit, whether it is passed."""
        policy = self.policy
        return {
            "out_of_memory": self.ooms > policy.max_oom_retries,
            "work_budget_exceeded": self.work > policy.max_recovery_work,
            "no_progress_timeout": self.idle_ms + extra_wait_ms > policy.no_progress_timeout_ms,
            "max_attempts_exceeded": self.attempts > policy.max_attempts,
            "max_recoveries_exceeded": self.recoveries > policy.max_recoveries,
        }

    def objections(self):
        """A first interruption answers to `max_recoveries` alone."""
        reasons = [reason for reason, passed in self.passed().items() if passed]
        return [r for r in reasons if self.recoveries > 1 or r == "max_recoveries_exceeded"]


class Books:
    def __init__(self, policy):
        self.policy, self.budget = policy, Budget(policy)
        self.job = None  # model, tools or None
        self.lease = self.started_at_ms = self.backoff_ends_at_ms = self.batches = 0
        self.opened = self.wrote = self.continuing = self.text_shown = self.answered = False
        self.retrying = self.earlier_text = False
        self.parts, self.parts_due = [], []  # since the latest step: on screen, and by the events
        self.free_restarts = 0
        self.calls = []
        self.objections = []  # to any further work
        self.end = None  # the client's last frame
        self._text_to_credit = False

    @property
    def has_answer(self):
        said_it_all = self.retrying and self.earlier_text and not self.text_shown
        return (
            self.job == "model" and self.opened and (self.wrote or self.continuing or said_it_all)
        )

    def is_interrupted_by(self, event):
        return event.name in INTERRUPTIONS or (event.name == "finish" and not self.has_answer)

    def note_event(self, event, now_ms, due_at_ms):
        if self.is_interrupted_by(event):
            self._charge(event.name, now_ms)
        elif event.name in RESULTS:
            self.calls[event.position].running = False
            self.budget.new_progress += 1
        match event.name:
            case "open":
                self.opened = True
            case "chunk":
                self.wrote, self._text_to_credit = True, self.policy.continue_partial
            case "part":
                self.parts_due.append(event.text)
            case "finish":
                self.answered = self.has_answer
            case "call_tools":
                self.batches, self._text_to_credit = self.batches + 1, False
                self.parts_due = []
                self.calls = [CallBook(c.idempotent, not c.needs_approval) for c in event.calls]
            case "handover":
                self.free_restarts += event.unasked
            case "approve":
                self.calls[event.position].may_run = True
            case "veto":
                self.objections = ["recovery_aborted"]
            case "allow" if due_at_ms is not None:
                self.objections = self.budget.objections()
                self.budget.back_off(event.delay_ms, due_at_ms - now_ms)
                self.backoff_ends_at_ms = now_ms + event.delay_ms

    def note_effect(self, effect, now_ms):
        match effect:
            case CallModel(kind=kind, lease=lease):
                self.job, self.lease, self.started_at_ms = "model", lease, now_ms
                self.opened, self.wrote, self.continuing = False, False, kind == "continue"
                self.retrying = kind == "retry"
                self.parts_due = self.parts_due if self.continuing else []
            case RunBatch(lease=lease):
                self.job, self.lease, self.started_at_ms = "tools", lease, now_ms
            case StopModel():
                self.job = None
                for call in self.calls:
                    call.running = False
            case RunTool(position=position):
                self.calls[position].running = True
                self.calls[position].runs += 1
            case Frame(kind="call"):
                self.calls[effect.position].status = effect.status
            case Frame(kind="text" | "reset"):
                self.text_shown = effect.kind == "text"
            case Frame(kind="step"):
                self.earlier_text |= self.text_shown
                self.text_shown, self.parts = False, []
            case Frame(kind="part"):
                self.parts.append(effect.text)
            case Frame(kind="reset_parts"):
                self.parts = []
            case Frame(kind="end"):
                self.end = effect

    def _charge(self, cause, now_ms):
        self.budget.new_progress += self._text_to_credit
        self._text_to_credit = False
        self.budget.charge(cause, self.started_at_ms, now_ms)
        self.objections = self.budget.objections()
