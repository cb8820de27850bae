"""One turn, from its acceptance to the delivery of its outcome."""

from dataclasses import replace

from turnproof.model import Event, Fired, Refused, step

from .books import Books
from .climate import HEALED, some_policy, some_weather
from .promises import (
    Fault,
    check_calls,
    check_ending,
    check_inheritance,
    check_record,
    check_work,
    expect,
    reason_to_refuse,
)
from .world import World

STEPS_UNTIL_HEALED = (5, 20, 50, 100, 300, 300)
PATIENCE = 1_000  # steps without a fault, far more than any bounded wait takes
AFTERTHOUGHTS = (Event("cancel"), Event("supersede", by="3", newer_message=True))


class Run:
    def __init__(self, design, random):
        self.design, self.random = design, random
        self.books = Books(some_policy(random, design.policy_type))
        self.world = World(random, self.books, some_weather(random))
        self.turn = design.turn_type(accepted_at_ms=self.world.now_ms)
        self.steps = 0

    def play(self):
        """Raises `Fault` at the first broken promise."""
        if self.random.random() < 0.5:  # a past of another kind, such as tools before an outage
            self._go_on(self.random.randint(1, 30))
            self.world.weather = some_weather(self.random)
        self._go_on(self.random.randint(1, self.random.choice(STEPS_UNTIL_HEALED)))
        self.world.weather = HEALED
        self._go_on(PATIENCE)
        expect(self.turn.ended, f"the turn never ends, and is {self.turn.state} for ever")
        self._after_the_ending()

    def _go_on(self, steps):
        for _ in range(steps):
            if self.turn.ended:
                return
            if self.books.lease and self.random.random() < 0.06:
                stale = self.world.stale_write()
                expect(not self._try(stale), f"a stale {stale.name} is accepted")
            event = self.world.next_event(self.turn)
            expect(event, f"the turn is stuck in state {self.turn.state}")
            if objection := reason_to_refuse(self.books, self.turn.duty, event):
                expect(not self._try(event), objection)
                if not event.unasked:
                    continue
                event = replace(event, name="crash", unasked=False)  # what was not excused
            if taken := self._try(event):
                self._commit(event, *taken)
            else:  # only a suspect may be told to wait for its own lane
                expect(event.crowded, f"{event.name} is refused in state {self.turn.state}")

    def _commit(self, event, turn, effects):
        books, now_ms = self.books, self.world.now_ms
        interrupted = books.is_interrupted_by(event)
        books.note_event(event, now_ms, None if turn.ended else turn.due_at_ms)
        for effect in effects:
            books.note_effect(effect, now_ms)
        if event.name == "inherit":
            check_inheritance(self.turn, turn, event, effects)
        self.turn = turn
        expect(books.parts == books.parts_due, "the parts on screen are not those of the attempt")
        check_record(turn, now_ms)
        check_work(books, effects, now_ms)
        check_calls(books, effects)
        if turn.ended:
            check_ending(books, turn, event, interrupted)

    def _after_the_ending(self):
        self.world.now_ms = max(self.world.now_ms, self.turn.due_at_ms)
        ending = (self.turn.state, self.turn.reason)
        for event in (self.random.choice(AFTERTHOUGHTS), Event("outcome_delivered")):
            if not (taken := self._try(event)):
                expect(event in AFTERTHOUGHTS, "the delivery of the outcome is refused")
                continue
            turn, effects = taken
            silent = all(isinstance(effect, Fired) for effect in effects)
            expect(silent and (turn.state, turn.reason) == ending, "the ending changes")

    def _try(self, event):
        self.steps += 1
        try:
            return step(self.turn, event, self.world.now_ms, self.books.policy, self.design)
        except Refused:
            return None
        except Exception as error:
            raise Fault(f"the design raises {error!r} on {event.name}") from error
