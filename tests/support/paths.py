"""Drives the real runtime and store along a path of the explored graph.

A worker takes a stored duty as soon as it can, so a path holds each duty back by having no worker,
or one whose hooks hang, and performs it by starting a worker that will do just that.
To add an event, give `Driver` a method `do_EVENT`, or add it to `MODEL_DOES` or `TOOL_DOES`.
"""

import asyncio
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import networkx as nx
from controlled import DAY_MS, Process, client, pause, skip_time
from harness import hang, until

from turnproof.model.events import TOOL_NEWS
from turnproof.properties.explorer.world import HOLD_MS
from turnproof.runtime import Part, Tool, ToolCall, Transient, Usage, current_call, limits
from turnproof.runtime.commit import backoff, commands
from turnproof.runtime.tools import collector
from turnproof.runtime.worker.outage import Outage

STALL_MS = 1_000
NEVER_MS = 600_000
FINISH, REFUSE = object(), object()

MODEL_DOES = {
    "open": lambda: None,
    "chunk": lambda: "text",
    "part": lambda: Part("data-x", 1),
    "finish": lambda: FINISH,
    "reply_too_long": lambda: "x" * (limits.REPLY_CHARACTERS + 1),
    "transient_error": Transient,
    "out_of_memory": MemoryError,
    "permanent_error": ValueError,
    "request_refused": lambda: REFUSE,
    "spend": lambda: Usage(1, 0),
}
TOOL_DOES = {"tool_ok": lambda: "result", "tool_error": ValueError}

# The transitions that no path takes, and the tests that do.
NOT_DRIVEN = {
    "inherit_calls": "tests/runtime/test_conversation_retry.py",
    "delegate": "tests/llm/test_sub_agents.py",
    "open_delegation": "tests/llm/test_sub_agents.py",
}


def covering_paths(graph, starts, wanted):
    """Shortest paths that take every transition from every state by every event that can."""
    graph = _as_the_runtime_goes(graph)
    ways = graph.copy()
    actions = graph.edges(keys=True, data="action")
    ways.remove_edges_from(edge for edge in actions if _ends_a_path(edge[3]))
    routes = nx.multi_source_dijkstra_path(ways, set(starts))
    nearest = {}
    for node, route in sorted(routes.items(), key=lambda item: len(item[1])):
        for _, target, edge in graph.out_edges(node, data=True):
            if edge["action"].name == "defer" and len(route) > 1:  # it comes with the message
                continue
            if edge["transitions"] and wanted(graph.nodes[node]["turns"][0], edge["action"]):
                nearest.setdefault(_case(graph, node, edge), (route, edge | {"target": target}))
    paths, covered = [], set()
    for case, (route, last) in reversed(nearest.items()):
        if case not in covered:
            edges = [*(next(iter(ways[a][b].values())) for a, b in nx.utils.pairwise(route)), last]
            covered |= {_case(graph, *step) for step in zip(route, edges, strict=True)}
            follows = _passing_on if "make_way" in last["transitions"] else _forced
            edges += follows(graph, last["target"])
            paths.append((graph.nodes[route[0]]["continue_partial"], edges))
    return paths


def about_tools(turn, action):
    return bool(turn.calls) or action.name == "call_tools"


def about_extras(turn, action):
    earlier_text = action.move and action.move.earlier_text
    return bool(turn.has_parts or earlier_text) or action.name in ("part", "defer", *TOOL_NEWS)


def about_spending(turn, action):
    is_duplicate = action.move and any(call.repeats for call in action.move.calls)
    return bool(turn.tokens or is_duplicate) or action.name == "spend"


def about_holds(turn, action):
    return turn.on_hold or action.name in ("hold", "outage")


def about_timeouts(turn, action):
    return action.name == "notice_delivered" or bool(action.move and action.move.expired)


def _case(graph, node, edge):
    [turn] = graph.nodes[node]["turns"]
    if (move := edge["action"].move) and move.earlier_text:
        return turn.state, turn.kind, turn.has_text, edge["transitions"]
    if turn.batches:  # the mixes of calls are many already, and recovery has paths of its own
        return turn.state, edge["action"].name, frozenset(edge["transitions"])
    return turn.state, turn.incident, turn.kind, edge["action"].name, edge["transitions"]


def _as_the_runtime_goes(graph):
    graph = graph.copy()
    for node, [turn] in graph.nodes(data="turns"):
        edges, forced = list(graph.out_edges(node, keys=True, data=True)), _forced(graph, node)
        graph.remove_edges_from(
            edge
            for edge in edges
            if (edge[3] not in forced if forced else not _can_be_driven(turn, edge[3]))
        )
    return graph


def _can_be_driven(turn, edge):
    action = edge["action"]
    if NOT_DRIVEN.keys() & edge["transitions"]:
        return False
    if action.name == "spend":  # the model's total is always one, and comes on an open stream
        return turn.state != "starting" and not turn.tokens
    if _is_steered(action):  # a worker passes a turn on where it would have woken it
        return action.name == "tool_ok" or turn.duty == "start"
    # Only a broken design makes the runtime fail a turn while its tools run.
    return (turn.state, action.name) != ("acting", "permanent_error")


def _is_steered(action):
    return bool(action.move and action.move.steered)


def _ends_a_path(action):
    """In the runtime a steering message stays, and a quiet time is real, unlike in the graph."""
    return action.name == "defer" or _is_steered(action)


def _passing_on(graph, node):
    edges = graph.out_edges(node, data=True)
    return [edge for *_, edge in edges if "pass_on" in edge["transitions"]]


def _forced(graph, node):
    """It gives up on a spent budget, starts an approved call, and goes on after a timeout or a
    declined call, before anything else can come."""
    [turn] = graph.nodes[node]["turns"]
    unasked = "approval_timeout", "repeats_unknown", "repeats_same_result", "repeats_pending"
    goes_on = turn.state == "queued" and any(call.reason in unasked for call in turn.calls)
    return [
        edge
        for *_, edge in graph.out_edges(node, data=True)
        if (name := edge["action"].name) == "dispatch"
        or (name == "wake" and goes_on and edge["transitions"] and not _is_steered(edge["action"]))
        or (name == "allow" and "give_up" in edge["transitions"])
    ]


def _tools_of(edges, run):
    """A tool for each call on the path, whose timeouts fall in the path's order."""
    calls, timeouts_ms, batch = {}, {}, 0
    for move in (edge["action"].move for edge in edges if edge["action"].move):
        batch += move.event == "call_tools"
        calls |= {_name(batch, at): call for at, call in enumerate(move.calls)}
        if move.event == "tool_timeout":
            timeouts_ms[_name(batch, move.position)] = STALL_MS * (len(timeouts_ms) + 1)
    return [
        Tool(
            partial(run, name),
            name=name,
            idempotent=call.idempotent,
            needs_approval=call.needs_approval,
            approval_timeout_ms=call.approval_timeout_ms or None,
            timeout_ms=timeouts_ms.get(name, NEVER_MS),
        )
        for name, call in calls.items()
    ]


def _name(batch, position):
    return f"tool-{batch}-{position}"


@contextmanager
def judged(question, answer):
    """It takes many turns to tell an outage, and a path has one, so the path is the judge."""
    with (
        patch.object(Outage, question, answer),
        patch.object(backoff, "hold_ms", lambda *_: HOLD_MS),
    ):
        yield


async def _next_of(cues):
    if isinstance(cue := await cues.get(), Exception):
        raise cue
    return cue


class Driver:
    def __init__(self, store, design, policy, edges):
        self.store, self.design = store, design
        self.policy = replace(policy, stall_timeout_ms=STALL_MS)
        self.tools, self.tool_cues = _tools_of(edges, self.run_tool), defaultdict(asyncio.Queue)
        self.worker, self.cues, self.move = None, None, None
        self.steps = self.batches = self.runs = 0
        self.events = {edge["action"].name for edge in edges}
        self.is_steered = False

    async def __aenter__(self):
        self.web = await client(self.store, design=self.design).__aenter__()
        self.turn = await self.web.submit("chat", "Hi", quiet_ms=HOLD_MS * ("defer" in self.events))
        return self

    async def __aexit__(self, *error):
        await self.stop_worker()
        await self.web.__aexit__(*error)

    async def play(self, edge):
        """Make the edge's action happen, and wait until it is in the journal."""
        name, self.move = edge["action"].name, edge["action"].move
        self.steps += bool(edge["transitions"])
        if _is_steered(edge["action"]) and not self.is_steered:
            self.is_steered = True
            await self.web.submit("chat", "In French, please", if_busy="steer")
        if name in MODEL_DOES:
            self.cues.put_nowait(MODEL_DOES[name]())
        elif name in TOOL_DOES:
            self.tool_cues[_name(self.batches, self.move.position)].put_nowait(TOOL_DOES[name]())
        elif not await self.is_journaled() or not edge["transitions"]:
            await getattr(self, f"do_{name}")()
        await until(self.is_journaled)
        if not (await self.web.record(self.turn)).leased:
            await self.stop_worker()

    async def is_journaled(self):
        return len(await self.fired()) >= self.steps

    async def fired(self):
        """An entry that only notes usage has no transitions."""
        entries = await self.web.journal(self.turn)
        return [tuple(entry.transitions.split()) for entry in entries if entry.transitions]

    async def skip_the_wait(self):
        due_at_ms = (await self.web.record(self.turn)).due_at_ms
        for last in (await self.web.journal(self.turn))[-1:]:
            skip_time(max(due_at_ms - last.at_ms, 0))

    async def start_worker(self, **hooks):
        options = {"on_recovery": hang, "on_outcome": hang, "drain_ms": 0}
        if any(tool.approval_timeout_ms for tool in self.tools):
            options["on_waiting"] = hang
        if "request_refused" in self.events:
            options["on_request"] = self.on_request
        options |= hooks
        worker = Process(
            self.respond,
            self.store,
            design=self.design,
            policy=self.policy,
            tools=self.tools,
            **options,
        )
        self.worker = await worker.__aenter__()

    async def stop_worker(self):
        worker, self.worker = self.worker, None
        if worker:
            await worker.__aexit__(asyncio.CancelledError, None, None)  # which cuts its calls off

    async def on_request(self, _):
        """Any cue but a refusal is left for the model."""
        cues = self.cues
        if (cue := await cues.get()) is REFUSE:
            return False
        return cues.put_nowait(cue)

    async def respond(self, request):
        if request.turn_id != self.turn.id:
            await hang()
        await _next_of(self.cues)
        return self.stream()

    async def stream(self):
        while (cue := await _next_of(self.cues)) is not FINISH:
            yield cue

    async def run_tool(self, name):
        self.runs += 1
        while (cue := await _next_of(self.tool_cues[name])) in TOOL_NEWS:
            if cue == "tool_progress":
                current_call().report("text")
            else:
                await current_call().save("text")
        return cue

    async def do_tool_progress(self):
        states = [call.state for call in (await self.web.record(self.turn)).calls]
        self.tool_cues[_name(self.batches, states.index("running"))].put_nowait(self.move.event)

    do_tool_checkpoint = do_tool_progress

    async def do_call_tools(self):
        self.batches += 1
        for position in range(len(self.move.calls)):
            self.cues.put_nowait(ToolCall(_name(self.batches, position)))
        self.cues.put_nowait(FINISH)
        # It takes many steps to repeat a call, so the path is the judge of that too.
        repeats = {_name(self.batches, at): call.repeats for at, call in enumerate(self.move.calls)}
        with patch.object(collector, "repeats", lambda new, *_: repeats[new.name]):
            await until(self.is_journaled)

    async def do_tool_timeout(self):
        """Time passes while `play` waits."""

    async def do_dispatch(self):
        """The worker does this unasked."""

    async def do_approve(self, approve=True):
        record, turn = await self.web.record(self.turn), await self.web.get(self.turn.id)
        call = turn.calls[-len(record.calls) :][self.move.position]
        await self.web.decide(turn.id, call.key, approve, reason="text")

    async def do_deny(self):
        if not self.move.expired:
            return await self.do_approve(False)
        await self.skip_the_wait()
        return await self.start_worker()

    async def do_notice_delivered(self):
        await self.start_worker(on_waiting=lambda _: None)

    async def do_hold(self):
        await self.skip_the_wait()
        with judged("holds", lambda _, commit, row: commit.offer(row, commit.event(row, "hold"))):
            await self.start_worker()
            await until(self.is_journaled)
            await self.stop_worker()

    async def do_outage(self):
        with judged("explains", lambda _, commit, row, event, note: event == "transient_error"):
            self.cues.put_nowait(Transient())
            await until(self.is_journaled)

    async def do_wake(self):
        self.cues = asyncio.Queue()
        if (await self.web.record(self.turn)).on_hold:
            await self.skip_the_wait()
        await self.start_worker()

    do_overspent = do_wake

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
        with patch.object(commands, "text_to_restore", lambda *_: "text"):
            await self.web.cancel(self.turn.id, read=1 if self.move.restoring else None)

    async def do_supersede(self):
        if self.is_steered:
            await self.do_wake()
            return
        await self.web.submit("chat", "Never mind", if_busy="supersede")

    async def do_new_message(self):
        await self.web.submit("chat", "And another thing")

    async def do_leap(self):
        skip_time(DAY_MS)

    async def do_change_policy(self):
        self.policy = replace(self.policy, continue_partial=not self.policy.continue_partial)
