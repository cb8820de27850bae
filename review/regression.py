"""A Spec's counterexamples as pytest tests, which pass once the code is mended."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from textwrap import indent

from ..checker.machine.trace import MachineTrace
from ..checker.result import Result, Verdict

HEADER = '''"""Runs that broke a property. Each test fails for as long as its run still does."""

from pathlib import Path

from turnproof.properties import {names}

SPEC = str(Path(__file__).parent / {file!r}) + {variable!r}
'''


def tests_of(result: Result, spec: str, folder: Path) -> str:
    """Returns a pytest module for a file in `folder`. `spec` is FILE.py:NAME."""
    violated = (each for each in result.properties if each.outcome == "violated")
    tests = [test for verdict in violated for test in _tests(verdict)]
    names = [name for name in ("check", "rehearse") if any(f" {name}(SPEC" in t for t in tests)]
    file, _, variable = spec.rpartition(":")
    file = Path(os.path.relpath(file, folder)).as_posix()
    header = HEADER.format(names=", ".join(names), file=file, variable=f":{variable}")
    return "\n\n".join([header, *tests])


def _tests(verdict: Verdict) -> Iterator[str]:
    name, rules = re.sub(r"\W", "_", verdict.name), verdict.subject.rules
    is_of_one_run = verdict.name == "no_trigger_crashes" or rules[0].kind in ("state", "step")
    stories = [each for each in verdict.counterexamples if isinstance(each, MachineTrace)]
    if not (is_of_one_run and stories):
        # No single run shows that something never happens, so this asks the checker again.
        body = f"verdict = check(SPEC)[{verdict.name!r}]\n"
        body += 'assert verdict.outcome == "holds", "\\n".join(map(str, verdict.counterexamples))'
        yield f"def test_{name}():\n{indent(body, '    ')}\n"
        return
    for number, story in enumerate(stories, 1):
        steps = indent("\n".join(story.script) or "pass", "    ")
        body = f"with rehearse(SPEC, {verdict.name!r}) as run:\n{steps}"
        yield f"def test_{name}{f'_{number}' * (len(stories) > 1)}():\n{indent(body, '    ')}\n"
