"""`turnproof audit`: judge the recovery incidents in event logs, or in a store."""

import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import click

from ..review.audit import Audit, LogError, LogReader, LogWarning, as_json, as_text, printable
from .audit_store import audit_store
from .exits import FINDING, NO_VERDICT, OK, BadInput
from .stores import design_option

WARNINGS_SHOWN_PER_FILE = 100
SQLITE_HEADER = b"SQLite format 3\0"


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--json", "json_output", is_flag=True, help="Print one JSON object.")
@design_option
def audit(files: tuple[str, ...], json_output: bool, designs: tuple[str, ...]) -> None:
    """Find silently dropped messages in event logs, or in a store.

    Each FILE holds agent events: bare, or from a Tail Worker, `wrangler tail --format json`,
    Logpush or Workers Logs, plain or gzip. Use - for standard input. Given a store's path or URL
    instead, it also replays every turn's journal through the checked machines.

    Exit status: 0 all is well, 1 a message was dropped or a turn tampered with, 2 a file is
    unreadable or none has events, 3 a log has no chat events of an agent, so it could show no
    recovery, or a turn's design is not at hand.
    """
    if store := next(filter(_is_store, files), None):
        if len(files) > 1:
            raise BadInput("audit a store on its own, without logs or other stores")
        result = audit_store(store, designs)
        report, status = result.as_json() if json_output else result.as_text(), result.exit_status
    elif designs:
        raise BadInput("--design is for a store; logs are judged without one")
    else:
        result = _audit_logs(files)
        report = as_json(result) if json_output else as_text(result)
        status = FINDING if result.dropped else NO_VERDICT if result.unobserved else OK
    # As UTF-8 bytes, because a name from a log may not fit the locale's encoding.
    click.echo(report.encode())
    sys.exit(status)


def _is_store(file: str) -> bool:
    with suppress(OSError):
        if file != "-" and Path(file).is_file():  # reading from a pipe would use its bytes up
            with Path(file).open("rb") as stream:
                return stream.read(len(SQLITE_HEADER)) == SQLITE_HEADER
    return "://" in file


def _audit_logs(files: Iterable[str]) -> Audit:
    warnings = _Warnings()
    reader = LogReader(warnings.show)
    try:
        for file in files:
            _read(reader, file)
        return reader.audit()
    except LogError as error:
        raise BadInput(printable(str(error))) from None
    finally:
        warnings.summarize()


def _read(reader: LogReader, file: str) -> None:
    try:
        if file == "-":
            reader.read(sys.stdin.buffer, "standard input")
        else:
            with Path(file).open("rb") as stream:
                reader.read(stream, file)
    except OSError as error:
        raise BadInput(printable(f"{file}: {error.strerror or error}")) from None


class _Warnings:
    """Shows each file's first warnings on standard error, and counts the rest."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def show(self, warning: LogWarning) -> None:
        if warning.line is None:
            self._echo(f"{warning.source}: {warning.message}")
            return
        self._counts[warning.source] += 1
        if self._counts[warning.source] <= WARNINGS_SHOWN_PER_FILE:
            self._echo(f"{warning.source}:{warning.line}: {warning.message}")

    def summarize(self) -> None:
        for source, count in self._counts.items():
            if count > WARNINGS_SHOWN_PER_FILE:
                self._echo(f"{source}: {count - WARNINGS_SHOWN_PER_FILE:,} more not shown")

    @staticmethod
    def _echo(message: str) -> None:
        click.echo(f"warning: {printable(message)}", err=True)
