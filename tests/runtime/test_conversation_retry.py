"""A retry, a regeneration or an edit repeats no effect, and hides none."""

import pytest
from controlled import FaultyStore, Process, client, controlled
from harness import (
    HANG,
    Model,
    Spy,
    answered,
    ask,
    call,
    calls_reach,
    ending,
    frames_of,
    pairs,
    reaches,
    statuses,
)

from turnproof.runtime import Attachment, Conflict, Policy
from turnproof.runtime.replay import verify_store


class Agent:
    """Pays unless the history shows that it has, and then follows its scripts."""

    def __init__(self, *scripts):
        self.paying, self.afterwards = Model(["Paying. ", call("pay")]), Model(*scripts)

    def __call__(self, request):
        return (self.afterwards if statuses(request.messages) else self.paying)(request)


@controlled
async def test_a_refund_is_paid_once_however_often_the_rest_fails(store):
    agent, tool = Agent([ValueError()], ["Half", ValueError()], ["Done"]), Spy("pay")
    file = Attachment(b"x", "text/plain")
    async with Process(agent, store, tools=[tool]) as runtime, client(store) as web:
        first = await ask(runtime, key="m", context=7, attachments=[file], tools=["pay"])
        second = await runtime.wait((await web.retry(first.id)).id)
        third = await runtime.wait((await web.retry(second.id)).id)
        assert await ending(runtime, third) == answered("Done")
        assert (third.calls, third.context, len(tool.runs)) == (first.calls, 7, 1)
        [shown] = (await frames_of(web, third))[0].data["calls"]
        assert (shown["key"], shown["status"], shown["result"]) == (*tool.runs, "ok", "done")
        history = await runtime.messages("chat")
        assert [m.role for m in history] == ["user", "assistant", "tool", "assistant"]
        assert history[0].attachments == [file]
        assert (await web.retry(first.id)).id == second.id
    assert await verify_store(FaultyStore(store)) == []


@controlled
async def test_a_call_that_a_cancel_cut_off_is_inherited_as_unknown_through_a_crash(store):
    agent, tool = Agent(["Hal", HANG], ["Done"]), Spy("pay", HANG)
    async with Process(agent, store, tools=[tool]) as dying:
        turn = await calls_reach(dying, await dying.submit("chat", "Hi"), "running")
        await dying.cancel(turn.id)
        again = await reaches(dying, await dying.retry(turn.id), text="Hal")
        await dying.crash()
    async with Process(agent, store, tools=[tool]) as runtime:
        assert await ending(runtime, again) == answered("Done")
    assert (statuses(agent.afterwards.requests[-1].messages), len(tool.runs)) == (["unknown"], 1)


@controlled
async def test_a_retry_has_steps_of_its_own(store):
    model = Model([call("pay")], [call("pay")], [call("pay")], ["Done"])
    async with Process(model, store, tools=[Spy("pay")], policy=Policy(max_steps=2)) as runtime:
        failed = await ask(runtime)
        assert failed.reason == "max_steps_exceeded"
        again = await runtime.wait((await runtime.retry(failed.id)).id)
    assert (again.text, [each.status for each in again.calls]) == ("Done", ["ok", "error", "ok"])
    assert len({each.key for each in again.calls}) == 3


@controlled
async def test_only_the_latest_turn_and_only_after_a_failure_can_be_retried(store):
    async with Process(Model([ValueError()], ["Hello"]), store) as runtime:
        failed, completed = await ask(runtime), await ask(runtime)
        for turn, why in (failed, "latest"), (completed, "completed"):
            with pytest.raises(Conflict, match=why):
                await runtime.retry(turn.id)


@controlled
async def test_a_regeneration_keeps_what_has_run_and_drops_what_has_not(store):
    tools = [Spy("pay"), Spy("ask", needs_approval=True)]
    model = Model([call("pay")], [call("ask")], ["Done"])
    async with Process(model, store, tools=tools) as runtime:
        old = await reaches(runtime, await runtime.submit("chat", "Hi"), status="waiting")
        new = await ask(runtime, replaces=old.id)
    assert [each.name for each in new.calls] == ["pay"]
    assert statuses(model.requests[-1].messages) == ["ok"]


@controlled
async def test_an_earlier_message_is_edited_and_the_effects_after_it_stay(store):
    model, tool = Model(["1"], ["2"], [call("pay")], ["3"], [HANG], ["New"]), Spy("pay")
    async with Process(model, store, tools=[tool]) as runtime:
        _, two, _ = [await ask(runtime, text) for text in ("one", "two", "three")]
        running = await reaches(runtime, await runtime.submit("chat", "four"), status="running")
        queued, elsewhere = await runtime.submit("chat", "five"), await ask(runtime, "x", "other")
        for wrong in {"replaces": two.id}, {"replaces": elsewhere.id, "rewind": True}:
            with pytest.raises(Conflict):
                await runtime.submit("chat", "2", **wrong)
        edited = await ask(runtime, "TWO", replaces=two.id, rewind=True)
        assert {(await runtime.get(t.id)).status for t in (running, queued)} == {"superseded"}
        assert [each.key for each in edited.calls] == tool.runs
        said = [text for _, text in pairs(await runtime.messages("chat"))]
        assert said == ["one", "1", "TWO", "", "done", "New"]
    assert await verify_store(FaultyStore(store)) == []


@controlled
async def test_an_effect_stays_in_the_history_if_its_heir_is_cancelled_before_it_starts(store):
    async with Process(Agent([ValueError()]), store, tools=[Spy("pay")]) as runtime:
        failed = await ask(runtime)
    async with client(store) as web:
        await web.cancel((await web.retry(failed.id)).id)
        assert statuses(await web.messages("chat")) == ["ok"]
