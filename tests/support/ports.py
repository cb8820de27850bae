"""Ports for servers that start slowly, or must come back on the same one."""

import random
import socket
from contextlib import suppress

# Below those that the system hands out, or another test could be given one while it is unused.
PORTS = range(20_000, 32_000)


def free_port():
    for port in random.SystemRandom().sample(PORTS, 100):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise RuntimeError("no port is free")
