"""`turnproof audit`: judge the recovery incidents in event logs."""

import sys
from collections import Counter
from pathlib import Path

import click

from ..review.audit import LogError, LogReader, LogWarning, as_json, as_text, printable
from .exits import FINDING, OK, BadInput

WARNINGS_SHOWN_PER_FILE = 100


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--json", "json_output", is_flag=True, help="Print one JSON object.")
def audit(files: tuple[str, ...], json_output: bool) -> None:
    """Find silently dropped messages in event logs.

    Each FILE holds agent events or Tail Worker items as JSON Lines, a JSON array or
    pretty-printed objects, plain or gzip. Use - for standard input.

    Exit status: 0 nothing was dropped, 1 something was, 2 a file is unreadable or has no events.
    """
    warnings = _Warnings()
    reader = LogReader(warnings.show)
    try:
        for file in files:
            _read(reader, file)
    finally:
        warnings.summarize()
    result = reader.audit()
    # As UTF-8 bytes, because a name from a log may not fit the locale's encoding.
    click.echo((as_json(result) if json_output else as_text(result)).encode())
    sys.exit(FINDING if result.dropped else OK)


def _read(reader: LogReader, file: str) -> None:
    try:
        if file == "-":
            reader.read(sys.stdin.buffer, "standard input")
        else:
            with Path(file).open("rb") as stream:
                reader.read(stream, file)
    except OSError as error:
        raise BadInput(printable(f"{file}: {error.strerror or error}")) from None
    except LogError as error:
        raise BadInput(printable(str(error))) from None


class _Warnings:
    """Shows each file's first warnings on standard error, and counts the rest."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def show(self, warning: LogWarning) -> None:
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
