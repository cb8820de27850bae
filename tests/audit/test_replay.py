"""A store replays as it was written, and an edit to any of its tables is found."""

import asyncio
import json
from dataclasses import replace

import pytest
from replay_support import QUICK, SECRET, edit, fill, respond, turnproof

from turnproof.cli.stores import reading
from turnproof.properties import load_design
from turnproof.runtime import Runtime, StoreError
from turnproof.runtime.replay import rows as replay_rows
from turnproof.runtime.replay import verify_store

CUSTOM = """
from dataclasses import dataclass, replace
from turnproof.model import DEFAULT, Policy, Turn
from turnproof.model.turn import END

@dataclass(slots=True, kw_only=True)
class Counted(Turn):
    failures: int = 0

def count(s):
    s.turn.failures += 1

print("loading")
mine = DEFAULT.replace("fail", reason="my_error")
counting = replace(DEFAULT, turn_type=Counted).replace("fail", do=(count, *END)).named("counting")
"""

JOURNAL, FRAMES = "turn = :turn AND step", "turn = :turn AND seq"
EDITS = {
    "an event": f"UPDATE journal SET event = replace(event, 'transient_error', 'stall')"
    f" WHERE {JOURNAL} > 0",
    "an event that is no JSON": f"UPDATE journal SET event = '{SECRET}' WHERE {JOURNAL} = 2",
    "a transition": f"UPDATE journal SET transitions = 'complete' WHERE {JOURNAL} = 1",
    "a time": f"UPDATE journal SET at_ms = at_ms + 1 WHERE {JOURNAL} = 2",
    "a note": f"UPDATE journal SET note = NULL WHERE {JOURNAL} = 4",
    "a step removed": f"DELETE FROM journal WHERE {JOURNAL} = 2",
    "the last step removed": "DELETE FROM journal WHERE turn = :turn AND event LIKE '%outcome%'",
    "the journal removed": "DELETE FROM journal WHERE turn = :turn",
    "a chunk": "UPDATE chunks SET steps = replace(steps, 'reply', 'lie') WHERE turn = :turn",
    "a chunk that is no JSON": f"UPDATE chunks SET steps = '{SECRET}' WHERE turn = :turn",
    "a chunk without text": "UPDATE chunks SET steps = '[1,2,3,4]' WHERE turn = :turn",
    "a chunk's lease": "UPDATE chunks SET shared = replace(shared, ':', ':1') WHERE turn = :turn",
    "the chunks removed": "DELETE FROM chunks WHERE turn = :turn",
    "a frame": f"UPDATE other_frames SET status = 'lie' WHERE {FRAMES} = 1",
    "a frame of the wrong type": f"UPDATE other_frames SET text = 'lie' WHERE {FRAMES} = 1",
    "a frame removed": f"DELETE FROM other_frames WHERE {FRAMES} = 1",
    "a frame added": "INSERT INTO other_frames VALUES (:turn, 99, 'text', x'41', 0, NULL, NULL)",
    "the message": "UPDATE messages SET text = CAST('lie' AS BLOB) WHERE turn = :turn",
    "the context": "UPDATE messages SET context = '7' WHERE turn = :turn",
    "the turn removed": "DELETE FROM turns WHERE id = :turn",
    "the message removed": "DELETE FROM messages WHERE turn = :turn",
    **{
        name: f"UPDATE turns SET {change} WHERE id = :turn"
        for name, change in {
            "the state": "record = json_set(record, '$.state', 'failed')",
            "the budget": "record = json_set(record, '$.recoveries', 0)",
            "the time of acceptance": "record = json_set(record, '$.accepted_at_ms', 5)",
            "a record that is no JSON": f"record = '{SECRET}'",
            "the reply": "reply = CAST('lie' AS BLOB)",
            "a reply of the wrong type": "reply = 'lie'",
            "the checksum": "checksum = checksum + 1",
            "the conversation": "conversation = CAST('other' AS BLOB)",
            "the tokens": "output_tokens = 0",
            "the lane": "lane = 'start'",
            "the ending's time": "ended_at_ms = NULL",
        }.items()
    },
}


@pytest.fixture
def store(tmp_path):
    return tmp_path / "turns.db"


@pytest.fixture
def custom(tmp_path):
    (file := tmp_path / "mine.py").write_text(CUSTOM)
    return file


async def audit(*arguments):
    result = await turnproof("audit", "--json", *arguments)
    return result.exit_code, json.loads(result.stdout)


async def test_every_kind_of_turn_replays_across_pages_and_policies(store, monkeypatch):
    monkeypatch.setattr(replay_rows, "TURNS_AT_ONCE", 2)
    await fill(store, "fine", "flaky", "down", "broken")
    await fill(store, "flaky", "down", policy=replace(QUICK, continue_partial=True))
    async with Runtime(respond, store=store, drain_ms=0) as runtime:
        await runtime.submit("stall", "superseded")
        await runtime.submit("stall", "handed over", if_busy="supersede")
        await runtime.cancel((await runtime.submit("stall", "cancelled")).id)
        await runtime.submit("stall", "left in the queue")
        assert await verify_store(store) == []
    status, report = await audit(store)
    assert (status, report["turns"], report["tampered"], report["unverified"]) == (0, 10, [], [])


@pytest.mark.parametrize("statement", EDITS.values(), ids=EDITS)
async def test_an_edit_is_found_in_its_turn_alone(store, statement):
    _, turn, _ = await fill(store, "fine", "flaky", "down")
    edit(store, statement, turn=turn)
    status, report = await audit(store)
    assert (status, [found["turn"] for found in report["tampered"]]) == (1, [turn])
    assert SECRET not in json.dumps(report)
    shown = await turnproof("show", turn, "--store", store)
    assert shown.exit_code == (2 if statement == EDITS["the turn removed"] else 1)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE turns SET transcript = replace(transcript, 'secret', 'lie')",
        "UPDATE other_frames SET text = CAST(replace(text, 'secret', 'lie') AS BLOB)"
        " WHERE kind = 'call'",
        "UPDATE other_frames SET text = CAST(replace(text, 'order', 'id') AS BLOB)"
        " WHERE kind = 'step'",
        "UPDATE other_frames SET text = x'7b' WHERE kind = 'step'",
        "UPDATE journal SET event = replace(event, 'secret', 'lie') WHERE event LIKE '%tool_ok%'",
    ],
)
async def test_an_edited_call_or_result_is_tampering(store, statement):
    await fill(store, "tools")
    assert await verify_store(store) == []
    edit(store, statement)
    assert [problem.kind for problem in await verify_store(store)] == ["tampered"]


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE setups SET policy = json_set(policy, '$.max_attempts', 99)",
        "UPDATE setups SET fingerprint = 'another'",
        "DELETE FROM setups",
    ],
)
async def test_an_edited_policy_or_design_is_tampering(store, statement):
    await fill(store, "fine")
    edit(store, statement)
    assert [problem.kind for problem in await verify_store(store)] == ["tampered"]


async def test_a_store_gets_the_same_verdicts_as_its_log(store, tmp_path):
    events = []
    await fill(store, "fine", "flaky", "down", "broken", on_event=events.append)
    (log := tmp_path / "log.json").write_text(json.dumps(events))
    (_, from_log), (status, from_store) = await audit(log), await audit(store)
    assert (status, from_store["incidents"]) == (0, from_log["incidents"])
    assert {found["verdict"] for found in from_store["incidents"]} == {"recovered", "failed"}
    assert from_store["events"] == len(events)


async def test_a_built_in_design_is_found_and_its_dropped_message_reported(store):
    think = load_design("think-0.15")
    await fill(store, "stall", design=think, policy=replace(QUICK, stall_timeout_ms=200))
    result = await turnproof("audit", store)
    assert result.exit_code == 1
    assert "1 dropped incident" in result.stdout
    assert "1 replayed, 0 tampered" in result.stdout
    assert await verify_store(store, designs=[think]) == []
    assert [problem.kind for problem in await verify_store(store)] == ["unverified"]


@pytest.mark.parametrize("name", ["mine", "counting"])
async def test_an_unknown_design_gets_no_verdict_where_it_differs(store, custom, name):
    _, differs = await fill(store, "fine", "broken", design=load_design(f"{custom}:{name}"))
    status, report = await audit(store)
    assert (status, report["tampered"]) == (3, [])
    assert differs in [found["turn"] for found in report["unverified"]]
    assert "--design" in (await turnproof("audit", store)).stdout
    assert (await audit(store, "--design", f"{custom}:{name}"))[0] == 0


async def test_an_unknown_design_does_not_excuse_an_edit(store, custom):
    (turn,) = await fill(store, "broken", design=load_design(f"{custom}:mine"))
    edit(store, EDITS["a time"], turn=turn)
    assert [problem.kind for problem in await verify_store(store)] == ["tampered"]


async def test_pruned_turns_are_counted(store):
    await fill(store, "fine", "flaky")
    async with Runtime(respond, store=store) as runtime:
        await runtime.prune(0)
    await fill(store, "fine")
    status, report = await audit(store)
    assert (status, report["turns"], report["pruned"]) == (0, 3, 2)


async def test_a_store_in_use_is_never_taken_for_tampered(store):
    await fill(store, "fine")
    filling = asyncio.create_task(fill(store, *["flaky"] * 20))
    while not filling.done():
        assert await verify_store(store) == []
    await filling


async def test_a_missing_store_is_not_created(store):
    with pytest.raises(StoreError, match="no such file"):
        await verify_store(store)
    assert not store.exists()


async def test_bad_usage_names_its_cause(store, tmp_path):
    await fill(store, "fine")
    for arguments, cause in [
        ((store, "log.jsonl"), "on its own"),
        (("log.jsonl", "--design", "default"), "--design is for a store"),
        ((store, "--design", "missing.py:x"), "no such file"),
    ]:
        result = await turnproof("audit", *arguments)
        assert (result.exit_code, result.stdout) == (2, "")
        assert cause in result.stderr


@pytest.mark.parametrize("scheme", ["postgresql", "mysql"])
async def test_a_password_is_never_printed(scheme, tmp_path):
    url = f"{scheme}://me:hunter2@/chat?host={tmp_path}"  # a folder with no server's socket in it
    for arguments in ["audit", url], ["audit", "a.log", url], ["show", "abc", "--store", url]:
        result = await turnproof(*arguments)
        assert result.exit_code == 2
        assert "hunter2" not in result.output


@pytest.mark.parametrize("url", ["postgresql://me:a%40b@db/x", "postgresql://db/x?password=a%40b"])
def test_a_password_is_taken_out_of_a_drivers_complaint(url):
    with pytest.raises(Exception, match=r"^bad \*\*\* or \*\*\*$"), reading(url):
        raise StoreError("bad a%40b or a@b")
