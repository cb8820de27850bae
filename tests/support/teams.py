"""Agents that call one another, on models that answer from the history alone."""

import asyncio
import json

from pydantic_ai import Agent, RunContext
from pydantic_ai import messages as ai
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from turnproof.runtime import current_call


class Planner(FunctionModel):
    """Makes the calls of each step that `plan(prompt)` lists, and then says their results."""

    def __init__(self, plan, on_request=lambda prompt, step: None):
        self.plan, self.on_request, self.requests = plan, on_request, []
        super().__init__(self._answer, stream_function=self._stream, model_name="planner")

    async def _answer(self, messages, _):
        parts = [part for message in messages for part in message.parts]
        at = max(at for at, part in enumerate(parts) if isinstance(part, ai.UserPromptPart))
        step = sum(isinstance(m, ai.ModelResponse) for m in messages if m.parts[0] in parts[at:])
        prompt = parts[at].content
        self.requests.append((prompt, step))
        if waiting := self.on_request(prompt, step):
            await waiting
        if step < len(steps := self.plan(prompt)):
            return ai.ModelResponse([ai.ToolCallPart(*call) for call in steps[step]])
        results = [str(p.content) for p in parts[at:] if isinstance(p, ai.ToolReturnPart)]
        return ai.ModelResponse([ai.TextPart(f"{prompt}: {', '.join(results)}")])

    async def _stream(self, messages, info):
        for at, part in enumerate((await self._answer(messages, info)).parts):
            if isinstance(part, ai.TextPart):
                yield part.content
            else:
                yield {at: DeltaToolCall(part.tool_name, json.dumps(part.args))}


class Team:
    """`front` has tools that run `billing`, which refunds each order that its prompt lists."""

    def __init__(self, *steps, approval=False, note=None):
        self.log = []
        self.note = note or (lambda *what: self.log.append(what))
        self.front = front = Agent(Planner(lambda _: steps))
        self.billing = billing = Agent(Planner(_refunds), name="billing")
        self.auditor = auditor = Agent(Planner(lambda _: []), name="auditor")

        @billing.tool_plain(requires_approval=approval)
        async def refund(order: int) -> str:
            if waiting := self.note("refund", order):
                await waiting
            return f"refunded {order}"

        @front.tool
        async def ask(ctx: RunContext, task: str) -> str:
            return (await billing.run(task, usage=ctx.usage)).output

        @front.tool_plain
        async def ask_each(tasks: list[str]) -> list[str]:
            async def audited(task):
                done = await billing.run(task)
                return (await auditor.run(done.output)).output

            return await asyncio.gather(*(audited(task) for task in tasks))

        @front.tool_plain
        async def charge_and_ask(task: str) -> str:
            self.note("charge", current_call().key)
            return (await billing.run(task)).output

        @front.tool_plain
        async def ask_and_mail(task: str) -> str:
            result = await billing.run(task)
            if waiting := self.note("mail", task):
                await waiting
            return result.output

    def noted(self, what):
        return [detail for name, detail in self.log if name == what]


def _refunds(prompt):
    return [[("refund", {"order": int(order)})] for order in prompt.split()]
