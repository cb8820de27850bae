"""An MCP server on standard input and output. It notes its start and each refund in a file."""

import os
import sys
from pathlib import Path

from mcp.server import MCPServer

server = MCPServer("shop")


def note(line):
    with Path(sys.argv[1]).open("a") as ledger:
        print(line, file=ledger)


@server.tool()
def refund(order: int) -> str:
    note(order)
    return f"Order {order} is refunded."


note("started")
for pid_file in sys.argv[2:]:
    Path(pid_file).write_text(str(os.getpid()))
server.run()
