"""`turnproof export`"""

import click

from ..properties.loading import load
from ..properties.plain.subject import Plain
from ..review.export import plain
from ..review.export.graphml import graphml
from ..review.export.promela import promela
from ..review.export.smt2 import smt2
from .designs import working

FORMATS = {"graphml": graphml, "smt2": smt2, "promela": promela}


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
        if isinstance(loaded := load(design), Plain):
            text = plain.FORMATS[language](loaded)
        else:
            text = FORMATS[language](loaded)
    click.echo(text.encode())
