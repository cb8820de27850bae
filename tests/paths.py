"""Drives the real runtime and store along a path of the explored graph.

A worker takes a stored duty as soon as it can, so a path holds each duty back by having no worker,
or one whose hooks hang, and performs it by starting a worker that will do just that.
To add an event, give `Driver` a method `do_EVENT`, or add it to `MODEL_DOES`.
"""

import asyncio
from dataclasses import replace

import networkx as nx
from controlled import DAY_MS, Process, client, pause, skip_time
from harness import hang, until

from turnproof.runtime import Transient, limits

STALL_MS = 1_000
FINISH = object()

MODEL_DOES = {
    "open": lambda: None,
    "chunk": lambda: "text",
    "finish": lambda: FINISH,
    "reply_too_long": lambda: "x" * (limits.REPLY_CHARACTERS + 1),
    "transient_error": Transient,
    "out_of_memory": MemoryError,
    "permanent_error": ValueError,
}


def covering_paths(graph, starts):
    """Shortest paths that take every transition from every state by every event that can."""
    graph = _as_the_runtime_goes(graph)
    routes = nx.multi_source_dijkstra_path(graph, set(starts))
    nearest = {}
    for node, route in sorted(routes.items(), key=lambda item: len(item[1])):
        for _, target, edge in graph.out_edges(node, data=True):
            if edge["transitions"]:
                nearest.setdefault(_case(graph, node, edge), (route, edge | {"target": target}))
    paths, covered = [], set()
    for case, (route, last) in reversed(nearest.items()):
        if case not in covered:
            edges = [*(next(iter(graph[a][b].values())) for a, b in nx.utils.pairwise(route)), last]
            covered |= {_case(graph, *step) for step in zip(route, edges, strict=True)}
            edges += _giving_up(graph, last["target"])
            paths.append((graph.nodes[route[0]]["continue_partial"], edges))
    return paths


def _case(graph, node, edge):
    [turn] = graph.nodes[node]["turns"]
    return turn.state, turn.incident, turn.kind, edge["action"].name, edge["transitions"]


def _as_the_runtime_goes(graph):
    """It gives up on a spent budget in the commit that charges it, so nothing can come between."""
    graph = graph.copy()
    for node in graph:
        if forced := _giving_up(graph, node):
            edges = graph.out_edges(node, keys=True, data=True)
            graph.remove_edges_from([edge for edge in edges if edge[3] not in forced])
    return graph


def _giving_up(graph, node):
    edges = (edge for *_, edge in graph.out_edges(node, data=True))
    return [e for e in edges if e["action"].name == "allow" and "give_up" in e["transitions"]]


class Driver:
    def __init__(self, store, design, policy):
        self.store, self.design = store, design
        self.policy = replace(policy, stall_timeout_ms=STALL_MS)
        self.worker, self.cues, self.steps = None, None, 0

    async def __aenter__(self):
        self.web = await client(self.store, design=self.design).__aenter__()
        self.turn = await self.web.submit("chat", "Hi")
        return self

    async def __aexit__(self, *error):
        await self.stop_worker()
        await self.web.__aexit__(*error)

    async def play(self, edge):
        """Make the edge's action happen, and wait until it is in the journal."""
        name = edge["action"].name
        self.steps += bool(edge["transitions"])
        if name in MODEL_DOES:
            self.cues.put_nowait(MODEL_DOES[name]())
        elif not await self.is_journaled() or not edge["transitions"]:
            await getattr(self, f"do_{name}")()
        await until(self.is_journaled)
        if not (await self.web.record(self.turn)).leased:
            await self.stop_worker()

    async def is_journaled(self):
        return len(await self.web.journal(self.turn)) >= self.steps

    async def start_worker(self, **hooks):
        options = {"on_recovery": hang, "on_outcome": hang, "drain_ms": 0} | hooks
        worker = Process(
            self.respond, self.store, design=self.design, policy=self.policy, **options
        )
        self.worker = await worker.__aenter__()

    async def stop_worker(self):
        worker, self.worker = self.worker, None
        if worker:
            await worker.__aexit__(None, None, None)

    async def respond(self, request):
        if request.turn_id != self.turn.id:
            await hang()
        await self.next_cue()
        return self.stream()

    async def stream(self):
        while (cue := await self.next_cue()) is not FINISH:
            yield cue

    async def next_cue(self):
        if isinstance(cue := await self.cues.get(), Exception):
            raise cue
        return cue

    async def do_wake(self):
        self.cues = asyncio.Queue()
        await self.start_worker()

    async def do_allow(self):
        await self.start_worker(on_recovery=lambda _: True)

    async def do_veto(self):
        await self.start_worker(on_recovery=lambda _: False)

    async def do_outcome_delivered(self):
        await self.start_worker(on_outcome=lambda _: None)

    async def do_stall(self):
        await pause(STALL_MS)

    async def do_crash(self):
        await self.worker.crash()
        await self.start_worker()

    async def do_handover(self):
        await self.stop_worker()

    async def do_cancel(self):
        await self.web.cancel(self.turn.id)

    async def do_supersede(self):
        await self.web.submit("chat", "Never mind", if_busy="supersede")

    async def do_new_message(self):
        await self.web.submit("chat", "And another thing")

    async def do_leap(self):
        skip_time(DAY_MS)

    async def do_change_policy(self):
        self.policy = replace(self.policy, continue_partial=not self.policy.continue_partial)
