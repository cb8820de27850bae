"""What the model is sent of a conversation, and that no message breaks the ones after it."""

import pytest
from controlled import FaultyStore, Process, client, controlled
from harness import (
    HANG,
    Model,
    Spy,
    answered,
    ask,
    call,
    ending,
    pairs,
    question,
    reaches,
    results,
    until,
)

from turnproof.runtime import (
    Attachment,
    Conflict,
    Message,
    NotFound,
    Rejected,
    TooLarge,
    ToolCall,
    limits,
)
from turnproof.runtime.replay import verify_store
from turnproof.runtime.store.transaction import Transaction

PICTURE = Attachment(b"\x89PNG\0\xff", "image/png", "a.png")


class Provider(Model):
    """Refuses any request that holds the word `bad`, or more characters than it has room for."""

    def __init__(self, *scripts, room=10**9):
        super().__init__(*scripts)
        self.room, self.refused = room, 0

    def __call__(self, request):
        texts = [message.text for message in request.messages]
        if (filtered := "bad" in texts) or sum(map(len, texts)) > self.room:
            self.refused += 1
            raise Rejected("content_filter" if filtered else "too_large", "a secret")
        return super().__call__(request)

    @property
    def asked(self):
        return [m.text for m in self.requests[-1].messages if m.role == "user"]


async def say(runtime, *texts):
    return [await ask(runtime, text) for text in texts]


@controlled
async def test_after_a_refusal_the_user_is_told_why_and_the_next_message_is_answered(store):
    async with Process(model := Provider(), store) as runtime, client(store) as web:
        await say(runtime, "one")
        turn = await web.submit("chat", "bad")
        [*_, live], refused = [f async for f in web.follow(turn.id)], await web.get(turn.id)
        assert (refused.reason, refused.finish_reason) == ("model_error", "content_filter")
        assert "content filter" in refused.message == live.message
        assert await ending(runtime, await ask(runtime, "two")) == answered("Hello")
        assert (model.asked, model.refused) == (["one", "two"], 1)
        assert ("user", "bad") in pairs(await runtime.messages("chat"))


@controlled
async def test_a_services_own_failure_message_comes_first(store):
    async with Process(Provider(), store, failure_message="Sorry") as runtime:
        assert (await ask(runtime, "bad")).message == "Sorry"


@controlled
async def test_a_bad_message_that_no_provider_has_judged_is_left_out_with_the_one_it_broke(store):
    async with client(store) as web:
        await web.submit("chat", "bad")
        broken = await web.submit("chat", "one", if_busy="supersede")
    async with Process(model := Provider(), store) as runtime:
        assert (await runtime.wait(broken.id)).status == "failed"
        assert ((await ask(runtime, "two")).text, model.asked) == ("Hello", ["two"])


@controlled
async def test_an_answered_turn_that_has_become_a_cause_is_got_past_in_each_later_turn(store):
    async with Process(model := Provider(["bad"], ["Hello"]), store) as runtime:
        turns = await say(runtime, "one", "two", "three", "four")
    assert [turn.status for turn in turns] == ["completed", "failed", "completed", "completed"]
    assert (model.asked, model.refused) == (["three", "four"], 3)


@controlled
async def test_two_bad_messages_in_a_row_cost_no_history(store):
    async with Process(model := Provider(), store) as runtime:
        await say(runtime, "one", "bad", "bad", "two")
    assert model.asked == ["one", "two"]


@controlled
async def test_the_model_still_learns_of_a_refused_turns_effects(store):
    model = Provider([call("pay")], ["Hello"])
    async with Process(model, store, tools=[Spy("pay", "bad")]) as runtime:
        assert [turn.status for turn in await say(runtime, "one", "two")] == ["failed", "completed"]
    assert [status for status, _ in results(model.requests[-1].messages)] == ["ok"]


@controlled
async def test_an_overflow_is_recovered_with_less_history_which_later_turns_keep_to(store):
    async with Process(model := Provider(room=1_000), store) as runtime:
        turns = await say(runtime, *(f"{number:100}" for number in range(14)))
    assert {turn.status for turn in turns} == {"completed"}
    assert (model.refused, [int(text) for text in model.asked]) == (1, [9, 10, 11, 12, 13])
    assert await verify_store(FaultyStore(store)) == []


@controlled
async def test_a_history_far_past_the_window_is_cut_within_the_budget(store):
    old = [Message(role, "x" * 1_000) for role in ("user", "assistant") * 1_000]
    async with Process(model := Provider(room=5_000), store) as runtime:
        await runtime.import_history("chat", old)
        assert ((await ask(runtime)).text, model.refused) == ("Hello", 5)


@controlled
async def test_a_message_that_is_too_large_alone_fails_soon_and_costs_no_history(store):
    async with Process(model := Provider(room=1_000), store) as runtime:
        _, large, _ = await say(runtime, "one", "x" * 2_000, "two")
    assert "too large" in large.message
    assert (model.asked, model.refused) == (["one", "two"], 2)


@controlled
async def test_a_huge_result_is_clipped_for_the_model_and_kept_whole(store):
    model, tool = Provider([call("dump")], ["Hello"], room=5_000), Spy("dump", "x" * 1_000_000)
    async with Process(model, store, tools=[tool]) as runtime:
        first, second = await say(runtime, "one", "two")
    assert (first.text, second.text, len(first.calls[0].result)) == ("Hello", "Hello", 1_000_000)
    assert "are left out" in results(model.requests[-1].messages)[0][1]
    assert (model.asked, len(tool.runs)) == (["one", "two"], 1)


@controlled
async def test_only_the_last_turns_are_read_whole_and_with_their_files(store, monkeypatch):
    model = Provider(["Hello"], [call("look")], ["Hello"])
    async with Process(model, store, tools=[Spy("look")], history=2) as runtime:
        old = await ask(runtime, "old", attachments=[PICTURE])
        await ask(runtime, "two", attachments=[PICTURE], metadata={"lang": "en"})
        await ask(runtime, "three")
        read, run_over = [], Transaction.extras

        def noting(tx, ids, *names):
            read.extend(ids := list(ids))
            return run_over(tx, ids, *names)

        monkeypatch.setattr(Transaction, "extras", noting)
        await ask(runtime, "four")
    assert (model.asked, old.id in read) == (["two", "three", "four"], False)
    first, *_ = messages = model.requests[-1].messages
    assert (first.attachments, first.metadata) == ([PICTURE], {"lang": "en"})
    assert results(messages) == [("ok", "done")]


@controlled
async def test_a_summary_stands_for_older_turns_until_one_of_them_is_edited(store):
    async with Process(model := Provider(), store) as runtime:
        one, two, _ = await say(runtime, "one", "two", "three")
        await runtime.summarize(two.id, "They counted.")
        await ask(runtime, "four")
        summary = model.requests[-1].messages[0]
        assert (summary.role, summary.text[-13:]) == ("system", "They counted.")
        assert (model.asked, len(await runtime.messages("chat"))) == (["three", "four"], 8)
        await ask(runtime, "2", replaces=two.id, rewind=True)
        assert pairs(model.requests[-1].messages)[0] == ("user", "one")
        with pytest.raises(Conflict, match="replaced"):
            await runtime.summarize(two.id, "No")
        await runtime.summarize(one.id, "One.")
        await runtime.delete("chat")
        await say(runtime, "new", "newer")
        assert len(model.requests[-1].messages) == 3


@controlled
async def test_pages_go_back_by_whole_turns(store):
    async with Process(Model(), store) as runtime:
        await say(runtime, *"abcde")
        pages, before = [], None
        while page := await runtime.messages("chat", limit=2, before=before):
            pages.append("".join(m.text for m in page if m.role == "user"))
            before = page[0].turn_id
        assert pages == ["de", "bc", "a"]
        assert [each.question for each in await runtime.exchanges("chat", limit=1)] == ["e"]
        with pytest.raises(NotFound):
            await runtime.messages("other", before=before)
        with pytest.raises(ValueError, match="limit"):
            await runtime.messages("chat", limit=0)


IMPORTED = [
    Message("system", "Be brief."),
    Message("assistant", "Welcome."),
    Message("user", "Look", attachments=[PICTURE]),
    Message("assistant", "", [ToolCall("look", {"at": 1}, "c1")]),
    Message("tool", "seen", call_id="c1", name="look", result="seen", status="ok"),
    Message("assistant", "A cat."),
    Message("user", "Unanswered"),
]


@controlled
async def test_an_imported_history_goes_out_as_it_came_and_its_system_message_stays(store):
    async with Process(model := Model(), store, history=4) as runtime:
        ids = await runtime.import_history("chat", IMPORTED)
        assert await runtime.messages("chat") == IMPORTED
        assert [(await runtime.wait(each)).text for each in ids] == ["", "Welcome.", "A cat.", ""]
        await ask(runtime)
        assert model.requests[0].messages == [*IMPORTED, Message("user", "Hi")]
        await say(runtime, *"abcd")
        assert pairs(model.requests[-1].messages)[:2] == [("system", "Be brief."), ("user", "Hi")]
        assert "Be brief." not in str(await runtime.exchanges("chat"))
        with pytest.raises(Conflict, match="no turns"):
            await runtime.import_history("chat", IMPORTED)
    assert await verify_store(FaultyStore(store)) == []


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([{"role": "user"}], "must be a Message"),
        ([Message("robot", "")], "role 'robot'"),
        (IMPORTED[:4], "no result follows"),
        (IMPORTED[4:], "answers no call"),
    ],
)
@controlled
async def test_a_history_that_no_provider_would_take_is_not_imported(tmp_path, messages, cause):
    async with client(tmp_path / "turns.db") as web:
        with pytest.raises((TypeError, ValueError), match=cause):
            await web.import_history("chat", messages)
        assert await web.messages("chat") == []


@controlled
async def test_attachments_are_checked_and_reach_a_recovery(store, monkeypatch):
    monkeypatch.setattr(limits, "ATTACHMENT_BYTES", 10)
    async with Process(Model([HANG]), store) as dying:
        with pytest.raises(TooLarge, match="12 bytes"):
            await dying.submit("chat", "", attachments=[PICTURE] * 2)
        with pytest.raises(ValueError, match="image/png"):
            await dying.submit("chat", "", attachments=[Attachment(b"", "png")])
        turn = await dying.submit("chat", "", attachments=[PICTURE])
        await reaches(dying, turn, status="running")
        await dying.crash()
    async with Process(model := Model(), store) as runtime:
        await runtime.wait(turn.id)
    assert (question(model.requests[0]), model.requests[0].messages[0].attachments) == (
        "",
        [PICTURE],
    )


@controlled
async def test_an_imported_turns_calls_are_shown_and_outlast_its_regeneration(store):
    async with Process(model := Model(), store) as runtime:
        *_, last = await runtime.import_history("chat", IMPORTED[:-1])
        exchange = await runtime.exchange("chat")
        assert ([c.result for c in exchange.steps[0].calls], exchange.text) == (["seen"], "A cat.")
        await ask(runtime, "Look", replaces=last)
    assert results(model.requests[0].messages) == [("ok", "seen")]


@controlled
async def test_replies_that_a_filter_stops_cost_no_history(store):
    cut = ["Well", 10, Rejected("content_filter")]
    async with Process(model := Provider(["Hello"], cut, cut, ["Hello"]), store) as runtime:
        await say(runtime, "one", "rude", "ruder", "two")
    assert (model.asked, len(model.requests)) == (["one", "two"], 4)


@pytest.mark.parametrize(("summary", "lost"), [("bad", 1), ("x" * 9_000, 0)])
@controlled
async def test_a_summary_cannot_break_its_conversation(store, monkeypatch, summary, lost):
    monkeypatch.setattr("turnproof.runtime.read.history.SUMMARY_BEGINS", "")
    async with Process(Provider(room=3_000), store) as runtime:
        await runtime.summarize((first := await ask(runtime)).id, summary)
        turns = await say(runtime, "one", "two", "three")
        with pytest.raises(ValueError, match="blank"):
            await runtime.summarize(first.id, " ")
    assert [turn.status for turn in turns] == ["failed"] * lost + ["completed"] * (3 - lost)


@controlled
async def test_an_edit_gets_past_a_result_that_the_filter_stopped(store):
    model, tool = Provider([call("pay")], ["Hello"]), Spy("pay", "bad")
    async with Process(model, store, tools=[tool]) as runtime:
        edited = await ask(runtime, "two", replaces=(await ask(runtime, "one")).id)
        assert (edited.text, edited.calls[0].result) == ("Hello", "bad")
        assert (await ask(runtime, "three")).text == "Hello"
    assert (len(tool.runs), model.refused) == (1, 1)


@controlled
async def test_more_inherited_calls_than_there_is_room_for_are_counted(store):
    looked = [IMPORTED[2], IMPORTED[3], Message("tool", "x" * 100), Message("assistant", "So.")]
    async with Process(model := Provider(room=2_000), store) as runtime:
        first, *_ = await runtime.import_history("chat", looked * 100)
        edited = await ask(runtime, "Hi", replaces=first, rewind=True)
    shown = len(results(model.requests[-1].messages))
    assert (edited.text, len(edited.calls), shown < 20) == ("Hello", 100, True)
    assert f"{100 - shown} of look (ok)" in model.asked[0]


@controlled
async def test_one_large_turn_hides_no_small_one_before_it(store):
    async with Process(model := Provider(room=2_000), store) as runtime:
        await say(runtime, "Ann", "x" * 1_990, "Who?")
    assert model.asked == ["Ann", "Who?"]


@controlled
async def test_withdrawn_messages_use_up_neither_the_window_nor_a_page(store):
    async with Process(Model(), store) as runtime:
        await say(runtime, "one", "two", "three")
    async with client(store) as web:
        for _ in range(3):
            await web.cancel((await web.submit("chat", "Oops")).id)
        assert [m.text for m in await web.messages("chat", limit=2)][::2] == ["two", "three"]
    async with Process(model := Provider(), store, history=2) as runtime:
        await ask(runtime, "four")
    assert model.asked == ["two", "three", "four"]


@controlled
async def test_a_new_turn_keeps_the_files_and_the_limits_of_the_one_it_replaces(store):
    async with Process(model := Model(), store, tools=[Spy("pay")]) as runtime:
        [unanswered] = await runtime.import_history("chat", [IMPORTED[2]])
        retried = await runtime.wait((await runtime.retry(unanswered, tools=[])).id)
        await ask(runtime, replaces=retried.id)
    assert model.requests[0].messages[0].attachments == [PICTURE]
    assert [request.tools for request in model.requests] == [(), ()]


@controlled
async def test_a_providers_bad_minute_hides_no_call_and_costs_no_history_later(store):
    refusal = [Rejected("malformed")]
    model = Model([call("refund")], ["Paid"], ["Hello"], refusal, refusal, ["Hello"])
    async with Process(model, store, tools=[Spy("refund")]) as runtime:
        await say(runtime, "refund", "I am Ann", "lost", "saved", "later")
    careful, later = (request.messages for request in model.requests[-2:])
    assert [status for status, _ in results(careful)] == ["ok"]
    assert results(later) == [("ok", "done")]
    assert [m.text for m in later if m.role == "user"] == ["refund", "I am Ann", "saved", "later"]


@pytest.mark.parametrize(("note", "told"), [("", "{'order': 7"), ("x" * 5_000, "1 of refund (ok)")])
@controlled
async def test_a_call_stays_when_its_turn_goes_for_lack_of_room(store, note, told):
    model = Provider([call("refund", order=7, note=note)], ["Hello"], room=2_000)
    async with Process(model, store, tools=[Spy("refund")]) as runtime:
        await say(runtime, "refund", *["x" * 300] * 8)
    assert model.refused and "refund" not in model.asked
    assert told in str(model.requests[-1].messages)


@controlled
async def test_a_request_reads_only_so_much_of_a_long_chat(store, monkeypatch):
    monkeypatch.setattr(limits, "HISTORY_FILE_BYTES", 7_000)
    monkeypatch.setattr(limits, "HISTORY_CHARACTERS", 4_500)
    model, photo = Model([call("refund")], ["ok"]), Attachment(b"x" * 3_000, "image/png")
    async with Process(model, store, tools=[Spy("refund")]) as runtime:
        for _ in range(7):
            await ask(runtime, "y" * 1_000, attachments=[photo])
        assert all(m.attachments for m in await runtime.messages("chat") if m.role == "user")
    count, *asked = (m for m in model.requests[-1].messages if m.role == "user")
    assert [len(message.attachments) for message in asked] == [0, 0, 1, 1, 1]
    assert "1 of refund (ok)" in count.text and "files of this message are left" in asked[0].text


@controlled
async def test_each_step_reads_only_its_own_frames(store, monkeypatch):
    def counting(tx, spans):
        frames = read_frames(tx, spans)
        counts.append(sum(map(len, frames.values())))
        return frames

    counts, read_frames = [], Transaction.frames_in
    monkeypatch.setattr(Transaction, "frames_in", counting)
    model = Model(*([call("look", n=n)] for n in range(20)), [HANG])
    async with Process(model, store, tools=[Spy("look")], drain_ms=0) as runtime:
        await runtime.submit("chat", "Hi")
        await until(lambda: len(model.requests) == 21)
    assert (len(results(model.requests[-1].messages)), max(counts) < 8) == (20, True)
