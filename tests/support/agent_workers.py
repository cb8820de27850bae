"""Worker processes for a pydantic-ai agent, forked from one that has imported it all.

Run as a script, this file is that parent. Each line on its input starts a worker.
"""

import asyncio
import importlib
import json
import logging
import os
import re
import signal
import subprocess
import sys
import time
from functools import wraps
from pathlib import Path

from processes import Log

from turnproof.runtime import Policy, Runtime, current_call

EXAMPLES = Path(__file__).parents[2] / "examples"
HANGS = 13  # a refund of this order never returns
TIMES_OUT, SLOW = 15, 16


class Nursery:
    def __enter__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._parent = subprocess.Popen([sys.executable, __file__], **pipes)
        self._running = False
        return self

    def __exit__(self, *_):
        self._parent.communicate()

    def start(self, **settings):
        print(json.dumps(settings), file=self._parent.stdin, flush=True)
        self._running = int(self._parent.stdout.readline())

    def signal(self, number):
        os.kill(self._running, number)

    def wait(self):
        status, self._running = int(self._parent.stdout.readline()), False
        return status

    def kill(self):
        """Returns once the worker is dead."""
        if pid := self._running:
            self._running = False
            os.kill(pid, signal.SIGKILL)
            assert self._parent.stdout.readline() == f"{-signal.SIGKILL}\n"


def logged(function, log):
    @wraps(function)
    def tool(order: int) -> str:
        log.write(function.__name__, order=order, key=current_call().key)
        if order == HANGS:
            time.sleep(600)
        return function(order)

    return tool


async def work(url, store, log):
    os.environ.update(OPENAI_BASE_URL=f"{url}/v1", OPENAI_API_KEY="key")
    shop = importlib.import_module("shop")
    shop.lookup, shop.refund = logged(shop.lookup, Log(log)), logged(shop.refund, Log(log))
    respond = importlib.import_module("pydantic_agent").respond
    async with Runtime(respond, store=store, policy=Policy(retry_delay_ms=0, lease_ms=600_000)):
        await asyncio.Event().wait()


def run_the_readme(readme, url):
    """Its agent example as it stands. Only its `print` is ours, which pays, and notes the reply."""

    def pay_or_say(text):
        if not (found := re.fullmatch(r"Paid back order (\d+)\.", text)):
            return log.write("said", text=text)
        log.write("refund", order=(order := int(found[1])))
        while order == HANGS or (order == SLOW and not Path("go on").exists()):
            time.sleep(0.01)
        if order == TIMES_OUT:
            raise TimeoutError
        return None

    os.chdir(readme)
    os.environ.update(OPENAI_BASE_URL=f"{url}/v1", OPENAI_API_KEY="key")
    log = Log("log")
    logging.getLogger("turnproof").addFilter(lambda record: log.write("log", line=record.msg))
    code = re.search(r"```python\n(.*?)```", (EXAMPLES.parent / "README.md").read_text(), re.S)[1]
    exec(code, {"print": pay_or_say, "__name__": "__main__"})


def main():
    sys.path.insert(0, str(EXAMPLES))
    for module in (
        "openai.resources",
        "pydantic_ai.models.openai",
        "turnproof.runtime.llm.agents.run",
    ):
        importlib.import_module(module)
    for line in sys.stdin:
        if not (pid := os.fork()):
            os.dup2(2, 1)
            settings = json.loads(line)
            if "readme" in settings:
                return run_the_readme(**settings)
            return asyncio.run(work(**settings))
        print(pid, flush=True)
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
    return None


if __name__ == "__main__":
    main()
