"""The texts of a turn's steps do not run together."""

import pytest
from controlled import Process, controlled
from harness import Model, Spy, answered, ask, call, ending

from turnproof.runtime import Message, Policy, ToolCall, Transient


def said(messages):
    return [message.text for message in messages if message.role == "assistant"]


@pytest.mark.parametrize(
    ("texts", "joined"),
    [
        (["Let me look.", "It has shipped."], "Let me look.\n\nIt has shipped."),
        (["One ", "two", "\nthree"], "One two\nthree"),
        (["One", "", "two", "\n\nthree"], "One\n\ntwo\n\nthree"),
        (["", "One"], "One"),
    ],
)
@controlled
async def test_a_blank_line_parts_them_and_the_model_gets_what_it_wrote(store, texts, joined):
    model = Model(*([text, call("look", n=n)] for n, text in enumerate(texts[:-1])), texts[-1:])
    async with Process(model, store, tools=[Spy("look")]) as runtime:
        assert await ending(runtime, await ask(runtime)) == answered(joined)
        assert said(model.requests[-1].messages) == texts[:-1]
        await runtime.prune(0)
        assert said(await runtime.messages("chat")) == texts


@pytest.mark.parametrize(
    ("continues", "again", "joined", "last"),
    [
        (False, "New", "One.\n\nNew", "New"),
        (False, "\n\nNew", "One.\n\nNew", "\n\nNew"),
        (True, "er", "One.\n\nOlder", "Older"),
    ],
)
@controlled
async def test_a_recovery_neither_loses_nor_doubles_it(store, continues, again, joined, last):
    model = Model(["One.", call("look")], ["Old", 50, Transient()], [again])
    options = {"tools": [Spy("look")], "policy": Policy(continue_partial=continues)}
    async with Process(model, store, **options) as runtime:
        assert await ending(runtime, await ask(runtime)) == answered(joined)
        assert said(await runtime.messages("chat")) == ["One.", last]
    assert model.requests[-1].partial == "Old" * continues


@controlled
async def test_an_imported_reply_is_parted_too(store):
    asking = Message("assistant", "One.", [ToolCall("look")])
    history = [Message("user", "Hi"), asking, Message("tool", "ok"), Message("assistant", "Two.")]
    async with Process(Model(), store) as runtime:
        [turn_id] = await runtime.import_history("chat", history)
        assert (await runtime.get(turn_id)).text == "One.\n\nTwo."
