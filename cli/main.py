"""The entry point. Commands load on demand, so that `audit` never waits for z3."""

from importlib import import_module

import click

COMMANDS = (
    "check",
    "draw",
    "diff",
    "mutate",
    "export",
    "audit",
    "show",
    "turns",
    "calls",
    "cancel",
    "decide",
    "retry",
    "delete",
    "hooks",
    "migrate",
    "demo",
    "serve",
    "worker",
)


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f".{cmd_name}", __package__), cmd_name)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="turnproof")
def main() -> None:
    """Check that every chat message ends in an answer or a visible error.

    Exit status: 0 all is well, 1 a finding, 2 bad input or usage, 3 no verdict.
    """
