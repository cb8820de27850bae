"""A model that asks again repeats no effect."""

import asyncio
import http.client
import sqlite3
from datetime import datetime
from decimal import Decimal

import httpx
import psycopg
import pytest
from controlled import FaultyStore, Process, controlled
from harness import HANG, Model, Spy, ask, call, calls_reach, frames_of, results

from turnproof.runtime import Bridge, Tool, ToolError
from turnproof.runtime.replay import verify_store

REFUND = call("refund", order=7)


def outcomes(turn):
    return [each.reason or each.status for each in turn.calls]


def cut_off_once(**options):
    return Spy("refund", HANG, "paid", timeout_ms=100, **options)


@controlled
async def test_a_call_that_is_unknown_is_not_repeated_and_the_model_is_told_why(store):
    model = Model([REFUND], [REFUND], [REFUND, call("refund", order=8)], ["Sorry"])
    async with Process(model, store, tools=[refund := cut_off_once()]) as runtime:
        turn = await ask(runtime)
        assert "repeats_unknown" in str(await frames_of(runtime, turn))
    assert outcomes(turn) == ["timeout", "repeats_unknown", "repeats_unknown", "ok"]
    assert (turn.text, len(refund.runs)) == ("Sorry", 2)
    assert "did not run" in results(model.requests[2].messages)[1][1]
    assert await verify_store(FaultyStore(store)) == []


@pytest.mark.parametrize("again", ["retry", "regenerate"])
@controlled
async def test_nor_in_a_turn_that_takes_its_place(store, again):
    model = Model([REFUND], [ValueError()], [REFUND], ["Sorry"])
    async with Process(model, store, tools=[refund := cut_off_once()]) as runtime:
        failed = await ask(runtime)
        if again == "retry":
            turn = await runtime.wait((await runtime.retry(failed.id)).id)
        else:
            turn = await ask(runtime, replaces=failed.id)
    assert (outcomes(turn), len(refund.runs)) == (["timeout", "repeats_unknown"], 1)


@pytest.mark.parametrize(
    "spelling", [{"note": "", "order": 7}, {"order": "7"}, {"order": 7.0}, {"order": 7, "note": ""}]
)
@controlled
async def test_the_same_arguments_are_known_however_they_are_spelt(store, spelling):
    async def refund(order: int, note: str = ""):
        raise TimeoutError

    model = Model([REFUND], [call("refund", **spelling)], ["Sorry"])
    async with Process(model, store, tools=[refund]) as runtime:
        assert outcomes(await ask(runtime)) == ["timeout", "repeats_unknown"]


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ({"amount": "10.5"}, {"amount": "10.50"}, True),
        ({}, {"amount": "10.00", "fee": 1}, True),
        ({"at": "2026-01-01T10:00Z"}, {"at": "2026-01-01T11:00+01:00"}, True),
        ({"amount": "1" * 40 + "1"}, {"amount": "1" * 40 + "2"}, False),
        ({"order": "007"}, {"order": "7"}, False),
    ],
)
@controlled
async def test_they_are_compared_by_value(store, first, second, is_same):
    async def refund(
        amount: Decimal = Decimal(10), fee: float = 1, at: datetime | None = None, order: str = ""
    ):
        raise TimeoutError

    model = Model([call("refund", **first)], [call("refund", **second)], ["Sorry"])
    async with Process(model, store, tools=[refund]) as runtime:
        assert outcomes(await ask(runtime))[1] == ("repeats_unknown" if is_same else "timeout")


@controlled
async def test_where_defaults_are_not_known_any_further_argument_may_be_one(store):
    async def run(call, request):
        raise TimeoutError

    spellings = {"order": 7}, {"order": "7"}, {"order": 7, "note": ""}, {"order": 8}
    model = Model(*([call("refund", **each)] for each in spellings), ["Sorry"])
    async with Process(Bridge(model, run), store) as runtime:
        assert outcomes(await ask(runtime)) == ["timeout", *["repeats_unknown"] * 2, "timeout"]


@controlled
async def test_a_person_who_is_told_so_may_approve_a_repeat(store):
    model, refund = Model([REFUND], [REFUND], ["Paid"]), cut_off_once(needs_approval=True)
    async with Process(model, store, tools=[refund]) as runtime:
        turn, warned = await runtime.submit("chat", "Hi"), []
        for so_far in (), ("unknown",):
            [pending] = (await calls_reach(runtime, turn, *so_far, "awaiting_approval")).pending
            warned.append(pending.repeats_unknown)
            await runtime.decide(turn.id, pending.key, approve=True)
        assert (outcomes(await runtime.wait(turn.id)), warned) == (["timeout", "ok"], [False, True])


@pytest.mark.parametrize(
    ("steps", "answers", "idempotent", "runs"),
    [
        ([[REFUND]] * 6, ["same"], False, 3),
        ([[REFUND]] * 6, [ValueError()], False, 3),
        ([[REFUND, call("refund", order=8)]] * 5, ["same"], False, 6),
        ([[REFUND]] * 6, ["same"], True, 6),
        ([[REFUND]] * 6, [1, 1, 2, 2, 1, 1], False, 6),
        ([[REFUND], [REFUND], [call("refund", order=8)]] * 2, ["same"], False, 6),
    ],
)
@controlled
async def test_three_equal_results_in_a_row_end_a_loop(store, steps, answers, idempotent, runs):
    refund = Spy("refund", *answers, idempotent=idempotent)
    async with Process(Model(*steps, ["Done"]), store, tools=[refund]) as runtime:
        turn = await ask(runtime)
    assert (turn.text, len(refund.runs)) == ("Done", runs)
    assert outcomes(turn).count("repeats_same_result") == len(turn.calls) - runs


def raised_from(error, cause):
    error.__cause__ = cause
    return error


def answered(status):
    return httpx.HTTPStatusError("secret", request=None, response=httpx.Response(status))


REFUSED = raised_from(httpx.ConnectError("secret"), ConnectionRefusedError())


@pytest.mark.parametrize(
    ("error", "status", "told"),
    [
        (TimeoutError("secret"), "unknown", "may or may not"),
        (httpx.ReadTimeout("secret"), "unknown", "may or may not"),
        (raised_from(OSError("secret"), ConnectionResetError()), "unknown", "may or may not"),
        (http.client.IncompleteRead(b""), "unknown", "IncompleteRead. It may or may not"),
        (asyncio.IncompleteReadError(b"", 1), "unknown", "may or may not"),
        (psycopg.OperationalError("secret"), "unknown", "may or may not"),
        (answered(504), "unknown", "may or may not"),
        (raised_from(httpx.ReadTimeout("secret"), REFUSED), "unknown", "may or may not"),
        (REFUSED, "error", "ConnectError"),
        (answered(404), "error", "HTTPStatusError"),
        (sqlite3.OperationalError("secret"), "error", "OperationalError"),
        (KeyError("https://example.com/?key=secret"), "error", "The tool failed with KeyError."),
        (raised_from(ToolError("No such order."), TimeoutError()), "error", "No such order."),
        (ExceptionGroup("secret", [ToolError("No such order.")]), "error", "No such order."),
    ],
)
@controlled
async def test_the_model_learns_what_an_error_means_but_not_its_text(
    store, caplog, error, status, told
):
    async def refund(order):
        raise error

    async with Process(model := Model([REFUND], ["Sorry"]), store, tools=[Tool(refund)]) as runtime:
        turn = await ask(runtime)
    [(seen, result)] = results(model.requests[1].messages)
    assert (seen, told in result, "secret" in str(turn)) == (status, True, False)
    assert type(error).__name__ in caplog.text
