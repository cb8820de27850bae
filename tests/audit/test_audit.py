"""`turnproof audit` as a user runs it."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from turnproof.cli.audit import WARNINGS_SHOWN_PER_FILE, audit
from turnproof.review.audit import records

RECORDINGS = Path(__file__).parents[1] / "data/recordings"
EXPECTED = json.loads((RECORDINGS / "expected.json").read_text())
DROP = RECORDINGS / "think-0.15.1/kill_open_empty_stream_2105.jsonl"
DROP_AS_TAIL = DROP.with_suffix(".tail.jsonl")
MANUAL = Path(__file__).parents[2] / "docs/audit.md"
SECRET = "my_private_words"


def run(*arguments, stdin=None):
    return CliRunner().invoke(audit, list(map(str, arguments)), stdin, catch_exceptions=False)


def run_json(log):
    return run("-", "--json", stdin=log)


def verdicts(result):
    return [incident["verdict"] for incident in json.loads(result.stdout)["incidents"]]


def load(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def lines(items, **layout):
    return "".join(json.dumps(item, **layout) + "\n" for item in items)


def event(kind, timestamp=1, name="chat-1", **payload):
    return {
        "type": f"chat:recovery:{kind}",
        "agent": "Chat",
        "name": name,
        "payload": {"incidentId": "i1", **payload},
        "timestamp": timestamp,
    }


def story(text):
    """Events from a script such as "detected skipped:user_cancelled"."""
    steps = (word.partition(":") for word in text.split())
    return [event(kind, at, reason=reason or None) for at, (kind, _, reason) in enumerate(steps)]


# Verdicts


def test_every_recording_has_an_expectation():
    names = {path.relative_to(RECORDINGS).as_posix() for path in RECORDINGS.rglob("*.jsonl")}
    assert names == set(EXPECTED)


@pytest.mark.parametrize("name", EXPECTED)
def test_recording_gives_its_expected_verdict(name):
    expected = [incident] if (incident := EXPECTED[name]["incident"]) else []
    result = run(RECORDINGS / name, "--json")
    found = json.loads(result.stdout)["incidents"]
    assert [{"verdict": each["verdict"], "flags": each["flags"]} for each in found] == expected
    assert result.exit_code == (1 if verdicts(result) == ["dropped"] else 0)
    assert result.stderr == ""


@pytest.mark.parametrize(
    ("script", "verdict", "flags"),
    [
        ("detected attempt scheduled", "open", []),
        ("detected completed skipped", "recovered", ["reopened"]),
        ("detected exhausted skipped", "failed", ["reopened"]),
        ("detected skipped failed", "failed", ["reopened"]),
        ("detected skipped:continue_disabled", "failed", []),
        ("detected failed skipped", "dropped", ["reopened"]),
        ("detected skipped attempt", "dropped", ["reopened"]),
        ("skipped", "dropped", ["incomplete"]),
        ("detected skipped:conversation_changed", "superseded", []),
        ("detected skipped:no_unanswered_user_message", "superseded", []),
        ("detected skipped skipped:user_cancelled", "cancelled", ["reopened"]),
        ("detected skipped:stream_terminal", "unclear", []),
    ],
)
def test_verdict_and_flags_follow_time_not_input_order(script, verdict, flags):
    [incident] = json.loads(run_json(lines(story(script)[::-1])).stdout)["incidents"]
    key = {"agent": "Chat", "name": "chat-1", "incident_id": "i1"}
    assert incident == {**key, "verdict": verdict, "flags": flags}


@pytest.mark.parametrize(("reason", "verdict"), [("", "dropped"), ({"code": 7}, "unclear")])
def test_odd_skip_reasons(reason, verdict):
    assert verdicts(run_json(lines([event("skipped", reason=reason)]))) == [verdict]


def test_ties_keep_the_order_of_first_delivery():
    failed, skipped = event("failed"), event("skipped")
    assert verdicts(run_json(lines([failed, skipped, failed]))) == ["dropped"]
    assert verdicts(run_json(lines([skipped, failed, skipped]))) == ["failed"]


def test_an_incident_id_belongs_to_one_agent_and_instance():
    other_agent = {**event("completed", 3), "agent": "Support"}
    log = [event("skipped", 1), event("completed", 2, name="chat-2"), other_agent]
    assert verdicts(run_json(lines(log))) == ["dropped", "recovered", "recovered"]


# Chats that were cleared, with the payloads of Think 0.23.0 and agents 0.33.0


def other(kind, agent="Chat", name="chat-1", **payload):
    return {"type": kind, "agent": agent, "name": name, "payload": payload, "timestamp": 0}


AROUND = {
    "clear": other("session:cleared", sessionId=""),
    "clear_notes": other("session:cleared", sessionId="notes"),
    "clear_elsewhere": other("session:cleared", name="chat-2", sessionId=""),
    "start": other("chat:turn:start", trigger="recovery-retry"),
    "finish": other("chat:turn:finish", trigger="recovery-retry", status="completed"),
    "throw": other("chat:turn:finish", trigger="recovery-retry", status="error"),
    "user_start": other("chat:turn:start", trigger="ws-chat"),
    "user_finish": other("chat:turn:finish", trigger="ws-chat", status="completed"),
    "another_completes": event("completed", incidentId="i2"),
}


def timeline(script):
    """Events a millisecond apart: those of `AROUND` by name, and any other of one incident."""
    events = (AROUND.get(word) or event(word) for word in script.split())
    return [each | {"timestamp": at} for at, each in enumerate(events)]


@pytest.mark.parametrize(
    ("script", "verdict"),
    [
        ("detected scheduled clear skipped", "cancelled"),
        ("detected scheduled start clear finish skipped", "cancelled"),
        ("detected scheduled start finish skipped", "cancelled"),
        ("detected scheduled start finish skipped start another_completes", "cancelled"),
        ("clear detected scheduled skipped", "dropped"),
        ("detected scheduled skipped clear", "dropped"),
        ("detected scheduled skipped clear scheduled start finish skipped", "dropped"),
        ("detected scheduled clear_notes skipped", "dropped"),
        ("detected scheduled clear_elsewhere skipped", "dropped"),
        ("detected scheduled user_start user_finish skipped", "dropped"),
        ("detected scheduled start skipped", "dropped"),
        ("detected scheduled start throw skipped", "dropped"),
        ("detected scheduled start attempt scheduled finish skipped", "dropped"),
        ("detected scheduled start finish another_completes skipped", "dropped"),
        ("detected scheduled start finish skipped another_completes", "dropped"),
        ("detected scheduled clear failed", "failed"),
    ],
)
def test_a_skip_is_no_drop_if_the_chat_was_cleared_during_the_recovery(script, verdict):
    for order in 1, -1:
        result = run_json(lines(timeline(script)[::order]))
        assert (verdicts(result)[0], result.exit_code) == (verdict, int(verdict == "dropped"))


@pytest.mark.parametrize("damage", [{"timestamp": "2"}, {"name": [7]}, {"payload": None}])
def test_a_damaged_clear_explains_nothing(damage):
    *before, clear, skip = timeline("detected scheduled clear skipped")
    assert verdicts(run_json(lines([*before, clear | damage, skip]))) == ["dropped"]


# Logs that could show no recovery

HARNESS = [other(kind, agent="Harnessed") for kind in ("connect", "session:message:appended")]
HEALTHY = load(RECORDINGS / "think-0.23.0/healthy.jsonl")


@pytest.mark.parametrize(
    ("log", "status", "unobserved"),
    [
        (HARNESS, 3, ["Harnessed"]),
        (HARNESS[:1], 3, ["Harnessed"]),
        ([each for each in HEALTHY if not each["type"].startswith("chat:")], 3, ["Chat"]),
        (HEALTHY + HARNESS, 3, ["Harnessed"]),
        (load(DROP) + HARNESS, 1, ["Harnessed"]),
        ([*HEALTHY, other("rpc", agent="Scheduler")], 0, None),
    ],
    ids=["harness", "idle", "filtered", "beside a chat", "beside a drop", "no chat agent"],
)
def test_an_agent_without_chat_events_gets_no_verdict(log, status, unobserved):
    result = run_json(lines(log))
    assert (result.exit_code, json.loads(result.stdout).get("unobserved")) == (status, unobserved)


def test_the_report_says_which_agent_it_could_not_see_and_what_to_do():
    report = run("-", stdin=lines([other("connect", agent="Har\x1bnessed")])).stdout
    assert r"No verdict on Har\x1bnessed: the log has no `chat:` event" in report
    assert "Collect the `chat:` events" in report and "ThinkHarness" in report


# Forms of input

FORMS = {
    "array on one line": lambda items: json.dumps(items),
    "pretty array": lambda items: json.dumps(items, indent="\t"),
    "array of batches": lambda items: json.dumps([items[:1], [], items[1:]]),
    "pretty objects": lambda items: lines(items, indent=2, sort_keys=True),
    "from Windows": lambda items: "\ufeff" + lines(items).replace("\n", "\r\n\r\n"),
    "joined Windows files": lambda items: f"\ufeff{lines(items[:1])}\ufeff{lines(items[1:])}",
    "no final newline": lambda items: lines(items).rstrip(),
    "doubled with other key order": lambda items: lines(items) + lines(items, sort_keys=True),
    "gzip": lambda items: gzip.compress(lines(items).encode()),
    "gzip members": lambda items: b"".join(gzip.compress(lines([i]).encode()) for i in items),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("recording", [DROP, DROP_AS_TAIL], ids=["bare", "tail"])
def test_every_form_gives_the_same_result(form, recording):
    result = run_json(FORMS[form](load(recording)))
    assert (result.stdout, result.stderr) == (run(recording, "--json").stdout, "")


@pytest.mark.parametrize("name", [name for name in EXPECTED if ".tail" in name])
def test_an_event_in_a_bare_and_a_tail_log_counts_once(name):
    tail, bare = RECORDINGS / name, RECORDINGS / name.replace(".tail", "")
    together = run(bare, tail, bare, "--json").stdout
    assert together == run(bare, "--json").stdout
    assert json.loads(together)["events"] == len(load(bare))


def test_an_incident_may_span_files_and_standard_input(tmp_path):
    (tmp_path / "early").write_text(lines([event("skipped", 1)]))
    result = run("-", tmp_path / "early", "--json", stdin=lines([event("completed", 2)]))
    assert verdicts(result) == ["recovered"]


def test_unknown_types_are_counted_and_foreign_channels_are_not():
    novel = [{**event("x"), "type": "brand:new", "payload": {"n": [n]}} for n in (1, 2)]
    item = {"diagnosticsChannelEvents": [{"channel": "my-app", "message": "hello"}]}
    result = run_json(lines([*novel, item]))
    assert json.loads(result.stdout) == {"events": 2, "incidents": [], "unobserved": ["Chat"]}
    assert result.stderr == ""


def test_the_real_command_reads_gzip_from_a_pipe():
    command = [sys.executable, "-c", "from turnproof.cli.main import main; main()"]
    result = subprocess.run(
        [*command, "audit", "-", "--json"],
        input=gzip.compress(DROP.read_bytes()),
        capture_output=True,
    )
    assert (result.returncode, verdicts(result), result.stderr) == (1, ["dropped"], b"")


# Cloudflare's envelopes, with the fields of its documentation and its API's types


def tail(calls, **fields):
    logs = [{"message": arguments, "level": "log", "timestamp": 1} for arguments in calls]
    return {"outcome": "ok", "diagnosticsChannelEvents": [], "logs": logs, **fields}


def logpush(calls):
    logs = [{"Level": "log", "Message": arguments, "TimestampMs": 1} for arguments in calls]
    return {"EventTimestampMs": 1, "Outcome": "ok", "Exceptions": [], "Logs": logs}


def row(source, truncated=False):
    cloudflare = {"$workers": {"truncated": truncated}, "$metadata": {"type": "cf-worker"}}
    return {"dataset": "cloudflare-workers", "timestamp": 1, "source": source, **cloudflare}


def answer(rows, count=None, abr_level=1):
    found = {"events": rows, "count": count or len(rows)}
    return {"success": True, "result": {"events": found, "statistics": {"abr_level": abr_level}}}


def entry(message):
    return {"timestamp": 1, "channel": "agents:chat", "message": message}


CHATTER = ["GET /", 200, None, {"type": "click", "payload": 1}, '{"cut', {"channel": "web"}]
WRAPPER = {"type": "log", "timestamp": 1, "channel": "web", "message": "seen", "logs": 1}
ENVELOPES = {
    "Logpush": lambda items: gzip.compress(lines(logpush([CHATTER, [i]]) for i in items).encode()),
    "wrangler tail": lambda items: lines([tail([]), tail([i] for i in items)], indent=4),
    "labelled": lambda items: lines(tail([["chat:", 1, i]]) for i in items),
    "in a logger's object": lambda items: lines(
        logpush([[{**WRAPPER, "payload": i}]]) for i in items
    ),
    "channel entries": lambda items: lines(map(entry, items)),
    "printed entries": lambda items: lines(logpush([[json.dumps(entry(i))]]) for i in items),
    "printed Tail items": lambda items: lines([logpush([[[tail([[i]]) for i in items]]])]),
    "printed and on the channel": lambda items: lines(
        tail([[i]], diagnosticsChannelEvents=[entry(i)]) for i in items
    ),
    "Workers Logs, oldest first": lambda items: json.dumps([row("GET /"), *map(row, items)]),
    "Workers Logs, newest first": lambda items: json.dumps([*map(row, items)][::-1], indent=2),
    "Workers Logs API": lambda items: json.dumps(answer([*map(row, items)][::-1])),
    "Workers Logs dashboard": lambda items: lines(
        (i if isinstance(i, dict) else {"message": i}) | {"$workers": {}} for i in items
    ),
}


@pytest.mark.parametrize("envelope", ENVELOPES)
@pytest.mark.parametrize("printed", [dict, json.dumps], ids=["object", "text"])
def test_every_recording_gives_the_same_result_in_every_envelope(envelope, printed):
    for name in EXPECTED:
        if ".tail" not in name:
            result = run_json(ENVELOPES[envelope](list(map(printed, load(RECORDINGS / name)))))
            assert (result.stdout, result.stderr) == (run(RECORDINGS / name, "--json").stdout, "")


def test_events_are_found_in_a_line_of_text_and_their_labels_are_no_loss():
    text = " and ".join(f"{each['type']} {json.dumps(each)}" for each in story("detected skipped"))
    result = run_json(lines([row({"message": f"{{worker 1}} {text}."})]))
    assert (json.loads(result.stdout)["events"], verdicts(result)) == (2, ["dropped"])
    assert result.stderr == ""


@pytest.mark.parametrize("order", [1, -1], ids=["oldest first", "newest first"])
def test_workers_logs_keeps_the_order_of_events_in_one_millisecond(order):
    rows = [row(event(kind)) for kind in ("detected", "failed", "skipped")]
    assert verdicts(run_json(json.dumps(rows[::order]))) == ["dropped"]


SKIP = event("skipped", 2, partialText=SECRET)
LOSSES = {
    "Cloudflare truncated": logpush([["<<<Logpush: messages truncated>>>"]]),
    "truncated this invocation's": logpush([['{"type":"ch<<<Logpush: log messages truncated>>>']]),
    "invocation's output": logpush([["Log size limit exceeded: More than 256KB of data"]]),
    "Tail item is marked": logpush([[tail([], truncated=True)]]),
    "row is marked as truncated": row(SECRET, truncated=True),
    "Logs row is marked": {"message": SECRET, "$cloudflare": {"truncated": True}},
    "began to sample": tail([], event={"type": "overload", "message": SECRET}),
    "holds 1 of 2,500 rows": answer([row(SECRET)], count=2500),
    "was sampled": answer([row(SECRET)], abr_level=10),
    "a printed recovery event": tail([[SKIP["type"], SKIP["payload"]]]),
    "print all of it": tail([[json.dumps(SKIP)[:-9]]]),
    "JSON is broken": tail([[json.dumps(SKIP | {"type": "rpc"}).replace(" ", "\xa0", 1)]]),
    "as JSON": row(str(SKIP)),
    "it needs a string as name": tail([[SKIP | {"name": None}]]),
    "neither an event": entry(SECRET),
    "nested too deeply": tail([['{"a":' * 100_000]]),
}


@pytest.mark.parametrize("cause", LOSSES)
def test_what_may_hide_an_event_is_a_warning(cause):
    result = run_json(lines([tail([[event("detected")]]), LOSSES[cause]]))
    [warning] = result.stderr.splitlines()
    assert warning.startswith("warning: standard input:2: ")
    assert (cause in warning, SECRET in warning, verdicts(result)) == (True, False, ["open"])


def test_a_log_whose_recovery_events_were_all_printed_in_part_is_not_all_clear():
    calls = [[event("x") | {"type": "connect"}], [SKIP["type"], SKIP["payload"]]]
    result = run_json(lines([tail(calls)]))
    assert (result.exit_code, result.stdout) == (2, "")


# Damage

BROKEN_LINES = {
    "text": SECRET,
    "log prefix": f"[INFO] {SECRET}",
    "cut in a string": f'{{"type":"{SECRET}',
    "cut before a value": f'{{"{SECRET}":',
    "cut in a list": f'{{"{SECRET}":[',
    "brace": "{",
    "scalar": "null",
    "other JSON": f'{{"type":"{SECRET}"}}',
    "deep object": '{"a":' * 100_000,
    "deep array": "[" * 100_000,
    "long number": '{"a":' + "9" * 5000 + "}",
}


@pytest.mark.parametrize("broken", BROKEN_LINES)
@pytest.mark.parametrize("before", [0, 15, 19], ids=["first", "middle", "last"])
@pytest.mark.parametrize("indent", [None, 2], ids=["lines", "pretty"])
def test_a_broken_line_is_one_warning_and_costs_nothing_else(broken, before, indent):
    events = load(DROP)
    head, rest = lines(events[:before], indent=indent), lines(events[before:], indent=indent)
    result = run_json(f"{head}{BROKEN_LINES[broken]}\n{rest}")
    [warning] = result.stderr.splitlines()
    assert warning.startswith(f"warning: standard input:{len(head.splitlines()) + 1}: ")
    assert SECRET not in warning
    assert (result.exit_code, result.stdout) == (1, run(DROP, "--json").stdout)


def test_a_line_inside_a_pretty_record_costs_only_that_record():
    text = json.dumps(story("detected attempt skipped"), indent=2).splitlines()
    text.insert(14, "Reconnecting...")
    result = run_json("\n".join(text))
    assert (json.loads(result.stdout)["events"], verdicts(result)) == (2, ["dropped"])
    [warning] = result.stderr.splitlines()
    assert warning.endswith("skipped lines 12 to 22")


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        (DROP.read_bytes()[:-20], ":19: broken JSON (the log ends inside this record)"),
        (DROP.read_bytes() + '{"name":"é'.encode()[:-1], ":20: broken JSON"),
        (json.dumps(load(DROP))[:-1], ":1: this array is never closed"),
        (gzip.compress(DROP.read_bytes(), mtime=0)[:-12], "gzip data is cut short"),
        (gzip.compress(DROP.read_bytes(), mtime=0) + b"junk", ":20: the gzip data is damaged"),
        (DROP.read_bytes().replace(b"zP4q", b"caf\xe9"), ":2: not UTF-8"),
        (DROP_AS_TAIL.read_text().replace("false", "true", 1), ":1: this Tail item is marked"),
        (DROP.read_text() + '{"diagnosticsChannelEvents":7}', ":20: diagnosticsChannelEvents"),
        (DROP.read_text() + '{"diagnosticsChannelEvents":[7]}', ":20: skipped JSON"),
    ],
    ids=lambda value: value if len(value) < 80 else "",
)
def test_a_damaged_log_is_audited_as_far_as_it_goes(log, cause):
    result = run_json(log)
    assert cause in result.stderr
    assert verdicts(result) == ["dropped"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        *[({"timestamp": bad}, "timestamp") for bad in (None, "1", True, 1e30, float("nan"))],
        ({"payload": [SECRET]}, "payload"),
        ({"payload": {"incidentId": 7}}, "incidentId"),
        ({"agent": None}, "agent"),
        ({"name": [SECRET]}, "name"),
        ({"type": f"chat:recovery:{SECRET}"}, "unknown type"),
        ({"type": 7}, "neither an event"),
    ],
)
def test_an_unusable_recovery_event_is_a_warning(change, cause):
    result = run_json(lines([event("detected"), event("skipped", 2) | change]))
    assert "standard input:2: skipped" in result.stderr
    assert cause in result.stderr
    assert SECRET not in result.stderr
    assert verdicts(result) == ["open"]


def test_a_flood_of_warnings_is_counted():
    result = run_json("noise\n" * (WARNINGS_SHOWN_PER_FILE + 7) + DROP.read_text())
    assert result.stderr.splitlines()[WARNINGS_SHOWN_PER_FILE:] == [
        "warning: standard input: 7 more not shown"
    ]


# Refusals


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"[]",
        b"hello\n",
        b'{"type":"module"}',
        b'{"diagnosticsChannelEvents":[]}',
        gzip.compress(b"", mtime=0),
        lines([event("skipped", None)]).encode(),
        DROP.read_text().encode("utf-16"),
    ],
    ids=lambda content: repr(content[:8]),
)
def test_a_file_without_events_is_an_error_alone_and_a_warning_among_others(tmp_path, content):
    bad = tmp_path / "bad.log"
    bad.write_bytes(content)
    alone, twice, beside = run(bad, "--json"), run(bad, bad), run(bad, DROP, "--json")
    assert (alone.exit_code, alone.stdout, twice.exit_code, twice.stdout) == (2, "", 2, "")
    assert "bad.log: no events found" in alone.stderr
    assert "bad.log and 1 more: no events found" in twice.stderr
    assert (beside.exit_code, beside.stdout) == (1, run(DROP, "--json").stdout)
    assert f"warning: {bad}: no events found" in beside.stderr


@pytest.mark.parametrize(("name", "cause"), [("gone", "No such file"), (".", "Is a directory")])
def test_an_unreadable_file_is_named(tmp_path, name, cause):
    result = run(tmp_path / name)
    assert result.exit_code == 2
    assert f"{tmp_path / name}: {cause}" in result.stderr


def test_the_size_limit_is_on_a_record_not_on_a_line(monkeypatch):
    monkeypatch.setattr(records, "MAX_RECORD_CHARS", 200_000)
    one_line = json.dumps([event("skipped", at) for at in range(5000)])
    assert json.loads(run_json(one_line).stdout)["events"] == 5000
    result = run_json(lines([event("detected"), event("exhausted", partialText="x" * 400_000)]))
    assert result.exit_code == 2
    assert "the record at line 2 is over 200,000 characters long" in result.stderr


# The report


def test_the_manual_shows_the_real_report():
    assert f"\n{run(DROP).stdout}```" in MANUAL.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "reason",
    ["stream_terminal", "awaiting_client_interaction", "submission_not_running", "not_recoverable"],
)
def test_an_unclear_skip_of_think_is_named_and_explained(reason):
    result = run("-", stdin=lines(story(f"detected skipped:{SECRET} skipped:{reason}")))
    assert (result.exit_code, result.stdout.splitlines()[-1].split(":")[0]) == (0, f"  1 {reason}")
    assert f"| `{reason}` |" in MANUAL.read_text(encoding="utf-8")


def test_no_free_text_is_printed():
    log = lines(
        [
            event("scheduled", 1, recoveryKind=SECRET),
            event("failed", 2, reason=SECRET),
            event("skipped", 3, reason=SECRET),
            event("skipped", 4, partialText=SECRET),
        ]
    )
    log += lines([event("skipped", name="chat-2", reason=SECRET)])
    for_people = run("-", stdin=log).output
    assert "1 other reason: not shown" in for_people
    assert "skipped (other reason)" in for_people
    assert SECRET not in for_people + run_json(log).output


def test_names_cannot_drive_the_terminal():
    name = "\x1b[2J[bold]\n\x9b\u202e\ud800 café"
    log = lines([event("skipped", name=name)])
    assert r"Chat/\x1b[2J[bold]\n\x9b\u202e\ud800 café," in run("-", stdin=log).stdout
    as_json = run_json(log).stdout
    assert as_json.isascii()
    assert json.loads(as_json)["incidents"][0]["name"] == name


def test_a_log_whose_recovery_events_are_all_malformed_is_not_all_clear():
    iso = {"timestamp": "2026-01-01T00:00:00Z"}
    log = [each | iso if ":recovery:" in each["type"] else each for each in load(DROP)]
    result = run_json(lines(log))
    assert (result.exit_code, result.stdout) == (2, "")
    assert "epoch milliseconds" in result.stderr
    assert "none can be read" in result.stderr
