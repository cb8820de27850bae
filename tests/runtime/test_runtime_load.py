"""A transaction stays short, and a write that cannot be made holds up nothing else."""

import asyncio

import pytest
from controlled import FaultyStore, Process, controlled, pause
from harness import Model, Spy, answered, ask, by_message, call, ending, reaches, statuses

from turnproof.runtime import StoreError, committer
from turnproof.runtime.commit.commit import Commit
from turnproof.runtime.hooks.observer import Observer
from turnproof.runtime.read import reader
from turnproof.runtime.replay import verify_store


class Commits(Observer):
    def __init__(self):
        self.steps = []

    def committed(self, steps):
        self.steps.append(len(steps))


def refuse_writes(runtime, too_much):
    """Fail each transaction whose commit is `too_much`."""
    write = runtime.store.write

    def checked(work, tx):
        if isinstance(commit := work(tx), Commit) and too_much(commit):
            raise StoreError("it does not fit")
        return commit

    runtime.store.write = lambda work: write(lambda tx: checked(work, tx))


def texts_in(commit):
    return {frame.text for frames in commit.frames.values() for frame in frames}


def calling(count):
    first, then = Model([call("work")] * count), Model(["Done"])
    return lambda request: (first if request.messages[-1].role == "user" else then)(request)


@controlled
async def test_many_results_at_once_are_spread_over_commits(store, monkeypatch):
    monkeypatch.setattr(committer, "WORK_AT_ONCE", 100_000)
    tool, commits = Spy("work"), Commits()
    async with Process(calling(70), store, tools=[tool], telemetry=commits) as runtime:
        turns = await asyncio.gather(*(ask(runtime, "Hi", name) for name in "abcd"))
        assert statuses(await runtime.messages("d")) == ["ok"] * 70
    assert ({turn.text for turn in turns}, len(tool.runs)) == ({"Done"}, 280)
    assert max(commits.steps) < 50
    assert await verify_store(FaultyStore(store)) == []


@controlled
async def test_with_room_for_one_thing_at_a_time_all_is_done_in_order(store, monkeypatch):
    monkeypatch.setattr(committer, "WORK_AT_ONCE", 1)
    async with Process(Model(["Hel", 60_000]), store) as dying:
        turns = await asyncio.gather(*(dying.submit(name, str(n)) for n, name in enumerate("aabc")))
        await reaches(dying, turns[-1], text="Hel")
        await dying.crash()
    async with Process(Model(), store, telemetry=(commits := Commits())) as runtime:
        assert {(await ending(runtime, turn))[0] for turn in turns} == {"completed"}
        assert [m.text for m in await runtime.messages("a") if m.role == "user"] == ["0", "1"]
    assert max(commits.steps) <= 5


@controlled
async def test_a_transaction_that_fails_by_its_size_is_made_smaller(store):
    async with Process(None, store, worker=False) as web:
        turns = [await web.submit(str(number), "Hi") for number in range(20)]
    refuse_writes(runtime := Process(Model(), store), lambda commit: len(commit.steps) > 10)
    async with runtime:
        assert {await ending(runtime, turn) for turn in turns} == {answered("Hello")}


@pytest.mark.parametrize("way_out", ["room", "cancel", "delete", "leave"])
@controlled
async def test_a_write_that_never_fits_holds_up_no_command_and_no_other_turn(store, way_out):
    go, unfit = asyncio.Event(), {"Huge"}
    respond = by_message(Model([go, "Hello"]), huge=Model([go, "Huge"]))
    async with Process(respond, store) as runtime:
        refuse_writes(runtime, lambda commit: unfit & texts_in(commit))
        turns = [await runtime.submit(text, text) for text in ("a", "huge", "b", "c")]
        stuck = turns.pop(1)
        await pause(100)
        go.set()
        assert {await ending(runtime, turn) for turn in turns} == {answered("Hello")}
        assert (await ask(runtime)).text == "Hello"
        assert await runtime.prune(0) == 4
        assert not await runtime.is_healthy()
        if way_out == "leave":
            return
        if way_out == "room":
            unfit.clear()
            assert await ending(runtime, stuck) == answered("Huge")
        elif way_out == "cancel":
            assert (await runtime.cancel(stuck.id)).status == "cancelled"
        else:
            assert await runtime.delete("huge") == 1
        await pause(1_000)
        assert await runtime.is_healthy()


@controlled
async def test_decisions_that_share_a_commit_share_one_reading_of_the_turn(store, monkeypatch):
    readings, read = [], reader.Reader.turn
    tool = Spy("work", needs_approval=True)
    async with Process(calling(40), store, tools=[tool]) as runtime:
        turn = await reaches(runtime, await runtime.submit("chat", "Hi"), status="waiting")
        monkeypatch.setattr(
            reader.Reader, "turn", lambda *a, **k: readings.append(a) or read(*a, **k)
        )
        after = await asyncio.gather(*(runtime.decide(turn.id, c.key, True) for c in turn.pending))
        assert len(readings) <= 2
        assert all(each.calls[at].approved for at, each in enumerate(after))
        assert await ending(runtime, turn) == answered("Done")


@controlled
async def test_a_queue_that_is_written_in_parts_still_ends_as_one(store, monkeypatch):
    monkeypatch.setattr("turnproof.runtime.commit.unit_of_work.TURNS_IN_A_PART", 2)
    async with Process(by_message(Model([60_000]), last=Model()), store) as runtime:
        turns = [await runtime.submit("chat", "Hi") for _ in range(5)]
        assert (await ask(runtime, "last", if_busy="supersede")).text == "Hello"
        assert {(await ending(runtime, turn))[0] for turn in turns} == {"superseded"}
        await asyncio.gather(*(runtime.submit("chat", "Hi") for _ in range(5)))
        assert await runtime.delete("chat") == 11
