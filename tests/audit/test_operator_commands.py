"""`turnproof turns`, `calls`, `cancel`, `decide`, `retry` and `delete`."""

import asyncio
import json
import time
from datetime import UTC, datetime
from pathlib import Path

import bulk
import pytest
from click.testing import CliRunner
from harness import HANG, Hook, Model, Spy, ask, by_message, call, calls_reach, reaches
from replay_support import turnproof

from turnproof.cli.main import main
from turnproof.cli.times import parse
from turnproof.properties import load_design
from turnproof.runtime import Policy, Runtime
from turnproof.runtime.replay import replay_turn, verify_store

ESCAPE = "\x1b[2J\n\x9b"
MODERATION = f"{Path(__file__).parents[2] / 'examples' / 'moderation.py'}:right"
MINUTE_MS = 60_000


@pytest.fixture
def file(tmp_path):
    return tmp_path / "turns.db"


async def run(store, *arguments):
    result = await turnproof(*arguments, "--store", store)
    return result.exit_code, result.output


async def listed(store, *arguments, field=None):
    found = json.loads((await turnproof(*arguments, "--json", "--store", store)).stdout)
    return [each[field] for each in found] if field else found


def ago(minutes):
    return int(time.time() * 1000) - minutes * MINUTE_MS


async def test_turns_are_listed_and_counted_by_status_reason_and_age(store):
    made = [(3000, "a/1", "failed"), (300, "a/2", "completed"), (30, "b", "failed")]
    made += [(20, ESCAPE, "parked")]
    await bulk.fill(store, [(ago(minutes), *rest) for minutes, *rest in made])
    newest, *_ = await listed(store, "turns", field="id")
    for options, expected in [
        (["--status", "failed"], ["b", "a/1"]),
        (["--status", "parked"], [ESCAPE]),
        (["--reason", "gave_up", "--prefix", "a/"], ["a/1"]),
        (["--since", "6h", "--older-than", "25 min"], ["b", "a/2"]),
        (["--after", newest, "--limit", 1], ["b"]),
    ]:
        assert await listed(store, "turns", *options, field="conversation") == expected
    [failed] = await listed(store, "turns", "--count", "--reason", "gave_up")
    assert (failed["status"], failed["count"]) == ("failed", 2)
    assert failed["by_age"] == {"under 1 min": 0, "under 1 h": 1, "under 1 day": 0, "older": 1}
    assert (await run(store, "turns", "--count", "--since", "1d"))[1].splitlines() == [
        "Status     Reason   Turns  Under 1 min  Under 1 h  Under 1 day  Older",
        "completed           1      0            0          1            0",
        "failed     gave_up  1      0            1          0            0",
        "parked              1      0            1          0            0",
    ]
    assert (await run(store, "turns", "--limit", 1))[1].splitlines()[1:] == [
        rf"{newest}  20m  parked          \x1b[2J\n\x9b",
        f"There are more: add --after {newest}",
    ]
    status, said = await run(store, "turns", "--status", "faild")
    assert status == 2 and "failed, cancelled, superseded, parked" in said


async def test_calls_that_need_a_person_are_shown_and_decided(store):
    model = by_message(
        pay=Model([call("slow"), call("pay", to=ESCAPE)], ["Done"]),
        fail=Model([call("slow", note={"status": "unknown"})], [ValueError()]),
        quick=Model([call("quick", status="unknown")], ["Done"]),
    )
    pay = Spy("pay", needs_approval=True)
    tools = [pay, Spy("slow", HANG, timeout_ms=1), Spy("quick")]
    async with Runtime(model, store=store, tools=tools) as runtime:
        await ask(runtime, "quick", "c")
        failed = await ask(runtime, "fail", "b")
        await runtime.wait((await runtime.retry(failed.id)).id)  # which inherits the call
        turn = await runtime.submit("a", "pay")
        slow, pending = (await calls_reach(runtime, turn, "unknown", "awaiting_approval")).calls
        unknown = [slow.key, failed.calls[0].key]
        assert await listed(store, "calls", "--unknown", field="key") == unknown
        assert await listed(store, "calls", "--prefix", "b", field="key") == unknown[1:]
        assert await listed(store, "calls", "--pending", field="arguments") == [{"to": ESCAPE}]
        assert r'pay {"to": "\u001b[2J\n\x9b"}' in (await run(store, "calls"))[1]

        assert (await run(store, "decide", pending.key))[0] == 2
        assert (await run(store, "decide", f"{turn.id}-9-9", "--deny"))[0] == 2
        assert (await run(store, "decide", pending.key, "--approve"))[0] == 0
        assert ((await runtime.wait(turn.id)).text, pay.runs) == ("Done", [pending.key])
        status, said = await run(store, "decide", pending.key, "--deny")
        assert status == 1 and "approved already" in said


async def test_cancel_steps_by_the_services_design_and_policy(file):
    design = load_design(MODERATION)
    policy = design.policy_type(max_attempts=17)
    options = {"design": design, "policy": policy, "duties": {"moderate": Hook(HANG)}}
    async with Runtime(Model(), store=file, drain_ms=0, **options) as runtime:
        turn = await reaches(runtime, await runtime.submit("chat", "Hi"), status="moderating")
    async with Runtime(None, store=file, worker=False) as of_another_design:
        assert [each.status for each in await of_another_design.turns()] == ["moderating"]
    status, said = await run(file, "cancel", turn.id)
    assert status == 2 and "--design" in said
    status, said = await run(file, "cancel", "gone", turn.id, "--design", MODERATION)
    assert (status, said.splitlines()[1]) == (1, f"{turn.id} is cancelled")
    replay = await replay_turn(file, turn.id, [design])
    assert (replay.problem, replay.steps[-1].setup.policy) == (None, policy)


async def test_a_policy_is_asked_for_if_the_store_does_not_tell(file, tmp_path):
    for attempts in 3, 4:
        policy = Policy(max_attempts=attempts)
        async with Runtime(None, store=file, worker=False, policy=policy) as runtime:
            turn = await runtime.submit("chat", "Hi")
    status, said = await run(file, "cancel", turn.id)
    assert status == 2 and "--policy" in said
    (toml := tmp_path / "policy.toml").write_text("max_attempts = 4")
    assert (await run(file, "cancel", turn.id, "--policy", toml))[0] == 0
    assert (await replay_turn(file, turn.id)).steps[-1].setup.policy == policy


async def test_what_failed_since_a_time_is_retried_once(store):
    await bulk.fill(store, [(ago(90), "too old", "failed")])
    async with Runtime(by_message(Model(), bad=Model([ValueError()])), store=store) as runtime:
        failed, passed = [await ask(runtime, "bad", name) for name in (ESCAPE, "moved on")]
        await ask(runtime, "Hi", "moved on")
    assert (
        await listed(store, "retry", "--since=1h", "--dry-run", field="result") == ["to retry"] * 2
    )
    status, said = await run(store, "retry", "--since=1h", "--prefix", "moved")
    assert status == 2 and "End it with your separator" in said
    first, second = await listed(store, "retry", "--since", "1 hour ago")
    assert (first["turn"], first["result"], second["turn"]) == (failed.id, "retried", passed.id)
    status, said = await run(store, "retry", "--since", "1h")
    assert status == 1 and "not retried: only a conversation's latest turn" in said
    assert said.endswith(": 1 replaced already, 1 not retried.\n")
    assert await listed(store, "turns", "--status", "queued", field="id") == [first["new_turn"]]
    assert await verify_store(store) == []


def test_delete_asks_first_and_refuses_an_empty_prefix(file):
    def delete(*arguments, typed=""):
        result = CliRunner().invoke(main, ["delete", "--store", str(file), *arguments], typed)
        return result.exit_code, result.output

    asyncio.run(bulk.fill(file, [(1, name, "completed") for name in ("a/1", "a/1", "a/2", "b:")]))
    assert delete("--prefix", "", "--yes")[0] == 2
    status, said = delete("--prefix", "a/")
    assert status == 1 and "3 turns in 2 conversations" in said
    assert delete("--prefix", "a/", typed="y\n")[1].endswith("Turns erased: 3\n")
    assert "End it with your separator" in delete("--prefix", "b", "--yes")[1]
    assert delete("--prefix", "b:", "--yes") == (0, "Turns erased: 1\n")


@pytest.mark.parametrize("command", [["turns"], ["calls"], ["cancel", "a"]])
async def test_no_command_creates_a_store(file, command):
    status, said = await run(file, *command)
    assert (status, "no such file" in said, file.exists()) == (2, True, False)


@pytest.fixture
def in_berlin(monkeypatch):
    monkeypatch.setenv("TZ", "CET-1")
    time.tzset()
    yield datetime(2026, 3, 1, 15, tzinfo=UTC)
    monkeypatch.undo()
    time.tzset()


def test_times_are_read_as_people_type_them(in_berlin):
    now_ms = in_berlin.timestamp() * 1000
    minutes_ago = {
        0: ["now"],
        90: ["90m", "1h30m", "1.5 Hours ago", " 1 hr 30 mins ", "5400s", "14:30", "2:30 PM"],
        120: ["2pm", "today at 14:00:00", "13:00 UTC", "2026-03-01 14:00", "2026-03-01T13:00Z"],
        180: ["2026-03-01T15:00:00.000+03:00", "2026-03-01 1pm", "2026-03-01 12:00:00.0 utc"],
        16 * 60: ["today", "12am", "0:00", "2026-03-01"],
        19 * 60: ["yesterday 9pm"],
        7 * 24 * 60: ["1w", "7 days"],
    }
    for minutes, texts in minutes_ago.items():
        for text in texts:
            assert parse(text, in_berlin).at_ms(now_ms) == now_ms - minutes * MINUTE_MS, text
    for text in "", "5", "25:00", "1/3/2026", "2 months", "0001-01-01", "soon":
        with pytest.raises(ValueError, match="is no time; write it like"):
            parse(text, in_berlin)
    with pytest.raises(ValueError, match="still to come: it means 2026-03-01 17:00 CET"):
        parse("17:00", in_berlin)
