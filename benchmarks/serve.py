"""The delay that the chat routes add to each chunk of many paced HTTP streams, and their memory.

The baseline is a bare Starlette stream of the same events, which stores nothing. Each server is a
process of its own under uvicorn, and the clients share another.
"""

import argparse
import asyncio
import json
import multiprocessing
import resource
import time
from array import array
from collections.abc import AsyncIterator, Callable, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import StreamingResponse
from starlette.routing import Route
from streams import RAMP_S, chunks, model
from support import CHUNK_CHARACTERS, STORE_HELP, in_new_process, peak_mb, print_table

from turnproof.runtime import Runtime
from turnproof.runtime.serve import chat_app

MakeApp = Callable[[argparse.Namespace], Starlette]


def bare(options: argparse.Namespace) -> Starlette:
    async def events() -> AsyncIterator[str]:
        async for text in model(options):
            yield f"data: {json.dumps({'type': 'text-delta', 'id': '1', 'delta': text})}\n\n"
        yield 'data: {"type": "finish"}\n\n'

    async def post(request: Request) -> StreamingResponse:
        await request.json()
        return StreamingResponse(events(), media_type="text/event-stream")

    return Starlette(routes=[Route("/api/chat", post, methods=["POST"])])


def durable(options: argparse.Namespace) -> Starlette:
    runtime = Runtime(lambda _: model(options), store=options.store, concurrency=options.clients)
    return chat_app(runtime, authorize=None)


def serve(make_app: MakeApp, options: argparse.Namespace, parent: Connection) -> None:
    """Tells its port, and once the clients are done, what they cost."""
    config = uvicorn.Config(make_app(options), port=0, ws="none", log_level="warning")
    server = uvicorn.Server(config)

    async def report() -> None:
        while not server.started:
            await asyncio.sleep(0.01)
        idle_mb, cpu_s = peak_mb(), time.process_time()
        parent.send(server.servers[0].sockets[0].getsockname()[1])
        await asyncio.to_thread(parent.poll, None)
        server.should_exit = True
        parent.send((time.process_time() - cpu_s, peak_mb(), peak_mb() - idle_mb))

    async def main() -> None:
        await asyncio.gather(server.serve(), report())

    asyncio.run(main())


async def ask(port: int) -> AsyncIterator[str]:
    """On a plain socket, since an HTTP library would cost more than the server that it measures."""
    message = {"id": "m1", "role": "user", "parts": [{"type": "text", "text": "Hi"}]}
    body = json.dumps({"id": uuid4().hex, "messages": [message]})
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(
        "POST /api/chat HTTP/1.1\r\nhost: 127.0.0.1\r\nconnection: close\r\n"
        f"content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n{body}".encode()
    )
    event = {}
    async for line in reader:  # both servers send whole events, so no chunk's header splits one
        if line.startswith(b"data: {") and (event := json.loads(line[6:]))["type"] == "text-delta":
            yield event["delta"]
    writer.close()
    if event.get("type") != "finish":
        raise AssertionError(f"a stream ended with {event}")


async def read_all(port: int, options: argparse.Namespace) -> tuple[list[float], float, float]:
    """Delays in seconds, the time taken, and the clients' CPU time. The clock is the host's."""
    delays_s, firsts_s = array("f"), array("f")

    async def read(number: int) -> None:
        await asyncio.sleep(RAMP_S * number / options.clients)
        asked_s, last_s, count = time.perf_counter(), 0.0, 0
        async for text in ask(port):
            now_s = time.perf_counter()
            if not count:
                firsts_s.append(now_s - asked_s - 1 / options.rate)
            for at in range(0, len(text), CHUNK_CHARACTERS):
                if (due_s := float(text[at : at + CHUNK_CHARACTERS])) <= last_s:
                    raise AssertionError("a chunk came twice or out of order")
                delays_s.append(now_s - due_s)
                last_s, count = due_s, count + 1
        if count != chunks(options):
            raise AssertionError("chunks were lost")

    wall_s, cpu_s = time.perf_counter(), time.process_time()
    await asyncio.gather(*map(read, range(options.clients)))
    wall_s, cpu_s = time.perf_counter() - wall_s, time.process_time() - cpu_s
    return [*shares(firsts_s, 0.5), *shares(delays_s, 0.5, 0.99, 1)], wall_s, cpu_s


def shares(values: Sequence[float], *wanted: float) -> list[float]:
    ordered = sorted(values)
    return [ordered[round(share * (len(ordered) - 1))] for share in wanted]


def measure(make_app: MakeApp, options: argparse.Namespace) -> list[float]:
    ours, theirs = multiprocessing.Pipe()
    spawn = multiprocessing.get_context("spawn")
    server = spawn.Process(target=serve, args=(make_app, options, theirs))
    server.start()
    theirs.close()
    with ours:  # closing it ends the server, also if a client fails
        delays_s, wall_s, clients_cpu_s = in_new_process(read_all, ours.recv(), options)
        ours.send("done")
        cpu_s, memory_mb, growth_mb = ours.recv()
    server.join()
    busy = [100 * cpu_s / wall_s, 100 * clients_cpu_s / wall_s]
    return [*(1000 * s for s in delays_s), *busy, memory_mb, 1000 * growth_mb / options.clients]


def cells(figures: Sequence[float], sign: str = "") -> list[str]:
    return [f"{figure:{sign}.{1 if at < 4 else 0}f}" for at, figure in enumerate(figures)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=500)
    parser.add_argument("--rate", type=float, default=20, help="chunks a second in each stream")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--store", help=STORE_HELP)
    options = parser.parse_args()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, options.clients + 256), hard))
    with TemporaryDirectory() as folder:
        options.store = options.store or Path(folder, "turns.db")
        base, ours = measure(bare, options), measure(durable, options)
    delays = ["First chunk ms", "p50 ms", "p99 ms", "Worst ms"]
    print_table(
        ["Server", *delays, "CPU %", "Clients' CPU %", "Peak MB", "KB a client"],
        ["Bare Starlette", *cells(base)],
        ["Turnproof", *cells(ours)],
        ["Added", *cells([a - b for a, b in zip(ours, base, strict=True)], "+")],
    )
