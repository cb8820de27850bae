"""The events that a real runtime would send, and when."""

from turnproof.model import Call, Event
from turnproof.model.budget import SUSPECT_AFTER_CRASHES

from .climate import HEALED, spread

HOUR_MS = 3_600_000
TEXTS = ("Hello", "Hello", " there.", " ", "\n", "[DONE]")
RESULT_TEXTS = ('"done"', '{"rows":3}', "null", '""')
STEP = '{"calls":[]}'
STALE_WRITES = ("open", "chunk", "part", "finish", "crash", "handover", "tool_ok")
ENDS_OF_A_CALL = ("tool_ok", "tool_error", "tool_timeout")
LARGEST_BATCH = 8


class World:
    def __init__(self, random, books, weather):
        self.random, self.books, self.weather = random, books, weather
        self.now_ms = 1_700_000_000_000 + random.randrange(24 * HOUR_MS)
        self._pace_ms = random.choice((20, 1_000, 5_000, 20_000, 100_000))
        self._longest_retry_after_ms = random.choice((0, 0, 20_000, 200_000, HOUR_MS))
        self._retry_after_ms = self._duties_in_a_row = 0
        self._followed = random.random() < 0.15
        self._script, self._script_lease = [], None
        self._to_inherit = random.choice((0, 0, 0, 1, 3))

    def next_event(self, turn):
        """Move the clock on and say what happens then, or None if nothing ever would."""
        if self._to_inherit:
            self._to_inherit -= 1
            return self._event("inherit", text=STEP)
        self._followed |= self._chance(0.01)
        awaiting = self._positions(lambda call: call.status == "awaiting_approval")
        driven = self.books.job or turn.duty in ("start", "review")
        if not driven and not awaiting:
            return None
        if self._mishap(0.012 if self.books.job == "tools" or awaiting else 0.003):
            return self._ended_by_the_user()
        if self._followed and self._mishap(0.03 if driven else 0.1):
            return self._event("supersede", by="2", if_waiting=True)
        if self.books.batches and not self.books.job and self._mishap(0.1):  # too late
            return self._event("inherit", text=STEP)
        if awaiting and (not driven or self._chance(0.25)):
            return self._decision(self.random.choice(awaiting), unhurried=not driven)
        if not self.books.job:
            return self._duty(turn)
        self._duties_in_a_row = 0
        return self._from_model() if self.books.job == "model" else self._from_tools(awaiting)

    def stale_write(self):
        """From a worker that has lost the turn, whether or not another has taken its place."""
        lease = self.books.lease - bool(self.books.job)
        name = self.random.choice(STALE_WRITES)
        text = self.random.choice(TEXTS) if name in ("chunk", "part", "tool_ok") else ""
        return self._event(name, lease=lease, text=text, batch=self.books.batches)

    def _duty(self, turn):
        # Ever later, so that any wait for a time on the clock is soon over.
        self._duties_in_a_row += 1
        late_ms = spread(self.random, 24 * HOUR_MS if self._chance(0.04) else 200)
        if self._duties_in_a_row > 8:
            late_ms += self.random.randrange(2 ** min(self._duties_in_a_row, 40))
        self.now_ms = max(self.now_ms, turn.due_at_ms) + late_ms
        if turn.duty == "start":
            crowded = turn.crashes >= SUSPECT_AFTER_CRASHES and self._mishap(0.3)
            return self._event("wake", crowded=crowded)
        if self._mishap(0.015):
            return self._event("veto", lease=turn.lease)
        backoff_ms = self.books.policy.backoff_ms(turn.attempt, self.random.random())
        delay_ms = max(backoff_ms, self._retry_after_ms)
        return self._event("allow", lease=turn.lease, delay_ms=delay_ms)

    def _from_model(self):
        if self._script_lease != self.books.lease or not self._script:
            self._script, self._script_lease = self._model_call(), self.books.lease
        name, silence_ms = self._script.pop(0), self.books.policy.stall_timeout_ms
        self._pass(silence_ms - 1)
        self.now_ms += silence_ms if name == "stall" else 0
        self._retry_after_ms = 0
        facts = {}
        if name == "transient_error" and self._chance(0.5):
            self._retry_after_ms = self.random.randint(0, self._longest_retry_after_ms)
        elif name in ("chunk", "part"):
            facts = {"text": self.random.choice(TEXTS)}
        elif name == "finish":
            facts = {"earlier_text": self.books.earlier_text}
        elif name == "call_tools":
            facts = {"text": STEP, "calls": self._batch()}
        return self._event(name, lease=self.books.lease, **facts)

    def _model_call(self):
        weather = self.weather
        chunks = ["chunk"] * self.random.choice((1, 1, 1, 2, 5))
        written = ["open", *chunks] if self._chance(weather.writing) else ["open"]
        if self._chance(0.15):
            written.insert(self.random.randint(1, len(written)), "part")
        if self._mishap(0.015):
            return [*written, self.random.choice(("permanent_error", "reply_too_long"))]
        if self._chance(weather.failing):
            failure = self.random.choice(weather.failures)
            if failure == "finish":
                return ["open", *["part"] * ("part" in written), "finish"]
            return [failure] if written == ["open"] and self._chance(0.7) else [*written, failure]
        if self._chance(weather.asking):
            return [*written, "call_tools"]
        return ["open", *chunks, "finish"]

    def _batch(self):
        size = self.random.choice((1, 1, 2, self.random.randint(3, LARGEST_BATCH), LARGEST_BATCH))
        gated = self.random.choice((0, 0.3, 0.9))
        return tuple(Call(self._chance(0.5), self._chance(gated)) for _ in range(size))

    def _from_tools(self, awaiting):
        self._pass()
        self._retry_after_ms, lease = 0, self.books.lease
        if self._chance(self.weather.tool_trouble):
            trouble = self.random.choices(("crash", "handover", "permanent_error"), (10, 10, 1))
            return self._event(trouble[0], lease=lease)
        running = self._positions(lambda call: call.running)
        approved = self._positions(lambda call: call.status == "requested")
        if approved and (not running or self._chance(0.7)):
            return self._event("dispatch", lease=lease)
        if running:
            return self._result(self.random.choice(running))
        return self._decision(awaiting[0], unhurried=False) if awaiting else None

    def _result(self, position):
        name = self.random.choice(ENDS_OF_A_CALL) if self._mishap(0.5) else "tool_ok"
        text = "" if name == "tool_timeout" else self.random.choice(RESULT_TEXTS)
        books = self.books
        return self._event(
            name, lease=books.lease, text=text, batch=books.batches, position=position
        )

    def _decision(self, position, unhurried):
        self.now_ms += spread(self.random, HOUR_MS if unhurried else 100)
        name = "deny" if self._mishap(0.2) else "approve"
        text = self.random.choice(("", "Because."))
        return self._event(name, batch=self.books.batches, position=position, text=text)

    def _ended_by_the_user(self):
        if self._chance(0.5):
            return self._event("cancel")
        return Event("supersede", by="2", newer_message=True)

    def _event(self, name, **facts):
        unasked = name == "handover" and self._chance(0.5)
        return Event(name, newer_message=self._followed, unasked=unasked, **facts)

    def _positions(self, wanted):
        return [at for at, call in enumerate(self.books.calls) if wanted(call)]

    def _pass(self, most_ms=HOUR_MS):
        self.now_ms += self.random.randint(0, min(self._pace_ms, most_ms))

    def _chance(self, share):
        return self.random.random() < share

    def _mishap(self, share):
        return self.weather is not HEALED and self._chance(share)
