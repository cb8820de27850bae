"""The record reader gives the same answer wherever its chunks happen to end."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from turnproof.review.audit.records import read_records
from turnproof.review.audit.text import CHUNK_SIZE

quick = settings(derandomize=True, database=None, deadline=None, max_examples=100)

scalars = st.none() | st.booleans() | st.floats(allow_nan=False) | st.text('a"\\\n{]é😀')
objects = st.dictionaries(st.sampled_from("abc"), scalars | st.lists(scalars, max_size=3))
chunk_sizes = st.integers(1, 40)


def read(text, chunk_size):
    chunks = (text[start : start + chunk_size] for start in range(0, len(text), chunk_size))
    warned_lines = []
    found = list(read_records(chunks, lambda line, _: warned_lines.append(line)))
    return found, warned_lines


@quick
@given(st.lists(objects, max_size=5), st.booleans(), st.sampled_from([None, 2]), chunk_sizes)
def test_what_was_written_is_read_back(items, as_array, indent, chunk_size):
    text = "\n".join(json.dumps(item, indent=indent) for item in ([items] if as_array else items))
    found, warned_lines = read(text, chunk_size)
    assert ([record for _, record in found], warned_lines) == (items, [])


@quick
@given(st.lists(st.tuples(objects, st.none() | st.integers(1, 60)), max_size=6), chunk_sizes)
def test_each_line_is_a_record_or_a_warning(items, chunk_size):
    lines, whole, cut = [], [], []
    for number, (item, length) in enumerate(items, start=1):
        lines.append(json.dumps(item)[:length])
        if lines[-1] == json.dumps(item):
            whole.append((number, item))
        else:
            cut.append(number)
    assert read("\n".join(lines), chunk_size) == (whole, cut)


def test_lines_after_a_long_record_keep_their_order_and_numbers():
    long_record = {"text": "x" * 9 * CHUNK_SIZE}
    short_records = [{"n": number, "pad": "x" * 1000} for number in range(500)]
    lines = [json.dumps(long_record), "{broken", *map(json.dumps, short_records)]
    found, warned_lines = read("\n".join(lines), CHUNK_SIZE)
    assert found == [(1, long_record), *enumerate(short_records, start=3)]
    assert warned_lines == [2]
