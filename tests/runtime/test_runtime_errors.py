"""Groups of errors, and errors that come again and again."""

import asyncio
import logging
import uuid

import pytest
from controlled import Process, controlled, pause
from harness import Hook, Model, Spy, ask, call
from pydantic_ai import exceptions as ai

from turnproof.runtime import Rejected, Runtime, Transient, logs
from turnproof.runtime.llm.refusals import translated


@pytest.fixture
def store(tmp_path):
    return str(tmp_path / "turns.db")


def group(*errors):
    return BaseExceptionGroup("several", errors)


@pytest.mark.parametrize(
    ("members", "alone"),
    [
        ([ConnectionError(), group(TimeoutError(), asyncio.CancelledError())], ConnectionError()),
        ([Transient("", 5_000), group(Transient("", 40_000))], Transient("", 40_000)),
        ([Transient("", 5_000), MemoryError()], MemoryError()),
        ([MemoryError(), group(Rejected("content_filter"))], Rejected("content_filter")),
        ([ConnectionError(), Rejected("too_large"), group(KeyError())], KeyError()),
    ],
)
@controlled
async def test_a_group_counts_as_its_gravest_member(store, members, alone):
    async def course(error):
        began = asyncio.get_running_loop().time()
        async with Process(Model([error], ["Hello"]), store) as runtime:
            turn = await ask(runtime, conversation=str(began))
            waited = asyncio.get_running_loop().time() - began > 39
            return turn.status, turn.message, waited, await runtime.path(turn.id)

    assert await course(group(*members)) == await course(alone)


def test_a_providers_errors_are_sorted_inside_groups_and_one_good_fallback_is_enough():
    busy, denied = ai.ModelHTTPError(503, "m"), ai.ModelHTTPError(401, "m")
    reset = ConnectionError()
    assert isinstance(translated(group(group(busy), busy)), Transient)
    assert translated(group(busy, denied)) is None
    assert translated(group(busy, ai.ModelHTTPError(413, "m"))).kind == "too_large"
    assert translated(group(ai.FallbackExceptionGroup("all", [denied, group(reset)]))) is reset


def counted(caplog):
    """How many records have a traceback, and how many repeats the others tell of."""
    counts = [record.args[0] for record in caplog.records if "more like this" in record.msg]
    return len(caplog.records) - len(counts), sum(counts)


@controlled
async def test_responders_tools_and_hooks_log_an_error_once_and_count_the_rest(store, caplog):
    async def respond(request):
        if request.messages[-1].role == "tool":
            raise ValueError(f"no route for {request.turn_id}")
        async for item in Model([call("look")])(request):
            yield item

    options = {"tools": [Spy("look", KeyError())], "on_event": Hook(OSError())}
    async with Process(respond, store, **options) as runtime:
        await asyncio.gather(*(ask(runtime, conversation=str(n)) for n in range(3)))
        assert counted(caplog) == (3, 0)
    assert counted(caplog) == (3, 2 + 2 + len(options["on_event"].calls) - 1)
    assert logging.getLogger("turnproof").filters == []


def log(error, cause=None):
    try:
        raise error from cause
    except Exception:
        logs.counted_log.exception("it failed")


@pytest.mark.parametrize(
    ("first", "second", "is_new"),
    [
        (f"request {uuid.UUID(int=7)}", f"request {uuid.UUID(int=2**128 - 1)}", False),
        ("{'request_id': 'req_011CSHoEeqs5C'}", "{'request_id': 'req_zq9XkkPw'}", False),
        ("order 7: try again in 1.2s", "order 1234: try again in 0.31s", False),
        ("status_code: 500", "status_code: 503", True),
        ("HTTP 502", "HTTP 504", True),
        ("401", "403", True),
        ("no such table", "no such column", True),
    ],
)
@controlled
async def test_only_ids_and_amounts_make_no_difference(caplog, first, second, is_new):
    counting = logs.RepeatFilter()
    for text in first, second:
        log(OSError(text))
        log(ValueError(), OSError(text))
        log(group(OSError(text)))
    counting.close()
    assert counted(caplog) == ((6, 0) if is_new else (3, 3))


@controlled
async def test_counts_come_each_minute_and_none_is_lost_to_a_full_memory(caplog, monkeypatch):
    monkeypatch.setattr(logs, "REMEMBERED_ERRORS", 2)
    counting = logs.RepeatFilter()
    for text in "aaabca":
        log(OSError(text))
    assert counted(caplog) == (4, 2)
    log(OSError("a"))
    await pause(61_000)
    assert counted(caplog) == (4, 3)
    await pause(60_000)
    log(OSError("a"))
    counting.close()
    assert counted(caplog) == (5, 3)


async def test_no_text_from_outside_forges_a_line_of_the_log(store, caplog):
    forged = "x\nERROR forged \x1b[2J\r\u202e\ud800"
    async with Runtime(Model([ValueError(forged)]), store=store) as runtime:
        for _ in range(2):  # the second is only counted, in a line of its own
            await ask(runtime, forged, forged)
    lines = caplog.text.rstrip().split("\n")
    assert len([line for line in lines if not line.startswith("    ")]) == len(caplog.records) == 2
    assert all(map(str.isprintable, lines)) and caplog.text.count("forged \\x1b") == 2
