"""A model step that is taken by the turn's sub-agents, all at once, in place of its responder."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from dataclasses import dataclass, field, replace
from typing import Any

from ...model import Call
from ..errors import PASSING, Transient, describe, gravest
from ..logs import counted_log
from ..tools.bridge import BridgedCall
from ..transcript.sub_agents import NO_RERUN, SubAgentHistory, SubAgentStep
from ..values import Checkpoint, Output, Part, Reasoning, Request, Usage
from .call_tree import CallTree
from .service import responding
from .tool_run import SubAgent, ToolRun

KEEP_ALIVE = Reasoning(" ", shown=False)


@dataclass
class _Taking:
    parent: ToolRun
    sub_agent: SubAgent
    request: Request
    step: SubAgentStep
    calls: list[BridgedCall] = field(default_factory=list)
    has_output: bool = False

    async def run(self, tell: Callable[[object], None]) -> None:
        """An error that no retry would mend ends the sub-agent, and is raised in its tool."""
        texts: list[str] = []
        try:
            async with responding(self.sub_agent.bridge, self.request) as stream:
                async for item in stream:
                    if isinstance(item, str):
                        texts.append(item)
                    tell(self._note(item))
        except Exception as error:
            if isinstance(gravest(error), (*PASSING, MemoryError)):
                raise
            counted_log.warning("the sub-agent of %s raised", self.step.parent, exc_info=error)
            self.sub_agent.error, self.step.error, self.calls = error, describe(error), []
            self.parent.verdict = "never"  # another process could not raise the same error
        self.step.text, self.step.is_last = "".join(texts), not self.calls
        if not (self.calls or self.step.text.strip() or self.has_output or self.step.error):
            raise Transient("a sub-agent gave no answer")

    def _note(self, item: Any) -> object:
        """Returns what the turn's own step is to hear of it."""
        match item:
            case Usage():
                return item
            case BridgedCall():
                self.calls.append(
                    replace(item, parent=self.step.parent, sub_agent=self.step.sub_agent)
                )
            case Reasoning(metadata=metadata) if metadata is not None:
                self.step.blocks.append((item.text, metadata))
            case Output():
                self.step.output, self.has_output = item.value, True
            case Checkpoint():
                self.step.checkpoint = item.value
            case str():
                return Reasoning(item, shown=False)  # which counts towards the limit on a reply
        return KEEP_ALIVE


async def take_step(tree: CallTree) -> AsyncGenerator[object, None]:
    """Yields what a responder would, and last a `Call` for each parent that can now go on."""
    parents = [call for call in tree.calls.values() if call.status == "delegated"]
    runs = [run for run in await asyncio.gather(*map(tree.waiting_run, parents)) if run]
    takings: list[_Taking] = []
    for run in (run for run in runs if not run.has_ended):
        parent = tree.calls[run.key]
        for number, each in run.sub_agents.items():
            history = tree.histories(parent).get(number, SubAgentHistory())
            waits = any(call.status == "delegated" for call in history.calls)
            if not (waits or history.has_ended or each.returned.done()):
                request = tree.request_for(parent, number, each)
                takings.append(
                    _Taking(run, each, request, SubAgentStep(parent.key, number, each.digest))
                )
    news = asyncio.Queue[object]()
    tasks = [asyncio.create_task(each.run(news.put_nowait)) for each in takings]
    try:
        for task in tasks:
            task.add_done_callback(news.put_nowait)
        for _ in tasks:
            while not isinstance(item := await news.get(), asyncio.Task):
                yield item
            item.result()
    finally:
        for task in tasks:
            task.cancel()
    # A tool may have given up on its sub-agent meanwhile, whose calls must then not run.
    takings = [each for each in takings if not each.sub_agent.returned.done()]
    for each in takings:
        if each.step.text.strip():
            about = {"parent": each.step.parent, "name": each.sub_agent.name}
            yield Part("data-sub-agent", about | {"text": each.step.text})
        for item in each.step.as_block(), *each.calls:
            yield item
    tree.not_to_rerun |= {run.key for run in runs if run.verdict == "never"}
    blocked = {each.step.parent for each in takings if each.calls}
    blocked |= {call.parent for call in parents if call.parent}
    for parent in parents:
        if parent.key in tree.not_to_rerun:
            yield Reasoning("", {NO_RERUN: parent.key})
        if parent.key not in blocked:
            is_pure = (parent.delegation or {}).get("rerun") == "always"
            yield Call(is_pure and tree.may_rerun(parent), resumes=parent.key)
