"""The limit on JSON is one on its length, and what is large costs little Python and no echo."""

import json
import sys
from collections import OrderedDict, namedtuple
from dataclasses import dataclass
from enum import IntEnum
from typing import Any
from unittest.mock import patch
from uuid import UUID

import pytest
from harness import Model, ask
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from turnproof.runtime import Conflict, NotFound, Runtime, TooLarge, limits
from turnproof.runtime.replay import replay_turn
from turnproof.runtime.tools.collector import CallCollector
from turnproof.runtime.tools.tool import Tool, encode_result
from turnproof.runtime.values import ToolCall

TEXTS = st.lists(st.sampled_from([*'a"\\\n\0\1\2é語😀-', "NaN", "Infinity"])).map("".join)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
    max_leaves=12,
)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)


def length(value):
    if isinstance(value, str):
        return len(value) + 2
    if isinstance(value, dict):
        return max(2, 1 + sum(length(k) + length(v) + 2 for k, v in value.items()))
    if isinstance(value, list):
        return max(2, 1 + sum(length(item) + 1 for item in value))
    return len(json.dumps(value))


@seeded
@given(VALUES)
def test_the_limit_is_on_the_length_of_the_json_without_its_escapes(value):
    with patch.object(limits, "JSON_CHARACTERS", length([value])):
        encoded = encode_result([value])
    assert json.loads(encoded) == json.loads(json.dumps([value]), parse_constant=str)
    with patch.object(limits, "JSON_CHARACTERS", length([value]) - 1), pytest.raises(TooLarge):
        encode_result([value])


def test_a_text_may_be_as_long_as_a_message_however_it_is_escaped():
    text = '語\n😀"' * (limits.JSON_CHARACTERS // 4)
    assert json.loads(limits.plain_json("it", text)) == text


def test_subclasses_count_as_what_they_are():
    value = OrderedDict(a=namedtuple("Pair", "x y")(IntEnum("Number", "one").one, True))
    assert limits.plain_json("it", value) == '{"a":[1,true]}'


def doubled(value, times):
    return doubled([value, value], times - 1) if times else value


def holding_itself(times):
    (value := []).extend([value] * times)
    return value


@dataclass
class Box:
    value: Any


class Wrapper(BaseModel):
    value: Any


def nested(levels):
    return [nested(levels - 1)] if levels else 0


def test_an_object_is_one_level_and_is_converted_once():
    assert json.loads(encode_result(Box(nested(98)))) == {"value": nested(98)}
    with pytest.raises(TooLarge, match="nested deeper"):
        encode_result([Box(nested(98))])
    assert encode_result(Box(iter([1, 2]))) == '{"value":[1,2]}'


FAR_PAST = {
    "numbers": lambda: [10**18] * 2_000_000,
    "long_numbers": lambda: [10**4_000] * 100_000,
    "shared_text": lambda: ["x" * 1_000_000] * 1_000_000,
    "shared_key": lambda: [{"x" * 1_000_000: 0}] * 100_000,
    "shared_lists": lambda: doubled(0, 80),
    "shared_objects": lambda: [UUID(int=0)] * 1_000_000,
    "floats": lambda: [0.1234567890123456] * 1_900_000,
    "text_in_objects": lambda: [Box("x" * 1_000_000)] * 300,
    "text_in_models": lambda: [Wrapper(value="x" * 1_000_000) for _ in range(10)],
    "deep_in_an_object": lambda: Box(nested(100)),
    "deep_in_a_model": lambda: Wrapper(value=nested(100)),
    "itself": lambda: holding_itself(1),
    "itself_often": lambda: holding_itself(100_000),
}


@pytest.mark.parametrize("case", FAR_PAST)
def test_what_is_far_past_the_limit_is_refused_without_being_encoded(case, monkeypatch):
    monkeypatch.setattr(json.JSONEncoder, "encode", None)
    with pytest.raises(TooLarge):
        encode_result(FAR_PAST[case]())


def lines_run(work):
    lines, before = [], sys.gettrace()

    def trace(*_):
        lines.append(1)
        return trace

    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(before)
    return len(lines)


@pytest.mark.parametrize("item", [0, 0.5, "NaN", [], {"a": [1]}])
def test_no_python_runs_for_each_item_of_a_result_or_of_arguments(item):
    def take(items: list): ...

    items, collector = [item] * 50_000, CallCollector([Tool(take)], "turn", 1, [])
    assert lines_run(lambda: encode_result(items)) < 5_000
    assert lines_run(lambda: collector.add_call(ToolCall("take", {"items": items}))) < 5_000
    assert "problem" not in collector.fields()["text"]


async def test_no_error_echoes_a_long_id(tmp_path):
    long, store = "a" * 100_000, tmp_path / "turns.db"
    async with Runtime(Model(), store=store) as runtime:
        turn = await ask(runtime)
        for attempt in (
            *(lambda m=m: m(long) for m in (runtime.get, runtime.wait, runtime.cancel)),
            *(lambda m=m: m(long) for m in (runtime.retry, runtime.path)),
            lambda: runtime.summarize(long, "So far"),
            lambda: runtime.decide(long, "key", True),
            lambda: runtime.decide(turn.id, long, True),
            lambda: runtime.answer(turn.id, long),
            lambda: runtime.send(turn.id, long),
            lambda: runtime.messages("chat", before=long),
            lambda: runtime.messages("chat", limit=long),
            lambda: runtime.submit(long, "Hi"),
            lambda: runtime.submit("chat", "Hi", key=long),
            lambda: runtime.submit("chat", "Hi", if_busy=long),
            lambda: runtime.submit("chat", "Hi", replaces=long),
            lambda: runtime.submit("chat", "Hi", replaces=long, rewind=True),
            lambda: replay_turn(store, long),
        ):
            with pytest.raises((NotFound, Conflict, ValueError)) as raised:
                await attempt()
            assert len(str(raised.value)) < 200
