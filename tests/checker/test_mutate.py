"""`turnproof mutate`: which edits it makes, what counts as a catch, and how it tells of them."""

import json
import os
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from broken_designs import CLOSED
from click.testing import CliRunner

from turnproof.cli.main import main
from turnproof.model import DEFAULT, DesignError, Transition
from turnproof.properties import subject
from turnproof.properties.mutation import trial as mutant_trial
from turnproof.properties.mutation.mutants import mutants
from turnproof.properties.mutation.report import Mutation
from turnproof.properties.mutation.trial import MutantChecker, MutantResult
from turnproof.properties.spec.harmless import HARMLESS

SURVIVED, CAUGHT = MutantResult("survived"), MutantResult("violated", "single_writer")
MAIN = "from turnproof.cli.main import main; main()"
GUARD = "give_up: drop guard budget_exhausted"
DROP = "give_up: drop transition"

# A design that passes, with a budget that keeps its graphs small.
THRIFTY = """
from dataclasses import dataclass
from turnproof.model import DEFAULT, Policy

@dataclass(frozen=True, kw_only=True)
class Thrifty(Policy):
    max_recoveries: int = 0

print("loading")
design = DEFAULT.using(policy=Thrifty).accept("open_stream: drop transition", because="Who cares?")
"""


def edits_of(design, row):
    return {m.edit.removeprefix(f"{row}: "): m for m in mutants(design) if m.row.name == row}


def never(s):
    return False


def is_prepared(s):
    return s.turn.progress > 0


def prepare(s):
    s.turn.progress = 1


def divide(s):
    s.turn.crashes = 0 // s.turn.progress


def test_a_row_gets_every_kind_of_edit_and_nothing_else_changes():
    row, edits = DEFAULT.transition("complete"), edits_of(DEFAULT, "complete")
    release_lease, announce = row.do
    assert {edit: mutant.edited for edit, mutant in edits.items()} == {
        "drop transition": None,
        "drop guard has_answer": row.but(when=()),
        "negate guard has_answer": row.but(when=(), unless=row.when),
        "drop update release_lease": row.but(do=announce),
        "drop update announce": row.but(do=release_lease),
        **{f"redirect to {to}": row.but(dest=to) for to in ("failed", "cancelled", "superseded")},
    }
    for mutant in edits.values():
        expected = [mutant.edited if each == row else each for each in DEFAULT.transitions]
        assert list(mutant.of(DEFAULT).transitions) == list(filter(None, expected))


def test_each_edit_has_a_name_of_its_own_and_an_unless_guard_is_edited_too():
    design = DEFAULT.replace("open_stream", unless=never, do=(prepare, divide, prepare))
    assert max(Counter(mutant.edit for mutant in mutants(design)).values()) == 1
    edits = edits_of(design, "open_stream")
    assert edits["negate guard never"].edited.when == (never,)
    assert edits["drop update prepare (2)"].edited.do == (prepare, divide)


def test_the_default_accepts_only_edits_that_exist_and_fewer_than_a_tenth():
    edits = {mutant.edit for mutant in mutants(DEFAULT)}
    assert HARMLESS.keys() <= edits
    assert len(HARMLESS) <= len(edits) / 10


def trial(design, row, edit):
    return MutantChecker(design).trial(edits_of(design, row)[edit])


@pytest.fixture
def safety_only(monkeypatch):
    """CLOSED fails every turn at once, which makes it quick, and breaks liveness alone."""
    kept = [each for each in subject.PROPERTIES if each.name != "recovers_when_healed"]
    monkeypatch.setattr(subject, "PROPERTIES", kept)


@pytest.mark.parametrize(
    ("row", "edit", "finding"),
    [
        ("start", "drop update announce", MutantResult("violated", "ending_is_announced")),
        ("deliver_outcome", "drop transition", MutantResult("unhandled")),
        ("complete", "drop transition", SURVIVED),  # no run reaches it
    ],
)
def test_a_catch_is_credited_to_what_made_it(safety_only, row, edit, finding):
    assert trial(CLOSED, row, edit) == finding


def test_a_mutant_that_raises_is_not_credited_to_a_property(safety_only):
    def forget(s):
        s.turn.progress = 0

    def insist(s):
        if not is_prepared(s):
            raise ValueError("unprepared")

    design = CLOSED.replace("start", do=(prepare, insist, forget, *CLOSED.transition("start").do))
    assert trial(design, "start", "drop update prepare") == ("raised", "ValueError: unprepared")


def test_z3_catches_what_no_search_reaches(safety_only):
    def delayed(s):
        return s.event.delay_ms == 12_345

    row = Transition("late", on="outcome_delivered", source="failed", when=(delayed, never))
    design = CLOSED.add(row, before="deliver_outcome")
    assert trial(design, "late", "drop guard never") == ("violated", "ending_is_announced")


def test_running_out_of_time_is_no_catch(safety_only, monkeypatch):
    monkeypatch.setattr(mutant_trial, "TIMEOUT_MS", -1)
    assert trial(CLOSED, "start", "drop update announce").outcome == "unknown"


def test_a_survivor_without_a_reason_is_a_finding_until_the_design_accepts_it():
    findings = {DROP: SURVIVED, "complete: drop transition": CAUGHT}
    unexplained = Mutation(DEFAULT, findings)
    assert unexplained.outcome == "violated"
    assert unexplained.to_dict()["survivors"] == [{"edit": DROP, "accepted_because": None}]
    accepted = Mutation(DEFAULT.accept(DROP, because="It is a spare."), findings)
    assert accepted.outcome == "holds"
    assert accepted.to_dict()["survivors"] == [{"edit": DROP, "accepted_because": "It is a spare."}]


@pytest.mark.parametrize("edit", [DROP, "give_up: drop guard misspelt"])
def test_a_reason_that_matches_no_survivor_is_a_finding(edit):
    mutation = Mutation(DEFAULT.accept(edit, because="Why not?"), {DROP: CAUGHT})
    assert (mutation.outcome, mutation.stale_reasons) == ("violated", [edit])
    assert f"remove the reason:\n  {edit}" in str(mutation)


def test_the_reasons_of_the_default_reach_only_unchanged_rows_and_never_go_stale_elsewhere():
    own = DEFAULT.remove("refuse_crowding")
    assert Mutation(own, {GUARD: SURVIVED}).survivors[GUARD].startswith("As in the default design")
    assert Mutation(own, {GUARD: CAUGHT}).outcome == "holds"
    assert Mutation(DEFAULT, {GUARD: CAUGHT}).stale_reasons == [GUARD]
    assert Mutation(own.replace("give_up", on="veto"), {GUARD: SURVIVED}).unexplained == [GUARD]


def test_no_reason_excuses_a_mutant_without_a_verdict():
    mutation = Mutation(DEFAULT, {GUARD: MutantResult("unknown", "z3 gave up")})
    assert (mutation.outcome, mutation.survivors) == ("unknown", {GUARD: None})


def test_the_summary_keeps_weak_catches_apart():
    findings = {
        "a": CAUGHT,
        "b": MutantResult("unhandled"),
        "c": MutantResult("raised", "KeyError: 1"),
    }
    assert str(Mutation(DEFAULT, findings | {GUARD: SURVIVED})).endswith(
        "default: of 4 mutants, 1 break a property, 1 only leave an event unhandled, 1 only raise,"
        " 1 survive (0 unexplained)."
    )


def test_an_empty_reason_is_refused():
    with pytest.raises(DesignError, match="a reason"):
        DEFAULT.accept(DROP, because=" ")


CLOSED_BY_NAME = f"{Path(__file__).parents[1] / 'support/broken_designs.py'}:CLOSED"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([CLOSED_BY_NAME], "must pass before it is mutated"),
        (["--only", "giveup"], "did you mean 'give_up'?"),
    ],
)
def test_a_failing_design_or_an_unknown_row_is_bad_input(arguments, message):
    result = CliRunner().invoke(main, ["mutate", "--json", *arguments])
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_the_command_tries_a_design_from_a_file_and_prints_one_object(tmp_path):
    (file := tmp_path / "thrifty.py").write_text(THRIFTY)
    options = ["--json", "--only", "open_stream", "--jobs", "1"]
    command = [sys.executable, "-c", MAIN, "mutate", f"{file}:design", *options]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == 1, run.stderr
    edit, report = "open_stream: drop transition", json.loads(run.stdout)
    assert (report["mutants"], report["survivors"], report["stale_reasons"]) == (1, [], [edit])
    assert report["caught"] == [{"edit": edit, "outcome": "unhandled", "by": ""}]


ENDLESS = """
import threading
print("busy", flush=True)
threading.Event().wait()
"""
POOL = """
import sys
from turnproof.properties.mutation.pool import trials
list(trials(sys.argv[1], ["one", "two", "three"], 1))
"""


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)]
)
def test_a_busy_worker_ends_with_the_command(tmp_path, send, number):
    (file := tmp_path / "endless.py").write_text(ENDLESS)
    with subprocess.Popen(
        [sys.executable, "-c", POOL, f"{file}:design"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        assert command.stderr.readline() == "busy\n"
        send(command.pid, number)
        command.communicate(timeout=60)  # the pipe closes once no process is left to hold it
    assert command.returncode == -number
