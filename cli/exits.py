"""The exit statuses that every command shares."""

import click

OK = 0
FINDING = 1
BAD_INPUT = 2
NO_VERDICT = 3


class BadInput(click.ClickException):
    """Ends the command with a message on standard error and no traceback."""

    exit_code = BAD_INPUT
