"""The functions that people bring as tools, and what those take, return and raise."""

import asyncio
import concurrent.futures
import enum
import functools
import threading
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal
from uuid import UUID

import pytest
from harness import PATIENCE_S, Model, Spy, answered, ask, call, ending, results
from pydantic import BaseModel, ConfigDict, Field, field_validator

from turnproof.runtime import Runtime, Tool, ToolCall, current_call, limits

ODD_TEXT = "nul \x00 half \ud83d whole \U0001f600 '; DROP TABLE turns; --"


class Address(BaseModel):
    city: str


class Parcel(BaseModel):
    model_config = ConfigDict(strict=True)
    to: Address
    due: date


@dataclass
class Item:
    name: str
    count: int = 1


class Size(enum.Enum):
    SMALL = "small"


class Shop:
    """Find an order."""

    def __call__(self, order: "int"):
        return order

    async def price(self, item: "Item") -> "NotImportedAtRunTime":  # noqa: F821
        """Price an item."""
        return item.count * 3


class AsyncShop:
    async def __call__(self, order: int):
        return order


def balance(shop: Shop, currency: str, *, user: str, **filters):
    """Tell the balance."""
    return [user, currency, filters]


async def told(store, tools, *calls):
    """What the model is told of these calls, which the stored history must repeat."""
    model = Model(calls, ["Done"])
    async with Runtime(model, store=store, tools=tools) as runtime:
        assert await ending(runtime, await ask(runtime)) == answered("Done")
        assert (await runtime.messages("chat"))[:-1] == model.requests[1].messages
    return results(model.requests[1].messages)


def test_the_model_is_told_the_name_the_docstring_and_the_annotations():
    def search(query: Annotated[str, Field(description="Words")], by: Literal["a", "b"] = "a"):
        """Search the orders."""

    tool = Tool(search)
    assert (tool.name, tool.description) == ("search", "Search the orders.")
    assert (tool.schema["type"], tool.schema["required"]) == ("object", ["query"])
    query, by = tool.schema["properties"]["query"], tool.schema["properties"]["by"]
    assert (query["type"], query["description"], by["enum"]) == ("string", "Words", ["a", "b"])


async def test_annotations_are_optional_and_defaults_and_keywords_work_as_in_python(store):
    seen = []

    def bare(a, b=2, log=seen, marker=Shop):
        log.append(a)
        return [a, b, marker.__name__]

    async def anything(**given):
        return given

    def nothing():
        pass

    def page(size: int = Field(10, le=50), start: Annotated[int, Field(alias="from")] = 0):
        return [size, start]

    calls = call("bare", a="1"), call("anything", self=1, name=ODD_TEXT), ToolCall("nothing")
    assert await told(
        store, [bare, anything, nothing, page], *calls, ToolCall("page", {"from": 3})
    ) == [
        ("ok", ["1", 2, "Shop"]),
        ("ok", {"self": 1, "name": ODD_TEXT}),
        ("ok", None),
        ("ok", [10, 3]),
    ]
    assert seen == ["1"]


async def test_arguments_arrive_as_their_annotations_ask(store):
    got = []

    def ship(parcel: Parcel, items: list[Item], size: Size, count: int):
        got.extend([parcel, items, size, count])

    parcel = {"to": {"city": "Oslo"}, "due": "2030-01-02"}
    asked = call("ship", parcel=parcel, items=[{"name": "tea"}], size="small", count="2")
    assert await told(store, [ship], asked) == [("ok", None)]
    parcel = Parcel(to=Address(city="Oslo"), due=date(2030, 1, 2))
    assert got == [parcel, [Item("tea")], Size.SMALL, 2]


async def test_methods_callable_objects_decorated_functions_and_named_lambdas_are_tools(store):
    @functools.cache
    def square(n: "int"):
        return n * n

    def logged(function):
        @functools.wraps(function)
        def wrapper(*arguments, **keywords):
            return function(*arguments, **keywords)

        return wrapper

    @logged
    async def count(item: "Item"):
        return item.count

    tools = [Shop().price, Shop(), AsyncShop(), square, count, Tool(lambda n: -n, name="negate")]
    calls = [call("price", item={"name": "tea"}), call("Shop", order="4")]
    calls += [call("AsyncShop", order=5), call("square", n="3")]
    calls += [call("count", item={"name": "tea"}), call("negate", n=1)]
    assert await told(store, tools, *calls) == [("ok", n) for n in (3, 4, 5, 9, 1, -1)]
    assert [Tool(each).description for each in tools[:2]] == ["Price an item.", "Find an order."]


async def test_what_a_partial_has_fixed_is_neither_shown_to_the_model_nor_its_to_change(store):
    tool = Tool(functools.partial(balance, Shop(), user="owner"))
    assert (tool.name, tool.description) == ("balance", "Tell the balance.")
    assert list(tool.schema["properties"]) == ["currency"]
    calls = call("balance", currency="EUR", year=1), call("balance", currency="EUR", user="other")
    assert await told(store, [tool], *calls) == [
        ("ok", ["owner", "EUR", {"year": 1}]),
        ("error", "Bad arguments. user: Unexpected keyword argument"),
    ]


def generator():
    yield


def by_position(order, /): ...
def variadic(*orders): ...
def opaque(shop: Shop): ...
def undefined(shop: "Missing"): ...  # noqa: F821


@pytest.mark.parametrize(
    ("tools", "complaint"),
    [
        (lambda: ["refund"], "must be a function"),
        (lambda: [Shop], "must be a function"),
        (lambda: [lambda: 1], "name="),
        (lambda: [Tool(Shop(), name="find order")], "ASCII letters"),
        (lambda: [functools.partial(generator)], "must not yield"),
        (lambda: [by_position], "by keyword"),
        (lambda: [variadic], "by keyword"),
        (lambda: [opaque], "opaque has no JSON schema"),
        (lambda: [undefined], "Missing"),
        (lambda: [Shop().price, Tool(Shop(), name="price")], "two tools are named 'price'"),
        (lambda: [Tool(Shop(), timeout_ms=0.5)], "timeout_ms"),
        (lambda: [Tool(Shop(), needs_approval="yes")], "needs_approval"),
        (lambda: [Tool(Shop(), needs_approval=asyncio.sleep)], "plain function"),
        (lambda: [Tool(Shop(), needs_approval=True, client=True)], "needs no approval"),
    ],
)
def test_a_tool_that_could_never_work_is_refused_at_the_start(tools, complaint):
    with pytest.raises((TypeError, ValueError), match=complaint):
        Runtime(Model(), tools=tools())


async def test_a_bad_call_is_an_error_for_the_model_and_nobody_is_asked_to_approve_it(store):
    class Fussy(BaseModel):
        code: str

        @field_validator("code")
        @classmethod
        def known(cls, code):
            return {}[code]

    def refund(orders: list[int], voucher: Fussy | None = None):
        raise AssertionError("it ran")

    bad = [
        (call("refound"), "no tool named 'refound'. The tools are: refund."),
        (call(ODD_TEXT), "no tool named"),
        (call("refund"), "orders: Missing"),
        (call("refund", orders=[7], extra=1), "extra: Unexpected"),
        (call("refund", orders=["seven"] * 60_000), "orders.0: Input should be a valid integer"),
        (call("refund", orders=[7], voucher={"code": "nope"}), "failed with KeyError."),
        (ToolCall("refund", '{"orders": [7'), "must be a JSON object"),
        (call("refund", orders=[float("nan")]), "must be plain JSON"),
        (call("refund", orders={7}), "must be plain JSON"),
        (call("refund", orders="x" * (limits.JSON_CHARACTERS + 1)), "larger than the limit"),
    ]
    outcomes = await told(store, [Tool(refund, needs_approval=True)], *(c for c, _ in bad))
    for (status, result), (_, complaint) in zip(outcomes, bad, strict=True):
        assert (status, complaint in result, len(result) <= 2_000) == ("error", True, True), result


async def test_a_responder_may_use_its_dict_of_arguments_again(store):
    arguments = {"order": 1}
    again = [ToolCall("Shop", arguments), lambda _: arguments.update(order=2)]
    assert await told(store, [Shop()], *again, again[0]) == [("ok", 1), ("ok", 2)]


async def test_results_come_back_as_they_were_or_as_their_json(store):
    row = {"day": date(2030, 1, 2), "sum": Decimal("1.10"), "size": Size.SMALL, "id": UUID(int=0)}
    plain = [ODD_TEXT, {ODD_TEXT: [2**80, 0.1]}, "", None, False, "null"]
    rich = [Address(city="Oslo"), [Item("tea")], row]
    tools = [Spy(f"t{n}", value) for n, value in enumerate(plain + rich)]
    as_text = {"day": "2030-01-02", "sum": "1.10", "size": "small", "id": str(UUID(int=0))}
    expected = [*plain, {"city": "Oslo"}, [{"name": "tea", "count": 1}], as_text]
    assert await told(store, tools, *(call(t.name) for t in tools)) == [("ok", v) for v in expected]


async def test_a_result_that_cannot_be_stored_is_ok_and_says_the_tool_ran(store):
    loop = []
    loop.append(loop)
    huge = "x" * (limits.JSON_CHARACTERS + 1)
    values = [object(), {1}, b"\xff", {1: 2}, loop, 10**5_000, huge, [Item(huge)]]
    tools = [Spy(f"t{n}", value) for n, value in enumerate(values)]
    for status, result in await told(store, tools, *(call(tool.name) for tool in tools)):
        assert status == "ok"
        assert result.startswith("The tool ran, but its result could not be stored.")
    assert [len(tool.runs) for tool in tools] == [1] * len(values)


async def test_a_turns_results_have_a_limit_over_all_its_steps(store, monkeypatch):
    monkeypatch.setattr(limits, "RESULT_BYTES_IN_A_TURN", 2_500)
    model = Model([call("big")], [call("big"), call("big"), call("small")], ["Done"])
    async with Runtime(model, store=store, tools=[Spy("big", "x" * 1_000), Spy("small")]) as rt:
        turn = await ask(rt)
    assert [each.status for each in turn.calls] == ["ok"] * 4
    assert "past the limit of 2,500 bytes" in turn.calls[2].result


class Unprintable(Exception):
    def __str__(self):
        raise RuntimeError


@pytest.mark.parametrize("plain", [False, True])
async def test_whatever_a_tool_raises_is_an_error_for_the_model(store, plain):
    errors = [
        ValueError(ODD_TEXT),
        ConnectionRefusedError(),
        MemoryError(),
        SystemExit(2),
        Unprintable(),
    ]
    errors += [asyncio.CancelledError(), concurrent.futures.CancelledError(), StopIteration()]
    errors += [KeyboardInterrupt(), GeneratorExit()] if plain else []

    def fail(n):
        raise errors[n]

    async def fail_async(n):
        fail(n)

    tool = Tool(fail if plain else fail_async, name="fail")
    outcomes = await told(store, [tool], *(call("fail", n=n) for n in range(len(errors))))
    for (status, result), error in zip(outcomes, errors, strict=True):
        names = type(error).__name__, "RuntimeError"  # for one that would be an order to asyncio
        assert (status, result[:-1].endswith(names)) == ("error", True), result
    assert outcomes[0][1] == "The tool failed with ValueError."


async def test_plain_functions_run_side_by_side_and_know_their_call(store):
    everyone = threading.Barrier(40, timeout=PATIENCE_S)  # more than a default pool's threads

    def meet():
        everyone.wait()
        return current_call().key

    outcomes = await told(store, [meet], *[call("meet")] * everyone.parties)
    assert len({key for status, key in outcomes if status == "ok"}) == everyone.parties


async def test_a_plain_function_that_blocks_past_its_timeout_holds_up_neither_turn_nor_exit(store):
    release = threading.Event()

    def stuck():
        release.wait()

    try:
        [(status, result)] = await told(store, [Tool(stuck, timeout_ms=20)], call("stuck"))
    finally:
        release.set()
    assert (status, "timed out" in result) == ("unknown", True)


def test_there_is_no_current_call_outside_a_tool():
    with pytest.raises(RuntimeError, match="inside a running tool"):
        current_call()
