"""`turnproof export`: write a design for another tool."""

from operator import methodcaller

import click

from ..properties.checking import subject_of
from ..review.drawing import view_of
from ..review.export.graphml import graphml
from .designs import working

FORMATS = {"graphml": graphml, "smt2": methodcaller("smt2"), "promela": methodcaller("promela")}


@click.command()
@click.argument("design", default="default")
@click.option("--format", "language", type=click.Choice(list(FORMATS)), required=True)
def export(design: str, language: str) -> None:
    """Write a design for another tool, to standard output.

    \b
    graphml  the reachable graph of two messages, for Gephi, yEd or networkx
    smt2     the safety rules as Horn clauses: `z3 FILE` says sat if they hold
    promela  one turn in its world, with the safety rules as assertions: `spin -run FILE`

    DESIGN is FILE.py:NAME or a built-in one, as for `check`. Of a plain machine, each format holds
    the states and steps that it can reach.
    """
    with working() as progress:
        progress(f"exporting {design}")
        text = FORMATS[language](view_of(subject_of(design)))
    click.echo(text.encode())
