"""`turnproof serve`: a responder behind the chat routes, with a page to try it on."""

import asyncio
import logging
import socket
from contextlib import ExitStack
from errno import EADDRINUSE
from ipaddress import ip_address
from pathlib import Path
from typing import Any

import click

from ..model import DesignError
from ..runtime import Policy, Runtime
from ..runtime.limits import QUIET_MS
from ..runtime.logs import keep_as_text
from . import serve_script
from .exits import BadInput
from .policies import read_policy
from .stores import reading
from .user_code import loaded

DEFAULT_STORE = "turns.db"


@click.command()
@click.argument("responder", required=False, metavar="[MODULE:RESPONDER]")
@click.option("--model", metavar="NAME", help="A real model, as PROVIDER:MODEL.")
@click.option("--store", metavar="STORE", help=f"A path or a URL.  [default: {DEFAULT_STORE}]")
@click.option("--policy", type=Path, metavar="FILE.toml", help="The limits on recovery.")
@click.option(
    "--port", type=click.IntRange(0, 65_535), default=8000, show_default=True, metavar="N"
)
@click.option("--host", default="127.0.0.1", show_default=True, metavar="ADDRESS")
@click.option("--authorize", metavar="MODULE:FUNCTION", help="Names each request's caller.")
@click.option("--may-decide", metavar="MODULE:FUNCTION", help="Says who may approve a call.")
@click.option("--allow-anyone", is_flag=True, help="Listen beyond loopback with no --authorize.")
@click.option("--list-to-anyone", is_flag=True, help="List every chat with no --authorize.")
@click.option(
    "--origin", "origins", multiple=True, metavar="URL", help="Another site whose pages may call."
)
@click.option(
    "--client",
    type=click.Choice(["v7", "v6", "v6-live"]),
    default="v7",
    show_default=True,
    help="The AI SDK's version.",
)
@click.option(
    "--if-busy",
    type=click.Choice(["queue", "steer", "supersede", "reject"]),
    default="queue",
    show_default=True,
    help="What a message does while a reply runs.",
)
@click.option(
    "--quiet-ms",
    type=click.IntRange(0, QUIET_MS),
    default=0,
    metavar="N",
    help="How long a new message waits for more.",
)
@click.option("--show-reasoning", is_flag=True, help="Send the model's reasoning to clients.")
def serve(
    responder: str | None,
    model: str | None,
    store: str | None,
    policy: Path | None,
    port: int,
    host: str,
    authorize: str | None,
    may_decide: str | None,
    allow_anyone: bool,
    list_to_anyone: bool,
    origins: tuple[str, ...],
    client: Any,
    if_busy: Any,
    quiet_ms: int,
    show_reasoning: bool,
) -> None:
    """Serve a chat page, and the AI SDK's protocol for useChat.

    With no arguments the model is a script. MODULE:RESPONDER names your responder, or a whole
    Runtime with its tools and hooks. SIGTERM or Ctrl-C hands running turns over, once
    calls with effects have ended. A second one does not wait.
    """
    if responder is not None and model is not None:
        raise click.UsageError("give MODULE:RESPONDER or --model, not both")
    # Loopback alone keeps nobody out, since a proxy may stand before it.
    is_a_trial = responder is None and model is None and not (allow_anyone or origins)
    with reading(store or DEFAULT_STORE), ExitStack() as stack:
        from ..runtime.serve import chat_app
        from ..runtime.serve.server import run

        try:
            limits = read_policy(policy) if policy else None
            runtime = _runtime(responder, model, store, limits, show_reasoning, stack)
            names = None if authorize is None else _load(authorize, stack)
            decides = _load(may_decide, stack) if may_decide else None
            if responder is None and model is None:  # the script's refunds are the user's to try
                decides = decides or (lambda caller, call: True)
            app = chat_app(
                runtime,
                authorize=names,
                origins=origins,
                client=client,
                if_busy=if_busy,
                quiet_ms=quiet_ms,
                page=True,
                list_to_anyone=list_to_anyone or is_a_trial,
                may_decide=decides,
            )
        except TypeError as error:
            hint = "; here, name it with --may-decide" * ("may_decide=" in str(error))
            raise BadInput(f"{error}{hint}") from None
        listener = stack.enter_context(_listen(host, port, bool(authorize) or allow_anyone))
        logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
        logging.getLogger("uvicorn.error").addFilter(keep_as_text)  # for what `authorize` raises
        try:
            asyncio.run(
                run(app, runtime, listener, lambda: click.echo(f"Chat at {_url(listener)}"))
            )
        except DesignError as error:
            raise BadInput(str(error)) from None


def _runtime(
    responder: str | None,
    model: str | None,
    store: str | None,
    policy: Policy | None,
    show_reasoning: bool,
    stack: ExitStack,
) -> Runtime:
    location = DEFAULT_STORE if store is None else store
    if responder is None and model is None:
        return serve_script.runtime(location, policy)
    found = _real_model(model or "") if responder is None else _load(responder, stack)
    if not isinstance(found, Runtime):
        return Runtime(found, store=location, policy=policy, show_reasoning=show_reasoning)
    if store or policy:
        raise BadInput(f"{responder} is a Runtime, which has its own store and policy")
    if show_reasoning:
        raise BadInput(f"{responder} is a Runtime: give it show_reasoning=True instead")
    return found


def _real_model(name: str) -> Any:
    from ..runtime.llm import ModelResponder

    try:
        return ModelResponder(name)
    except Exception as error:  # each provider has its own for a missing key
        hint = "" if ":" in name else "; write PROVIDER:MODEL, as in openai:NAME or anthropic:NAME"
        raise BadInput(f"--model {name}: {error}{hint}") from None


def _load(name: str, stack: ExitStack) -> Any:
    found = stack.enter_context(loaded(name))
    if not (callable(found) or isinstance(found, Runtime)):
        raise BadInput(f"{name} must be a function, not {type(found).__name__}")
    return found


def _listen(host: str, port: int, beyond_loopback: bool) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not (beyond_loopback or ip_address(address[0]).is_loopback):
            raise BadInput(f"others can reach {host}: give --authorize, or else --allow-anyone")
        return socket.create_server(address, family=family, backlog=socket.SOMAXCONN)
    except OSError as error:
        why = "it is in use; give another --port" if error.errno == EADDRINUSE else error.strerror
        raise BadInput(f"cannot listen on {host} port {port}: {why}") from None


def _url(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
