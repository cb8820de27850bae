"""No caller takes up more than their share of the server."""

import asyncio
import json
import tracemalloc

import pytest
from harness import Model, ask, hang, until
from serving import body, served
from starlette.exceptions import HTTPException

from turnproof.runtime import Attachment, Runtime
from turnproof.runtime.serve import bodies, chat_app, parts, responses
from turnproof.runtime.serve import memory_limits as rationing


@pytest.fixture
def file(tmp_path):
    return tmp_path / "turns.db"


@pytest.mark.parametrize("item", ["[[]]", "{}", '""', "0.5", '{"a":0}'])
def test_a_body_of_many_small_items_is_refused_before_it_is_parsed(monkeypatch, item):
    monkeypatch.setattr(bodies, "BODY_ITEMS", 1_000)
    data = bytearray(f"[{','.join([item] * 100_000)}]".encode())
    tracemalloc.start()
    with pytest.raises(HTTPException, match="413: The body has more than"):
        bodies._json(data)
    peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
    assert peak < len(data) // 4


def test_lists_and_objects_have_a_lower_limit(monkeypatch):
    monkeypatch.setattr(bodies, "BODY_CONTAINERS", 3)
    assert bodies._json(bytearray(b'[[], {}, "[[["]')) == [[], {}, "[[["]
    with pytest.raises(HTTPException, match="413: The body has more than 3 lists"):
        bodies._json(bytearray(b"[[], {}, []]"))


@pytest.mark.parametrize("lead", ["", "a", "ab"])
def test_a_file_of_escapes_takes_little_more_than_its_size(lead):
    url = f"data:text/plain,{lead}{'%41' * 600_000}"
    tracemalloc.start()
    file = parts.attachment({"url": url})
    peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
    assert (file.data, peak < 8 * len(url)) == (lead.encode() + b"A" * 600_000, True)


def test_what_a_text_holds_counts_for_nothing(monkeypatch):
    monkeypatch.setattr(bodies, "BODY_ITEMS", 1_000)
    value = body('[{"a\\": 1}], ' * 10_000)
    assert bodies._json(bytearray(json.dumps(value).encode())) == value


@pytest.mark.parametrize("sent", [10, 100_000])
async def test_a_stalled_upload_is_given_up(file, monkeypatch, sent):
    monkeypatch.setattr(bodies, "STALL_MS", 50)
    async with served(Model(), file) as http:
        reader, writer = await asyncio.open_connection("127.0.0.1", http.base_url.port)
        head = "POST /api/chat HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n"
        writer.write(f"{head}content-length: 200000\r\n\r\n{' ' * sent}".encode())
        assert (await reader.readline()).split()[1] == b"408"
        writer.close()


@pytest.mark.parametrize("route", ["follow", "messages"])
async def test_clients_that_read_nothing_hold_little_and_are_given_up(file, monkeypatch, route):
    async def exchanges(*arguments, **options):
        read.append(len(turns := await read_exchanges(*arguments, **options)))
        return turns

    async def send(message):
        if len(message.get("body", b"")) > 1_000:
            await hang()

    def get(caller):
        scope = {"type": "http", "method": "GET", "path": f"/api/chat/c/{route}"}
        return app(scope | {"headers": [(b"user", caller)], "query_string": b""}, hang, send)

    monkeypatch.setattr(responses, "STALL_MS", 600_000)
    async with Runtime(Model(), store=file) as runtime:
        for name in ["ann/c"] * 3 + ["bob/c"]:
            await ask(runtime, "See", name, attachments=[Attachment(b"x" * 600_000, "image/png")])
        read, read_exchanges, runtime.exchanges = [], runtime.exchanges, exchanges
        app = chat_app(runtime, authorize=lambda request: request.headers["user"])
        stalled = [asyncio.create_task(get(b"ann")) for _ in range(10)]
        await until(lambda: len(read) >= rationing.LARGE_AT_ONCE)
        stalled.append(asyncio.create_task(get(b"bob")))
        await until(lambda: len(read) > rationing.LARGE_AT_ONCE)
        await asyncio.sleep(0.1)
        assert read == [1] * (rationing.LARGE_AT_ONCE + 1)
        monkeypatch.setattr(responses, "STALL_MS", 10)
        for task in stalled:
            task.cancel()
        await get(b"ann")


async def test_only_a_few_of_a_callers_stalled_resumes_hold_the_reply(file):
    async def send(message):
        if len(message.get("body", b"")) > 1_000:
            writing.append(message)
            await hang()

    scope = {"type": "http", "method": "GET", "path": "/api/chat/c/stream", "query_string": b""}
    async with Runtime(Model(["x" * 200_000]), store=file) as runtime:
        await ask(runtime, "Hi", "ann/c")
        app, writing = chat_app(runtime, authorize=lambda _: "ann"), []
        stalled = [asyncio.create_task(app(scope | {"headers": []}, hang, send)) for _ in range(10)]
        await until(lambda: len(writing) >= rationing.LARGE_AT_ONCE)
        await asyncio.sleep(0.1)
        assert len(writing) == rationing.LARGE_AT_ONCE
        for task in stalled:
            task.cancel()


async def test_a_history_in_many_pieces_is_one_answer(file, monkeypatch):
    async with served(Model(), file, keep_alive_ms=1) as http:
        for number in range(5):
            await http.say("x" * 70_000, f"m{number}")
        whole = await http.history()
        monkeypatch.setattr(rationing, "BATCH_BYTES", 1)
        async with http.following() as next_event:
            assert (await next_event())["messages"] == await http.history() == whole
