"""What comes late or twice changes nothing newer."""

import pytest
from controlled import FaultyStore, Process, client, controlled, skip_time
from harness import HANG, Hook, Model, Spy, ask, call, calls_reach, ending, reaches

from turnproof.runtime import Attachment, Conflict, Transient
from turnproof.runtime.replay import verify_store

PHOTO = Attachment(b"photo", "image/png", "a.png")


@pytest.mark.parametrize(
    ("text", "files"),
    [("Other", [PHOTO]), ("Hi", []), ("Hi", [Attachment(b"other", "image/png", "a.png")])],
)
@controlled
async def test_a_known_key_with_another_message_is_a_conflict(store, text, files):
    async with Process(Model(), store) as runtime:
        turn = await ask(runtime, "Hi", key="k", attachments=[PHOTO])
        with pytest.raises(Conflict, match="another text or other files"):
            await runtime.submit("chat", text, key="k", attachments=files)
        assert await runtime.submit("chat", "Hi", key="k", attachments=[PHOTO], context=1) == turn


@pytest.mark.parametrize("on_waiting", [None, Hook(HANG)])
@pytest.mark.parametrize("late", [False, True])
@controlled
async def test_an_approval_after_its_deadline_is_refused_with_no_worker(store, on_waiting, late):
    pay = Spy("pay", needs_approval=True, approval_timeout_ms=60_000)
    async with client(store) as web:
        async with Process(Model([call("pay")]), store, tools=[pay], on_waiting=on_waiting):
            turn = await reaches(web, await web.submit("chat", "Hi"), status="waiting")
        skip_time(60_000 if late else 1_000)
        if late:
            with pytest.raises(Conflict, match="its time is up"):
                await web.decide(turn.id, turn.pending[0].key, approve=True)
        else:
            await web.decide(turn.id, turn.pending[0].key, approve=True)
        assert (await web.get(turn.id)).calls[0].status == ("denied" if late else "requested")


@controlled
async def test_it_is_refused_while_the_rest_of_its_batch_still_runs(store):
    tools = [
        Spy("pay", needs_approval=True, approval_timeout_ms=1_000),
        Spy("look", HANG, timeout_ms=5_000),
    ]
    async with Process(Model([call("pay"), call("look")], ["Over"]), store, tools=tools) as runtime:
        turn = await runtime.submit("chat", "Hi")
        [pending] = (await calls_reach(runtime, turn, "awaiting_approval", "running")).pending
        skip_time(1_000)
        with pytest.raises(Conflict, match="its time is up"):
            await runtime.decide(turn.id, pending.key, approve=True)
        assert (await runtime.wait(turn.id)).calls[0].reason == "approval_timeout"


@pytest.mark.parametrize(
    ("read", "kept"),
    [
        ("its seq", "Old"),
        (" Ol", "Old"),
        (None, "New"),
        (99, "New"),
        (" Ne", "New"),
        ("Forged", "New"),
    ],
)
@controlled
async def test_a_stop_keeps_the_text_that_the_user_had_read(store, read, kept):
    model = Model(["First.", call("look")], [" Old", 50, Transient()], [" New", HANG])
    async with Process(model, store, tools=[Spy("look")]) as runtime:
        turn = await reaches(runtime, await runtime.submit("chat", "Hi"), text="First. New")
        if read == "its seq":
            read = await anext(f.seq async for f in runtime.follow(turn.id) if f.text == " Old")
        await runtime.cancel(turn.id, read=read)
        assert await ending(runtime, turn) == ("cancelled", "user_cancelled", f"First. {kept}")
    assert await verify_store(FaultyStore(store)) == []
