"""With the real clients: the live stream, a resume and the history build the same messages."""

import asyncio

import pytest
from harness import HANG, Model, Spy, call, results
from sdk import sdk_chat
from serving import SECRET, served, texts

from turnproof.runtime import Attachment, Finish, Part, Reasoning, Rejected, Transient, Usage

both_versions = pytest.mark.parametrize("client", ["v7", "v6"])
SOURCE = Part("source-url", {"url": "https://a.example", "title": None})
MANUAL = Part("source-document", {"sourceId": "m", "title": "Manual", "mediaType": "text/plain"})
IMAGE = {"type": "file", "mediaType": "image/png", "url": "data:image/png;base64,AP8="}


@pytest.fixture
def file(tmp_path):
    """What a client builds does not depend on the store."""
    return str(tmp_path / "turns.db")


def kinds(chat):
    return " ".join(part["type"] for part in chat.parts)


@pytest.mark.parametrize("client", ["v7", "v6", "v6-live"])
async def test_parts_keep_their_places_and_a_retry_takes_back_only_its_own(file, client):
    answer = [Reasoning("So"), Reasoning("."), "Ri", MANUAL, Reasoning("And"), "g", Reasoning("?")]
    model = Model(
        [Reasoning("Hm"), "Void", MANUAL, Transient()],
        [SOURCE, call("lookup"), Usage(1, 2)],
        [Reasoning("No"), "Void", Part("data-void", 1), Transient()],
        [*answer, Part("data-status", None), "ht", Usage(10, 20), Finish("length")],
    )
    async with (
        served(model, file, tools=[Spy("lookup")], client=client, show_reasoning=True) as http,
        sdk_chat(client, http.base_url, reconnect=client == "v6-live") as chat,
    ):
        await chat.do("send", text="Hi")
        await chat.answers("Right")
        await chat.agrees_with(http)
    first, second = "source-url tool-lookup", "reasoning text source-document reasoning data-status"
    assert kinds(chat) == f"step-start {first} step-start {second}"
    assert [part["text"] for part in chat.parts if "text" in part] == ["So.", "Right", "And?"]
    assert chat.state["finishes"] == ["length"]
    assert chat.state["messages"][1]["metadata"] == {
        "status": "completed",
        "finishReason": "length",
        "usage": {"inputTokens": 11, "outputTokens": 22},
    }


async def test_a_resume_mid_thought_goes_on_and_text_outlives_its_parts(file):
    model = Model(
        ["Kept", Reasoning("A"), go := asyncio.Event(), Reasoning("B"), Transient()],
        [SOURCE, ValueError()],
    )
    async with (
        served(model, file, show_reasoning=True) as http,
        sdk_chat("v7", http.base_url) as chat,
    ):
        await chat.do("send", text="Hi")
        await chat.shows(thought="A")
        assert chat.state["messages"] == await http.history()
        await chat.reload()
        await chat.do("resume")
        await chat.shows(statuses=["running"])
        go.set()
        await chat.shows("Kept", turn="failed", status="error")
        await chat.agrees_with(http)
    assert kinds(chat) == "step-start text source-url"


@both_versions
async def test_files_and_metadata_come_back_and_a_refusal_is_told_in_words(file, client):
    model = Model([Rejected("content_filter", SECRET)], ["A cat"], ["A dog"])
    async with (
        served(model, file, client=client) as http,
        sdk_chat(client, http.base_url, body="one") as chat,
    ):
        await chat.finishes("send", text="Rude")
        assert "content filter" in chat.state["error"]
        assert chat.state["messages"][1]["metadata"]["finishReason"] == "content_filter"
        await chat.agrees_with(http)
        await chat.finishes("send", files=[IMAGE | {"filename": "a.png"}], metadata={"page": 1})
        await chat.agrees_with(http)
        edited = chat.state["messages"][2]["id"]
        await chat.finishes("send", files=[IMAGE], messageId=edited)  # only the file differs
        await chat.agrees_with(http)
    asked = model.requests[1].messages[-1]
    assert asked.attachments == [Attachment(b"\0\xff", "image/png", "a.png")]
    assert (asked.metadata, chat.texts) == ({"page": 1}, ["Rude", "", "", "A dog"])
    assert SECRET not in str(chat.state)


async def test_a_paid_refund_is_shown_and_paid_once_whatever_is_asked_again(file):
    refund = Spy("refund", "paid", needs_approval=True)
    model = Model([call("refund"), call("refund")], [ValueError()], [HANG], ["Done"])
    async with (
        served(model, file, tools=[refund]) as http,
        sdk_chat("v7", http.base_url, body="one") as chat,
    ):
        await chat.finishes("send", text="Refund")
        yes, no = (part["toolCallId"] for part in chat.calls)
        await chat.do("decide", id=yes, approved=True, reason="late")
        await chat.finishes("decide", id=no, approved=False, reason="wrong order")
        await chat.agrees_with(http)
        paid, first = chat.calls, chat.state["messages"][0]["id"]
        await chat.do("regenerate")
        await chat.shows(turn="running")
        await chat.finishes("stop")
        await chat.finishes("regenerate")
        await chat.finishes("regenerate")
        for command, options in ("regenerate", {}), ("send", {"text": "Refund, please"}):
            assert chat.calls == paid
            await chat.finishes("send", text="Thanks")
            named = chat.state["messages"][1]["id"] if command == "regenerate" else first
            await chat.finishes(command, messageId=named, **options)
            await chat.agrees_with(http)
    assert (chat.calls, chat.texts, len(refund.runs)) == (paid, ["Refund, please", "Done"], 1)
    assert [part["approval"]["reason"] for part in paid] == ["late", "wrong order"]
    for request in model.requests[1:]:
        approved, denied = (message for message in request.messages if message.role == "tool")
        assert (approved.result, approved.decision_reason) == ("paid", "late")
        assert "wrong order" in denied.text


@pytest.mark.parametrize("body", ["bare", "routed"])
async def test_a_client_that_sends_only_the_last_message_can_retry(file, body):
    model, refund = Model([call("refund")], [ValueError()], [ValueError()], ["Done"]), Spy("refund")
    async with (
        served(model, file, tools=[refund]) as http,
        sdk_chat("v7", http.base_url, body=body) as chat,
    ):
        await chat.finishes("send", text="Refund", files=[IMAGE])
        for _ in range(2):
            assert chat.state["status"] == "error"
            await chat.finishes("regenerate")
        await chat.agrees_with(http)
    assert (chat.texts, len(chat.calls), len(refund.runs)) == (["Refund", "Done"], 1, 1)


@both_versions
async def test_a_clients_tools_run_once_beside_an_approval(file, client):
    tools = [Spy(name, client=True) for name in ("locate", "camera")]
    tools += [refund := Spy("refund", needs_approval=True), Spy("lookup")]
    model = Model([call(tool.name) for tool in tools], ["Done"])
    outputs = {"locate": {"output": [1]}, "camera": {"state": "output-error", "errorText": "dark"}}
    async with (
        served(model, file, tools=tools, client=client) as http,
        sdk_chat(client, http.base_url, outputs=outputs) as chat,
    ):
        await chat.finishes("send", streams=2, text="Hi")
        assert (chat.state["finishes"], chat.state["ran"]) == (["tool-calls"] * 2, [*outputs])
        assert ["approval" in part for part in chat.calls] == [False, False, True, False]
        await chat.agrees_with(http)
        assert (
            await chat.finishes("decide", id=chat.calls[2]["toolCallId"], approved=True) == "stop"
        )
        assert chat.state["messages"] == await http.history()
        await chat.finishes("regenerate")
    assert (chat.state["ran"], len(chat.calls), len(refund.runs)) == ([], 4, 1)
    assert results(model.requests[1].messages)[:2] == [("ok", [1]), ("error", "dark")]


async def test_a_clients_call_waits_through_a_reload_and_ends_with_its_turn(file):
    model, tools = Model([call("locate")]), [Spy("locate", client=True)]
    async with (
        served(model, file, tools=tools) as http,
        sdk_chat("v7", http.base_url, outputs={"locate": None}) as chat,
    ):
        assert await chat.finishes("send", text="Hi") == "tool-calls"
        await chat.agrees_with(http)
        assert chat.calls[0].keys() == {"type", "toolCallId", "input", "state"}
        await chat.finishes(
            "output", tool="locate", toolCallId=chat.calls[0]["toolCallId"], output=0
        )
        await chat.finishes("stop")
        await chat.agrees_with(http)
        assert texts(await http.history()) == ["Hi", ""]
    assert [part["state"] for part in chat.calls] == ["output-available", "output-error"]
