"""Plays the scenes on the real runtime and SQLite, and reads back what they have stored."""

import asyncio
import logging
from contextlib import aclosing
from pathlib import Path
from tempfile import TemporaryDirectory

from turnproof.model.events import INTERRUPTIONS
from turnproof.runtime import Runtime, Tool
from turnproof.runtime.replay import verify_store
from turnproof.runtime.transcript.text import fold
from turnproof.testing import User
from turnproof.testing.clock import current_clock
from turnproof.testing.run import Run

from .promises import Fault, expect
from .scenes import SCENES, Cast, Invalid

LONGEST_WAIT_MS = 86_400_000  # for all the timers of one scene, which are skipped
WITHIN_MS = 3_600_000  # for the rest of it
LOOK_EVERY_S = 0.5
QUICK = {"stall_timeout_ms": 3_000, "lease_ms": 3_000}


def fault_in_running(design, scenes=SCENES):
    """The first scene that goes wrong and how, in words, or None."""
    for scene in scenes:
        with TemporaryDirectory() as folder:
            try:
                Performance(design, scene, str(Path(folder, "turns.db"))).give()
            except Fault as fault:
                return f"on the runtime, with {scene.name}: {fault}"
    return None


class Performance(Run):
    def __init__(self, design, scene, location):
        self.design, self.scene, self.cast = design, scene, Cast(scene)
        self.complaints, self.outcomes = [], []
        super().__init__(self._runtime, location, self.cast.fault_at)

    def give(self):
        (log := logging.getLogger("turnproof")).addFilter(self._overhear)
        try:
            self.play(self._scenario, within_ms=WITHIN_MS)
        except Exception as error:
            self.error = self.error or error
        finally:
            log.removeFilter(self._overhear)
        if self.error:
            raise self.error if isinstance(self.error, Fault) else Fault(repr(self.error))
        expect(not self.lost, " and ".join(self.lost))
        problems = asyncio.run(verify_store(self._location, designs=[self.design]))
        expect(not problems, f"the journal does not replay: {[each.what for each in problems]}")

    async def come_to_rest(self):
        """The scenario has waited for that, or has found that it will not come."""

    def _runtime(self, store):
        cast, self._store = self.cast, store
        tools = [cast.look, Tool(cast.pay, needs_approval=True), Tool(cast.fall, idempotent=True)]
        return Runtime(
            cast.respond,
            store=store,
            design=self.design,
            policy=self.design.policy_type(**QUICK, continue_partial=self.scene.continues),
            tools=[*tools, cast.linger],
            on_outcome=self._hear,
        )

    async def _hear(self, turn):
        self.outcomes.append(turn.status)

    def _overhear(self, record):
        """What the scene's own faults cause is no complaint."""
        error = record.exc_info and record.exc_info[1]
        is_scripted = isinstance(error, Invalid) or self._store.is_down
        if record.levelno >= logging.ERROR and not is_scripted:
            self.complaints.append(f"{record.getMessage()} {error or ''}".strip())
        return False

    async def _scenario(self):
        user = User(self)
        work = asyncio.create_task(self._converse(user))
        try:
            while not work.done():
                await asyncio.wait([work], timeout=LOOK_EVERY_S)
                expect(not self.complaints, f"it logs {self.complaints[:1]}")
            work.result()
        finally:
            work.cancel()

    async def _converse(self, user):
        turn = await user.submit("Hi")
        live = asyncio.create_task(user.call(lambda runtime: _frames(runtime, turn.id)))
        try:
            await self._see_it_through(user, turn.id)
            await user.call(lambda runtime: self._judge(runtime, turn.id, live))
        finally:
            live.cancel()

    async def _see_it_through(self, user, turn_id):
        clock = current_clock()
        while True:
            await asyncio.sleep(LOOK_EVERY_S)
            row = await user.call(lambda runtime: runtime._row(turn_id))
            if row.ended_at_ms and not (row.owner or row.lane):
                return
            if self.cast.hangs and not row.ended_at_ms:
                await user.call(lambda runtime: runtime.cancel(turn_id))
            elif row.status == "waiting":
                key = (await user.call(lambda runtime: runtime.get(turn_id))).pending[0].key
                await user.call(lambda runtime, key=key: runtime.decide(turn_id, key, True))
            elif row.lane and not row.owner and (wait_ms := row.due_at_ms - clock.now_ms) > 2_000:
                clock.skipped_ms += wait_ms
                days = clock.skipped_ms // 86_400_000
                expect(clock.skipped_ms <= LONGEST_WAIT_MS, f"the turn waits for {days:,} days")

    async def _judge(self, runtime, turn_id, live):
        scene, turn = self.scene, await runtime.get(turn_id)
        events = [each["event"] for each in await runtime.path(turn_id)]
        faults = sum(event in INTERRUPTIONS for event in events)
        expect(faults <= scene.faults, f"{scene.faults} faults cause {faults} interruptions")
        # A design may have a limit of its own, whose cause the runs of `step` look into.
        gave_up = turn.status == "failed" and turn.reason != "design_error" and faults
        expect(turn.status == scene.ending or gave_up, f"it ends {turn.status} ({turn.reason})")
        if not gave_up:
            said = "".join(self.cast.text.split())  # the runtime puts blank lines between steps
            expect("".join(turn.text.split()) == said, f"its text is {turn.text!r}")
            expect(self.cast.effects == scene.effects, f"it pays {self.cast.effects} times")
        expect(all(call.settled for call in turn.calls), "a call is left without a result")
        expect(self.outcomes == [turn.status], f"on_outcome hears {self.outcomes}")
        (exchange,) = await runtime.exchanges("chat")
        for frames in (await live, await _frames(runtime, turn_id)):
            last, columns = frames[-1], (f"{f.kind}{f.status}{f.reason}" for f in frames)
            expect("\0" not in "".join(columns), "a frame holds what only SQLite can store")
            expect((last.kind, last.seq) == ("end", exchange.seq), "`end` is not the last frame")
            expect(fold(frames) == turn.text, f"a follower reads {fold(frames)!r}")
        expect(
            (await runtime.messages("chat"))[0].text == "Hi", "the message is not in the history"
        )


async def _frames(runtime, turn_id):
    async with aclosing(runtime.follow(turn_id)) as frames:
        return [frame async for frame in frames]
