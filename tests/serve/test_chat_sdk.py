"""The real AI SDK clients against the real server, through kills and restarts."""

import asyncio
import signal

import pytest
from harness import HANG, Model, until
from sdk import sdk_chat
from serving import DROP, REFUND, SECRET, gate, scripted_process, scripts, served
from teams import Team

from turnproof.runtime import Runtime, Tool, ToolCall, Transient, current_call
from turnproof.runtime.llm import AgentResponder
from turnproof.runtime.replay import replay_turn
from turnproof.runtime.serve.actions import MOVED_ON

DELETED = "the conversation that this message belongs to has been deleted"
both_versions = pytest.mark.parametrize("client", ["v7", "v6"])
latest_version = pytest.mark.parametrize(
    "client", ["v7", pytest.param("v6", marks=pytest.mark.thorough)]
)
every_client = pytest.mark.parametrize("client", ["v7", "v6", "v6-live"])


@pytest.fixture
def file(tmp_path):
    """For tests of the client alone: on PostgreSQL each kill would wait for a lease to expire."""
    return str(tmp_path / "turns.db")


async def reaches_state(file, chat, state):
    await chat.shows(turn="running")
    turn_id = chat.state["messages"][-1]["id"]

    async def there():
        return (await replay_turn(file, turn_id)).steps[-1].taken.turn.state == state

    await until(there)


@latest_version
async def test_report_2105_a_kill_on_an_open_empty_stream_ends_in_the_answer(
    tmp_path, file, client
):
    with scripted_process(tmp_path, file, "--client", client) as server:
        async with sdk_chat(client, server.url) as chat:
            await chat.do("send", text=(text := scripts([HANG], ["Hello"])))
            await reaches_state(file, chat, "open")
            server.kill()
            await chat.shows(status="error")
            server.start()
            await chat.answers("Hello")
    assert (chat.texts, len(server.log.read("call"))) == ([text, "Hello"], 2)


@latest_version
async def test_report_1941_a_stall_before_the_first_chunk_ends_in_the_answer(store, client):
    policy = {"stall_timeout_ms": 300, "max_attempts": 50}
    async with (
        served(Model([HANG], ["Hello"]), store, policy=policy, client=client) as http,
        sdk_chat(client, http.base_url, reconnect=False) as chat,
    ):
        await chat.do("send", text="Hi")
        await chat.answers("Hello")
    assert "recovering" in chat.state["statuses"]
    assert [part["type"] for part in chat.state["messages"][1]["parts"]] == ["step-start", "text"]


@every_client
async def test_a_kill_mid_answer_never_shows_text_twice(tmp_path, file, client):
    with scripted_process(tmp_path, file, "--client", client) as server:
        async with sdk_chat(client, server.url) as chat:
            await chat.do("send", text=scripts(["Hel", HANG], [gate("back"), "Hel", "lo"]))
            await reaches_state(file, chat, "streaming")
            server.kill()
            await chat.shows(status="error")
            server.start()
            await chat.shows(status="submitted" if client == "v6" else "streaming")
            (tmp_path / "back").touch()
            await chat.answers("Hello")
    assert len(chat.texts) == 2
    assert all("Hello".startswith(screen) for screen in chat.screens)


async def test_a_killed_servers_reply_is_finished_on_every_store(tmp_path, store):
    with scripted_process(tmp_path, store, lease_ms=2_000) as server:
        async with sdk_chat("v7", server.url) as chat:
            await chat.do("send", text=scripts(["Hel", gate("back"), "lo"]))
            await chat.shows("Hel")
            server.kill()
            (tmp_path / "back").touch()
            server.start()
            await chat.answers("Hello")
    assert all("Hello".startswith(screen) for screen in chat.screens)


@every_client
async def test_a_retry_keeps_earlier_steps_and_matches_the_history(store, client):
    def lookup():
        return [1]

    model = Model(["Look. ", ToolCall("lookup", {})], ["Wrong", Transient()], ["Ri", 10, "ght"])
    async with (
        served(model, store, tools=[Tool(lookup)], client=client) as http,
        sdk_chat(client, http.base_url, reconnect=client == "v6-live") as chat,
    ):
        await chat.do("send", text="Hi")
        await chat.answers("Look. Right")
        assert chat.state["messages"] == await http.history()
    assert not any("WrongR" in screen for screen in chat.screens)
    assert client != "v6" or "Look. Wrong" not in chat.screens


@latest_version
async def test_a_failure_while_away_reaches_the_screen_with_its_text(store, client):
    model = Model(["Hel", gone := asyncio.Event(), Transient(SECRET)], [Transient(SECRET)])
    async with (
        served(model, store, policy={"max_attempts": 2}, client=client) as http,
        sdk_chat(client, http.base_url) as chat,
    ):
        await chat.do("send", text="Hi")
        await chat.shows(turn="running")
        await chat.do("disconnect")
        gone.set()
        turn = await http.runtime.wait(chat.state["messages"][1]["id"])
        await chat.do("resume")
        await chat.shows("Hel", turn="failed", status="error", error=turn.message)
        assert chat.state["messages"] == await http.history()
    assert chat.state["messages"][1]["metadata"]["reason"] == "max_attempts_exceeded"


@latest_version
async def test_an_approval_given_while_the_server_is_down_runs_the_tool_once(
    tmp_path, store, client
):
    with scripted_process(tmp_path, store, "--client", client) as server:
        async with sdk_chat(client, server.url) as chat:
            await chat.do("send", text=scripts(["May I? ", REFUND, REFUND], ["Done"]))
            await chat.shows("May I? ", turn="waiting", status="ready")
            server.kill()
            for call, approved in zip(chat.calls, (True, False), strict=True):
                await chat.do("decide", id=call["approval"]["id"], approved=approved)
            await chat.shows(status="error")
            server.start()
            await chat.answers("May I? Done")
            states = ["output-available", "output-denied"]
            assert [call["state"] for call in chat.calls] == states
            await chat.do("open", url=server.url, id="c")  # a reload
            await chat.do("resume")
            await chat.shows(statuses=["completed"])
            await chat.answers("May I? Done")
    assert ([call["state"] for call in chat.calls], len(chat.texts)) == (states, 2)
    assert len(server.log.read("refund")) == 1


@every_client
async def test_a_resume_while_an_approved_tool_runs_shows_its_call_once(store, client):
    started, go = asyncio.Event(), asyncio.Event()

    async def refund():
        started.set()
        await go.wait()
        return "paid"

    model = Model(["May I? ", ToolCall("refund", {})], ["Done"])
    async with (
        served(model, store, tools=[Tool(refund, needs_approval=True)], client=client) as http,
        sdk_chat(client, http.base_url) as chat,
    ):
        await chat.do("send", text="Hi")
        await chat.shows(turn="waiting", status="ready")
        await chat.do("decide", id=chat.calls[0]["approval"]["id"], approved=True)
        await until(started.is_set)
        await chat.do("open", url=str(http.base_url).rstrip("/"), id="c")  # a reload
        await chat.do("resume")
        await chat.shows(statuses=["running"])
        go.set()
        await chat.answers("May I? Done")
    assert [(call["state"], call["output"]) for call in chat.calls] == [
        ("output-available", "paid")
    ]
    assert all("May I? Done".startswith(screen) for screen in chat.screens)


@both_versions
async def test_stop_while_an_approval_is_awaited_withdraws_the_question(store, client):
    def refund():
        pytest.fail("nobody approved")

    model, tools = Model([ToolCall("refund", {})]), [Tool(refund, needs_approval=True)]
    async with (
        served(model, store, tools=tools, client=client) as http,
        sdk_chat(client, http.base_url) as chat,
    ):
        await chat.do("send", text="Hi")
        await chat.shows(turn="waiting", status="ready")
        await chat.do("stop")
        await chat.shows(turn="cancelled", status="error", error="The reply was stopped.")
    assert [call["state"] for call in chat.calls] == ["output-denied"]


@both_versions
async def test_stop_regenerate_and_edit(store, client):
    async with (
        served(Model([HANG], ["Two"], ["Three"]), store, client=client) as http,
        sdk_chat(client, http.base_url) as chat,
    ):
        await chat.do("send", text="Hi")
        await chat.shows(turn="running")
        await chat.do("stop")
        await chat.shows(turn="cancelled", status="error", error="The reply was stopped.")
        await chat.do("regenerate")
        await chat.answers("Two")
        await chat.do("send", text="Hey", messageId=chat.state["messages"][0]["id"])
        await chat.answers("Three")
        assert chat.state["messages"] == await http.history()
        assert chat.texts == ["Hey", "Three"]
        await chat.do("send", text=" ")
        await chat.shows(status="error", error="The message has no text.")


@latest_version
async def test_a_message_sent_while_down_is_not_lost_behind_a_half_made_decision(
    tmp_path, file, client
):
    with scripted_process(tmp_path, file, "--client", client) as server:
        async with sdk_chat(client, server.url) as chat:
            await chat.do("send", text=scripts([REFUND, REFUND]))
            await chat.shows(turn="waiting", status="ready")
            await chat.do("decide", id=chat.calls[0]["approval"]["id"], approved=True)
            server.kill()
            await chat.do("send", text=scripts(["Hello"]))
            await chat.shows(status="error")
            server.start()
            await chat.answers("Hello")
    assert not server.log.read("refund")


@latest_version
async def test_what_is_written_while_down_all_arrives_unless_it_was_stopped(tmp_path, file, client):
    stopped, first, second = scripts([REFUND]), scripts(["One"]), scripts(["Two"])
    with scripted_process(tmp_path, file, "--client", client) as server:
        async with sdk_chat(client, server.url, body="one") as chat:
            server.kill()
            await chat.finishes("send", text=stopped)
            await chat.do("stop")
            await chat.do("send", text=first)
            await chat.do("send", text=second)
            server.start()
            await chat.answers("Two")
            await chat.reload()
    assert chat.texts == [first, "One", second, "Two"]


@pytest.mark.parametrize("meanwhile", ["deleted", "moved on"])
async def test_what_is_sent_again_after_an_outage_harms_nothing_newer(tmp_path, file, meanwhile):
    with scripted_process(tmp_path, file) as server:
        async with sdk_chat("v7", server.url, body="one") as chat:
            await chat.finishes("send", text=scripts(["Hello"]))
            server.kill()
            edit = {} if meanwhile == "deleted" else {"messageId": chat.state["messages"][0]["id"]}
            await chat.finishes("send", text=scripts(["Late"]), **edit)
            async with Runtime(None, store=file, worker=False) as other:
                await (other.submit("c", scripts(["Newer"])) if edit else other.delete("c"))
                before = [turn.id for turn in await other.turns()]
                server.start()
                await chat.shows(error=MOVED_ON if edit else DELETED)
                assert [turn.id for turn in await other.turns()] == before


async def test_a_client_that_is_up_to_date_may_edit_back_to_an_earlier_text(file):
    async with (
        served(Model(["1"], ["2"], ["3"]), file) as http,
        sdk_chat("v7", http.base_url, body="one") as chat,
    ):
        await chat.finishes("send", text="A")
        for text in "BA":
            await chat.finishes("send", text=text, messageId=chat.state["messages"][0]["id"])
    assert chat.texts == ["A", "3"]


async def test_a_connection_that_goes_silent_is_given_up_and_resumed(store):
    model = Model(["Hel", go := asyncio.Event(), "lo"])
    async with (
        served(model, store, keep_alive_ms=600_000) as http,
        sdk_chat("v7", http.base_url, silence_ms=200) as chat,
    ):
        await chat.do("send", text="Hi")
        await chat.shows("Hel", status="error", error="The connection went silent.")
        go.set()
        await chat.answers("Hello")


async def test_sigterm_hands_the_turn_over_at_no_cost_to_its_budget(tmp_path, store):
    with scripted_process(tmp_path, store, max_recoveries=1) as server:
        async with sdk_chat("v7", server.url) as chat:
            await chat.do("send", text=scripts(["Hel", HANG], [DROP], ["Hello"]))
            await chat.shows("Hel")
            server.process.send_signal(signal.SIGTERM)
            await chat.shows("Hel", turn="recovering", status="error")
            assert (server.process.wait(60), server.errors.read_text()) == (0, "")
            server.start()
            await chat.answers("Hello")


@every_client
@pytest.mark.parametrize("ends", ["approved", "stopped"])
async def test_a_sub_agents_calls_and_approvals_are_shown_under_their_parent(file, client, ends):
    respond = AgentResponder(Team([("ask", {"task": "7 8"})], approval=True).front)
    async with (
        served(respond, file, client=client) as http,
        sdk_chat(client, http.base_url, reconnect=False) as chat,
    ):
        await chat.finishes("send", text="Hi")
        await chat.finishes("decide", id=chat.calls[-1]["approval"]["id"], approved=True)
        if client == "v7":  # a replay cannot tell version 6 of an approval that was given
            await chat.agrees_with(http)
        parent, *children = chat.calls
        assert [each["input"] for each in children] == [{"order": 7}, {"order": 8}]
        lineage = {"turnproof": {"parent": parent["toolCallId"]}}
        assert [each["callProviderMetadata"] for each in children] == [lineage] * 2
        if ends == "approved":
            await chat.finishes("decide", id=chat.calls[-1]["approval"]["id"], approved=True)
            await chat.answers("Hi: 7 8: refunded 7, refunded 8")
        else:
            await http.post("/api/chat/c/cancel")
            await chat.reload()
            await chat.finishes("resume")
        if client == "v7":
            await chat.agrees_with(http)
    assert chat.calls[0]["state"] == ("output-available" if ends == "approved" else "output-error")


@every_client
async def test_a_tools_progress_is_a_preliminary_output(file, client):
    async def export():
        current_call().report({"done": 1})
        await go_on.wait()
        return "all"

    go_on, model = asyncio.Event(), Model([ToolCall("export", {})], ["Done"])
    async with (
        served(model, file, tools=[Tool(export)], client=client) as http,
        sdk_chat(client, http.base_url, reconnect=False) as chat,
    ):
        await chat.do("send", text="Hi")
        await chat._until(lambda: any(part.get("preliminary") for part in chat.calls))
        assert chat.calls == [p for p in (await http.history())[1]["parts"] if "toolCallId" in p]
        assert chat.calls[0]["output"] == {"done": 1}
        go_on.set()
        await chat.answers("Done")
        await chat.agrees_with(http)
