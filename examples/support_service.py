"""A support service to copy: a sub-agent, refunds that staff approve, steering, a limit, deletion.

It needs `pip install ".[llm,serve,postgres]" fastapi` and `OPENAI_API_KEY`. From this folder:

DATABASE_URL=postgresql:///shop CUSTOMERS='{"a-token": "ada"}' STAFF='{"b-token": "bob"}' \
    uvicorn support_service:app --timeout-graceful-shutdown 1

Run as many of it as you like on one database.
"""

import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any

from fastapi import Body, Depends, FastAPI, HTTPException, Request
from psycopg import AsyncConnection
from pydantic_ai import Agent, RunContext

from turnproof.runtime import Conflict, NotFound, Policy, Runtime, Tool, TurnInfo, current_call
from turnproof.runtime.llm import AgentResponder
from turnproof.runtime.serve import chat_app

DATABASE = os.environ["DATABASE_URL"]
CUSTOMERS, STAFF = (json.loads(os.environ[name]) for name in ("CUSTOMERS", "STAFF"))
TOKENS_FOR_A_CUSTOMER = int(os.environ.get("TOKENS_FOR_A_CUSTOMER", "1000000"))
TOKENS_FOR_A_REQUEST = int(os.environ.get("TOKENS_FOR_A_REQUEST", "10000"))  # at most
TABLES = """
SELECT pg_advisory_xact_lock(hashtext('tables'));
CREATE TABLE IF NOT EXISTS refunds (key text PRIMARY KEY, customer text, order_number int);
CREATE TABLE IF NOT EXISTS spending (turn text PRIMARY KEY, customer text, tokens bigint);
"""

# The agents know nothing of Turnproof but the key that makes a refund safe to repeat.
billing = Agent("openai:gpt-6.1-sol", deps_type=str, instructions="You handle refunds.")
front = Agent("openai:gpt-6.1-sol", deps_type=str, instructions="You help a shop's customers.")


@billing.tool(requires_approval=True)
async def refund(context: RunContext[str], order: int) -> str:
    """Pay an order back."""
    async with await AsyncConnection.connect(DATABASE) as db:
        row = current_call().key, context.deps, order
        await db.execute("INSERT INTO refunds VALUES (%s, %s, %s) ON CONFLICT DO NOTHING", row)
    return f"Order {order} is refunded."


@front.tool
async def ask_billing(context: RunContext[str], task: str) -> str:
    """Hand a task about money to the billing department."""
    return (await billing.run(task, deps=context.deps, usage=context.usage)).output


async def reserve_tokens(turn: TurnInfo) -> str | None:
    """Books the next request before it is made, so that parallel chats cannot pass the limit."""
    async with await AsyncConnection.connect(DATABASE) as db:
        await db.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [turn.tenant])
        query = "SELECT coalesce(sum(tokens), 0) FROM spending WHERE customer = %s AND turn <> %s"
        [(others,)] = await (await db.execute(query, [turn.tenant, turn.id])).fetchall()
        if others + used(turn) + TOKENS_FOR_A_REQUEST > TOKENS_FOR_A_CUSTOMER:
            return "You have used up your plan. Please write to us by mail."
        await book(db, turn, used(turn) + TOKENS_FOR_A_REQUEST)
    return None


async def settle_tokens(turn: TurnInfo) -> None:
    """A turn that has ended, even by its deletion, is charged only what it has used."""
    async with await AsyncConnection.connect(DATABASE) as db:
        await book(db, turn, used(turn))


def used(turn: TurnInfo) -> int:
    return turn.usage.input_tokens + turn.usage.output_tokens


async def book(db: AsyncConnection[Any], turn: TurnInfo, tokens: int) -> None:
    query = "INSERT INTO spending VALUES (%s, %s, %s) ON CONFLICT (turn) DO UPDATE SET tokens = %s"
    await db.execute(query, [turn.id, turn.tenant, tokens, tokens])


runtime = Runtime(
    AgentResponder(
        front,
        deps=lambda context: context["caller"],
        tool_options=[Tool("ask_billing/refund", idempotent=True)],
    ),
    store=DATABASE,
    policy=Policy(max_tokens=100_000),
    on_request=reserve_tokens,
    on_outcome=settle_tokens,
)


def token_of(request: Request) -> str:
    return request.headers.get("authorization", "").removeprefix("Bearer ")


def signed_in(people: dict[str, str]) -> Any:
    def name(request: Request) -> str:
        if found := people.get(token_of(request)):  # your sessions go here
            return found
        raise HTTPException(401)

    return Depends(name)


@asynccontextmanager
async def lifespan(_: FastAPI) -> AsyncIterator[None]:
    async with await AsyncConnection.connect(DATABASE) as db:
        await db.execute(TABLES)
    async with runtime:
        yield


app = FastAPI(lifespan=lifespan)


@app.get("/staff/approvals", dependencies=[signed_in(STAFF)])
async def approvals(after: str | None = None) -> list[dict[str, Any]]:
    return [
        {"turn": turn.id, "key": call.key, "customer": turn.tenant, call.name: call.arguments}
        for turn in await runtime.turns(status="waiting", after=after)
        for call in turn.pending
    ]


@app.post("/staff/approvals/{turn_id}/{key}", status_code=204)
async def decide(
    turn_id: str,
    key: str,
    approve: Annotated[bool, Body(embed=True)],
    staff: Annotated[str, signed_in(STAFF)],
) -> None:
    try:
        await runtime.decide(turn_id, key, approve, by=staff)
    except (NotFound, Conflict) as error:
        raise HTTPException(409 if isinstance(error, Conflict) else 404, str(error)) from error


@app.delete("/api/me", status_code=204)
async def forget(customer: Annotated[str, signed_in(CUSTOMERS)]) -> None:
    await runtime.delete_by_prefix(f"{customer}/")


chat = chat_app(
    runtime,
    authorize=lambda request: CUSTOMERS.get(token_of(request)),
    may_decide=lambda _customer, _call: False,
    if_busy="steer",
)
app.mount("/", chat)  # last, since it takes every other path
