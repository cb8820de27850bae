"""A counterexample beside what the design that it came from does on the same faults."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from graphviz import Digraph

from ...properties.counterexample import TurnStory
from ..cases import Case
from ..diff.edits import Edit
from .style import AMBER, BLUE, FAINT, GREEN, GREY, INK, RED, TINT, WHITE, canvas, cell, table, text


class Column(NamedTuple):
    id: str
    design: str
    story: TurnStory
    edits: Mapping[str, Edit]


def comparison(case: Case) -> Digraph:
    """Draws a case in one column while the two designs agree, and then in one for each."""
    story, other, variant = case.story, case.alternative, case.variant
    heading = [cell(text(case.title, size=17, tag="B", width=70))]
    about = f"z3 chose the times and the policy. {story.title}." if story.from_z3 else case.report
    heading += [cell(text(about, GREY, size=14, width=100))] if about else []
    graph = canvas(labelloc="t", ranksep="0.22", nodesep="0.3", label=table(heading, padding=6))
    ours = Column("broken", variant.design.name, story, variant.row_edits)
    shared = 0
    if other:
        shared = len(story.moments) - 1 if other.parts_at is None else other.parts_at
    trunk = [_step(graph, ours._replace(id="both"), at) for at in range(shared)]
    graph.edges(pairwise(trunk))
    _branch(graph, trunk, ours, RED, f"{story.sequel} This breaks: {story.breaks}")
    if other:
        also = f" This too breaks {', '.join(other.breaks)}." if other.breaks else ""
        theirs = Column("base", variant.base_name, other.story, {})
        _branch(graph, trunk, theirs, GREEN if other.is_sound else AMBER, other.outcome + also)
    return graph


def _branch(graph: Digraph, trunk: Sequence[str], column: Column, colour: str, ending: str) -> None:
    look, end = {"color": colour, "group": column.id}, f"{column.id}_end"
    heading = table([cell(text(column.design, WHITE, size=14, tag="B"))])
    graph.node(column.id, heading, fillcolor=colour, height="0", **look)
    steps = [_step(graph, column, at) for at in range(len(trunk), len(column.story.moments))]
    verdict = table([cell(text(ending.strip(), colour, size=14, tag="B", width=40))])
    graph.node(end, verdict, fillcolor=TINT[colour], peripheries="2", **look)
    for tail, head in pairwise([*trunk[-1:], column.id, *steps, end]):
        graph.edge(tail, head, color=colour, penwidth="1.5")


def _step(graph: Digraph, column: Column, at: int) -> str:
    moment, sentence = column.story.moments[at], column.story.sentences[at].replace("`", "")
    lines = [text(f"{at + 1}. {sentence}", INK, size=14, tag="B", width=52)]
    if moment.state:
        lines.append(text(moment.state.replace("), ", "),\n"), width=62))
    if moment.fired:
        edits = column.edits
        fired = (f"{row} ({edits[row].kind})" if row in edits else row for row in moment.fired)
        lines.append(text(", ".join(fired), BLUE, tag="I", width=52))
    graph.node(
        name := f"{column.id}_{at + 1}",
        table((cell(line) for line in lines), padding=1),
        color=AMBER if moment.fault else FAINT,
        fillcolor=TINT[AMBER] if moment.fault else WHITE,
        width="5",
        group=column.id,
    )
    return name
