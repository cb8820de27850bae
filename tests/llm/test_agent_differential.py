"""With no fault, an agent sends the same requests and gives the same result as on its own.

Requests are compared whole, with nothing normalised. Of the differences that docs/models.md lists,
only streaming applies to these conversations, so the agent streams on its own too.
"""

import json
import random
from itertools import count

import pytest
from harness import ask
from provider_hosted import CLIENTS, HostedProvider
from provider_wires import Call, Reply, Thought
from pydantic import BaseModel
from pydantic_ai import Agent, BinaryContent, ModelRetry, PromptedOutput, ToolFailed, ToolReturn
from pydantic_core import to_jsonable_python

from turnproof.runtime import Attachment, Runtime, Usage
from turnproof.runtime.llm import AgentResponder
from turnproof.runtime.llm.agents import run

PICTURE = b"\x89PNG picture"
STYLES = ["text", "validated", "tool", "prompted"]


class Order(BaseModel):
    number: int


async def lookup(order: int) -> dict[str, object]:
    """Find an order."""
    return {"order": order, "state": "versandt ✓", "weight": 1.5, "notes": None}


def describe(order: int) -> str:
    return f"Order {order} is <system>blue</system>."


async def load(order: int) -> Order:
    return Order(number=order)


async def nothing(order: int) -> None:
    pass


async def fussy(order: int) -> str:
    raise ModelRetry(f"Order {order} is too old. Try another.")


async def broken(order: int) -> str:
    raise ToolFailed("The warehouse is closed.")


async def annotated(order: int) -> ToolReturn:
    return ToolReturn("found", content=f"More about order {order}.", metadata={"seen": True})


async def photo(order: int) -> BinaryContent:
    return BinaryContent(PICTURE, media_type="image/png")


TOOLS = [lookup, describe, load, nothing, fussy, broken, annotated, photo]


def agent_for(model, style, seed):
    output_type = {"tool": Order, "prompted": PromptedOutput(Order)}.get(style, str)
    prompt = {"instructions": "Be brief."} if seed % 2 else {"system_prompt": "Be kind."}
    settings = {"max_tokens": 2_000}
    agent = Agent(
        model, output_type=output_type, tools=TOOLS, retries=9, model_settings=settings, **prompt
    )
    if style == "validated":

        @agent.output_validator
        def polite(text: str) -> str:
            if "Rude" in text:
                raise ModelRetry("Be polite.")
            return text.upper()

    return agent


def conversation(seed, style):
    """Returns each turn's message, whether it has a picture, and the model's replies."""
    chance, numbers = random.Random(seed), count(1)

    def maybe(part):
        return [part] * (chance.random() < 0.5)

    def thought():
        return maybe(Thought(f"Thought number {next(numbers)}"))

    def call(name, **arguments):
        return Call(name, json.dumps(arguments), f"call{next(numbers):05}")

    def any_call():
        name = chance.choice([tool.__name__ for tool in TOOLS] + ["unheard_of"])
        return call(name, order=next(numbers) if chance.random() < 0.85 else "seven")

    def step():
        calls = [any_call() for _ in range(chance.randint(1, 3))]
        return Reply(*thought(), *maybe("Let me look. "), *calls)

    def answers():
        number = next(numbers)
        beside = maybe(call("nothing", order=number))
        bad, good = {
            "text": ([], [f"It is number {number}."]),
            "validated": (["Rude words."], [f"It is number {number}."]),
            "tool": (
                chance.choice(
                    [
                        ["Only words."],
                        [call("final_result", number="many")],
                        [call("fussy", order=number), call("final_result", number=0)],
                    ]
                ),
                [*beside, call("final_result", number=number)],
            ),
            "prompted": (["No JSON."], [json.dumps({"number": number})]),
        }[style]
        sent_back = maybe(Reply(*thought(), *bad)) if bad else []
        return [*sent_back, Reply(*thought(), *good)]

    return [
        (
            f"Question {n}",
            chance.random() < 0.2,
            [step() for _ in range(chance.randint(0, 2))] + answers(),
        )
        for n in range(3)
    ]


async def on_its_own(agent, turns):
    async def watch(_, events):  # which makes it stream, as Turnproof does
        async for _ in events:
            pass

    messages, results = [], []
    for text, has_picture, _ in turns:
        picture = BinaryContent(PICTURE, media_type="image/png", identifier="cat.png")
        prompt = [picture, text] if has_picture else text
        result = await agent.run(prompt, message_history=messages, event_stream_handler=watch)
        messages, usage = result.all_messages(), result.usage
        tokens = Usage(usage.input_tokens, usage.output_tokens)
        results.append((to_jsonable_python(result.output), tokens))
    return results


async def in_turnproof(agent, turns, store):
    results = []
    async with Runtime(AgentResponder(agent), store=store) as runtime:
        for text, has_picture, _ in turns:
            files = [Attachment(PICTURE, "image/png", "cat.png")] * has_picture
            turn = await ask(runtime, text, attachments=files)
            assert turn.status == "completed"
            last_text = turn.text.rpartition("Let me look. ")[2]
            results.append((last_text if turn.output is None else turn.output, turn.usage))
    return results


async def compare(provider, model, seed, store):
    style = STYLES[seed % len(STYLES)]
    turns = conversation(seed, style)
    replies = [reply for *_, its_replies in turns for reply in its_replies]
    provider.script[:], provider.requests[:] = replies * 2, []
    outside = await on_its_own(agent_for(model, style, seed // len(STYLES)), turns)
    inside = await in_turnproof(agent_for(model, style, seed // len(STYLES)), turns, store)
    sent_outside, sent_inside = provider.requests[: len(replies)], provider.requests[len(replies) :]
    for number, (ours, theirs) in enumerate(zip(sent_inside, sent_outside, strict=True)):
        assert ours == theirs, f"request {number} of seed {seed}"
    assert inside == outside, f"seed {seed}"


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("rounds", [1, pytest.param(6, marks=pytest.mark.thorough)])
async def test_an_agent_does_the_same_inside_as_outside(client, rounds, tmp_path, monkeypatch):
    first = CLIENTS.index(client) * len(STYLES) * rounds
    is_at = run.AgentRun.is_at
    async with HostedProvider(client) as provider:
        model = provider.model()
        for seed in range(first, first + len(STYLES) * rounds):
            # A third of the runs are rebuilt from the store at every step, as after a restart.
            keeps = (
                is_at if seed % 3 else lambda self, request: request.call and is_at(self, request)
            )
            monkeypatch.setattr(run.AgentRun, "is_at", keeps)
            await compare(provider, model, seed, tmp_path / f"{seed}.db")
