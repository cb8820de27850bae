"""Writes a plan as the file that a user would have."""

import re
from pprint import pformat

HEAD = """\
from enum import Enum

from transitions import Machine, extensions
from transitions.extensions.asyncio import AsyncTimeout
from transitions.extensions.states import *

outside = None  # It answers the conditions, and only the oracle sets it.
States = Enum("States", {names})
"""
BODIES = {
    "p": "return outside.ask('p')",
    "q": "return outside.ask('q')",
    "work": "outside.work()",
    "is_low": "return self.x < 2",
    "is_set": "return self.flag",
    "bump": "self.x = min(self.x + 1, 3)",
    "drop": "self.x = max(self.x - 1, 0)",
    "flip": "self.flag = not self.flag",
    "reset": "self.x = 0",
    "fail": "if self.x == 2: raise ArithmeticError",
}
SKIPPED = ("p", "q", "work")


def source(plan):
    head = HEAD.format(names=list(plan.states))
    tables = f"STATES = {_data(plan, plan.top)}\nROWS = {_data(plan, plan.transitions)}\n"
    parts = [head + tables, _kind(plan), _model(plan), _factory(plan)]
    return "\n\n".join(parts + [_properties(plan)] * plan.is_spec)


def callbacks_of(plan):
    """The names that the machine is given."""
    for part in (*plan.rows, *plan.states.values(), plan.options):
        for slot, held in part.items():
            if slot == "on_failure":
                yield held
            elif type(held) is list and slot not in ("tags", "children", "parallel", "transitions"):
                yield from held


def _data(plan, value):
    text = pformat(value, width=100, sort_dicts=False)
    if plan.has_enum:
        slots = "name" if plan.is_nested else "name|source|dest"
        text = re.sub(rf"('(?:{slots})': )'(s\d+)'", r"\1States.\2", text)
    return text


def _kind(plan):
    base = "Machine" if plan.kind == "Machine" else f"extensions.{plan.kind}"
    features = f"@add_state_features({', '.join(plan.features)})\n" if plan.features else ""
    return f"{features}class Kind({base}):\n    pass\n"


def _model(plan):
    lines = ["class Model(Kind):" if plan.is_its_own_model else "class Model:", "    pass"]
    wait, start = ("await ", "async def") if plan.is_async else ("", "def")

    def define(name, *body, start="def"):
        lines.extend([f"    {start} {name}(self, *args):", *(f"        {line}" for line in body)])

    for name in sorted(set(callbacks_of(plan))):
        how, _, trigger = name.partition("_")
        if name in BODIES:
            define(name, BODIES[name], start=start if len(plan.rows) % 2 else "def")
        elif name == "later":
            define(name, "pass" if plan.is_spec else BODIES["work"], start="async def")
        elif name == "add":
            given = "args[0].args" if plan.options["send_event"] else "args"
            define(name, f"self.x = min(self.x + (2 if 2 in {given} else 1), 3)")
        elif how in ("do", "maybe"):
            test = "self.x == 1" if plan.is_spec else "outside.either()"
            call = f"if {test}: " * (how == "maybe") + f"{wait}self.{trigger}()"
            define(name, *[BODIES["work"]] * (not plan.is_spec), call, start=start)
    for name, how in plan.own.items():
        if how == "attribute":
            lines.append(f"    {name} = False")
        elif how == "property":
            lines.append(f"    {name} = property(lambda self: 0)")
        elif how == "wrapper":
            define(name, f"return {wait}self.trigger({name!r}, *args)", start=start)
        else:
            define(name, "pass")
    return "\n".join(lines) + "\n"


def _factory(plan):
    options = plan.options | ({"graph_engine": "mermaid"} if "Graph" in plan.kind else {})
    given = ", ".join(f"{name}={value!r}" for name, value in options.items())
    given = f"STATES, {_start(plan, plan.initial)}, ROWS, {given}"
    if plan.is_its_own_model:
        lines = [f"model = Model('self', {given})"]
    else:
        lines = ["model = Model()", f"model.machine = Kind(model, {given})"]
    lines += ["model.x, model.flag = 0, False"] * plan.is_spec
    if plan.second_start:
        lines += [f"model.machine.add_model(Model(), {_start(plan, plan.second_start)})"]
    lines += ["return model.machine" if plan.second_start else "return model"]
    return "def factory():\n" + "".join(f"    {line}\n" for line in lines)


def _start(plan, name):
    return f"States.{name}" if plan.has_enum else repr(plan.path(name))


def _properties(plan):
    invariant, before, after, goal, given = plan.tests
    before, after = before.replace("m.", "step.before."), after.replace("m.", "step.after.")
    arguments = {"go": [(1,), (2,)]} if plan.has_arguments else {}
    return (
        f"def of_states(m):\n    return {invariant}\n"
        "def of_steps(step):\n"
        f"    return step.event != {plan.triggers[0]!r} or not ({before}) or {after}\n"
        f"def of_runs(m):\n    return {goal}\n"
        f"def given(m):\n    return {given}\n"
        f"ARGUMENTS = {arguments}\n"
        f"SKIP = {sorted(set(SKIPPED) & set(callbacks_of(plan)))}\n"
    )
