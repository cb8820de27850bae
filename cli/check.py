"""`turnproof check`: check a design, a machine or a Spec."""

import gc
import json
import sys
import time
from pathlib import Path

import click

from ..checker.checking import Check, collector_paused
from ..checker.machine.subject import MachineSubject
from ..properties.checking import subject_of
from ..properties.policy.consequences import consequences_of, outcome_of
from ..properties.subject import DesignSubject
from ..review import ci
from ..review.regression import tests_of
from .designs import EXIT_STATUS, max_states_option, timeout_option, working
from .exits import BadInput
from .policies import read_policy

REPORT = click.Path(dir_okay=False, writable=True, path_type=Path)


@click.command()
@click.argument("name", metavar="[DESIGN]", default="default")
@click.option("--deep", is_flag=True, help="Also explore larger budgets, and three messages.")
@click.option("--fail-fast", is_flag=True, help="Stop at the first violation.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--junit", type=REPORT, help="Also write JUnit XML to this file.")
@click.option("--markdown", type=REPORT, help="Also write a Markdown summary to this file.")
@click.option(
    "--write-test", type=REPORT, help="Write a Spec's counterexamples to this new file, for pytest."
)
@click.option(
    "--policy",
    "policy_file",
    type=click.Path(path_type=Path),
    metavar="FILE.toml",
    help="Also say what these values mean in model calls and waiting time.",
)
@max_states_option
@timeout_option
def check(
    name: str,
    deep: bool,
    fail_fast: bool,
    as_json: bool,
    junit: Path | None,
    markdown: Path | None,
    write_test: Path | None,
    policy_file: Path | None,
    max_states: int,
    timeout_ms: int,
) -> None:
    """Check a design, or any `transitions` machine.

    DESIGN is FILE.py:NAME or a built-in one: default, think-0.15, think-0.19, think-0.23,
    think-0.15-fallback or think-0.15-error. NAME may also be a Machine, a model that holds one, or
    a function without arguments that gives either; none of its callbacks or conditions run.
    """
    started_s = time.monotonic()
    with working() as progress, collector_paused():
        subject = subject_of(name, deep=deep)
        turns = subject.design if isinstance(subject, DesignSubject) else None
        if policy_file and not turns:
            raise BadInput(f"--policy is for a design, and {subject.name} is a plain machine")
        if write_test and not (isinstance(subject, MachineSubject) and subject.runs_callbacks):
            raise BadInput(f"--write-test is for a Spec, and {subject.name} is not one")
        if write_test and write_test.exists():
            raise BadInput(f"{write_test} exists already; name a new file")
        policy = read_policy(policy_file, turns.policy_type) if policy_file and turns else None
        result = Check(
            subject,
            max_states=max_states,
            timeout_ms=timeout_ms,
            progress=progress,
            fail_fast=fail_fast,
        ).result
        left_ms = timeout_ms - round((time.monotonic() - started_s) * 1000)
        consequences = None
        if turns and policy:
            consequences = consequences_of(turns, policy, timeout_ms=left_ms, progress=progress)
        gc.freeze()  # the process is about to end, and sweeping up would take a tenth of its time

    if as_json:
        more = {"policy": consequences.to_dict()} if consequences else {}
        click.echo(json.dumps(result.to_dict() | more, indent=2))
    else:
        click.echo(f"{result}\n\n{consequences}" if consequences else result)
    for file, render in ((junit, ci.junit), (markdown, ci.markdown)):
        if file:
            _write(file, render(result, consequences))
    if write_test and result.outcome == "violated":
        _write(write_test, tests_of(result, name, write_test.parent))
    sys.exit(EXIT_STATUS[outcome_of(result, consequences)])


def _write(file: Path, text: str) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise BadInput(f"cannot write {file}: {error.strerror}") from error
