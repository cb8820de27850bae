"""A counterexample beside what the default design does on the same faults."""

from collections.abc import Sequence
from itertools import pairwise, takewhile

from graphviz import Digraph

from ...model import DEFAULT
from ...properties.counterexample import Counterexample, Moment
from ...properties.explorer.replay import Replay
from .style import AMBER, BLUE, FAINT, GREEN, INK, RED, TINT, canvas, cell, table, text


def under_default(story: Counterexample) -> Counterexample | None:
    """The same actions, and then no more faults. A rule can be broken before any action."""
    if not story.actions:
        return None
    replay = Replay(DEFAULT, story.policy, now_ms=story.accepted_at_ms[0])
    return replay.play(story.actions).heal().counterexample("")


def comparison(title: str, design: str, story: Counterexample) -> Digraph:
    """One column while the two designs agree, then one for each."""
    graph = canvas(labelloc="t", ranksep="0.22", nodesep="0.4")
    graph.attr(label=table([cell(text(title, size=17, tag="B", width=70))], padding=8))
    other = under_default(story)
    pairs = zip(story.moments[:-1], other.moments, strict=False) if other else ()
    shared = len(list(takewhile(lambda pair: _told(pair[0]) == _told(pair[1]), pairs)))
    trunk = [_step(graph, "both", story, at) for at in range(shared)]
    graph.edges(pairwise(trunk))
    ending = f"{story.sequel} This breaks: {story.breaks}"
    _branch(graph, trunk, "broken", design, story, RED, ending)
    if other:
        _branch(graph, trunk, "sound", DEFAULT.name, other, GREEN, _outcome(other))
    return graph


def _told(moment: Moment) -> tuple[object, ...]:
    return moment.sentence, moment.state, moment.fired


def _outcome(story: Counterexample) -> str:
    turns = {moment.turn: moment.change.after for moment in story.moments if moment.change}
    if all(turn.state == "completed" for turn in turns.values()):
        return "The user has an answer."
    return f"The user sees: {'; '.join(turn.status for turn in turns.values())}."


def _branch(
    graph: Digraph,
    trunk: Sequence[str],
    column: str,
    design: str,
    story: Counterexample,
    colour: str,
    ending: str,
) -> None:
    look = {"color": colour, "group": column}
    heading = table([cell(text(design, "white", size=14, tag="B"))])
    graph.node(column, heading, fillcolor=colour, height="0", **look)
    steps = [_step(graph, column, story, at) for at in range(len(trunk), len(story.moments))]
    verdict = table([cell(text(ending, colour, size=14, tag="B", width=40))])
    graph.node(f"{column}_end", verdict, fillcolor=TINT[colour], peripheries="2", **look)
    for tail, head in pairwise([*trunk[-1:], column, *steps, f"{column}_end"]):
        graph.edge(tail, head, color=colour, penwidth="1.5")


def _step(graph: Digraph, column: str, story: Counterexample, at: int) -> str:
    moment, sentence = story.moments[at], story.sentences[at].replace("`", "")
    lines = [text(f"{at + 1}. {sentence}", INK, size=14, tag="B", width=52)]
    if moment.state:
        lines.append(text(moment.state.replace("), ", "),\n"), width=60))
    if moment.fired:
        lines.append(text(", ".join(moment.fired), BLUE, tag="I", width=52))
    graph.node(
        name := f"{column}_{at + 1}",
        table((cell(line) for line in lines), padding=1),
        color=AMBER if moment.fault else FAINT,
        fillcolor=TINT[AMBER] if moment.fault else "white",
        width="5",
        group=column,
    )
    return name
